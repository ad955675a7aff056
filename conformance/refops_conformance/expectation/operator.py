"""How the kit describes one operator."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from refops_conformance.model import MOST_AXES, MOST_ELEMENTS, UsageError
from refops_conformance.tensors import Array


class Latitude(NamedTuple):
    """A result that is not the only acceptable one."""

    result: Array
    # Per element, the allowed distance: 0 asks for the same bytes, infinity allows anything.
    slack: Array | None = None
    # The other answer in a disputed corner.
    disputed: Array | None = None


class Operator(NamedTuple):
    # Called with the opset, then the inputs (None where skipped), then the attributes by name.
    compute: Callable[..., Array | Latitude]
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()

    def parameter(self, position: int) -> str:
        """Name the input at a position. The last name repeats, as for Concat."""
        names = self.required + self.optional
        return names[min(position, len(names) - 1)]


def require_size(what: str, shape: Iterable[int]) -> None:
    """Refuse a tensor past the limits, before it is allocated."""
    shape = list(shape)
    # An empty axis must not excuse a huge one, which the next operator could fill.
    if len(shape) > MOST_AXES or math.prod(filter(None, shape)) > MOST_ELEMENTS:
        raise UsageError(
            f"{what} has shape {shape}; the limit is {MOST_ELEMENTS:,} elements "
            f"and {MOST_AXES} axes"
        )
