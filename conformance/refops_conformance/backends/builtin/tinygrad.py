import os

from refops_conformance.backends.interface import SAYS_UNSUPPORTED, BackendSpec, Modes
from refops_conformance.backends.library import Loaded
from refops_conformance.backends.program import Library

_SUBSCRIPTS = {
    "getitem": "{0}[{index}]",
    "setitem": "{y} = {0}.clone().realize()\n{y}[{index}] = {1}",
}
# It follows PyTorch, and also has the negative steps of the array API.
LIBRARY = Library(
    {
        **{
            f"{dialect}.{op}": call
            for dialect in ("torch", "array_api")
            for op, call in _SUBSCRIPTS.items()
        },
        "torch.gather": "{0}.gather({dim}, {1})",
        "torch.scatter": "{0}.scatter({dim}, {1}, {2})",
        "torch.scatter_reduce": "{0}.scatter_reduce("
        "{dim}, {1}, {2}, {reduce}, include_self={include_self!b:True})",
        "torch.flip": "{0}.flip({1!v})",
        "torch.roll": "{0}.roll({1!v}, np.ravel({2!v:[]}).tolist() or None)",
        "torch.tril": "{0}.tril({1!v})",
        "torch.triu": "{0}.triu({1!v})",
    },
    {"": "tinygrad.Tensor({0}.copy())"},
    {"": "{0}.numpy()"},
)
SPEC = BackendSpec(
    "tinygrad, on its default device",
    "tinygrad",
    "tinygrad",
    SAYS_UNSUPPORTED,
    takes_onnx=False,
    native=tuple(LIBRARY.calls),
    # Whether it has bfloat16 depends on the C compiler.
    lacks=("string", "bfloat16", "complex64", "complex128"),
    case_fractions=(0.2, 0.2),
    most_graphs=17,
    compiles_each_shape=True,
    most_elements=256,  # its scatter has a step for each index, and slow must not read as hung
    is_slow=True,
)


def load() -> Modes:
    os.environ["CACHELEVEL"] = "0"  # or it would keep every kernel in the user's folder
    import tinygrad

    try:
        (tinygrad.Tensor([1]) + 1).tolist()
    except Exception as error:  # of any type, depending on the device
        raise ValueError(
            f"tinygrad cannot run a kernel; on a CPU it needs clang: {error}"
        ) from None
    return Loaded(LIBRARY, tinygrad=tinygrad).modes
