"""Each framework's own signatures and rules, one module per framework."""

from refops.dialects import (
    array_api,
    jax,
    mace,
    mindspore,
    ngraph,
    onnx,
    openvino,
    tensorflow,
    torch,
)

__all__ = [
    "array_api",
    "jax",
    "mace",
    "mindspore",
    "ngraph",
    "onnx",
    "openvino",
    "tensorflow",
    "torch",
]
