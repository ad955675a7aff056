"""The suites of operators that only their own framework runs: ONNX's generators, respelled."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from refops.strided_slice import Masks
from refops_conformance.expectation.other_dialects import TENSOR_SCATTERS
from refops_conformance.graph import DEFAULT_OPSET, Case
from refops_conformance.graph.tensors import (
    DTYPES,
    NUMBERS,
    index_list,
    tensor_of,
    to_array,
    to_tensor,
)
from refops_conformance.operators.gather import families as gather
from refops_conformance.operators.scatter_nd import families as scatter_nd
from refops_conformance.operators.slice import families as slice
from refops_conformance.operators.strided_slice import families as strided_slice
from refops_conformance.operators.subscript import families as subscripts
from refops_conformance.operators.trilu import families as trilu
from refops_conformance.search.one_node import open_graph, probes
from refops_conformance.spec.family import ArgumentGenerator, Arguments, Family, Subject, enumerated
from refops_conformance.spec.random import Random
from refops_conformance.spec.values import Shape, ValueKind, distinct
from refops_conformance.suites.slice_updates import openvino_slice_generator

_INDEX_TYPES = ("int64", "int32")
_OPENVINO_REDUCTIONS = {"none": "none", "sum": "add", "sub": "add", "prod": "mul"}
_OPENVINO_REDUCTIONS |= {"min": "min", "max": "max"}


def _from_the_front(
    generator: ArgumentGenerator, lengths: Callable[[Shape], Any]
) -> ArgumentGenerator:
    def unwrap(_random: Random, shape: Shape, _value_kind: ValueKind, drawn: Any) -> Arguments:
        indices = to_array(drawn["indices"])
        sizes = np.maximum(lengths(shape), 1).astype(indices.dtype)
        return {**drawn, "indices": to_tensor(np.asarray(indices % sizes))}

    return generator.then(unwrap)


def _scatter(
    random: Random, rank: int, dtype: str, how: str, least: int, wraps: bool, **attributes: Any
) -> ArgumentGenerator:
    """`least` is the lowest tuple depth, and the lowest rank of a batch of tuples."""
    depth = random.pick((1, 1, rank, rank, random.between(1, rank), random.between(least, rank)))
    batch_rank = random.pick((1, 1, 1, 2, 2, least, 3))
    generator = scatter_nd.generator_for(depth, batch_rank, dtype, how, random.pick(_INDEX_TYPES))
    generator = generator._replace(attributes=attributes)
    return generator if wraps else _from_the_front(generator, lambda shape: shape[:depth])


def _tensor_scatter(
    reduction: str, random: Random, rank: int, dtype: str, _opset: int
) -> ArgumentGenerator:
    return _scatter(random, rank, dtype, "add" if reduction == "sub" else reduction, 1, wraps=False)


def _openvino_scatter(random: Random, rank: int, dtype: str, _opset: int) -> ArgumentGenerator:
    if random.chance(20):
        return _scatter(random, rank, dtype, "none", 0, wraps=False, version=3)
    name = random.pick(list(_OPENVINO_REDUCTIONS))
    return _scatter(random, rank, dtype, _OPENVINO_REDUCTIONS[name], 0, wraps=True, reduction=name)


def _gather(random: Random, rank: int, dtype: str, _opset: int) -> ArgumentGenerator:
    return gather.GATHER_SUBJECT.generator(random, rank, dtype, 9)  # which has no negative index


def _gather_nd(random: Random, rank: int, _dtype: str, _opset: int) -> ArgumentGenerator:
    depth = 0 if random.chance(4) else random.between(1, rank)
    generator = gather.tuple_generator(None, depth, random.below(4), random.pick(_INDEX_TYPES))
    return _from_the_front(generator, lambda shape: shape[:depth])


def _sized_slice(random: Random, _rank: int, _dtype: str, _opset: int) -> ArgumentGenerator:
    index = random.pick(_INDEX_TYPES)

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        begin = tuple(random.pick((0, random.below(n or 1), random.below(n + 1))) for n in shape)
        rests = [n - first for n, first in zip(shape, begin, strict=True)]
        size = tuple(random.pick((-1, n, min(1, n), random.between(min(1, n), n))) for n in rests)
        return {"begin": index_list(begin, index), "size": index_list(size, index)}

    return ArgumentGenerator({}, draw)


def _strided(random: Random, rank: int, dtype: str, _opset: int) -> ArgumentGenerator:
    return strided_slice.SUBJECT.generator(random, rank, dtype, DEFAULT_OPSET)


def _openvino_strided(random: Random, rank: int, dtype: str, opset: int) -> ArgumentGenerator:
    """At times the masks are lists that end with their last set bit."""
    generator = _strided(random, rank, dtype, opset)
    if not random.chance(15):
        return generator
    masks = Masks(**generator.attributes)
    bits = range(max(masks).bit_length())
    lists = {name: tuple(mask >> bit & 1 for bit in bits) for name, mask in masks._asdict().items()}
    return generator._replace(attributes=lists if bits else {})


def _tril(random: Random, _rank: int, _dtype: str, _opset: int) -> ArgumentGenerator:
    return ArgumentGenerator(
        {}, lambda random, shape, _: {"diagonal": trilu.draw_k(random, *shape[-2:])}
    )


def _bounds(op: str, *names: str) -> Family:
    """The bounds of ONNX's Slice, on the only axis."""

    def cases(random: Random, rows: Sequence[tuple[int, int, int, int]]) -> Iterator[Case]:
        for index in _INDEX_TYPES:
            arguments: Arguments = dict.fromkeys(names, index_list((1,), index))
            graph = open_graph(op, distinct("float32", (1,)), arguments, {})
            for length, *span in rows:
                fits = all(-(2**31) <= value < 2**31 for value in span)
                if index == ("int32" if fits else "int64"):
                    bounds = (index_list((value,), index) for value in span)
                    yield Case(graph, (distinct("float32", (length,), 50), *bounds))

    return enumerated("bounds", slice.bound_rows, cases, 80)


