"""The families of GatherElements and ScatterElements."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from refops_conformance.graph import Case
from refops_conformance.graph.tensors import Array, tensor_of, to_array, to_tensor
from refops_conformance.operators.elements.spellings import GATHER_ELEMENTS, SCATTER_ELEMENTS
from refops_conformance.operators.shared import neighbours
from refops_conformance.operators.shared.axes import with_length
from refops_conformance.operators.shared.contexts import context_family, finish, maybe_inner, start
from refops_conformance.operators.shared.corners import Corner, every_shape, other_data
from refops_conformance.operators.shared.index_families import index_families
from refops_conformance.operators.shared.indices import (
    draw_axis,
    index_sweep,
    regular_places,
    to_indices,
)
from refops_conformance.operators.shared.reduction_families import (
    COLLISIONS,
    EACH_DTYPE,
    EACH_REDUCTION,
    ROW_SCATTER,
    SPECIAL_PAIRS,
)
from refops_conformance.operators.shared.updates import draw_reduction
from refops_conformance.spec.cases import open_graph, probes
from refops_conformance.spec.family import Family
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import Spelling
from refops_conformance.spec.request import Arguments
from refops_conformance.spec.values import Shape, distinct


def _read(indices: Array, before: Shape, after: Shape) -> tuple[Arguments, dict[str, int]]:
    rows = np.array([indices, indices[::-1]]).T if after else indices
    rows = np.array([rows, rows[::-1]]) if before else rows
    return {"indices": to_tensor(rows)}, {"axis": len(before)}


def _written(indices: Array, before: Shape, after: Shape) -> tuple[Arguments, dict[str, int]]:
    arguments, attributes = _read(indices, before, after)
    updates = distinct("float32", (*before, len(indices), *after), 100)
    return {**arguments, "updates": updates}, attributes


def _as_elements(family: Family, units: tuple[int, int, int] | None = None) -> Family:
    """A family of ScatterND that writes whole rows, with one index for each of their elements."""

    def unit(random: Random, number: int) -> Iterator[Case]:
        old = graph = None
        for case in family.unit(random, number):
            data, tuples, updates = case.feeds
            rows = to_array(tuples).reshape(tuples.shape[0], *[1] * (len(data.shape) - 1))
            indices = to_tensor(np.broadcast_to(rows, updates.shape))
            if graph is None or case.graph != old:
                old, attributes = case.graph, dict(case.graph.nodes[0].attributes)
                arguments: Arguments = {"indices": indices, "updates": updates}
                graph = open_graph(SCATTER_ELEMENTS.name, data, arguments, attributes, old.opset)
            label = case.name.replace(ROW_SCATTER, SCATTER_ELEMENTS.name)
            yield Case(graph, (data, indices, updates), case.runs, name=label)

    return Family(family.name, unit, units or family.units)


def _regular(subject: Spelling, random: Random) -> Case:
    """Indices that count along the axis in every row, or nearly, stored or made by an Expand."""
    builder, data = start(subject, random)
    data, shape = maybe_inner(builder, data, 30), builder.shape(data)
    axis, spelled = draw_axis(random, len(shape))
    row = regular_places(random, shape[axis]).reshape(-1, *[1] * (len(shape) - axis - 1))
    dims = [n - (n > 1 and random.chance(10)) for n in shape]
    dims[axis] = len(row)
    if random.chance(35):
        stored = builder.argument("indices", to_indices(random, row, shape[axis], "int64"))
        indices = builder.add("onnx.Expand", stored, builder.integers("shape", dims))
    else:
        places = np.broadcast_to(row, dims).copy()
        if random.chance(25):  # one row differs
            along: Any = (
                *(n - 1 for n in dims[:axis]),
                slice(None),
                *(n - 1 for n in dims[axis + 1 :]),
            )
            if places.size:
                places[along] = places[along][::-1].copy()
        indices = builder.argument("indices", to_indices(random, places, shape[axis], "int64"))
    if subject.name == GATHER_ELEMENTS.name:
        value = builder.add(GATHER_ELEMENTS.name, data, indices, axis=spelled)
    else:
        style, reduction = (
            random.below(5),
            draw_reduction(random, "int32", builder.opset),
        )
        source = data if style == 0 else neighbours.companion(builder, data, shape)
        updates = neighbours.companion(builder, data, tuple(dims))
        if style < 2:  # written back to where they were read
            updates = builder.add(GATHER_ELEMENTS.name, source, indices, axis=spelled)
        value = builder.add(
            SCATTER_ELEMENTS.name, data, indices, updates, axis=spelled, reduction=reduction
        )
        value = (
            builder.add(GATHER_ELEMENTS.name, value, indices, axis=spelled) if style == 2 else value
        )
    return finish(builder, maybe_inner(builder, value, 50))


GATHER_FAMILIES = [
    probes(GATHER_ELEMENTS, {"indices": tensor_of([[1, 0, 1]], "int64")}),
    index_sweep(GATHER_ELEMENTS.name, _read),
    context_family("regular_indices", partial(_regular, GATHER_ELEMENTS), 3),
    *index_families(GATHER_ELEMENTS),
]
SCATTER_FAMILIES = [
    _as_elements(EACH_DTYPE),
    index_sweep(SCATTER_ELEMENTS.name, _written, ("int64",), may_repeat=False),
    _as_elements(EACH_REDUCTION, (1, 14, 28)),
    _as_elements(SPECIAL_PAIRS, (1, 6, 12)),
    _as_elements(COLLISIONS, (1, 1, 15)),
    context_family("regular_indices", partial(_regular, SCATTER_ELEMENTS), 4),
    *index_families(SCATTER_ELEMENTS),
]


def deprecated_corners() -> Iterator[Corner]:
    """Indices of every shape that fits in the data, on each axis."""
    for shape in ((3,), (3, 2), (2, 3), (3, 2, 2)):
        for dims in itertools.product(*(range(1, n + 1) for n in shape)):
            for axis, shift in itertools.product(range(len(shape)), range(3)):
                places = (shift - np.indices(dims).sum(axis=0)) % shape[axis]
                arguments: Arguments = {"indices": to_tensor(places), "updates": other_data(dims)}
                yield Corner(shape, arguments, {"axis": axis})


def openvino_gather_corners() -> Iterator[Corner]:
    """Fewer, as many and more indices than the axis has, counting from each place on it."""
    for shape in every_shape(range(1, 4), (3, 1, 2)):
        for axis, count in itertools.product(range(-len(shape), len(shape)), (1, 2, 4)):
            length, dims = shape[axis], with_length(shape, axis % len(shape), count)
            for first in range(length):
                places = (first + np.indices(dims).sum(axis=0)) % length - length * (axis < 0)
                yield Corner(shape, {"indices": to_tensor(places)}, {"axis": axis})


def openvino_scatter_corners() -> Iterator[Corner]:
    """Every pair of indices, with each reduction, with the data and without it."""
    reductions = ("none", "sum", "prod", "min", "max", "mean")
    for reduction, use_init_val in itertools.product(reductions, (1, 0)):
        for before, after in (((), ()), ((2,), ()), ((), (2,))):
            for length in (1, 2, 3):
                for pair in itertools.product(range(-length, length), repeat=2):
                    arguments, axis = _written(np.array(pair), before, after)
                    attributes = {**axis, "reduction": reduction, "use_init_val": use_init_val}
                    yield Corner((*before, length, *after), arguments, attributes)


def one_row(dtype: str) -> Arguments:
    return {"indices": tensor_of([[1, 0, 1]], "int64"), "updates": distinct(dtype, (1, 3))}
