"""ONNX Runtime as a user's backend. `-o broken=Slice,Gather` gets those operators wrong."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort

_OPTIONS = ort.SessionOptions()
_OPTIONS.intra_op_num_threads, _OPTIONS.log_severity_level = 1, 4


def prepare(model: onnx.ModelProto, broken: str = "") -> SimpleNamespace:
    session = ort.InferenceSession(model.SerializeToString(), _OPTIONS)
    names = [port.name for port in model.graph.input]
    is_wrong = any(node.op_type in broken.split(",") for node in model.graph.node)

    def run(inputs: Any) -> Any:
        feeds = inputs if isinstance(inputs, dict) else dict(zip(names, inputs, strict=True))
        outputs = session.run(None, feeds)
        return list(map(np.flip, outputs)) if is_wrong else outputs

    return SimpleNamespace(run=run)
