"""Mark one class for each index."""

import itertools
from collections.abc import Iterator

import numpy as np

from refops.dialects import onnx
from refops_conformance.graph import DEFAULT_OPSET, Case
from refops_conformance.graph.tensors import NUMBERS, UNSIGNED, index_list, index_scalar, tensor_of
from refops_conformance.operators.shared.axes import draw_axis_in
from refops_conformance.operators.shared.corners import Corner
from refops_conformance.operators.shared.moving import moving, searched
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import fed, probes
from refops_conformance.spec.family import Family
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import Input, Kind, Role, Spelling, named
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import at_least, names_where_true
from refops_conformance.spec.values import Shape, ValueKind, cropped, fill

# Runtimes have kernels for few mixes of dtypes, so the usual ones come often.
_INDEX_TYPES = (
    *["int64"] * 12,
    "int32",
    "int32",
    "float32",
    "float32",
    *(d for d in NUMBERS if d != "bfloat16"),
)


def _highest(dtype: str) -> int:
    """Return a number that the dtype holds, with all below it."""
    return 2000 if dtype.endswith("16") else 120 if dtype.endswith("8") else 2**20


def _generator(random: Random, request: Request, index: str = "") -> ArgumentGenerator:
    """The shape is about that of the result. The data, `values`, always has two elements."""
    rank = request.rank_of("indices", max(request.rank - 1, random.pick((1, 1, 2))))
    spelled = request.attribute("axis", draw_axis_in(random, request, -1, rank + 1))
    of_depth = "int64" if index else ""
    index = index or random.pick(_INDEX_TYPES)
    of_depth = of_depth or random.pick((index, index, "int64", random.pick(_INDEX_TYPES)))
    depth_shape = (1,) * request.rank_of("depth", random.chance(25))
    may_wrap = request.opset >= 11 and index not in UNSIGNED
    most, highest = _highest(of_depth), _highest(index)

    def draw(random: Random, shape: Shape, value_kind: ValueKind) -> Arguments:
        dims = random.shuffled(
            [*shape, *(random.between(2, 4) for _ in range(rank + 1 - len(shape)))]
        )
        (depth,) = request.values("depth", [max(min(dims.pop(), most), 1)])
        batch = cropped(request.shape("indices", dims[:rank]), max(2**21 // max(int(depth), 1), 1))
        beyond = random.pick((0, 0, 0, 3))
        low = -depth - beyond if may_wrap and random.chance(50) else 0
        indices = random.bulk.integers(max(low, -highest), min(depth + beyond, highest), batch)
        if beyond and index == "int64" and indices.size:  # which a narrower type brings into range
            indices.flat[0] += random.pick((0, 2**8, 2**16, 2**32))
        values = fill(random, request.dtype, (2,), value_kind)
        if request.dtype in (*NUMBERS, "bool") and random.chance(25):
            values = tensor_of(random.pick(([0, 1], [0, 1], [1, 0], [0, 5])), request.dtype)
        return {
            "data": values,
            "indices": tensor_of(indices, index),
            "depth": tensor_of(np.full(depth_shape, depth), of_depth),
        }

    return ArgumentGenerator({"axis": spelled}, draw)


def _index_types(random: Random, _number: int) -> Iterator[Case]:
    """Indices of each dtype, with depths up to past what the short ones can count."""
    for index in dict.fromkeys(_INDEX_TYPES):
        generator = _generator(random, Request(2, "float32", DEFAULT_OPSET), index)
        shapes: list[tuple[Shape, ValueKind]] = [
            ((3, n), "plain") for n in (4, 130, 300, 2100, 70_000)
        ]
        yield from fed(ONE_HOT.name, random, generator, "float32", DEFAULT_OPSET, shapes * 2)


def _corners() -> Iterator[Corner]:
    for depth, dtype in itertools.product(range(1, 5), ("int64", "float32")):
        for index in range(-depth - 2, depth + 2):
            for indices in ([index], [1, index], [[index, 0, 1], [2, -1, index]]):
                arguments: Arguments = {
                    "indices": tensor_of(indices, dtype),
                    "depth": index_scalar(depth),
                }
                rank = np.ndim(indices) + 1
                yield from (
                    Corner((2,), arguments, {"axis": a}) for a in (None, *range(-rank, rank))
                )


def _traits(call: Call) -> set[str]:
    indices, depth = call.inputs["indices"], call.inputs["depth"]
    return (
        at_least("indices_rank", indices.ndim)
        | at_least("length", max(call.results[0].shape))
        | names_where_true(
            negative_index=(indices < 0).any(),
            index_out_of_range=((indices < -depth.item()) | (indices >= depth.item())).any(),
            float_indices=indices.dtype.kind == "f",
            short_indices=indices.itemsize < 4,
            unsigned_indices=indices.dtype.kind == "u",
            other_depth_type=depth.dtype != np.int64,
            depth_in_a_list=depth.ndim,
        )
    )


ONE_HOT: Spelling = moving(
    "onnx.OneHot",
    onnx.one_hot,
    (*named(Role.INDEX, "indices", "depth"), Input("values")),
    {"axis": Kind.INTEGER},
    rule="Add an axis of length depth, with values[1] at each index and values[0] elsewhere. A "
    "negative index counts from the back, and one out of range marks nothing. (ONNX OneHot 28)",
    data="values",
    generator=_generator,
    least_rank=1,
    most_rank=6,
    traits=_traits,
    phrases={
        "index_out_of_range": "an index out of range",
        "float_indices": "indices that are floats",
        "short_indices": "indices of 8 or 16 bits",
        "unsigned_indices": "unsigned indices",
        "other_depth_type": "a depth that is no int64",
        "depth_in_a_list": "a depth of shape [1]",
    },
)
_PLAIN: Arguments = {"indices": index_list((1, 2)), "depth": index_scalar(3)}
OPERATOR = Operator(
    [
        searched(
            ONE_HOT,
            probes(ONE_HOT, _PLAIN, (2,)),
            _corners,
            Family("index_types", _index_types, (1, 1, 2)),
        )._replace(single=0.1)
    ]
)
