"""Each framework's own signatures and rules, one module per framework."""

from refops.dialects import mace, ngraph, onnx, openvino, tensorflow

__all__ = ["mace", "ngraph", "onnx", "openvino", "tensorflow"]
