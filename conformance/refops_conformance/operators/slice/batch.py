"""ONNX's Slice for many calls at once. What each axis keeps is still the oracle's answer."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from refops.selection import as_slice, clamps_differ, zero_clamp
from refops_conformance.graph import Tensor
from refops_conformance.graph.tensors import to_array, to_tensor


def slice_each(
    valid: Sequence[Tensor], calls: Iterable[Sequence[Tensor]]
) -> Iterator[Tensor | None]:
    """Answer the calls that have the valid one's axes, dtypes and ranks."""
    dtype, rank, valid_axes = valid[0].dtype, len(valid[0].shape), valid[3]
    on, list_type = to_array(valid_axes).tolist(), valid_axes[:2]
    array_of, kept = cache(to_array), cache(_kept)

    @cache
    def numbers(bounds: Tensor) -> Any:
        return to_array(bounds).tolist() if bounds[:2] == list_type else None

    for data, starts, ends, axes, steps in calls:
        lists, shape = (numbers(starts), numbers(ends), numbers(steps)), data.shape
        if None in lists or axes != valid_axes or data.dtype != dtype or len(shape) != rank:
            yield None
            continue
        index: list[slice | None] = [slice(None)] * rank
        for axis, start, end, step in zip(on, *lists):  # noqa: B905 (`strict` is slow)
            index[axis] = kept(shape[axis], start, end, step)
        yield None if None in index else to_tensor(array_of(data)[tuple(index)])


def _kept(size: int, start: int, end: int, step: int) -> slice | None:
    """Return None for bounds that are invalid or disputed."""
    if not step or clamps_differ(size, start, end, step):
        return None
    return as_slice(zero_clamp(size, start, end, step))
