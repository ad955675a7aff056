"""Pad and CenterCropPad, which both come down to two amounts for each axis."""

from typing import TypeAlias

import numpy as np

from planted.graph import Array
from planted.kernels.arguments import wrap_axes, zeros_like
from planted.kernels.call import Call

# What to add before and after each axis of the data. A negative amount crops.
Amounts: TypeAlias = list[tuple[int, int]]


def pad_amounts(call: Call) -> Amounts:
    rank, pads = call.data.ndim, call.integers("pads" if call.opset > 1 else "paddings", 1)
    axes = wrap_axes(call.integers("axes", 3) if call.has("axes", 3) else range(rank), rank)
    if len(pads) != 2 * len(axes):
        raise ValueError(f"pads are {pads}; there must be two for each of {len(axes)} axes")
    listed = {axis: (pads[entry], pads[entry + len(axes)]) for entry, axis in enumerate(axes)}
    return [listed.get(axis, (0, 0)) for axis in range(rank)]


def pad_mode(call: Call) -> str:
    mode: str = call.attributes.get("mode", "constant")
    if mode not in ("constant", "reflect", "edge") and (mode != "wrap" or call.opset < 19):
        raise ValueError(f"opset {call.opset} has no mode {mode!r}")
    return mode


def pad_constant(data: Array, amounts: Amounts, value: Array | None = None) -> Array:
    shape, source, target = [], [], []
    for size, (before, after) in zip(data.shape, amounts, strict=True):
        skipped, offset = max(-before, 0), max(before, 0)
        kept = max(size - skipped - max(-after, 0), 0)
        shape.append(before + size + after)
        source.append(slice(skipped, skipped + kept))
        target.append(slice(offset, offset + kept))
    output = zeros_like(data, shape)
    if value is not None:
        output[...] = value.reshape(())
    output[tuple(target)] = data[tuple(source)]
    return output


def _sources(size: int, before: int, after: int, mode: str) -> Array:
    """Return the position that each output element reads. Cropping comes before padding."""
    skipped = max(-before, 0)
    kept = size - skipped - max(-after, 0)
    if kept < 0 or (kept == 0 and max(before, after) > 0):
        raise ValueError(f"mode {mode!r} must have elements left to pad with")
    positions = np.arange(-max(before, 0), kept + max(after, 0))
    if mode == "edge" or kept <= 1:
        return skipped + np.clip(positions, 0, kept - 1)
    if mode == "wrap":
        return skipped + positions % kept
    phase = positions % (2 * kept - 2)
    return np.asarray(skipped + np.minimum(phase, 2 * kept - 2 - phase))


def pad_by(call: Call, amounts: Amounts) -> Array:
    data, mode, value = call.data, pad_mode(call), call.optional(2)
    if "value" in call.attributes:
        value = np.array(call.attributes["value"], data.dtype)
    if mode == "constant":
        return pad_constant(data, amounts, value)
    output = data.copy()
    for axis, (before, after) in enumerate(amounts):
        if before or after:
            output = output.take(_sources(data.shape[axis], before, after, mode), axis)
    return output


def pad(call: Call) -> Array:
    return pad_by(call, pad_amounts(call))


def center_amounts(call: Call) -> Amounts:
    shape, sizes = call.data.shape, call.integers("shape", 1)
    axes = wrap_axes(call.attributes.get("axes", range(len(shape))), len(shape))
    if len(sizes) != len(axes) or min(sizes, default=0) < 0:
        raise ValueError(f"shape is {sizes}; it must be {len(axes)} sizes")
    amounts = [(0, 0)] * len(shape)
    for axis, size in zip(axes, sizes, strict=True):
        change = size - shape[axis]
        before = change // 2 if change > 0 else -(-change // 2)
        amounts[axis] = (before, change - before)
    return amounts


def center_crop_pad(call: Call) -> Array:
    return pad_constant(call.data, center_amounts(call))
