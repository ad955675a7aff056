"""Expressions between an array and the bytes in which a runtime stores it."""

from refops_conformance.graph.tensors import NARROW, ONNX_TYPE
from refops_conformance.reports.repro.literals import numpy_type


def bytes_of(array: str) -> str:
    """ONNX packs a narrow dtype as the runtimes do."""
    return f"onnx.numpy_helper.from_array({array}).raw_data"


def array_of(data: str, shape: str, dtype: str) -> str:
    if dtype not in NARROW:
        return f"np.ndarray({shape}, {numpy_type(dtype)}, {data})"
    proto = f"onnx.TensorProto(data_type={ONNX_TYPE[dtype]}, dims={shape}, raw_data={data})"
    return f"onnx.numpy_helper.to_array({proto})"
