"""Make a matrix of a tensor."""

from collections.abc import Iterator

from refops.dialects import onnx
from refops_conformance.operators.shared.corners import Corner, every_shape
from refops_conformance.operators.shared.moving import attributes_only, moving, searched
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import AXIS, DATA
from refops_conformance.spec.request import ArgumentGenerator, Request
from refops_conformance.spec.traits import names_where_true


def _generator(random: Random, request: Request) -> ArgumentGenerator:
    rank = request.rank
    axis = random.between(-rank if request.opset >= 11 else 0, rank)
    return attributes_only(axis=None if rank and random.chance(15) else axis)


def _corners() -> Iterator[Corner]:
    for shape in every_shape(range(4), (0, 1, 2, 3)):
        for axis in (*range(-len(shape), len(shape) + 1), None):
            yield Corner(shape, {}, {"axis": axis})


FLATTEN = moving(
    "onnx.Flatten",
    onnx.flatten,
    (DATA,),
    AXIS,
    rule="The axes before `axis` make the rows of a matrix, and the others its columns. The axis "
    "may be the rank. (ONNX Flatten 25)",
    generator=_generator,
    traits=lambda call: names_where_true(axis_is_rank=call.attribute("axis", 1) == call.data.ndim),
    phrases={"axis_is_rank": "an axis equal to the rank"},
)
OPERATOR = Operator(
    [
        searched(
            FLATTEN,
            probes(FLATTEN, {}, (2, 3, 2)),
            _corners,
            is_merged=True,
            graphs=6,
        )
    ]
)
