from __future__ import annotations

from typing import Any

import ml_dtypes
import numpy as np

from refops_conformance.backends.asking import Declined, as_list, ask, of_type
from refops_conformance.backends.interface import BackendSpec, Feeds, Model, Modes, Run
from refops_conformance.graph.tensors import COMPLEX, ONNX_TYPE

SPEC = BackendSpec(
    "OpenCV's DNN module",
    "opencv-python-headless",
    "cv2",
    # A model with an unsupported node loads as an empty net. getTypes lists the dtypes of a layer.
    r"cannot be loaded by the DNN engine|-213:|[Uu]nsupported|is not supported"
    r"|MAX_DIMS|!empty\(\) in function 'forward'|LayerInfo::getTypes",
    case_fractions=(0.3, 0.08),
    most_graphs=30,
)
_NO_MAT = [ONNX_TYPE[dtype] for dtype in ("string", *COMPLEX)]


def load() -> Modes:
    import cv2

    def prepare(model: Model, parallel: bool) -> Run:
        graph = model.graph
        types = {p.name: p.type.tensor_type.elem_type for p in (*graph.input, *graph.output)}
        if any(number in _NO_MAT for number in types.values()):
            raise Declined("a Mat has no strings or complex numbers")
        ask(cv2.setNumThreads, 4 if parallel else 1)
        net = ask(cv2.dnn.readNetFromONNX, np.frombuffer(model.SerializeToString(), np.uint8))
        names = [port.name for port in graph.output]
        halves = {n for n, name in enumerate(names) if types[name] == ONNX_TYPE["bfloat16"]}

        def run(feeds: Feeds) -> Any:
            for name, array in feeds.items():
                # Or else the last axis of rank 3 would be taken for an image's channels.
                mat = ask(cv2.Mat, array, wrap_channels=False) if array.ndim == 3 else array
                ask(net.setInput, mat, name)
            outputs = [of_type(np.ndarray, each) for each in as_list(ask(net.forward, names))]
            return [_as_bfloat16(each) if n in halves else each for n, each in enumerate(outputs)]

        return run

    return {"": prepare}


def _as_bfloat16(output: Any) -> Any:
    """The binding gives bfloat16 as float32. Values that need more bits stay as they are."""
    if output.dtype != np.float32:
        return output
    return output if (output.view(np.uint32) & 0xFFFF).any() else output.astype(ml_dtypes.bfloat16)
