"""Write a witness in ONNX's text syntax, which suits bodies and functions."""

import numpy as np
from numpy.typing import ArrayLike
from onnx import helper, parser

from planted.witness import Witness, ramp


class Script:
    """A graph, followed by any functions of the domain `local`, and the feeds of one run.

    An input that is given no value is fed a ramp of its declared shape.
    """

    def __init__(self, graph: str, *functions: str, **feeds: ArrayLike) -> None:
        self._graph, self._functions, self._feeds = graph, functions, feeds

    def build(self, opset: int) -> Witness:
        imports = f'opset_import: ["": {opset}, "local": 1]'
        functions = (f'<domain: "local", {imports}> {text}' for text in self._functions)
        model = parser.parse_model(
            "\n".join([f"<ir_version: 10, {imports}>", self._graph, *functions])
        )
        feeds = {}
        for value in model.graph.input:
            tensor = value.type.tensor_type
            dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type)
            if value.name in self._feeds:
                feeds[value.name] = np.array(self._feeds[value.name], dtype)
            else:
                feeds[value.name] = ramp(*(dim.dim_value for dim in tensor.shape.dim), dtype=dtype)
        return Witness(model, [feeds])
