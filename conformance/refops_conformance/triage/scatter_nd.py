"""The traits of a ScatterND node, and how to make it plainer."""

import math
from collections.abc import Iterator

import numpy as np

from refops.scatter import tuple_positions
from refops_conformance.tensors import Array
from refops_conformance.triage.site import (
    Edit,
    Site,
    other_lengths,
    resized,
    true_ones,
    without_axis,
)
from refops_conformance.triage.vocabulary import at_least


def traits(site: Site) -> set[str]:
    """The plainest scatter overwrites element 1 of three, with indices of rank 2."""
    data, indices = site.inputs["data"], site.inputs["indices"]
    depth, reduction = indices.shape[-1], site.attribute("reduction")
    places = tuple_positions("", data.shape[:depth], indices)
    repeats = int(np.bincount(places).max(initial=0))
    found = true_ones(
        reduction=reduction not in (None, "none"),
        duplicates=repeats > 1,
        negative_index=(indices < 0).any(),
        index_zero=indices.size and (indices % np.maximum(data.shape[:depth], 1) == 0).any(),
        unsorted_indices=(np.diff(places) < 0).any(),
        covers_all=len(places) >= math.prod(data.shape[:depth]) and repeats == 1,
        no_tuples=not len(places),
        depth_zero=depth == 0,
        blocks=depth < data.ndim,
        indices_rank_one=indices.ndim == 1,
        int32_indices=indices.dtype == np.int32,
    )
    if reduction:
        found.add(f"reduction:{reduction}")
    return found.union(
        at_least("duplicates", repeats),
        at_least("tuples", len(places)),
        at_least("depth", depth),
        at_least("indices_rank", indices.ndim),
    )


def edits(site: Site, owns_data: bool) -> Iterator[Edit]:
    data, indices, updates = (site.inputs[name] for name in ("data", "indices", "updates"))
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
    yield Edit({}, {"reduction": None})
    yield Edit({}, {"reduction": "add"})
    yield Edit({"indices": indices.astype(np.int64)})
    yield Edit({"indices": np.where(indices < 0, indices + lengths, indices)})
    yield Edit({"indices": np.ones_like(indices)})
    yield Edit({"indices": np.maximum(indices, 1)})
    yield Edit({"indices": np.where(indices < 0, -1, 1).astype(indices.dtype)})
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
        column = indices[..., axis]
        front = column % max(data.shape[axis], 1)
        # Renumber the places in use from 1, which keeps their order and their repeats.
        ranks = np.unique(front, return_inverse=True)[1].reshape(column.shape) + 1
        tight = max(int(ranks.max(initial=0)) + 1, 3)
        for n, places in [(tight, ranks), *((n, front) for n in other_lengths(data.shape[axis]))]:
            moved = indices.copy()
            moved[..., axis] = np.minimum(places, n - 1) - n * (column < 0)
            yield Edit({"data": resized(data, axis, n), "indices": moved})
