"""Each framework's own signatures and rules, one module per framework."""

from refops.dialects import mace, mindspore, ngraph, onnx, openvino, tensorflow

__all__ = ["mace", "mindspore", "ngraph", "onnx", "openvino", "tensorflow"]