def _suite(
    op: str,
    least_rank: int,
    generator: Callable[[Random, int, str, int], ArgumentGenerator],
    plain: Any,
    *own: Family,
    dtypes: tuple[str, ...] = DTYPES,
) -> tuple[Subject, list[Family]]:
    subject = Subject(op, least_rank, dtypes, (DEFAULT_OPSET,), generator)
    return subject, [probes(op, plain, dtypes), *own]


def _strided_suite(
    op: str, generator: Callable[[Random, int, str, int], ArgumentGenerator]
) -> tuple[Subject, list[Family]]:
    own = (strided_slice.mask_family(op), _bounds(op, "begin", "end", "strides"))
    return _suite(op, 0, generator, strided_slice.PLAIN, *own)


def _one_row(dtype: str) -> Arguments:
    return {"indices": tensor_of([[1]], "int32"), "updates": distinct(dtype, (1, 3), 9)}


_ROW = {name: index_list((at,)) for name, at in (("start", 1), ("stop", 2), ("step", 1))}

SUITES = [
    _suite(
        "tensorflow.Slice",
        1,
        _sized_slice,
        {"begin": index_list((1, 0), "int32"), "size": index_list((1, 2), "int32")},
    ),
    _suite("tensorflow.GatherV2", 1, _gather, {"indices": tensor_of([1, 0, 1], "int32")}),
    _suite("tensorflow.GatherNd", 1, _gather_nd, {"indices": tensor_of([[1, 0]], "int32")}),
    *(
        _suite(op, 1, partial(_tensor_scatter, how), _one_row, dtypes=dtypes)
        for op, (how, _) in TENSOR_SCATTERS.items()
        for dtypes in [DTYPES if how == "none" else NUMBERS]
    ),
    _strided_suite("openvino.StridedSlice", _openvino_strided),
    _suite("openvino.Slice", 1, openvino_slice_generator, _ROW, _bounds("openvino.Slice", *_ROW)),
    _suite("openvino.ScatterNDUpdate", 1, _openvino_scatter, _one_row, dtypes=(*NUMBERS, "bool")),
    *(
        (subscripts.subject(op), subscripts.families(op))
        for op in ("mindspore.getitem", "mindspore.setitem")
    ),
    _strided_suite("mindspore.StridedSlice", _strided),
    _suite("mindspore.ScatterNdUpdate", 1, partial(_tensor_scatter, "none"), _one_row),
    _suite(
        "mindspore.Tril", 2, _tril, {"diagonal": tensor_of(0, "int64")}, dtypes=trilu.SUBJECT.dtypes
    ),
]
# tensorflow.StridedSlice has its bounds checked through onnx.Slice, unless it runs natively.
STRIDED_BOUNDS = _bounds(strided_slice.OP, "begin", "end", "strides")
