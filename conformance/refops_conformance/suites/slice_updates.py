"""The suites of openvino.SliceScatter and tensorflow.TensorStridedSliceUpdate."""

import math
from collections.abc import Callable
from typing import Any

import refops
from refops.slice import select_axes
from refops_conformance.graph import DEFAULT_OPSET
from refops_conformance.graph.tensors import DTYPES, index_list, to_array
from refops_conformance.operators.slice import families as slice
from refops_conformance.operators.strided_slice import families as strided_slice
from refops_conformance.operators.subscript.families import VALUE_STYLES, draw_value_shape
from refops_conformance.search.one_node import probes
from refops_conformance.spec.family import ArgumentGenerator, Arguments, Subject
from refops_conformance.spec.random import Random
from refops_conformance.spec.values import Shape, ValueKind, distinct, fill

SLICE_SCATTER, STRIDED_UPDATE = "openvino.SliceScatter", "tensorflow.TensorStridedSliceUpdate"


def openvino_slice_generator(
    random: Random, rank: int, dtype: str, _opset: int
) -> ArgumentGenerator:
    """ONNX's Slice, with mandatory steps that come before the axes."""

    def respell(_random: Random, _shape: Shape, _value_kind: ValueKind, drawn: Any) -> Arguments:
        starts, axes = drawn["starts"], drawn.get("axes")
        step = drawn.get("steps") or index_list((1,) * starts.shape[0], starts.dtype)
        bounds = {"start": starts, "stop": drawn["ends"], "step": step}
        return bounds | ({"axes": axes} if axes else {})

    return slice.SUBJECT.generator(random, rank, dtype, DEFAULT_OPSET).then(respell)


def _lists(drawn: Any) -> dict[str, Any]:
    return {name: to_array(tensor).tolist() for name, tensor in drawn.items()}


def _slice_scatter_generator(
    random: Random, rank: int, dtype: str, opset: int
) -> ArgumentGenerator:
    def add_updates(random: Random, shape: Shape, value_kind: ValueKind, drawn: Any) -> Arguments:
        start, stop, step, *axes = _lists(drawn).values()
        listed = axes[0] if axes else list(range(len(start)))
        due = select_axes("", shape, start, stop, listed, step).shape
        return {"updates": fill(random, dtype, due, value_kind, math.prod(shape) + 1), **drawn}

    return openvino_slice_generator(random, rank, dtype, opset).then(add_updates)


def _strided_update_generator(
    random: Random, rank: int, dtype: str, _opset: int
) -> ArgumentGenerator:
    reading = strided_slice.SUBJECT.generator(random, rank, dtype, DEFAULT_OPSET)
    style = random.below(VALUE_STYLES)

    def add_value(random: Random, shape: Shape, value_kind: ValueKind, drawn: Any) -> Arguments:
        begin = drawn["begin"]
        drawn.setdefault("strides", index_list((1,) * begin.shape[0], begin.dtype))
        index = refops.index_from_masks(**_lists(drawn), **reading.attributes)
        due = draw_value_shape(random, refops.result_shape(shape, index), style)
        return {**drawn, "value": fill(random, dtype, due, value_kind, math.prod(shape) + 1)}

    return reading.then(add_value)


SLICE_SCATTER_SUBJECT = Subject(SLICE_SCATTER, 1, DTYPES, (11, 13), _slice_scatter_generator)
STRIDED_UPDATE_SUBJECT = Subject(STRIDED_UPDATE, 0, DTYPES, (11, 13), _strided_update_generator)


def _second_row(*names: str) -> Callable[[str], Arguments]:
    def arguments(dtype: str) -> Arguments:
        bounds = iter(map(index_list, ((1,), (2,), (1,))))
        row = distinct(dtype, (1, 3), 9)
        return {name: row if name in ("updates", "value") else next(bounds) for name in names}

    return arguments


SLICE_SCATTER_FAMILIES = [probes(SLICE_SCATTER, _second_row("updates", "start", "stop", "step"))]
STRIDED_UPDATE_FAMILIES = [probes(STRIDED_UPDATE, _second_row("begin", "end", "strides", "value"))]
