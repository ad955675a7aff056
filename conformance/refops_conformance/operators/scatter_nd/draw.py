"""Draw the index tuples and updates of a scatter, as each dialect takes them."""

from typing import Any

from refops_conformance.operators.shared.indices import INDEX_TYPES, from_the_front
from refops_conformance.operators.shared.updates import draw_reduction, tuple_scatter
from refops_conformance.spec.random import Random
from refops_conformance.spec.request import ArgumentGenerator, Request

_OPENVINO_REDUCTIONS = {"none": "none", "sum": "add", "sub": "add", "prod": "mul"}
_OPENVINO_REDUCTIONS |= {"min": "min", "max": "max"}


def generator(random: Random, request: Request) -> ArgumentGenerator:
    rank = request.rank
    depth = 0 if random.chance(4) else random.pick((1, rank, random.between(1, rank)))
    depth, batch_rank = request.length("indices", depth), random.pick((1, 1, 1, 1, 2, 2, 0, 3, 4))
    batch_rank = request.rank_of("updates", batch_rank + rank - depth) - rank + depth
    batch_rank = request.rank_of("indices", batch_rank + 1) - 1
    index = "int32" if request.opset >= 29 and random.chance(50) else "int64"
    how = request.attribute("reduction", draw_reduction(random, request.dtype, request.opset))
    return tuple_scatter(depth, batch_rank, request, how, index)


def _native(
    random: Random, request: Request, how: str, least: int, wraps: bool, **attributes: Any
) -> ArgumentGenerator:
    """`least` is the lowest tuple depth, and the lowest rank of a batch of tuples."""
    rank = request.rank
    depth = random.pick((1, 1, rank, rank, random.between(1, rank), random.between(least, rank)))
    batch_rank = random.pick((1, 1, 1, 2, 2, least, 3))
    drawn = tuple_scatter(depth, batch_rank, request, how, random.pick(INDEX_TYPES))
    drawn = drawn._replace(attributes=attributes)
    return drawn if wraps else from_the_front(drawn, lambda shape: shape[:depth])


def unwrapped_generator(reduction: str, random: Random, request: Request) -> ArgumentGenerator:
    return _native(random, request, "add" if reduction == "sub" else reduction, 1, wraps=False)


def openvino_generator(random: Random, request: Request) -> ArgumentGenerator:
    if random.chance(20):
        return _native(random, request, "none", 0, wraps=False, version=3)
    name = random.pick(list(_OPENVINO_REDUCTIONS))
    return _native(random, request, _OPENVINO_REDUCTIONS[name], 0, wraps=True, reduction=name)
