"""What a NumPy subscript means for a shape: a strided slice, and then a GatherND."""

import contextlib
import itertools
import operator
import reprlib
from collections.abc import Sequence
from types import EllipsisType
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from refops.arguments import INT64_MAX, INT64_MIN, MOST_AXES, Array, is_typed, wrap_indices
from refops.errors import InvalidArgument, InvalidIndex, InvalidType
from refops.selection import Selection, python_clamp
from refops.strided_slice import WHOLE, Item, Span, select_items

# Whatever can stand between the brackets: one item, or a tuple of them.
Index: TypeAlias = Any
# An item, an integer array, or a mask. True and False are masks of rank 0.
Entry: TypeAlias = Item | Array


class Subscript(NamedTuple):
    """First `selection` makes a view. Then `arrays[i]` picks along its axis `axes[i]`."""

    items: tuple[int | Span | None, ...]  # of the view, with the ellipsis spelled out
    selection: Selection
    axes: tuple[int, ...]
    arrays: tuple[Array, ...]
    picked: tuple[int, ...]  # the shape to which the arrays broadcast
    place: int  # where those axes stand in the result

    @property
    def other_axes(self) -> list[int]:
        return [axis for axis in range(len(self.selection.shape)) if axis not in self.axes]

    @property
    def shape(self) -> tuple[int, ...]:
        others = [self.selection.shape[axis] for axis in self.other_axes]
        return (*others[: self.place], *self.picked, *others[self.place :])

    def tuples(self) -> Array:
        """Return the arrays as the index tuples of a GatherND, as they were written."""
        return np.stack([np.broadcast_to(array, self.picked) for array in self.arrays], axis=-1)

    def result_order(self) -> list[int]:
        """Return the transposition that takes what GatherND gives to the result."""
        count, place = len(self.picked), self.place
        return [*range(count, count + place), *range(count), *range(count + place, len(self.shape))]


def resolve(op: str, shape: tuple[int, ...], entries: Sequence[Entry]) -> Subscript:
    used, first_axes = sum(map(axes_taken, entries)), first_axes_of(op, shape, entries)
    items: list[int | Span | None] = []
    arrays: dict[int, Array] = {}  # by axis of the view
    data_axes: list[int] = []  # of each array
    picking: list[int] = []  # positions in the subscript
    place = 0
    for position, entry in enumerate((*entries, *([] if has_ellipsis(entries) else [...]))):
        view_axis = sum(not isinstance(item, int) for item in items)
        # Beside an array, an integer counts as one too.
        if isinstance(entry, (int, np.ndarray)):
            place = place if picking else view_axis
            picking.append(position)
        if isinstance(entry, EllipsisType):
            items += [WHOLE] * (len(shape) - used)
        elif isinstance(entry, np.ndarray):
            arrays.update(enumerate(_coordinates(entry), view_axis))
            data_axes += [first_axes[position]] * (len(arrays) - len(data_axes))
            items += [WHOLE] * axes_taken(entry) or [None]
        else:
            items.append(entry)
    if not arrays or picking[-1] - picking[0] >= len(picking):
        place = 0  # anything between two of them sends the broadcast axes to the front
    try:
        selection = select_items(op, shape, items, python_clamp)
        picked = _broadcast(op, list(arrays.values()))
        if 0 not in picked:  # NumPy checks only the indices that it uses
            for (axis, array), data_axis in zip(arrays.items(), data_axes, strict=True):
                wrap_indices(op, array, data_axis, selection.shape[axis])
    except InvalidArgument as invalid:
        raise InvalidIndex(invalid.rule, invalid.message) from None
    found = Subscript(tuple(items), selection, tuple(arrays), (*arrays.values(),), picked, place)
    if len(found.shape) > MOST_AXES:
        raise InvalidIndex(
            f"{op}/rank", f"the result has rank {len(found.shape)}; NumPy allows {MOST_AXES}"
        )
    return found


def has_ellipsis(entries: Sequence[Entry]) -> bool:
    return any(entry is ... for entry in entries)


def is_mask(entry: Entry) -> bool:
    return isinstance(entry, np.ndarray) and entry.dtype == bool


def axes_taken(entry: Entry) -> int:
    if isinstance(entry, np.ndarray) and is_mask(entry):
        return entry.ndim
    return int(entry is not None and entry is not ...)


def first_axes_of(op: str, shape: tuple[int, ...], entries: Sequence[Entry]) -> list[int]:
    """Return the axis of the data at which each entry starts, if the entries and masks fit."""
    used = sum(map(axes_taken, entries))
    if used > len(shape):
        raise InvalidIndex(f"{op}/rank", f"{used} axes are indexed; the data has {len(shape)}")
    axes, axis = [], 0
    for entry in entries:
        if isinstance(entry, np.ndarray) and is_mask(entry):
            due = shape[axis : axis + entry.ndim]
            # NumPy lets an empty axis of a mask stand for an axis of any length.
            if any(length not in (size, 0) for length, size in zip(entry.shape, due, strict=True)):
                raise _misfit(op, entry, axis, due)
        axes.append(axis)
        axis += len(shape) - used if entry is ... else axes_taken(entry)
    return axes


