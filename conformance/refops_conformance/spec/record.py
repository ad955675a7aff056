"""How the kit describes one operator."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from refops_conformance.graph import MOST_AXES, MOST_ELEMENTS, UsageError
from refops_conformance.graph.tensors import Array


class Answer(NamedTuple):
    """A result that is not the only acceptable one."""

    result: Array
    # Per element, the allowed distance: 0 asks for the same bytes, infinity allows anything.
    tolerance: Array | None = None
    # The other answer in a disputed corner.
    disputed: Array | None = None


class Role(Enum):
    """What an input is for."""

    DATA = auto()  # is moved or combined; in a user's model it may be a weight
    LIST = auto()  # has an entry per axis, so its length decides the result's rank or axes
    TUPLES = auto()  # has such a list along its last axis
    INDEX = auto()  # says in any other way what to take


class Kind(Enum):
    """What an attribute holds."""

    INTEGER = auto()
    INTEGERS = auto()
    MASK = auto()  # a bit field, or a list of 0 and 1
    WORD = auto()  # one of a few, in lower case
    TEXT = auto()


def data_named(*names: str) -> dict[str, Role]:
    return dict.fromkeys(names, Role.DATA)


def lists_named(*names: str) -> dict[str, Role]:
    return dict.fromkeys(names, Role.LIST)


def indices_named(*names: str) -> dict[str, Role]:
    return dict.fromkeys(names, Role.INDEX)


def integers_named(*names: str) -> dict[str, Kind]:
    return dict.fromkeys(names, Kind.INTEGER)


DATA, UPDATES = data_named("data"), data_named("updates")
BY_INDICES, BY_TUPLES = DATA | indices_named("indices"), DATA | {"indices": Role.TUPLES}
AXIS, REDUCTION = integers_named("axis"), {"reduction": Kind.WORD}


@dataclass(frozen=True)
class Operator:
    # Called with the opset, then the inputs (None where skipped), then the attributes by name.
    compute: Callable[..., Array | Answer]
    required: Mapping[str, Role]
    optional: Mapping[str, Role] = field(default_factory=dict)
    attributes: Mapping[str, Kind] = field(default_factory=dict)
    is_variadic: bool = False  # its last input repeats
    least_rank: int = 1  # of the data
    rule: str = ""  # its specification in short, for reports

    @cached_property
    def inputs(self) -> dict[str, Role]:
        return {**self.required, **self.optional}

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return tuple(self.inputs)

    def parameter(self, position: int) -> str:
        return self.parameters[min(position, len(self.parameters) - 1)]

    def role(self, position: int) -> Role:
        return self.inputs[self.parameter(position)]


def require_size(what: str, shape: Iterable[int]) -> None:
    """Refuse a tensor past the limits, before it is allocated."""
    shape = list(shape)
    # An empty axis must not excuse a huge one, which the next operator could fill.
    if len(shape) > MOST_AXES or math.prod(filter(None, shape)) > MOST_ELEMENTS:
        raise UsageError(
            f"{what} has shape {shape}; the limit is {MOST_ELEMENTS:,} elements "
            f"and {MOST_AXES} axes"
        )
