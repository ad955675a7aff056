"""Crop or pad axes to a length, around their middle."""

import itertools
from collections.abc import Iterator

from refops.dialects import onnx
from refops_conformance.graph.tensors import index_list
from refops_conformance.operators.shared.axes import spell_axes
from refops_conformance.operators.shared.corners import Corner
from refops_conformance.operators.shared.moving import moving, searched
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import DATA, Input, Kind, Role
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import names_where_true
from refops_conformance.spec.values import Shape, ValueKind


def _generator(random: Random, request: Request) -> ArgumentGenerator:
    rank, index = request.rank, random.pick(("int64", "int64", "int32"))
    listed = spell_axes(
        random, random.sample(range(rank), random.between(1, rank)), rank, request.opset
    )
    axes = request.attribute("axes", listed if random.chance(60) else None)

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        lengths = [shape[axis] for axis in axes or range(rank)]
        near = [n + random.between(-min(n, 5), 5 if rank < 4 else 2) for n in lengths]
        at = random.below(len(near))
        near[at] = random.pick(
            (near[at], near[at], lengths[at], random.between(0, 2 * lengths[at]))
        )
        return {"shape": index_list(tuple(near), index)}

    return ArgumentGenerator({"axes": axes}, draw)


def _corners() -> Iterator[Corner]:
    for old, new in itertools.product(range(8), repeat=2):
        yield Corner((old,), {"shape": index_list((new,))})
        yield Corner((old, new), {"shape": index_list((new, old))})
        for axes, shape in (((0,), (old, 2)), ((1,), (2, old)), ((-1,), (2, old))):
            yield Corner(shape, {"shape": index_list((new,))}, {"axes": axes})
        yield Corner((old, 2, 3), {"shape": index_list((4, new))}, {"axes": (2, 0)})


def _traits(call: Call) -> set[str]:
    changes = [new - old for old, new in zip(call.data.shape, call.results[0].shape, strict=True)]
    return names_where_true(
        crops=min(changes, default=0) < 0,
        pads=max(changes, default=0) > 0,
        odd_change=any(change % 2 for change in changes),
    )


CENTER_CROP_PAD = moving(
    "onnx.CenterCropPad",
    onnx.center_crop_pad,
    (DATA, Input("shape", Role.LIST)),
    {"axes": Kind.AXES},
    rule="Crop each listed axis to its new length, or pad it with zeros. Half of the difference, "
    "rounded down, is at the beginning. (ONNX CenterCropPad 18)",
    generator=_generator,
    least_rank=1,
    traits=_traits,
    phrases={"odd_change": "an odd difference", "crops": "a cropped axis", "pads": "a padded axis"},
)
OPERATOR = Operator(
    [
        searched(
            CENTER_CROP_PAD,
            probes(CENTER_CROP_PAD, {"shape": index_list((1, 2))}),
            _corners,
            is_merged=True,
        )
    ]
)
