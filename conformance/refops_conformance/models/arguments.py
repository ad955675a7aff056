"""Draw what a model leaves open of a node: the lengths of dims, and the computed arguments."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from refops_conformance.graph import Port, Tensor
from refops_conformance.graph.tensors import (
    NUMBERS,
    NUMPY_DTYPE,
    to_array,
    to_tensor,
)
from refops_conformance.models.pattern import ModelNode, Operand
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.record import Kind, Role
from refops_conformance.spec.request import ArgumentGenerator, Known, Request
from refops_conformance.spec.values import Shape, ValueKind

_SMALL = (3, 2, 4, 5, 1, 7, 6)
_LONG = (9, 16, 17, 33, 64, 65, 130, 257, 513, 1027)
_USUAL_MOST = 9000  # elements
_VERY_LONG = (257, 1027, 4099, 16_384, 65_537)


class Lengths:
    """The lengths of one case. A symbol has the same one wherever it stands."""

    def __init__(self, random: Random, draw: Callable[[], int], most_elements: int) -> None:
        self.random, self._draw, self._most = random, draw, most_elements
        self.is_large = most_elements > 2**16
        self._symbols: dict[object, int] = {}

    @classmethod
    def usual(cls, random: Random) -> Self:
        long = random.pick((0, 0, 35))
        return cls(
            random, lambda: random.pick(_LONG if random.chance(long) else _SMALL), _USUAL_MOST
        )

    @classmethod
    def short(cls, random: Random) -> Self:
        """These are often 1 or equal, as a node's fixed arguments may require."""
        return cls(random, lambda: random.pick((1, 1, 2, 3)), _USUAL_MOST)

    @classmethod
    def large(cls, random: Random) -> Self:
        """Enough for a runtime to share the work among threads."""
        return cls(random, lambda: random.pick(_VERY_LONG), 2**18)

    def shape(self, operand: Operand, rank: int | None = None) -> Shape:
        """`rank` is for an operand that has none in the model."""
        random, dims = self.random, operand.dims
        if dims is None:
            dims = (None,) * (random.pick((1, 0, 2, 1, 3)) if rank is None else rank)
        shape = [dim if isinstance(dim, int) else self._symbols.get(dim, 0) for dim in dims]
        for axis in random.shuffled(range(len(dims))):
            if not shape[axis] and dims[axis] != 0:
                room = max(self._most // math.prod(filter(None, shape)), 3)
                shape[axis] = min(self._draw(), room)
                if dims[axis] is not None:
                    self._symbols[dims[axis]] = shape[axis]
        return tuple(shape)

    def bind(self, operand: Operand, shape: Shape) -> None:
        pairs = zip(operand.dims or (), shape, strict=False)
        self._symbols |= {dim: length for dim, length in pairs if isinstance(dim, str)}

    def known(self, operand: Operand) -> Known:
        """Return the dims that the model fixes, or that it ties to those drawn so far."""
        return _known(operand, self._symbols)


def _known(operand: Operand, symbols: Mapping[object, int]) -> Known:
    dims = [dim if isinstance(dim, int) else symbols.get(dim) for dim in operand.dims or ()]
    return Known(None if operand.dims is None else tuple(dims), operand.value)


def _last_dim(operand: Operand | None) -> int | None:
    last = operand.dims[-1] if operand and operand.dims else None
    return last if isinstance(last, int) else None


def least_rank(call: ModelNode) -> int:
    """Return the lowest rank of the data at which the fixed arguments have a meaning."""
    spelling, needed = call.spelling, [call.spelling.least_rank]
    axes = [value for name, value in call.attributes if spelling.attributes[name] is Kind.AXIS]
    needed += [axis + 1 if axis >= 0 else -axis for axis in axes]
    first = max(axes, default=0)
    for name, value in call.attributes:
        if spelling.attributes[name] is Kind.AXES:
            needed += [max(axis + 1, -axis) for axis in value]
    for name, operand in call.by_name.items():
        role, length = spelling.role(name), _last_dim(operand) or 0
        if role is Role.AXES and operand.value:
            needed += [max(axis + 1, -axis) for axis in to_array(operand.value).ravel().tolist()]
        needed.append(length + first if role is Role.TUPLES else length * (role is Role.AXES))
    return min(max(needed), 12)


def _generator(
    call: ModelNode, random: Random, data: Port, inputs: Mapping[str, Known]
) -> ArgumentGenerator:
    spelling = call.spelling
    assert spelling.generator is not None
    known = {"data" if name == spelling.data else name: each for name, each in inputs.items()}
    request = Request(len(data.dims), data.dtype, call.opset, known, call.all_attributes)
    return spelling.generator(random, request)


@contextmanager
def _or_redraw() -> Iterator[None]:
    """Generators count on valid arguments, which a model's own need not be."""
    try:
        yield
    except (ArithmeticError, LookupError, TypeError, ValueError):
        raise Redraw from None


def fitted(call: ModelNode, random: Random, dtype: str, shape: Shape) -> Shape:
    """Change the open dims so that the model's own arguments fit, where that can be done."""
    inputs = {name: _known(each, {}) for name, each in call.by_name.items()}
    with contextlib.suppress(Redraw), _or_redraw():
        wanted = _generator(call, random, Port("", dtype, shape), inputs).fit(random, shape)
        dims = call.data.dims or (None,) * len(shape)
        return tuple(d if isinstance(d, int) else n for d, n in zip(dims, wanted, strict=True))
    return shape


def draw_arguments(
    call: ModelNode,
    random: Random,
    data: Port,
    inputs: Mapping[str, Known],
    value_kind: ValueKind,
) -> dict[str, Tensor]:
    """Return each input that the operator's own generator draws for data of this type."""
    shape: Any = data.dims
    drawn = None
    with contextlib.suppress(Redraw), _or_redraw():
        drawn = _generator(call, random, data, inputs).draw(random, shape, value_kind)
    if drawn is None:
        # If the model has every other input, the case stands, right or not.
        if all(each.value for name, each in call.by_name.items() if name != call.spelling.data):
            return {}
        raise Redraw
    named = {call.spelling.data if name == "data" else name: t for name, t in drawn.items() if t}
    return {
        name: _as_declared(named[name], each)
        for name, each in call.by_name.items()
        if name in named
    }


def _as_declared(tensor: Tensor, operand: Operand) -> Tensor:
    if operand.dtype in ("", tensor.dtype) or not {operand.dtype, tensor.dtype} <= {*NUMBERS}:
        return tensor
    with np.errstate(all="ignore"):
        return to_tensor(to_array(tensor).astype(NUMPY_DTYPE[operand.dtype]))
