"""The same elements, in order, under another shape."""

import itertools
import math
from collections.abc import Iterator

from refops.dialects import onnx
from refops_conformance.graph.tensors import index_list
from refops_conformance.operators.shared.axes import with_length
from refops_conformance.operators.shared.corners import Corner, every_shape
from refops_conformance.operators.shared.moving import moving, searched
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import DATA, Input, Kind, Role
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import names_where_true
from refops_conformance.spec.values import Shape, ValueKind

_FACTORS = (2, 3, 4, 5, 7, 8, 16)


def _regrouped(random: Random, shape: Shape, count: int) -> list[int]:
    """Split and merge axes until there are so many."""
    dims = random.shuffled(shape) if random.chance(25) else list(shape)
    for _ in range(random.pick((0, 1, 1, 2)) + max(count - len(dims), 0)):
        at = random.below(len(dims) + 1)
        length = dims[at] if at < len(dims) else 1
        factor = random.pick([*(n for n in _FACTORS if length % n == 0), 1])
        dims[at : at + 1] = random.shuffled((factor, length // factor))
    while len(dims) > max(count, 1):
        at = random.below(len(dims) - 1)
        dims[at : at + 2] = [dims[at] * dims[at + 1]]
    return dims[:count]


def _generator(random: Random, request: Request) -> ArgumentGenerator:
    allowzero = request.attribute(
        "allowzero", random.pick((None, None, 0, 1)) if request.opset >= 14 else None
    )
    count = request.length(
        "shape", random.pick((2, 1, 3, max(request.rank, 1), 4, 5, 2, 3, random.below(8)))
    )

    def fit(random: Random, shape: Shape) -> Shape:
        if request.is_for_a_model:
            return _holding(request, shape)
        if shape and random.chance(30 if allowzero else 4):
            return with_length(shape, random.below(len(shape)), 0)
        return shape if count else (1,) * len(shape)

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        dims = _regrouped(random, shape, count)
        if dims and random.chance(45) and 0 not in dims:
            dims[random.below(count)] = -1
        if not allowzero and random.chance(50):
            for axis, (new, old) in enumerate(zip(dims, shape, strict=False)):
                dims[axis] = 0 if new == old and random.chance(75) else new
        return {"shape": index_list(tuple(dims))}

    return ArgumentGenerator({"allowzero": allowzero}, draw, fit)


def _holding(request: Request, shape: Shape) -> Shape:
    """Choose the open dims so that a model's own shape holds the elements."""
    target = request.values("shape")
    free = [a for a in range(len(shape)) if request.is_open(a) and target[a : a + 1] != [0]]
    if not target or not free:
        return shape
    due = abs(math.prod(n or math.prod(shape[a : a + 1]) for a, n in enumerate(target)))
    dims = [1 if axis in free and -1 not in target else n for axis, n in enumerate(shape)]
    dims[free[-1]] *= due // (math.gcd(due, math.prod(dims)) or 1)
    return tuple(dims)


def _corners() -> Iterator[Corner]:
    shapes: list[Shape] = [
        (),
        (1,),
        (6,),
        (2, 3),
        (2, 2),
        (1, 6),
        (2, 1, 3),
        (2, 3, 2),
        (0,),
        (0, 3),
        (2, 0),
        (2, 0, 3),
    ]
    targets = every_shape(range(4), (-1, 0, 1, 2, 3, 6))
    for shape, target, allowzero in itertools.product(shapes, targets, (None, 1)):
        if target.count(-1) < 2 and (0 in target or not allowzero or len(target) < 2):
            copied = [
                n or (not allowzero and math.prod(shape[a : a + 1])) for a, n in enumerate(target)
            ]
            size, held = math.prod(shape), math.prod(copied)
            if size == held or (held < 0 and size % held == 0):
                yield Corner(shape, {"shape": index_list(target)}, {"allowzero": allowzero})


def _traits(call: Call) -> set[str]:
    target = call.values("shape")
    return names_where_true(
        zero_in_shape=0 in target,
        inferred_length=-1 in target,
        allowzero=call.attribute("allowzero"),
        scalar_result=not target,
        same_shape=call.results[0].shape == call.data.shape,
    )


RESHAPE = moving(
    "onnx.Reshape",
    onnx.reshape,
    (DATA, Input("shape", Role.LIST, attribute_before=5)),
    {"allowzero": Kind.INTEGER},
    rule="Keep the elements in order. A length of -1 is worked out. One of 0 is copied from the "
    "same axis of the data, unless allowzero is 1. (ONNX Reshape 25)",
    attribute_since={"allowzero": 14},
    generator=_generator,
    since=5,
    is_plain=lambda data, _shape: data.size,
    traits=_traits,
    phrases={
        "allowzero": "allowzero",
        "zero_in_shape": "a 0 in the shape",
        "inferred_length": "a -1 in the shape",
        "scalar_result": "a scalar result",
    },
)
OPERATOR = Operator(
    [
        searched(
            RESHAPE,
            probes(RESHAPE, {"shape": index_list((3, 2))}),
            _corners,
            is_merged=True,
            graphs=16,
        )
    ]
)
