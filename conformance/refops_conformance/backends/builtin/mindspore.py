import contextlib

from refops_conformance.backends.interface import BackendSpec, Modes
from refops_conformance.backends.library import Loaded
from refops_conformance.backends.program import Library

LIBRARY = Library(
    {
        "mindspore.getitem": "{0}[{index}]",
        "mindspore.setitem": "{y} = {0!c}\n{y}[{index}] = {1}",
        "mindspore.StridedSlice": "ms.ops.strided_slice("
        "{0}, tuple({1!v}), tuple({2!v}), tuple({3!v:[1] * len({1!v})}){**})",
        "mindspore.ScatterNdUpdate": "{y} = ms.Parameter({0})\n"
        "ms.ops.ScatterNdUpdate()({y}, {1}, {2})",
        "mindspore.Tril": "ms.ops.tril({0}, {1!v})",
    },
    {"": "ms.Tensor({0}.copy())"},
    {
        "": "{0}.asnumpy().copy()",
        # Which `asnumpy` refuses under NumPy 2.
        "bfloat16": "np.ndarray({0}.shape, ml_dtypes.bfloat16, {0}.get_bytes())",
    },
    [
        'ms.set_device("CPU")',
        "ms.runtime.launch_blocking()  # or an error would surface later",
        "with contextlib.suppress(SystemError):  # under NumPy 2, the first such call fails",
        "    ms.Tensor([1])[ms.Tensor([0]), None]",
    ],
)
SPEC = BackendSpec(
    "MindSpore's tensors and operators, run eagerly",
    "mindspore",
    "mindspore",
    r"[Uu]nsupported|not support|is unregistered|must be a type of"
    r"|dim must in the range|can not be a scalar",
    takes_onnx=False,
    native=tuple(LIBRARY.calls),
    lacks=("string",),  # the CPU kernels do not even copy them
    case_fractions=(0.5, 0.3),
)


def load() -> Modes:
    import mindspore as ms

    return Loaded(LIBRARY, ms=ms, contextlib=contextlib).modes
