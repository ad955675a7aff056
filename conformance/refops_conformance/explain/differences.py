"""Where dialects answer differently, found by running them."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from refops import InvalidArgument, UnspecifiedResult, getitem
from refops.dialects import mace, mindspore, onnx, openvino, tensorflow
from refops.strided_slice import Span
from refops_conformance.explain.calls import as_openvino, as_tensorflow
from refops_conformance.explain.miniature import SHORT_AXIS, miniature, short_bounds
from refops_conformance.explain.question import Arguments, Question, spelled
from refops_conformance.graph.subscript_text import index_text
from refops_conformance.graph.tensors import Array


def strided_differences(shape: tuple[int, ...], given: Arguments) -> list[str]:
    small, arguments = miniature(shape, given)
    data = np.arange(math.prod(small), dtype=np.int32).reshape(small)
    index = spelled(arguments)
    expected = getitem(data, index)

    def difference(function: Callable[..., Array], keywords: Arguments) -> str:
        try:
            actual = function(data, **keywords)
        except InvalidArgument as invalid:
            return f"refuses this: {invalid.message}"
        except UnspecifiedResult as unspecified:
            return f"has no one answer: {unspecified.message}"
        if actual.shape != expected.shape:
            return f"gives shape {list(actual.shape)} where NumPy gives {list(expected.shape)}"
        return "" if np.array_equal(actual, expected) else "takes other elements than NumPy"

    bits = as_tensorflow(arguments)
    found = {
        "TensorFlow": difference(tensorflow.strided_slice, bits),
        "OpenVINO": difference(openvino.strided_slice, as_openvino(arguments)),
        "MindSpore": difference(mindspore.strided_slice, bits),
        "MACE": difference(mace.strided_slice, bits),
    }
    if not found["OpenVINO"]:  # its call is shown with lists of one length, whatever was typed
        found["OpenVINO, given the masks as typed,"] = difference(openvino.strided_slice, arguments)
    lines = []
    for dialect, text in found.items():
        # MACE lacks so much that a warning for each gap would drown the others.
        level = "note" if dialect == "MACE" and text.startswith("refuses") else "warning"
        lines += [f"{level}: {dialect} {text}"] if text else []
    if lines and small != shape:
        tried = f"x[{index_text(index)}] of shape {list(small)}"
        lines.insert(0, f"note: x is large, so what follows is about a miniature, {tried}")
    return lines


def onnx_differences(question: Question) -> Iterator[str]:
    """The lowering mends these, but a converter that passes the bounds through does not."""
    on_axes = [item for item in question.subscript.items if item is not None]
    for axis, (size, item) in enumerate(zip(question.shape, on_axes, strict=True)):
        if not isinstance(item, Span):
            continue
        data = np.arange(min(size, SHORT_AXIS))
        start, end = short_bounds(size, len(data), item.start, item.end)
        actual = onnx.slice(data, [start], [end], steps=[item.step]).tolist()
        expected = getitem(data, slice(start, end, item.step)).tolist()
        if actual != expected:
            cure = f"the Slice above is adjusted to length {size}"
            cure = "the nodes above avoid that" if axis in question.open_axes else cure
            yield (
                f"warning: ONNX Slice, given the bounds on axis {axis} as written, takes {actual} "
                f"where NumPy takes {expected}; {cure}"
            )


def gather_differences(question: Question) -> Iterator[str]:
    subscript = question.subscript
    for axis, array in zip(subscript.axes, subscript.arrays, strict=True):
        data = np.arange(min(subscript.selection.shape[axis], SHORT_AXIS))
        used = np.broadcast_to(array, subscript.picked)
        try:
            tensorflow.gather(data, np.minimum(used, len(data) - 1))
        except InvalidArgument as invalid:
            yield f"warning: TensorFlow's gather refuses this: {invalid.message}"
            return
