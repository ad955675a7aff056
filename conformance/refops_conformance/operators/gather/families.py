"""The families of onnx.Gather and onnx.GatherND."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from refops_conformance.graph import DEFAULT_OPSET, Case
from refops_conformance.graph.tensors import Array, tensor_of, to_tensor
from refops_conformance.operators.gather.draw import tuple_gather
from refops_conformance.operators.gather.spellings import GATHER, GATHER_ND
from refops_conformance.operators.shared import neighbours
from refops_conformance.operators.shared.contexts import context_family, finish, maybe_inner, start
from refops_conformance.operators.shared.index_families import index_families
from refops_conformance.operators.shared.indices import (
    counted,
    draw_axis,
    index_sweep,
    regular_places,
    to_indices,
    to_tuples,
)
from refops_conformance.spec.cases import fed, probes
from refops_conformance.spec.family import Family
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.request import Arguments, Request
from refops_conformance.spec.values import Shape, small_shape


def _depths(random: Random, number: int) -> Iterator[Case]:
    """At one rank, every number of batch axes with every tuple depth and three index ranks."""
    request = Request(rank := (3, 2, 4, 1, 5)[number], "float32", DEFAULT_OPSET)
    for batch_dims in range(rank):
        for depth, batch_rank in itertools.product(range(1, rank - batch_dims + 1), range(3)):
            generator = tuple_gather(request, batch_dims, depth, batch_rank, "int64")
            shapes = [(3, 2, 4, 2, 3)[:rank], *(small_shape(random, rank) for _ in range(7))]
            yield from fed(
                GATHER_ND.name, random, generator, *request[1:3], [(s, "plain") for s in shapes]
            )


def _on_axis(indices: Array, before: Shape, _after: Shape) -> tuple[Arguments, dict[str, int]]:
    return {"indices": to_tensor(indices)}, {"axis": len(before)}


def _in_batches(indices: Array, before: Shape, _after: Shape) -> tuple[Arguments, dict[str, int]]:
    rows = np.array([indices, indices[::-1]]) if before else indices
    return {"indices": to_tensor(rows[..., None].astype(np.int64))}, {"batch_dims": len(before)}


def _regular(random: Random) -> Case:
    """Indices that count along the axis, or nearly: a rule makes a Slice of them, or nothing."""
    builder, data = start(GATHER, random)
    data, shape = maybe_inner(builder, data), builder.shape(data)
    axis, spelled = draw_axis(random, len(shape))
    if random.chance(35):
        indices = counted(builder, shape[axis])
    else:
        places = regular_places(random, shape[axis])
        places = places.reshape(random.pick(((-1,), (-1,), (-1,), (1, -1), (-1, 1))))
        indices = builder.argument("indices", to_indices(random, places, shape[axis], "int64"))
    return finish(
        builder, maybe_inner(builder, builder.add(GATHER.name, data, indices, axis=spelled), 60)
    )


def _regular_tuples(random: Random) -> Case:
    """Tuples that count through the leading axes, as an exported `x[...]` has them."""
    builder, data = start(GATHER_ND, random)
    data, shape = maybe_inner(builder, data), builder.shape(data)
    first = int(len(shape) > 1 and random.chance(30))
    axes = shape[first : first + random.pick((1, 1, 2))]
    places = regular_places(random, math.prod(axes))
    batch = axes if len(places) == math.prod(axes) and random.chance(50) else (len(places),)
    batches = [places] * (shape[0] if first else 1)
    tuples = to_tuples(random, np.array(batches, np.int64).ravel(), axes, shape[:first] + batch)
    value = builder.node(GATHER_ND.name, data, {"indices": tuples}, batch_dims=first or None)
    return finish(builder, maybe_inner(builder, value, 60))


def _unstacked(random: Random) -> Case:
    """One Gather for each element of an axis, which become a Split."""
    builder, data = start(GATHER, random)
    data, shape = maybe_inner(builder, data), builder.shape(data)
    axis, spelled = draw_axis(random, len(shape))
    as_lists, values = random.pick((0, 0, 100, 30)), []
    for place in regular_places(random, shape[axis]).tolist():
        at = builder.axis(place, shape[axis])
        indices = builder.constant(
            "indices", tensor_of([at] if random.chance(as_lists) else at, "int64")
        )
        values.append(
            maybe_inner(builder, builder.add(GATHER.name, data, indices, axis=spelled), 30)
        )
    return finish(builder, *values)


def _of_shape(random: Random) -> Case:
    """A Gather of a Shape, or of a Concat of dims, which are folded by code of their own."""
    builder, data = start(GATHER, random, tuple(random.sample(range(1, 6), random.between(2, 4))))
    dims = neighbours.shape_of(builder, data)
    if random.chance(30):
        parts = random.shuffled((dims, builder.integers("rest", [7, 9][: random.between(1, 2)])))
        dims = builder.add("onnx.Concat", *parts, axis=0)
    if not builder.value(dims).size:
        raise Redraw
    return finish(builder, maybe_inner(builder, builder.apply(GATHER, dims), 25))


GATHER_FAMILIES = [
    probes(GATHER, {"indices": tensor_of([1, 0, 1], "int64")}),
    index_sweep(GATHER.name, _on_axis),
    context_family("regular_indices", _regular, 5),
    context_family("unstacked", _unstacked, 2),
    context_family("of_shape", _of_shape, 3),
    *index_families(GATHER),
]
GATHER_ND_FAMILIES = [
    probes(GATHER_ND, {"indices": tensor_of([[1, 0], [0, 2]], "int64")}),
    index_sweep(GATHER_ND.name, _in_batches, index_types=("int64",)),
    Family("depths", _depths, (1, 4, 5)),
    context_family("regular_indices", _regular_tuples, 3),
    *index_families(GATHER_ND),
]
