"""The traits of a GatherElements or ScatterElements node, and how to make it plainer."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from refops.elements import element_positions
from refops_conformance.graph.tensors import Array
from refops_conformance.operators.shared.index_traits import (
    axis_of,
    axis_traits,
    axis_without,
    on_shorter_axes,
    reduction_traits,
    respellings,
    tuple_traits,
)
from refops_conformance.spec.call import (
    Call,
    Edit,
    names_where_true,
    other_lengths,
    resized,
    without_axis,
)


def traits(call: Call) -> set[str]:
    """The plainest addresses element 1 of three."""
    data, indices, axis = call.inputs["data"], call.inputs["indices"], axis_of(call)
    places = element_positions("", data, indices, axis)
    cropped = [n < size for n, size in zip(indices.shape, data.shape, strict=True)]
    return names_where_true(
        negative_index=(indices < 0).any(),
        int32_indices=indices.dtype == np.int32,
        smaller_indices=any(cropped[:axis] + cropped[axis + 1 :]),
        longer_indices=indices.shape[axis] > data.shape[axis],
    ).union(tuple_traits((data.size,), places[:, None]), axis_traits(call), reduction_traits(call))


def edits(call: Call, owns_data: bool) -> Iterator[Edit]:
    data, indices, axis = call.inputs["data"], call.inputs["indices"], axis_of(call)
    sent = [name for name in call.inputs if name != "data"]

    def changed(names: list[str], change: Callable[[Array], Array]) -> dict[str, Array]:
        return {name: change(call.inputs[name]) for name in names}

    for other in range(data.ndim if owns_data else 0):
        if other != axis:
            for at in (0, -1) if indices.shape[other] else (0,):
                row = partial(_row, axis=other, at=at % (indices.shape[other] or 1))
                yield Edit(changed([*call.inputs], row), axis_without(call, other))
    yield Edit({}, {"axis": axis})
    yield Edit({}, {"reduction": None})
    yield Edit({}, {"reduction": "add"})
    for at in range(min(indices.shape[axis], 12)):
        yield Edit(changed(sent, partial(np.take, indices=[at], axis=axis)))
        yield Edit(changed(sent, partial(np.delete, obj=at, axis=axis)))
    for other, length in enumerate(indices.shape):
        for n in (length, *other_lengths(max(length, data.shape[other]))):
            resize = partial(resized, axis=other, length=n)
            if owns_data and other != axis:
                yield Edit(changed([*call.inputs], resize))
                yield Edit(changed(["data"], resize))
            yield Edit(changed(sent, resize))
    yield from (Edit({"indices": new}) for new in respellings(indices, data.shape[axis]))
    yield Edit({"indices": np.sort(indices, axis)})
    for n, new in on_shorter_axes(indices, data.shape[axis]) if owns_data else ():
        yield Edit({"data": resized(data, axis, n), "indices": new})


def _row(array: Array, axis: int, at: int) -> Array:
    return np.asarray(array.take(at, axis)) if array.shape[axis] else without_axis(array, axis)
