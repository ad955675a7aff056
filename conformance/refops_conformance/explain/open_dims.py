"""Shapes with open dims: lengths that can stand for them, and the dims of a result."""

from collections.abc import Sequence

import numpy as np

from refops.arguments import INT64_MAX, INT64_MIN
from refops.strided_slice import WHOLE, Span
from refops.subscript import Entry, Subscript, axes_taken, is_mask
from refops_conformance.graph import Dims

_LONGEST_BOUND = 1000  # that an example makes room for
_USUAL_LENGTH = 5


def with_lengths(
    dims: Dims, entries: Sequence[Entry], length: int | None = None
) -> tuple[int, ...]:
    """Give each open dim this length, or one in which the bounds show. An index may need more."""
    keys = [dim if isinstance(dim, str) else axis for axis, dim in enumerate(dims)]
    least = dict.fromkeys(keys, _USUAL_LENGTH if length is None else length)
    fixed, axis = dict[object, int](), 0
    for entry in entries:
        taken = len(dims) - sum(map(axes_taken, entries)) if entry is ... else axes_taken(entry)
        own, axis = keys[axis : axis + taken], axis + max(taken, 0)
        if isinstance(entry, np.ndarray) and is_mask(entry):
            fixed.update(zip(own, entry.shape, strict=False))
        elif own and entry is not ...:
            least[own[0]] = max(least[own[0]], _room_for(entry, length is None))
    return tuple(
        dim if isinstance(dim, int) else fixed.get(key, least[key])
        for dim, key in zip(dims, keys, strict=True)
    )


def _room_for(entry: Entry, shows_bounds: bool) -> int:
    if isinstance(entry, Span):
        near = [abs(bound) + 2 for bound in entry[:2] if abs(bound) <= _LONGEST_BOUND]
        return max(near, default=0) * shows_bounds
    indices = np.ravel(entry).tolist()  # type: ignore[arg-type]
    return min(max((max(index + 1, -index) for index in indices), default=0), INT64_MAX)


def result_dims(dims: Dims, subscript: Subscript) -> Dims:
    """An open dim keeps its name if all of it is taken, and is otherwise unknown."""
    in_view: list[int | str | None] = []
    own = iter(dims)
    for item in subscript.items:
        dim = 1 if item is None else next(own)
        if isinstance(item, int):
            continue
        if isinstance(dim, int):
            in_view.append(subscript.selection.shape[len(in_view)])
        else:
            in_view.append(
                dim
                if item in (WHOLE, Span(INT64_MAX, INT64_MIN, -1), Span(-1, INT64_MIN, -1))
                else None
            )
    others = [in_view[axis] for axis in subscript.other_axes]
    return (*others[: subscript.place], *subscript.picked, *others[subscript.place :])
