"""What a generator is asked for, and what it gives. One serves families, graphs and models."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from refops_conformance.graph import Tensor
from refops_conformance.graph.tensors import Array, to_array
from refops_conformance.spec.random import Random
from refops_conformance.spec.values import Shape, ValueKind

_T = TypeVar("_T")

# The inputs other than the data, by name and in order. None skips one with an empty name.
# An operator that needs particular values gives its data too, as "data".
Arguments: TypeAlias = dict[str, Tensor | None]


class Known(NamedTuple):
    """What a user's model fixes of one input."""

    dims: tuple[int | None, ...] | None = None
    value: Tensor | None = None


class Request(NamedTuple):
    """Each method takes what the generator drew, and returns what the model has instead."""

    rank: int
    dtype: str
    opset: int
    inputs: Mapping[str, Known] | None = None  # of a model's node; its data is "data"
    attributes: Mapping[str, Any] = {}

    @property
    def is_for_a_model(self) -> bool:
        return self.inputs is not None

    def attribute(self, name: str, drawn: _T) -> _T | Any:
        return self.attributes.get(name) if self.is_for_a_model else drawn

    def axis(self, drawn: int | None, default: int = 0) -> tuple[int, int | None]:
        """Return the attribute `axis` from the front, and as it is spelled."""
        spelled = self.attribute("axis", drawn)
        axis = default if spelled is None else spelled
        return axis + self.rank * (axis < 0), spelled

    def has(self, name: str, drawn: bool) -> bool:
        return drawn if self.inputs is None else name in self.inputs

    def literal(self, name: str) -> Array | None:
        value = self._known(name).value
        return None if value is None else to_array(value)

    def values(self, name: str, drawn: Sequence[Any] = ()) -> list[Any]:
        literal = self.literal(name)
        return list(drawn) if literal is None else literal.ravel().tolist()

    def rank_of(self, name: str, drawn: int) -> int:
        dims = self._known(name).dims
        return drawn if dims is None else len(dims)

    def length(self, name: str, drawn: int) -> int:
        """Of a list, or of an index tuple."""
        last = (self._known(name).dims or (None,))[-1]
        return drawn if last is None else last

    def shape(self, name: str, drawn: Sequence[int]) -> Shape:
        """Of as many leading axes as were drawn."""
        dims = (*(self._known(name).dims or ()), *[None] * len(drawn))
        return tuple(n if dim is None else dim for n, dim in zip(drawn, dims, strict=False))

    def is_open(self, axis: int) -> bool:
        """Return whether the length of this axis of the data may be chosen."""
        dims = self._known("data").dims
        return dims is None or dims[axis] is None

    def _known(self, name: str) -> Known:
        return self.inputs.get(name, _NOTHING) if self.inputs else _NOTHING


_NOTHING = Known()


def _any_shape(_random: Random, shape: Shape) -> Shape:
    return shape


class ArgumentGenerator(NamedTuple):
    """One node's attributes, and a way to draw valid arguments for it.

    All draws have the same names, dtypes and ranks, so they can feed one compiled graph.
    A draw is None if data of that shape has no valid arguments.
    """

    attributes: Mapping[str, Any]
    draw: Callable[[Random, Shape, ValueKind], Arguments | None]
    # Gives a shape like this one that has valid arguments, where the data's may still be chosen.
    fit: Callable[[Random, Shape], Shape] = _any_shape

    def then(
        self, change: Callable[[Random, Shape, ValueKind, Arguments], Arguments]
    ) -> "ArgumentGenerator":
        """Return the generator that passes each draw through `change`."""

        def draw(random: Random, shape: Shape, value_kind: ValueKind) -> Arguments | None:
            drawn = self.draw(random, shape, value_kind)
            return None if drawn is None else change(random, shape, value_kind, drawn)

        return self._replace(draw=draw)


def without_trailing(arguments: Arguments) -> Arguments:
    """Leave off the skipped inputs that come last."""
    while arguments and next(reversed(arguments.values())) is None:
        arguments.popitem()
    return arguments
