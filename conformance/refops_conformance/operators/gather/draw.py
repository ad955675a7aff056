"""Draw the indices of a gather, as each dialect takes them."""

import math
from typing import Any

from refops_conformance.graph.tensors import to_array, to_tensor
from refops_conformance.operators.shared.indices import (
    INDEX_TYPES,
    at_times_outside,
    draw_axis,
    draw_batch,
    draw_given_axis,
    draw_places,
    from_the_front,
    room_for_indices,
    to_indices,
    to_tuples,
)
from refops_conformance.spec.random import Random
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.values import Shape, ValueKind, cropped

_MOST_GATHERED = 2**20


def _batch(
    random: Random, request: Request, rank: int, shape: Shape, places: int, first: int = 0
) -> Shape | None:
    """Return the leading dims of the indices, of which the `first` are the data's."""
    block = math.prod(shape) // (places or 1)
    batch = draw_batch(random, rank, places, block, True)
    if batch is None:
        return None
    own = request.shape("indices", shape[:first] + batch)[first:]
    return shape[:first] + (
        batch if own == batch else cropped(own, max(_MOST_GATHERED // (block or 1), 1))
    )


def generator(random: Random, request: Request) -> ArgumentGenerator:
    axis, spelled = request.axis(draw_axis(random, request.rank)[1])
    index_rank = request.rank_of("indices", random.pick((1, 1, 0, 0, 2, 2, 3, 1)))
    index = random.pick(("int64", "int64", "int32"))

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments | None:
        length = shape[axis]
        batch = _batch(random, request, index_rank, shape, length)
        if batch is None:
            return None
        places = draw_places(random, length, math.prod(batch), True).reshape(batch)
        return {"indices": to_indices(random, places, length, index, request.opset >= 11)}

    return ArgumentGenerator({"axis": spelled}, draw, room_for_indices(request, axis))


def tuple_gather(
    request: Request, batch_dims: int | None, depth: int, batch_rank: int, index: str
) -> ArgumentGenerator:
    first = batch_dims or 0

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments | None:
        axes = shape[first : first + depth]
        batch = _batch(random, request, batch_rank, shape, math.prod(axes), first)
        if batch is None:
            return None
        chosen = draw_places(random, math.prod(axes), math.prod(batch), True)
        return {"indices": to_tuples(random, chosen, axes, batch, index)}

    room = room_for_indices(request, first, are_tuples=True)

    def fit(random: Random, shape: Shape) -> Shape:
        """The batch is that of a model's own indices."""
        return room(random, request.shape("indices", shape[:first]) + shape[first:])

    return ArgumentGenerator({"batch_dims": batch_dims}, draw, fit)


def nd_generator(random: Random, request: Request) -> ArgumentGenerator:
    drawn = random.below(request.rank) if request.opset >= 12 and random.chance(60) else None
    batch_dims = request.attribute("batch_dims", drawn)
    first = batch_dims or 0
    most = request.rank - first
    depth = request.length("indices", random.pick((1, most, random.between(1, most))))
    index = "int32" if request.opset >= 29 and random.chance(50) else "int64"
    index_rank = request.rank_of("indices", random.pick((1, 1, 1, 2, 2, 0, 0, 3)) + first + 1)
    return tuple_gather(request, batch_dims, depth, index_rank - first - 1, index)


def tensorflow_generator(random: Random, request: Request) -> ArgumentGenerator:
    return generator(random, request._replace(opset=9))  # which has no negative index


def tensorflow_nd_generator(random: Random, request: Request) -> ArgumentGenerator:
    depth = 0 if random.chance(4) else random.between(1, request.rank)
    drawn = tuple_gather(request, None, depth, random.below(4), random.pick(INDEX_TYPES))
    return from_the_front(drawn, lambda shape: shape[:depth])


def batch_gather(
    request: Request, axis: int, batch_dims: int, index_rank: int, index: str, may_wrap: bool
) -> ArgumentGenerator:
    """`axis` and `batch_dims` are as they are spelled."""
    first = batch_dims + index_rank * (batch_dims < 0)

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments | None:
        length = shape[axis]
        batch = _batch(random, request, index_rank - first, shape, length, first)
        if batch is None:
            return None
        places = draw_places(random, length, math.prod(batch), True).reshape(batch)
        return {"indices": to_indices(random, places, length, index, may_wrap)}

    return ArgumentGenerator({"axis": axis, "batch_dims": batch_dims}, draw)


def openvino_generator(random: Random, request: Request) -> ArgumentGenerator:
    axis, spelled = draw_given_axis(random, request.rank)
    first, own = random.pick((0, random.between(0, axis))), random.pick((1, 1, 0, 2, 2, 3))
    batch_dims = -own if 0 < own <= request.rank and random.chance(25) else first
    index = random.pick(INDEX_TYPES)

    def past_the_axis(random: Random, shape: Shape, _kind: ValueKind, drawn: Any) -> Arguments:
        indices = at_times_outside(random, to_array(drawn["indices"]), shape[axis], 20)
        return {"indices": to_tensor(indices)}

    return batch_gather(request, spelled, batch_dims, first + own, index, True).then(past_the_axis)


def openvino_nd_generator(random: Random, request: Request) -> ArgumentGenerator:
    first = random.pick((0, random.below(request.rank)))
    depth = 0 if random.chance(4) else random.between(1, request.rank - first)
    return tuple_gather(request, first, depth, random.below(4), random.pick(INDEX_TYPES))
