"""Find few items of a list that are enough for something to hold."""

from collections.abc import Callable, Sequence
from typing import TypeVar

_T = TypeVar("_T")


def fewest(items: Sequence[_T], holds: Callable[[tuple[_T, ...]], bool]) -> tuple[_T, ...]:
    """It holds of all the items. No single one can be left out of those that are returned.

    Ever shorter runs of items are dropped, from the back, so earlier items are preferred.

    >>> fewest(range(100), lambda kept: {17, 60} <= {*kept} or {60, 90} <= {*kept})
    (17, 60)
    """
    kept, size = tuple(items), len(items)
    tried = {kept, ()}
    while True:
        size, count = max(min(-(-size // 2), len(kept) // 2), 1), len(kept)
        for first in reversed(range(0, count, size)):
            if (fewer := kept[:first] + kept[first + size :]) not in tried:
                tried.add(fewer)
                kept = fewer if holds(fewer) else kept
        if size == 1 and len(kept) == count:
            return kept
