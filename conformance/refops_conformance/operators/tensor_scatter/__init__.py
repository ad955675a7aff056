"""Write each sample's new steps into a cache of keys or values."""

import itertools
import math
from collections.abc import Iterator

from refops.dialects import onnx
from refops_conformance.graph.tensors import index_list, to_tensor
from refops_conformance.operators.shared.axes import with_length
from refops_conformance.operators.shared.corners import Corner, other_data
from refops_conformance.operators.shared.indices import with_room
from refops_conformance.operators.shared.moving import moving, searched
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import AXIS, Input, Kind, Role, named
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import names_where_true
from refops_conformance.spec.values import Shape, ValueKind, distinct, fill

_MODES = ("linear", "circular")


def _generator(random: Random, request: Request) -> ArgumentGenerator:
    rank = request.rank
    drawn = random.pick((max(rank - 2, 1), random.between(1, rank - 1)))
    spelled = random.pick((drawn, drawn - rank, None if drawn == rank - 2 else drawn))
    axis, spelled = request.axis(spelled, default=-2)
    mode = request.attribute("mode", random.pick((None, "circular", *_MODES)))
    has_indices = request.has("write_indices", not random.chance(15))
    skipped: Arguments = {"write_indices": None} if random.chance(30) else {}

    def fit(_random: Random, shape: Shape) -> Shape:
        shape = with_length(shape, 0, request.length("write_indices", min(shape[0], 5000)))
        first = 0 if mode == "circular" else max(request.values("write_indices"), default=0)
        return with_room(shape, {axis: first + request.shape("update", (1,) * rank)[axis] - 1})

    def draw(random: Random, shape: Shape, value_kind: ValueKind) -> Arguments:
        room = shape[axis]
        count = min(
            random.pick((1, room, random.between(1, room), random.between(0, room), 2)), room
        )
        dims = request.shape("update", with_length(shape, axis, count))
        most = (
            random.pick((room, room, 3 * room, 2**33)) if mode == "circular" else room - dims[axis]
        )
        starts = random.bulk.integers(0, max(most, 0) + 1, shape[0])
        if random.chance(25):
            starts[:] = random.pick((0, most, *starts[:1]))
        update = fill(random, request.dtype, dims, value_kind, math.prod(shape) + 1)
        return {
            "update": update,
            **({"write_indices": to_tensor(starts)} if has_indices else skipped),
        }

    return ArgumentGenerator({"axis": spelled, "mode": mode}, draw, fit)


def _corners() -> Iterator[Corner]:
    """Every length of update at every place, and in mode circular twice round the cache."""
    places: list[tuple[Shape, int]] = [((2, 0), 1), ((2, 0, 2), 1), ((2, 2, 0, 2), 2)]
    for (around, axis), mode, room in itertools.product(places, _MODES, range(5)):
        for count in range(room + 1):
            shape, update = (with_length(around, axis, n) for n in (room, count))
            attributes = {"axis": axis, "mode": mode}
            yield Corner(shape, {"update": other_data(update)}, attributes)
            starts = range(2 * room + 2 if mode == "circular" else room - count + 1)
            for pair in itertools.product(starts, starts[:3]):
                arguments: Arguments = {
                    "update": other_data(update),
                    "write_indices": index_list(pair),
                }
                yield Corner(shape, arguments, attributes)


def _traits(call: Call) -> set[str]:
    axis, starts = call.attribute("axis", -2), call.values("write_indices")
    room, count = call.data.shape[axis], call.inputs["update"].shape[axis]
    return names_where_true(
        write_indices_left_out="write_indices" not in call.inputs,
        wraps_around=any(start + count > room for start in starts),
        start_past_back=any(start >= room for start in starts),
        unequal_starts=len({*starts}) > 1,
        offset=any(starts),
    )


TENSOR_SCATTER = moving(
    "onnx.TensorScatter",
    onnx.tensor_scatter,
    (*named(Role.DATA, "past_cache", "update"), Input("write_indices", Role.INDEX, "optional")),
    AXIS | {"mode": Kind.WORD},
    rule="Copy the cache, and write sample i of the update from write_indices[i] on along the "
    "axis. In mode circular, each place is taken modulo the axis's length. (ONNX TensorScatter 24)",
    words=_MODES,
    generator=_generator,
    least_rank=2,
    traits=_traits,
    phrases={
        "wraps_around": "an update that wraps around",
        "write_indices_left_out": "write_indices left out",
        "unequal_starts": "unequal write indices",
    },
)


def _plain(dtype: str) -> Arguments:
    return {"update": distinct(dtype, (2, 1, 3)), "write_indices": index_list((1, 2))}


OPERATOR = Operator(
    [
        searched(
            TENSOR_SCATTER,
            probes(TENSOR_SCATTER, _plain, (2, 3, 3)),
            _corners,
            is_merged=True,
        )
    ]
)
