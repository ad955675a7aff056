import os

from refops_conformance.backends.interface import BackendSpec, Modes
from refops_conformance.backends.library import Loaded
from refops_conformance.backends.program import Library

_BOUNDS = "input={0}, begin={1}, end={2}, strides={3:tf.ones_like({1})}"
_ARGUMENTS = {
    "StridedSlice": _BOUNDS + "{**}",
    "TensorStridedSliceUpdate": _BOUNDS + ", value={4}{**}",
    "Slice": "input={0}, begin={1}, size={2}",
    "GatherV2": "params={0}, indices={1}, axis={axis:0}{**}",
    "GatherNd": "params={0}, indices={1}",
    **{
        f"TensorScatter{how}": "tensor={0}, indices={1}, updates={2}"
        for how in ("Update", "Add", "Sub", "Min", "Max")
    },
}
LIBRARY = Library(
    {f"tensorflow.{op}": f"tf.raw_ops.{op}({given})" for op, given in _ARGUMENTS.items()},
    {"": "tf.constant({0})", "string": "tf.constant({0}, tf.string)"},
    {"": "np.array({0}.numpy(), {0}.dtype.as_numpy_dtype)"},
)
SPEC = BackendSpec(
    "TensorFlow's raw operators, run eagerly",
    "tensorflow",
    "tensorflow",
    r"UnimplementedError|Could not find device for node|are currently supported",
    takes_onnx=False,
    native=tuple(LIBRARY.calls),
    case_fractions=(0.5, 0.5),
)


def load() -> Modes:
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # the dialect is that of the CPU kernels
    import tensorflow as tf

    return Loaded(LIBRARY, tf=tf).modes
