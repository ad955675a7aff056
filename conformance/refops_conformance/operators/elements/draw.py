"""Draw an index for each element that is read or written."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from refops_conformance.graph import NEWEST_OPSET
from refops_conformance.graph.tensors import Array
from refops_conformance.operators.shared.indices import (
    INDEX_TYPES,
    draw_axis,
    draw_given_axis,
    room_for_indices,
    to_indices,
    with_room,
)
from refops_conformance.operators.shared.updates import draw_reduction, draw_updates, reductions
from refops_conformance.spec.random import Random
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.values import Shape, ValueKind


def draw_element_places(
    random: Random,
    request: Request,
    shape: Shape,
    axis: int,
    may_repeat: bool,
    may_crop: bool = True,
) -> Array:
    """The other axes are mostly as long as the data's, and the indexed one has any length."""
    percent = random.pick((0, 0, 50)) * may_crop
    dims = [random.between(1, n) if n and random.chance(percent) else n for n in shape]
    length = shape[axis]
    most = length + 3 if may_repeat else length
    dims[axis] = length and random.pick(
        (length, random.between(1, most), random.between(1, min(most, 3)))
    )
    if random.chance(2):
        dims[random.below(len(dims)) if may_crop else axis] = 0
    if request.is_for_a_model:
        room = (*shape[:axis], 4 * length + 1024 if may_repeat else length, *shape[axis + 1 :])
        dims = list(map(min, request.shape("indices", request.shape("updates", dims)), room))
    if may_repeat:
        places = random.bulk.integers(0, length or 1, dims)
    else:
        order = random.bulk.random((*dims[:axis], length, *dims[axis + 1 :])).argsort(axis)
        places = order.take(range(dims[axis]), axis)
    if places.size and random.chance(12):  # the same in every row, as an Expand leaves them
        first = tuple(slice(None) if other == axis else slice(1) for other in range(len(dims)))
        places = np.broadcast_to(places[first], dims)
    return places


def _fit(request: Request, axis: int) -> Callable[[Random, Shape], Shape]:
    """A model's own indices must fit on the other axes too."""
    indices, on_axis = request.literal("indices"), room_for_indices(request, axis)
    reach = {} if indices is None else {a: n - 1 for a, n in enumerate(indices.shape)}
    return lambda random, shape: with_room(on_axis(random, shape), reach)


def gather_generator(random: Random, request: Request) -> ArgumentGenerator:
    axis, spelled = request.axis(draw_axis(random, request.rank)[1])
    index = random.pick(("int64", "int64", "int32"))

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        places = draw_element_places(random, request, shape, axis, True)
        return {"indices": to_indices(random, places, shape[axis], index)}

    return ArgumentGenerator({"axis": spelled}, draw, _fit(request, axis))


def _scatter(
    request: Request, axis: int, index: str, how: str, attributes: Mapping[str, Any]
) -> ArgumentGenerator:
    def draw(random: Random, shape: Shape, value_kind: ValueKind) -> Arguments:
        places = draw_element_places(random, request, shape, axis, how != "none")
        size = math.prod(shape)
        return {
            "indices": to_indices(random, places, shape[axis], index, request.opset >= 11),
            "updates": draw_updates(random, request.dtype, places.shape, how, value_kind, size),
        }

    return ArgumentGenerator(attributes, draw, _fit(request, axis))


def scatter_generator(random: Random, request: Request) -> ArgumentGenerator:
    axis, spelled = request.axis(draw_axis(random, request.rank)[1])
    index, dtype = random.pick(("int64", "int64", "int32")), request.dtype
    reduction = request.attribute("reduction", draw_reduction(random, dtype, request.opset))
    attributes = {"axis": spelled, "reduction": reduction}
    return _scatter(request, axis, index, reduction or "none", attributes)


def openvino_gather_generator(random: Random, request: Request) -> ArgumentGenerator:
    (axis, spelled), index = draw_given_axis(random, request.rank), random.pick(INDEX_TYPES)

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        places = draw_element_places(random, request, shape, axis, True, may_crop=False)
        return {"indices": to_indices(random, places, shape[axis], index)}

    return ArgumentGenerator({"axis": spelled}, draw)


def openvino_scatter_generator(random: Random, request: Request) -> ArgumentGenerator:
    axis, spelled = draw_given_axis(random, request.rank)
    how = random.pick(reductions(request.dtype, NEWEST_OPSET))
    attributes = {
        "axis": spelled,
        "reduction": {"add": "sum", "mul": "prod"}.get(how, how),
        "use_init_val": random.pick((None, 0, 1, 0)),
    }
    return _scatter(request, axis, random.pick(INDEX_TYPES), how, attributes)
