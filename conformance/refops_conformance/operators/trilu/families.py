"""The families of onnx.Trilu."""

from collections.abc import Iterator, Sequence

import numpy as np

from refops_conformance.graph import Case
from refops_conformance.graph.tensors import ONNX_TYPE, index_scalar, to_tensor
from refops_conformance.operators.shared import neighbours
from refops_conformance.operators.shared.contexts import context_family, finish, maybe_inner, start
from refops_conformance.operators.shared.spans import limits
from refops_conformance.operators.trilu.spellings import TRILU
from refops_conformance.spec.cases import open_graph, probes
from refops_conformance.spec.family import Family, enumerated
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import FORMS, RandomGraphBuilder, run_again
from refops_conformance.spec.request import Arguments
from refops_conformance.spec.values import Shape, distinct

_BATCHES: tuple[Shape, ...] = ((), (2,), (2, 1, 3))


def _every_offset(_random: Random, number: int) -> Iterator[Case]:
    """Every matrix up to 6 x 6 with every k: alone in `standard`, in batches too beyond it."""
    rows, upper, batch = (number + 3) % 7, number // 7 % 2, _BATCHES[number // 14]
    arguments: Arguments = {"k": index_scalar(0)}
    graph = open_graph(TRILU.name, distinct("float32", (*batch, 1, 1)), arguments, {"upper": upper})
    for columns in range(7):
        data = distinct("float32", (*batch, rows, columns), 40)
        for k in (*range(-rows - 2, columns + 3), *limits("int64")):
            yield Case(graph, (data, index_scalar(k)))


def _constant_rows() -> list[tuple[Shape, int, int]]:
    shapes: tuple[Shape, ...] = ((3, 3), (2, 5), (5, 2), (1, 3), (3, 1), (2, 3, 4))
    rows = [(s, k, upper) for s in shapes for k in range(-s[-2] - 1, s[-1] + 2) for upper in (0, 1)]
    return rows + [((3, 4), k, upper) for k in limits("int64") for upper in (0, 1)]


def _constant_offsets(random: Random, rows: Sequence[tuple[Shape, int, int]]) -> Iterator[Case]:
    """A constant k, alone and between nodes, where a rule may take it for a no-op or for zeros."""
    for shape, k, upper in rows:
        for inner in (0, 100):
            builder = RandomGraphBuilder(random, random.pick((*FORMS[1:], "initializer")))
            data = maybe_inner(builder, builder.data("float32", shape, open_dims=15), inner // 2)
            value = builder.node(TRILU.name, data, {"k": index_scalar(k)}, upper=upper)
            case = builder.case(maybe_inner(builder, value, inner))
            yield case
            yield from run_again(random, case)


def _masks(random: Random) -> Case:
    """The causal mask of attention: a triangle of ones, at times with k from the shape."""
    builder, data = start(TRILU, random)
    shape, dtype = builder.shape(data), random.pick((builder.dtype(data), "bool"))
    if random.chance(50):
        ones = builder.constant("ones", to_tensor(np.ones(shape[-2:], dtype)))
    else:
        one = builder.constant("one", to_tensor(np.ones((), dtype)))
        ones = builder.add("onnx.Expand", one, builder.add("onnx.Shape", data))
    if random.chance(40):
        dims = builder.add("onnx.Shape", data)
        picks = [builder.constant("indices", index_scalar(axis)) for axis in (-1, -2)]
        k = builder.add("onnx.Sub", *(builder.add("onnx.Gather", dims, pick) for pick in picks))
        mask = builder.add(TRILU.name, random.pick((ones, data)), k, upper=random.below(2))
    else:
        mask = builder.apply(TRILU, ones)
    if builder.dtype(mask) != "bool" and random.chance(60):
        return finish(builder, builder.add(random.pick(("onnx.Mul", "onnx.Add")), data, mask))
    if builder.dtype(mask) != "bool":
        mask = builder.add("onnx.Cast", mask, to=ONNX_TYPE["bool"])
    return finish(
        builder, builder.add("onnx.Where", mask, data, neighbours.companion(builder, data, ()))
    )


def _halves(random: Random) -> Case:
    """Two triangles of one matrix, which a rule may add up to the whole, or chain to a band."""
    builder, data = start(TRILU, random)
    k, upper = random.between(-1, 1), random.below(2)
    first = builder.node(TRILU.name, data, {"k": index_scalar(k)}, upper=upper)
    source = random.pick((data, data, first))
    second = builder.node(
        TRILU.name, source, {"k": index_scalar(k + random.between(-1, 1))}, upper=1 - upper
    )
    return finish(builder, builder.add("onnx.Add", first, second) if source == data else second)


FAMILIES = [
    probes(TRILU, {"k": index_scalar(0)}),
    Family("offsets", _every_offset, (1, 14, 14 * len(_BATCHES))),
    enumerated("constant_offsets", _constant_rows, _constant_offsets, 12, is_bulk=False),
    context_family("masks", _masks, 6),
    context_family("halves", _halves, 3),
]
