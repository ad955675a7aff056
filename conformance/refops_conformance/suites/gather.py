"""The suites of onnx.Gather and onnx.GatherND."""

import math
from collections.abc import Iterator

import numpy as np

from refops_conformance.model import Case
from refops_conformance.suites import neighbours, scatter_nd
from refops_conformance.suites.contexts import context_family, finish, maybe_inner, start
from refops_conformance.suites.data import Flavour, Shape, fill, small_shape
from refops_conformance.suites.dice import Dice
from refops_conformance.suites.family import Arguments, Family, Recipe, Subject
from refops_conformance.suites.forms import Misfit
from refops_conformance.suites.index_forms import index_families
from refops_conformance.suites.indices import (
    counted,
    draw_axis,
    draw_batch,
    draw_places,
    index_sweep,
    regular_places,
    to_indices,
    to_tuples,
)
from refops_conformance.suites.single import open_graph, probes
from refops_conformance.tensors import DTYPES, Array, tensor_of, to_tensor

GATHER, GATHER_ND = "onnx.Gather", "onnx.GatherND"


def _gather_recipe(dice: Dice, rank: int, _dtype: str, opset: int) -> Recipe:
    axis, spelled = draw_axis(dice, rank)
    index_rank, index = dice.pick((1, 1, 0, 0, 2, 2, 3, 1)), dice.pick(("int64", "int64", "int32"))

    def draw(dice: Dice, shape: Shape, _flavour: Flavour) -> Arguments | None:
        length = shape[axis]
        batch = draw_batch(dice, index_rank, length, math.prod(shape) // (length or 1), True)
        if batch is None:
            return None
        places = draw_places(dice, length, math.prod(batch), True).reshape(batch)
        return {"indices": to_indices(dice, places, length, index, may_wrap=opset >= 11)}

    return Recipe({"axis": spelled}, draw)


def tuple_recipe(batch_dims: int | None, depth: int, batch_rank: int, index: str) -> Recipe:
    first = batch_dims or 0

    def draw(dice: Dice, shape: Shape, _flavour: Flavour) -> Arguments | None:
        axes = shape[first : first + depth]
        places = math.prod(axes)
        batch = draw_batch(dice, batch_rank, places, math.prod(shape) // (places or 1), True)
        if batch is None:
            return None
        batch = shape[:first] + batch
        chosen = draw_places(dice, places, math.prod(batch), True)
        return {"indices": to_tuples(dice, chosen, axes, batch, index)}

    return Recipe({"batch_dims": batch_dims}, draw)


def _gather_nd_recipe(dice: Dice, rank: int, _dtype: str, opset: int) -> Recipe:
    batch_dims = dice.below(rank) if opset >= 12 and dice.chance(60) else None
    most = rank - (batch_dims or 0)
    depth = dice.pick((1, most, dice.between(1, most)))
    index = "int32" if opset >= 29 and dice.chance(50) else "int64"
    return tuple_recipe(batch_dims, depth, dice.pick((1, 1, 1, 2, 2, 0, 0, 3)), index)


GATHER_SUBJECT = Subject(GATHER, 1, DTYPES, (9, 11, 13), _gather_recipe)
GATHER_ND_SUBJECT = Subject(GATHER_ND, 1, DTYPES, (11, 12, 13, 29), _gather_nd_recipe)


def _depths(dice: Dice, number: int) -> Iterator[Case]:
    """At one rank, every number of batch axes with every tuple depth and three index ranks."""
    rank = (3, 2, 4, 1, 5)[number]
    for batch_dims in range(rank):
        for depth in range(1, rank - batch_dims + 1):
            for batch_rank in range(3):
                recipe, graph = tuple_recipe(batch_dims, depth, batch_rank, "int64"), None
                for shape in ((3, 2, 4, 2, 3)[:rank], *(small_shape(dice, rank) for _ in range(7))):
                    if (arguments := recipe.draw(dice, shape, "plain")) is not None:
                        data = fill(dice, "float32", shape)
                        graph = graph or open_graph(GATHER_ND, data, arguments, recipe.attributes)
                        yield Case(graph, (data, *filter(None, arguments.values())))


def _on_axis(indices: Array, before: Shape, _after: Shape) -> tuple[Arguments, dict[str, int]]:
    return {"indices": to_tensor(indices)}, {"axis": len(before)}


def _in_batches(indices: Array, before: Shape, _after: Shape) -> tuple[Arguments, dict[str, int]]:
    rows = np.array([indices, indices[::-1]]) if before else indices
    return {"indices": to_tensor(rows[..., None].astype(np.int64))}, {"batch_dims": len(before)}


def _regular(dice: Dice) -> Case:
    """Indices that count along the axis, or nearly: a rule makes a Slice of them, or nothing."""
    scene, data = start(GATHER_SUBJECT, dice)
    data, shape = maybe_inner(scene, data), scene.shape(data)
    axis, spelled = draw_axis(dice, len(shape))
    if dice.chance(35):
        indices = counted(scene, shape[axis])
    else:
        places = regular_places(dice, shape[axis])
        places = places.reshape(dice.pick(((-1,), (-1,), (-1,), (1, -1), (-1, 1))))
        indices = scene.argument("indices", to_indices(dice, places, shape[axis], "int64"))
    return finish(scene, maybe_inner(scene, scene.add(GATHER, data, indices, axis=spelled), 60))


def _regular_tuples(dice: Dice) -> Case:
    """Tuples that count through the leading axes, as an exported `x[...]` has them."""
    scene, data = start(GATHER_ND_SUBJECT, dice)
    data, shape = maybe_inner(scene, data), scene.shape(data)
    first = int(len(shape) > 1 and dice.chance(30))
    axes = shape[first : first + dice.pick((1, 1, 2))]
    places = regular_places(dice, math.prod(axes))
    batch = axes if len(places) == math.prod(axes) and dice.chance(50) else (len(places),)
    batches = [places] * (shape[0] if first else 1)
    tuples = to_tuples(dice, np.array(batches, np.int64).ravel(), axes, shape[:first] + batch)
    value = scene.node(GATHER_ND, data, {"indices": tuples}, batch_dims=first or None)
    return finish(scene, maybe_inner(scene, value, 60))


def _read_back(dice: Dice) -> Case:
    """A GatherND of what a ScatterND wrote, which a rule may replace by the updates."""
    scene, data = start(scatter_nd.SUBJECT, dice)
    written = scene.apply(scatter_nd.SUBJECT, data)
    indices = scene.nodes[-1].inputs[1]
    if dice.chance(25):
        indices = scene.argument("indices", to_tensor(scene.value(indices)[::-1]))
    value = scene.add(GATHER_ND, written, indices)
    return finish(scene, maybe_inner(scene, value, 25))


def _unstacked(dice: Dice) -> Case:
    """One Gather for each element of an axis, which become a Split."""
    scene, data = start(GATHER_SUBJECT, dice)
    data, shape = maybe_inner(scene, data), scene.shape(data)
    axis, spelled = draw_axis(dice, len(shape))
    as_lists, values = dice.pick((0, 0, 100, 30)), []
    for place in regular_places(dice, shape[axis]).tolist():
        at = scene.axis(place, shape[axis])
        indices = scene.constant(
            "indices", tensor_of([at] if dice.chance(as_lists) else at, "int64")
        )
        values.append(maybe_inner(scene, scene.add(GATHER, data, indices, axis=spelled), 30))
    return finish(scene, *values)


def _of_shape(dice: Dice) -> Case:
    """A Gather of a Shape, or of a Concat of dims, which are folded by code of their own."""
    scene, data = start(GATHER_SUBJECT, dice, tuple(dice.sample(range(1, 6), dice.between(2, 4))))
    dims = neighbours.shape_of(scene, data)
    if dice.chance(30):
        parts = dice.shuffled((dims, scene.integers("rest", [7, 9][: dice.between(1, 2)])))
        dims = scene.add("onnx.Concat", *parts, axis=0)
    if not scene.value(dims).size:
        raise Misfit
    return finish(scene, maybe_inner(scene, scene.apply(GATHER_SUBJECT, dims), 25))


GATHER_FAMILIES = [
    probes(GATHER, {"indices": tensor_of([1, 0, 1], "int64")}),
    index_sweep(GATHER, _on_axis),
    context_family("regular_indices", _regular, 5),
    context_family("unstacked", _unstacked, 2),
    context_family("of_shape", _of_shape, 3),
    *index_families(GATHER_SUBJECT),
]
GATHER_ND_FAMILIES = [
    probes(GATHER_ND, {"indices": tensor_of([[1, 0], [0, 2]], "int64")}),
    index_sweep(GATHER_ND, _in_batches, index_types=("int64",)),
    Family("depths", _depths, (1, 4, 5)),
    context_family("regular_indices", _regular_tuples, 3),
    context_family("read_back", _read_back, 1),
    *index_families(GATHER_ND_SUBJECT),
]
