"""What every kind of slicing comes down to: the positions kept on each axis."""

from types import EllipsisType
from typing import NamedTuple

from refops.arguments import Array, room_for


class Selection(NamedTuple):
    """A range per axis of the data, and the shape in which the kept elements are returned."""

    ranges: tuple[range, ...]
    shape: tuple[int, ...]

    def take(self, data: Array) -> Array:
        kept = self._view(data).copy()
        return kept if kept.shape == self.shape else kept.reshape(self.shape)

    def put(self, data: Array, values: Array) -> Array:
        """Return a copy of `data` with `values`, which has this shape, at the kept positions."""
        result = room_for(data, values)
        view = self._view(result)
        view[...] = values.reshape(view.shape)
        return result

    def _view(self, data: Array) -> Array:
        index: tuple[slice | EllipsisType, ...] = (*map(as_slice, self.ranges), ...)
        return data[index]


def as_slice(kept: range) -> slice:
    """The positions are all in bounds, so NumPy only moves data: it wraps and clamps nothing."""
    if not kept:
        return slice(0, 0)
    return slice(kept.start, kept.stop if kept.stop >= 0 else None, kept.step)


def whole_axes(ranges: list[range]) -> Selection:
    """Return the selection that keeps the rank."""
    return Selection(tuple(ranges), tuple(map(len, ranges)))


def python_clamp(size: int, start: int, end: int, step: int) -> range:
    """Return the positions that NumPy, TensorFlow and MACE keep along one axis."""
    start = start + size if start < 0 else start
    end = end + size if end < 0 else end
    if step > 0:
        return range(_clamp(start, 0, size), _clamp(end, 0, size), step)
    return range(_clamp(start, -1, size - 1), _clamp(end, -1, size - 1), step)


def zero_clamp(size: int, start: int, end: int, step: int) -> range:
    """Return the positions that ONNX and OpenVINO keep along one axis."""
    start = start + size if start < 0 else start
    end = end + size if end < 0 else end
    if step > 0:
        return range(_clamp(start, 0, size), _clamp(end, 0, size), step)
    if size == 0:
        return range(0)
    # Unlike NumPy, a start before the front lands on element 0 and can select it.
    return range(_clamp(start, 0, size - 1), _clamp(end, -1, size - 1), step)


def clamps_differ(size: int, start: int, end: int, step: int) -> bool:
    """Return whether the zero clamp keeps element 0 where the Python clamp keeps nothing."""
    return step < 0 < size and start < -size and end < -size


def _clamp(value: int, low: int, high: int) -> int:
    return low if value < low else high if value > high else value
