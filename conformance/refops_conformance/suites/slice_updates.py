"""The suites of openvino.SliceScatter and tensorflow.TensorStridedSliceUpdate."""

import math
from collections.abc import Callable
from typing import Any

import refops
from refops.slice import select_axes
from refops_conformance.model import DEFAULT_OPSET
from refops_conformance.suites import slice, strided_slice
from refops_conformance.suites.data import Flavour, Shape, distinct, fill
from refops_conformance.suites.dice import Dice
from refops_conformance.suites.family import Arguments, Recipe, Subject
from refops_conformance.suites.single import probes
from refops_conformance.suites.subscripts import VALUE_STYLES, draw_value_shape
from refops_conformance.tensors import DTYPES, index_list, to_array

SLICE_SCATTER, STRIDED_UPDATE = "openvino.SliceScatter", "tensorflow.TensorStridedSliceUpdate"


def openvino_slice_recipe(dice: Dice, rank: int, dtype: str, _opset: int) -> Recipe:
    """ONNX's Slice, with mandatory steps that come before the axes."""

    def respell(_dice: Dice, _shape: Shape, _flavour: Flavour, drawn: Any) -> Arguments:
        starts, axes = drawn["starts"], drawn.get("axes")
        step = drawn.get("steps") or index_list((1,) * starts.shape[0], starts.dtype)
        bounds = {"start": starts, "stop": drawn["ends"], "step": step}
        return bounds | ({"axes": axes} if axes else {})

    return slice.SUBJECT.recipe(dice, rank, dtype, DEFAULT_OPSET).then(respell)


def _lists(drawn: Any) -> dict[str, Any]:
    return {name: to_array(tensor).tolist() for name, tensor in drawn.items()}


def _slice_scatter_recipe(dice: Dice, rank: int, dtype: str, opset: int) -> Recipe:
    def add_updates(dice: Dice, shape: Shape, flavour: Flavour, drawn: Any) -> Arguments:
        start, stop, step, *axes = _lists(drawn).values()
        listed = axes[0] if axes else list(range(len(start)))
        due = select_axes("", shape, start, stop, listed, step).shape
        return {"updates": fill(dice, dtype, due, flavour, math.prod(shape) + 1), **drawn}

    return openvino_slice_recipe(dice, rank, dtype, opset).then(add_updates)


def _strided_update_recipe(dice: Dice, rank: int, dtype: str, _opset: int) -> Recipe:
    reading = strided_slice.SUBJECT.recipe(dice, rank, dtype, DEFAULT_OPSET)
    style = dice.below(VALUE_STYLES)

    def add_value(dice: Dice, shape: Shape, flavour: Flavour, drawn: Any) -> Arguments:
        begin = drawn["begin"]
        drawn.setdefault("strides", index_list((1,) * begin.shape[0], begin.dtype))
        index = refops.index_from_masks(**_lists(drawn), **reading.attributes)
        due = draw_value_shape(dice, refops.result_shape(shape, index), style)
        return {**drawn, "value": fill(dice, dtype, due, flavour, math.prod(shape) + 1)}

    return reading.then(add_value)


SLICE_SCATTER_SUBJECT = Subject(SLICE_SCATTER, 1, DTYPES, (11, 13), _slice_scatter_recipe)
STRIDED_UPDATE_SUBJECT = Subject(STRIDED_UPDATE, 0, DTYPES, (11, 13), _strided_update_recipe)


def _second_row(*names: str) -> Callable[[str], Arguments]:
    def arguments(dtype: str) -> Arguments:
        bounds = iter(map(index_list, ((1,), (2,), (1,))))
        row = distinct(dtype, (1, 3), 9)
        return {name: row if name in ("updates", "value") else next(bounds) for name in names}

    return arguments


SLICE_SCATTER_FAMILIES = [probes(SLICE_SCATTER, _second_row("updates", "start", "stop", "step"))]
STRIDED_UPDATE_FAMILIES = [probes(STRIDED_UPDATE, _second_row("begin", "end", "strides", "value"))]
