"""The traits of a Gather or GatherND node, and how to make it plainer."""

from collections.abc import Iterator

import numpy as np

from refops_conformance.operators.shared.index_traits import (
    axis_of,
    axis_traits,
    axis_without,
    fewer,
    on_shorter_axes,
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
from refops_conformance.triage.vocabulary import at_least


def traits(call: Call) -> set[str]:
    """The plainest takes `[1]` on the first axis."""
    data, indices = call.inputs["data"], call.inputs["indices"]
    return names_where_true(scalar_index=not indices.ndim).union(
        tuple_traits((data.shape[axis_of(call)],), indices.reshape(-1, 1)),
        axis_traits(call),
        at_least("indices_rank", indices.ndim),
    )


def edits(call: Call, owns_data: bool) -> Iterator[Edit]:
    data, indices, axis = call.inputs["data"], call.inputs["indices"], axis_of(call)
    others = [other for other in range(data.ndim) if other != axis and owns_data]
    for other in others:
        yield Edit({"data": without_axis(data, other)}, axis_without(call, other))
    yield Edit({}, {"axis": axis})
    for new in (*fewer(indices), *respellings(indices, data.shape[axis])):
        yield Edit({"indices": new})
    for other in others:
        yield from (
            Edit({"data": resized(data, other, n)}) for n in other_lengths(data.shape[other])
        )
    for n, new in on_shorter_axes(indices, data.shape[axis]) if owns_data else ():
        yield Edit({"data": resized(data, axis, n), "indices": new})


def tuple_node_traits(call: Call) -> set[str]:
    """The plainest takes `[[1]]`, without batches."""
    data, indices = call.inputs["data"], call.inputs["indices"]
    batch, depth = call.attribute("batch_dims", 0), indices.shape[-1]
    return names_where_true(
        batched=batch, blocks=batch + depth < data.ndim, indices_rank_one=indices.ndim == batch + 1
    ).union(
        tuple_traits(data.shape[batch : batch + depth], indices),
        at_least("batch_dims", batch),
        at_least("indices_rank", indices.ndim - batch) - {"indices_rank>=2"},
    )


def tuple_node_edits(call: Call, owns_data: bool) -> Iterator[Edit]:
    data, indices = call.inputs["data"], call.inputs["indices"]
    batch, depth = call.attribute("batch_dims", 0), indices.shape[-1]
    for axis in range(batch if owns_data else 0):
        pair = {"data": data, "indices": indices}
        yield Edit({k: without_axis(v, axis) for k, v in pair.items()}, {"batch_dims": batch - 1})
        for n in other_lengths(data.shape[axis]):
            yield Edit({k: resized(v, axis, n) for k, v in pair.items()})
    lengths = np.array(data.shape[batch : batch + depth])
    for new in (*fewer(indices, 1), indices[..., None, :], *respellings(indices, lengths)):
        yield Edit({"indices": new})
    for axis in range(batch, data.ndim if owns_data else 0):
        if axis >= batch + depth:
            yield Edit({"data": without_axis(data, axis)})
            yield from (
                Edit({"data": resized(data, axis, n)}) for n in other_lengths(data.shape[axis])
            )
            continue
        yield Edit(
            {"data": without_axis(data, axis), "indices": np.delete(indices, axis - batch, -1)}
        )
        for n, column in on_shorter_axes(indices[..., axis - batch], data.shape[axis]):
            moved = indices.copy()
            moved[..., axis - batch] = column
            yield Edit({"data": resized(data, axis, n), "indices": moved})
