"""A small slice with the corners of one that is too large to run."""

import math

from refops_conformance.explain.question import Arguments, spelled

# Room for the first element, the last, and two bounds between them.
SHORT_AXIS = 4
_MOST_ELEMENTS = 2**20


def miniature(shape: tuple[int, ...], arguments: Arguments) -> tuple[tuple[int, ...], Arguments]:
    """Return the shape and the arguments to try, which are those given if the data is small."""
    candidates = (
        tuple(min(size, longest) for size in shape)
        for longest in (max(shape, default=0), SHORT_AXIS, 2, 1)
    )
    small = next(each for each in candidates if math.prod(filter(None, each)) <= _MOST_ELEMENTS)
    index, begin, end = spelled(arguments), list(arguments["begin"]), list(arguments["end"])
    used = sum(isinstance(item, (int, slice)) for item in index)
    axis = 0
    for position, item in enumerate(index):
        if item is ...:
            axis += len(shape) - used
        elif item is not None:
            bounds = short_bounds(shape[axis], small[axis], begin[position], end[position])
            begin[position], end[position] = bounds
            axis += 1
    return small, arguments | {"begin": begin, "end": end}


def short_bounds(size: int, short: int, start: int, end: int) -> tuple[int, int]:
    """Move bounds to a shorter axis. They keep their signs, their order and any edge."""
    if short == size:
        return start, end
    inner = sorted({b % size for b in (start, end) if -size <= b < size} - {0, size - 1})
    places = {0: 0, size - 1: short - 1} | {p: min(i, short - 1) for i, p in enumerate(inner, 1)}

    def moved(bound: int) -> int:
        if bound >= size:
            return short
        if bound < -size:
            return -short - 1
        return places[bound % size] - (short if bound < 0 else 0)

    return moved(start), moved(end)
