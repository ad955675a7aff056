"""ReverseSequence and TensorScatter: each sample of a batch has its own place on a time axis."""

from numpy.typing import ArrayLike

from refops.arguments import (
    Array,
    Integer,
    Integers,
    axis_number,
    int64_list,
    integer,
    require_mode,
    require_rank,
    require_result_size,
    room_for,
    tensor,
    values_like,
)
from refops.errors import InvalidArgument, UnspecifiedResult


def reverse_sequence(
    data: ArrayLike, sequence_lens: Integers, batch_axis: Integer = 1, time_axis: Integer = 0
) -> Array:
    """In sample i, reverse the first `sequence_lens[i]` steps and keep the rest.

    >>> reverse_sequence([[1, 2, 3], [4, 5, 6]], [2, 3], batch_axis=0, time_axis=1).tolist()
    [[2, 1, 3], [6, 5, 4]]
    """
    op = "onnx.ReverseSequence"
    data = tensor(op, "data", data)
    require_rank(op, "data", data, 2)
    batch, time = integer(op, "batch_axis", batch_axis), integer(op, "time_axis", time_axis)
    if {batch, time} != {0, 1}:
        raise InvalidArgument(
            f"{op}/axis", f"batch_axis is {batch} and time_axis {time}; one must be 0 and one 1"
        )
    lengths = _per_sample(op, "sequence_lens", sequence_lens, data.shape[batch])
    require_result_size(op, data.shape)
    result = data.copy()
    source, target = data.swapaxes(0, batch), result.swapaxes(0, batch)
    for sample, length in enumerate(lengths):
        if not 0 <= length <= data.shape[time]:
            raise UnspecifiedResult(
                f"{op}/length",
                f"a length is {length}; the spec covers 0 to {data.shape[time]}",
                None,
            )
        if length > 1:
            target[sample, :length] = source[sample, length - 1 :: -1]
    return result


def tensor_scatter(
    past_cache: ArrayLike,
    update: ArrayLike,
    write_indices: Integers | None = None,
    axis: Integer = -2,
    mode: str = "linear",
) -> Array:
    """Return the cache with sample i of `update` written from `write_indices[i]` on along `axis`.

    In mode circular, what passes the end continues at the front.

    >>> tensor_scatter([[1, 2, 3]], [[8, 9]], [2], axis=1, mode="circular").tolist()
    [[9, 2, 8]]
    """
    op = "onnx.TensorScatter"
    cache, update = (
        tensor(op, "past_cache", past_cache),
        values_like(op, "update", update, past_cache),
    )
    require_mode(op, mode, ("linear", "circular"))
    axis = axis_number(op, integer(op, "axis", axis), cache.ndim)
    if axis == 0:
        raise InvalidArgument(f"{op}/axis", "axis is the batch axis; it must be a later one")
    room, count = cache.shape[axis], _update_length(op, cache.shape, update.shape, axis)
    require_result_size(op, cache.shape)
    if write_indices is None:
        starts = [0] * len(cache)
    else:
        starts = _per_sample(op, "write_indices", write_indices, len(cache))
    if mode == "linear" and max(starts, default=0) + count > room:
        raise InvalidArgument(
            f"{op}/index", f"a write index is {max(starts)}; it must be at most {room - count}"
        )
    result = room_for(cache, update)
    source, target = update.swapaxes(1, axis), result.swapaxes(1, axis)
    for sample, start in enumerate(starts if count else ()):
        first = start % room
        fits = min(count, room - first)
        target[sample, first : first + fits] = source[sample, :fits]
        if fits < count:
            target[sample, : count - fits] = source[sample, fits:]
    if min(starts, default=0) < 0:
        raise UnspecifiedResult(
            f"{op}/negative-index", "the spec gives a negative write index no meaning", result
        )
    return result


def _per_sample(op: str, name: str, values: Integers, samples: int) -> list[int]:
    listed = int64_list(op, name, values)
    if len(listed) != samples:
        raise InvalidArgument(
            f"{op}/lengths", f"{name} has {len(listed)} entries; the batch has {samples}"
        )
    return listed


def _update_length(op: str, cache: tuple[int, ...], update: tuple[int, ...], axis: int) -> int:
    if (
        len(update) != len(cache)
        or update[:axis] + update[axis + 1 :] != cache[:axis] + cache[axis + 1 :]
        or update[axis] > cache[axis]
    ):
        raise InvalidArgument(
            f"{op}/update-shape",
            f"update has shape {list(update)}; it must be {list(cache)}, or shorter on axis {axis}",
        )
    return update[axis]
