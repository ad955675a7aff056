"""Operators that treat each sample of a batch by an integer of its own."""

import numpy as np

from planted.graph import Array
from planted.kernels.call import Call


def time_axis_of(call: Call) -> int:
    axes = call.attributes.get("time_axis", 0), call.attributes.get("batch_axis", 1)
    if sorted(axes) != [0, 1] or call.data.ndim < 2:
        raise ValueError(f"the time and batch axes are {axes}; they must be the first two")
    return int(axes[0])


def reverse_sequence(call: Call) -> Array:
    time_axis, lengths = time_axis_of(call), call.integers("sequence_lens", 1)
    output = call.data.copy()
    source, target = call.data.swapaxes(0, time_axis), output.swapaxes(0, time_axis)
    if len(lengths) != source.shape[1] or not all(0 <= n <= len(source) for n in lengths):
        raise ValueError(f"lengths must be {source.shape[1]} numbers in [0, {len(source)}]")
    for sample, length in enumerate(lengths):
        target[:length, sample] = source[:length, sample][::-1]
    return output


def write_indices(call: Call) -> list[int]:
    given = call.has("write_indices", 2)
    return call.integers("write_indices", 2) if given else [0] * len(call.data)


def tensor_scatter(call: Call) -> Array:
    axis, mode = call.axis(-2), call.attributes.get("mode", "linear")
    if axis == 0 or mode not in ("linear", "circular"):
        raise ValueError("the axis must not be the batch's, and mode must be linear or circular")
    output, starts = call.data.copy(), write_indices(call)
    cache, update = np.moveaxis(output, axis, 1), np.moveaxis(call.tensor(1), axis, 1)
    room, length = cache.shape[1], update.shape[1]
    if update.shape != cache[:, :length].shape or len(starts) != len(cache):
        raise ValueError(f"the update and the write indices must fit a cache of {output.shape}")
    for sample, start in enumerate(starts):
        if mode == "linear" and not 0 <= start <= room - length:
            raise ValueError(f"a write index is {start}; it must be in [0, {room - length}]")
        if length:
            cache[sample, (start % room + np.arange(length)) % room] = update[sample]
    return output
