"""The traits of any index tensor and of an `axis` attribute, and how to make them plainer."""

import math
from collections.abc import Iterator

import numpy as np

from refops.scatter import tuple_positions
from refops_conformance.graph.tensors import Array
from refops_conformance.spec.call import Call, other_lengths, resized, without_axis
from refops_conformance.spec.traits import at_least, limit_traits, names_where_true


def tuple_traits(lengths: tuple[int, ...], tuples: Array) -> set[str]:
    """`lengths` are those of the indexed axes. The plainest tuple is (1,) on an axis of three."""
    places = tuple_positions("", lengths, tuples)
    repeats = int(np.unique(places, return_counts=True)[1].max(initial=0))
    found = names_where_true(
        duplicates=repeats > 1,
        negative_index=(tuples < 0).any(),
        index_zero=tuples.size and (tuples % np.maximum(lengths, 1) == 0).any(),
        unsorted_indices=(np.diff(places) < 0).any(),
        covers_all=len(places) >= math.prod(lengths) and repeats == 1,
        no_tuples=not len(places),
        depth_zero=not lengths,
        int32_indices=tuples.dtype == np.int32,
    )
    return found.union(
        at_least("duplicates", repeats),
        at_least("tuples", len(places)),
        at_least("depth", len(lengths)),
    )


def outside_traits(indices: Array, length: int) -> set[str]:
    outside = indices[~is_inside(indices, length)].tolist()
    return names_where_true(
        index_outside=outside,
        index_beyond_int32=any(not -(2**31) <= index < 2**31 for index in outside),
    )


def is_inside(indices: Array, length: int) -> Array:
    return np.asarray((indices >= -length) & (indices < length))


def axis_of(call: Call) -> int:
    return int(call.attribute("axis", 0) % call.inputs["data"].ndim)


def axis_traits(call: Call) -> set[str]:
    axis, spelled = axis_of(call), call.attribute("axis")
    return names_where_true(
        axis_left_out=spelled is None,
        negative_axis=(spelled or 0) < 0,
        inner_axis=axis,
        last_axis=axis and axis == call.inputs["data"].ndim - 1,
    )


def respellings(indices: Array, lengths: Array | int) -> Iterator[Array]:
    """Yield plainer indices of the same shape."""
    yield indices.astype(np.int64)
    for other in (
        np.where(indices < 0, indices + lengths, indices),
        np.ones_like(indices),
        np.maximum(indices, 1),
        np.where(indices < 0, -1, 1),
    ):
        yield np.asarray(other, indices.dtype)


def fewer(indices: Array) -> Iterator[Array]:
    rows = indices.reshape(-1)
    yield from (rows[i : i + 1] for i in range(min(len(rows), 12)))
    yield rows
    yield rows[len(rows) // 2 :]
    yield from (np.delete(rows, i, 0) for i in range(len(rows) if 1 < len(rows) <= 12 else 0))
    for axis in range(indices.ndim):
        yield without_axis(indices, axis)
        yield from (resized(indices, axis, n) for n in (1, *other_lengths(indices.shape[axis])))


def on_shorter_axes(indices: Array, length: int) -> Iterator[tuple[int, Array]]:
    """Yield other lengths for the indexed axis, each with indices that fit it."""
    front = indices % max(length, 1)
    # Renumber the places in use from 1, which keeps their order and their repeats.
    ranks = np.unique(front, return_inverse=True)[1].reshape(indices.shape) + 1
    tight = max(int(ranks.max(initial=0)) + 1, 3)
    for n, places in [(tight, ranks), *((n, front) for n in other_lengths(length))]:
        yield n, np.asarray(np.minimum(places, n - 1) - n * (indices < 0), indices.dtype)


def diagonal_traits(rows: int, columns: int, k: int) -> set[str]:
    """The plainest is the main diagonal of a square matrix."""
    return limit_traits("k", k) | names_where_true(
        k_nonzero=k,
        k_negative=k < 0,
        k_beyond_one=abs(k) > 1,
        k_outside=k and not -rows < k < columns,
        not_square=rows != columns,
        tall=rows > columns,
    )
