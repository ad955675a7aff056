from __future__ import annotations

import os
from typing import Any

import numpy as np

from refops_conformance.backends.asking import ask, of_type
from refops_conformance.backends.interface import BackendSpec, Feeds, Model, Modes, Run
from refops_conformance.backends.native_graph import walk

_SCATTERS = [f"TensorScatter{how}" for how in ("Update", "Add", "Sub", "Min", "Max")]
_PARAMETERS = {
    "StridedSlice": ("input", "begin", "end", "strides"),
    "TensorStridedSliceUpdate": ("input", "begin", "end", "strides", "value"),
    "Slice": ("input", "begin", "size"),
    "GatherV2": ("params", "indices"),
    "GatherNd": ("params", "indices"),
    **dict.fromkeys(_SCATTERS, ("tensor", "indices", "updates")),
}
SPEC = BackendSpec(
    "TensorFlow's raw operators, run eagerly",
    "tensorflow",
    "tensorflow",
    r"UnimplementedError|Could not find device for node|are currently supported",
    takes_onnx=False,
    native=tuple(f"tensorflow.{op}" for op in _PARAMETERS),
    case_fractions=(0.5, 0.5),
)


def load() -> Modes:
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # the dialect is that of the CPU kernels
    import tensorflow as tf

    def constant(array: Any) -> Any:
        return ask(tf.constant, array, tf.string if array.dtype == object else None)

    def apply(op: str, *inputs: Any, **attributes: Any) -> Any:
        given = dict(zip(_PARAMETERS[op], inputs, strict=False))
        if op == "StridedSlice":
            given.setdefault("strides", ask(tf.ones_like, given["begin"]))
        if op == "GatherV2":
            attributes.setdefault("axis", 0)
        return ask(getattr(tf.raw_ops, op), **given, **attributes)

    def to_array(tensor: Any) -> Any:
        return np.array(ask(of_type(tf.Tensor, tensor).numpy), tensor.dtype.as_numpy_dtype)

    def prepare(model: Model, _parallel: bool) -> Run:
        def run(feeds: Feeds) -> list[Any]:
            inputs = {name: constant(array) for name, array in feeds.items()}
            return list(map(to_array, walk(model, inputs, constant, apply)))

        return run

    return {"": prepare}
