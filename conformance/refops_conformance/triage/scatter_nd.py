"""The traits of a ScatterND node, and how to make it plainer."""

import math
from collections.abc import Iterator

import numpy as np

from refops.scatter import tuple_positions
from refops_conformance.graph.tensors import Array
from refops_conformance.operators.shared.index_traits import (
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
from refops_conformance.triage.vocabulary import at_least


def traits(call: Call) -> set[str]:
    """The plainest scatter overwrites element 1 of three, with indices of rank 2."""
    data, indices = call.inputs["data"], call.inputs["indices"]
    depth = indices.shape[-1]
    return names_where_true(
        blocks=depth < data.ndim,
        indices_rank_one=indices.ndim == 1,
        version_3=call.attribute("version") == 3,
    ).union(
        tuple_traits(data.shape[:depth], indices),
        reduction_traits(call),
        at_least("indices_rank", indices.ndim) - {"indices_rank>=2"},
    )


def edits(call: Call, owns_data: bool) -> Iterator[Edit]:
    data, indices, updates = (call.inputs[name] for name in ("data", "indices", "updates"))
    *batch, depth = indices.shape
    lengths, count = np.array(data.shape[:depth], indices.dtype), math.prod(batch)
    tuples, blocks = indices.reshape(count, depth), updates.reshape(count, *data.shape[depth:])

    def keeping(rows: Array) -> Edit:
        return Edit({"indices": tuples[rows], "updates": blocks[rows]})

    every = np.arange(count)
    if len(batch) <= 1 or count <= 64:
        yield from (keeping(every[i : i + 1]) for i in range(min(count, 12)))
    yield Edit({"indices": tuples, "updates": blocks})
    for axis, length in enumerate(batch):
        if len(batch) > 1:
            yield Edit(
                {"indices": without_axis(indices, axis), "updates": without_axis(updates, axis)}
            )
        for n in (1, *other_lengths(length)):
            yield Edit({"indices": resized(indices, axis, n), "updates": resized(updates, axis, n)})
    if len(batch) == 1 and count > 1:
        places = tuple_positions("", data.shape[:depth], tuples)
        yield keeping(every[places == np.bincount(places).argmax()])
        yield keeping(np.sort(np.unique(places, return_index=True)[1]))
        yield keeping(every[count // 2 :])
        yield from (keeping(np.delete(every, i)) for i in range(count if count <= 24 else 0))
        yield keeping(np.argsort(places, kind="stable"))
    yield from (Edit({}, {"reduction": reduction}) for reduction in (None, "add", "sum"))
    yield Edit({}, {"version": None})
    yield from (Edit({"indices": new}) for new in respellings(indices, lengths))
    if owns_data:
        yield from _reshapes(data, indices, updates)


def _reshapes(data: Array, indices: Array, updates: Array) -> Iterator[Edit]:
    depth = indices.shape[-1]
    for axis in range(depth, data.ndim):
        same = axis - depth + indices.ndim - 1
        if data.ndim > 1:
            yield Edit({"data": without_axis(data, axis), "updates": without_axis(updates, same)})
        for n in other_lengths(data.shape[axis]):
            yield Edit({"data": resized(data, axis, n), "updates": resized(updates, same, n)})
    for axis in range(depth):
        if depth > 1:
            yield Edit({"data": without_axis(data, axis), "indices": np.delete(indices, axis, -1)})
        for n, column in on_shorter_axes(indices[..., axis], data.shape[axis]):
            moved = indices.copy()
            moved[..., axis] = column
            yield Edit({"data": resized(data, axis, n), "indices": moved})