def require_exact_masks(op: str, shape: tuple[int, ...], entries: Sequence[Entry]) -> None:
    """For a dialect in which an empty mask, too, must have the lengths of its axes."""
    for entry, axis in zip(entries, first_axes_of(op, shape, entries), strict=True):
        due = shape[axis : axis + axes_taken(entry)]
        if isinstance(entry, np.ndarray) and is_mask(entry) and entry.shape != due:
            raise _misfit(op, entry, axis, due)


def _misfit(op: str, mask: Array, axis: int, due: tuple[int, ...]) -> InvalidIndex:
    message = f"the mask on axis {axis} has shape {list(mask.shape)}; it must be {list(due)}"
    return InvalidIndex(f"{op}/mask-shape", message)


def _coordinates(array: Array) -> tuple[Array, ...]:
    """Return an integer array for each axis of the view that `array` picks along."""
    if not is_mask(array):
        return (array,)
    if array.ndim == 0:  # picks the one element of a new axis, or nothing
        return (np.zeros(int(array), np.int64),)
    return array.nonzero()


def _broadcast(op: str, arrays: list[Array]) -> tuple[int, ...]:
    # np.broadcast_shapes stops at rank 32, and indexing does not.
    from_the_back = itertools.zip_longest(*(array.shape[::-1] for array in arrays), fillvalue=1)
    lengths = [set(column) - {1} for column in from_the_back]
    if any(len(column) > 1 for column in lengths):
        shapes = ", ".join(str(list(array.shape)) for array in arrays)
        raise InvalidIndex(
            f"{op}/broadcast", f"the index arrays have shapes {shapes}; they must broadcast"
        )
    return tuple(max(column, default=1) for column in reversed(lengths))


def read_index(op: str, index: Index, shape: tuple[int, ...] | None = None) -> list[Entry]:
    """Return the entries. Given `shape`, of several faults the one that NumPy names is raised."""
    written = index if isinstance(index, tuple) else (index,)
    entries = [WHOLE if isinstance(item, slice) else _entry(op, item) for item in written]
    if sum(entry is ... for entry in entries) > 1:
        raise InvalidIndex(f"{op}/ellipsis", "the subscript has several `...`; one is allowed")
    for position, item in enumerate(written):
        try:
            entries[position] = _span(op, item) if isinstance(item, slice) else entries[position]
        except InvalidArgument:
            if shape is not None:
                _refuse_before_slice(op, shape, entries, position)
            raise
    return entries


def _refuse_before_slice(
    op: str, shape: tuple[int, ...], entries: list[Entry], position: int
) -> None:
    """NumPy reads a slice after the rank, the masks, and the integers to its left."""
    for entry, axis in zip(entries[:position], first_axes_of(op, shape, entries), strict=False):
        if isinstance(entry, int):
            resolve(op, shape, [*[WHOLE] * axis, entry])


def _entry(op: str, item: Any) -> Entry:
    if item is None or item is ...:
        return item
    if not isinstance(item, (bool, np.bool_, np.ndarray)) and hasattr(item, "__index__"):
        with contextlib.suppress(TypeError):  # other libraries' tensors have it at any rank
            return _integer(op, operator.index(item))
    try:
        array = np.asarray(item)
    except ValueError:
        raise InvalidIndex(
            f"{op}/tensor", f"an index is {reprlib.repr(item)}; its lists must be of equal length"
        ) from None
    if array.size == 0 and not is_typed(item):
        return array.astype(np.int64)  # NumPy takes an empty list for float64
    if array.dtype.kind not in "biu":
        raise InvalidIndex(
            f"{op}/index-type",
            f"an index is {reprlib.repr(item)}; it must be an integer, a slice, `...`, None, "
            "or integers or booleans in an array or list",
        )
    if is_mask(array):
        return array
    return array.astype(np.int64, copy=False) if array.ndim else int(array)


def _integer(op: str, item: int) -> int:
    if not INT64_MIN <= item <= INT64_MAX:
        raise InvalidIndex(f"{op}/index", f"an index is {item}; it must fit in an int64")
    return item


def _span(op: str, item: slice) -> Span:
    def bound(value: Any, if_open: int) -> int:
        try:
            return (
                if_open if value is None else min(max(operator.index(value), INT64_MIN), INT64_MAX)
            )
        except TypeError:
            raise InvalidType(
                f"{op}/slice-type", f"a slice has {reprlib.repr(value)}; it takes integers and None"
            ) from None

    step = bound(item.step, 1)
    if step == 0:
        raise InvalidArgument(f"{op}/step", "a slice has step 0; it must be positive or negative")
    front, back = (0, INT64_MAX) if step > 0 else (INT64_MAX, INT64_MIN)
    return Span(bound(item.start, front), bound(item.stop, back), step)
