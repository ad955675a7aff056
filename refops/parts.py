"""Splitting without a framework: the lengths of the parts, and the parts."""

from collections.abc import Sequence

from refops.arguments import MOST_ELEMENTS, Array, require_result_size
from refops.errors import InvalidArgument


def split_axis(op: str, data: Array, axis: int, lengths: Sequence[int]) -> tuple[Array, ...]:
    """Cut an axis, which is counted from the front, into consecutive parts."""
    if min(lengths, default=0) < 0:
        raise InvalidArgument(
            f"{op}/negative-length", f"the lengths are {list(lengths)}; each must be 0 or more"
        )
    if sum(lengths) != data.shape[axis]:
        raise InvalidArgument(
            f"{op}/sum",
            f"the lengths are {list(lengths)}; they must add up to {data.shape[axis]}",
        )
    require_result_size(op, data.shape)
    before, parts, start = (slice(None),) * axis, [], 0
    for length in lengths:
        parts.append(data[(*before, slice(start, start + length))].copy())
        start += length
    return tuple(parts)


def equal_lengths(op: str, size: int, count: int) -> list[int]:
    require_part_count(op, count)
    if size % count:
        raise InvalidArgument(
            f"{op}/uneven", f"the axis has length {size}; it must be a multiple of {count}"
        )
    return [size // count] * count


def require_part_count(op: str, count: int) -> None:
    if count < 1:
        raise InvalidArgument(f"{op}/outputs", f"there are {count} parts; there must be 1 or more")
    if count >= MOST_ELEMENTS:
        raise InvalidArgument(
            f"{op}/size", f"there are {count} parts; refops makes fewer than {MOST_ELEMENTS}"
        )
