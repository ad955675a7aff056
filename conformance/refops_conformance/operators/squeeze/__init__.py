"""Remove or insert axes of length 1."""

import itertools
from collections.abc import Iterable, Iterator

from refops.dialects import onnx
from refops_conformance.graph.tensors import index_list
from refops_conformance.operators.shared.axes import spell_axes
from refops_conformance.operators.shared.corners import Corner, every_shape
from refops_conformance.operators.shared.moving import moving, searched
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import DATA, Input, Role
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import names_where_true
from refops_conformance.spec.values import Shape, ValueKind


def _squeeze_generator(random: Random, request: Request) -> ArgumentGenerator:
    rank, opset = request.rank, request.opset
    has_axes = request.has("axes", bool(rank) and not random.chance(25))
    count = random.pick((1, 1, min(2, rank), random.between(1, rank))) if rank else 0
    count = request.length("axes", 0 if has_axes and random.chance(3) else count)
    skipped: Arguments = {"axes": None} if opset >= 13 and random.chance(20) else {}

    def fit(random: Random, shape: Shape) -> Shape:
        """The longest axis stays if any does. At times more have length 1 than are listed."""
        spare = sorted(random.shuffled(range(rank)), key=lambda axis: shape[axis] > 7)
        ones = request.values("axes", spare[: count + (count < rank - 1 and random.chance(30))])
        return tuple(1 if {axis, axis - rank} & {*ones} else n for axis, n in enumerate(shape))

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments | None:
        ones = [axis for axis, length in enumerate(shape) if length == 1]
        if not has_axes:
            return skipped
        if len(ones) < count:
            return None
        return {"axes": index_list(spell_axes(random, random.sample(ones, count), rank, opset))}

    return ArgumentGenerator({}, draw, fit)


def _unsqueeze_generator(random: Random, request: Request) -> ArgumentGenerator:
    count = request.length("axes", random.pick((1, 1, 2, 2, 3, 4)))
    rank = request.rank + count

    def draw(random: Random, _shape: Shape, _value_kind: ValueKind) -> Arguments:
        axes = random.sample(range(rank), count)
        return {"axes": index_list(spell_axes(random, axes, rank, request.opset))}

    return ArgumentGenerator({}, draw)


def _every_list(axes: Iterable[int], count: int, rank: int) -> Iterator[Arguments]:
    """In every order, and with each axis from the front and from the back."""
    for chosen in itertools.permutations(axes, count):
        for spelled in itertools.product(*((axis, axis - rank) for axis in chosen)):
            yield {"axes": index_list(spelled)}


def _squeeze_corners() -> Iterator[Corner]:
    for shape in (*every_shape(range(4), (1, 2, 0)), (1, 2, 1, 3), (2, 1, 3, 1), (1, 1, 2, 1)):
        yield Corner(shape)
        ones = [axis for axis, length in enumerate(shape) if length == 1]
        for count in range(len(ones) + 1):
            yield from (Corner(shape, axes) for axes in _every_list(ones, count, len(shape)))


def _unsqueeze_corners() -> Iterator[Corner]:
    shapes: list[Shape] = [(), (2,), (0,), (2, 3), (1, 2), (2, 3, 4)]
    for shape, count in itertools.product(shapes, range(4)):
        if (rank := len(shape) + count) < 5 or count < 3:
            yield from (Corner(shape, axes) for axes in _every_list(range(rank), count, rank))


def _traits(call: Call) -> set[str]:
    return names_where_true(
        empty_axes="axes" in call.inputs and not call.values("axes"),
        scalar_result=not call.results[0].ndim,
    )


SQUEEZE = moving(
    "onnx.Squeeze",
    onnx.squeeze,
    (DATA, Input("axes", Role.AXES, "optional", attribute_before=13)),
    rule="Remove the listed axes, in any order. Only if axes is not provided, remove all of length "
    "1. (ONNX Squeeze 25)",
    generator=_squeeze_generator,
    traits=_traits,
    phrases={"empty_axes": "an empty list of axes"},
)
UNSQUEEZE = moving(
    "onnx.Unsqueeze",
    onnx.unsqueeze,
    (DATA, Input("axes", Role.AXES, attribute_before=13)),
    rule="Insert axes of length 1. The list, in any order, says where they are in the result. "
    "(ONNX Unsqueeze 25)",
    generator=_unsqueeze_generator,
    traits=_traits,
)
_SECOND: Arguments = {"axes": index_list((1,))}
OPERATOR = Operator(
    [
        searched(
            SQUEEZE,
            probes(SQUEEZE, _SECOND, (2, 1, 3)),
            _squeeze_corners,
            is_merged=True,
            graphs=10,
        ),
        searched(
            UNSQUEEZE,
            probes(UNSQUEEZE, _SECOND),
            _unsqueeze_corners,
            is_merged=True,
            graphs=10,
        ),
    ]
)
