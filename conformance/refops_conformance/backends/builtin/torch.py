import os
from collections.abc import Mapping

from refops_conformance.backends.interface import BackendSpec, Modes
from refops_conformance.backends.library import Loaded
from refops_conformance.backends.program import Library
from refops_conformance.backends.torch_calls import BARELY_SUPPORTED, TORCH, TORCH_REFUSALS

_MODES = {"eager": "program", "compile": "torch.compile(program, dynamic=False)"}
_EAGER = BackendSpec(
    "PyTorch, eagerly or through torch.compile",
    "torch",
    "torch",
    TORCH_REFUSALS,
    modes=tuple(_MODES),
    takes_onnx=False,
    native=tuple(TORCH.calls),
    layouts=("strided", "transposed"),
    lacks=("string",),
)
_COMPILED = _EAGER._replace(
    layouts=(),
    lacks=("string", *BARELY_SUPPORTED),
    case_fractions=(0.014, 0.014),
    most_graphs=60,
    compiles_each_shape=True,
    graphs_per_model=16,
    is_slow=True,
)


def spec_for(options: Mapping[str, str]) -> BackendSpec:
    return _COMPILED if options.get("mode", "").lower() == "compile" else _EAGER


def library(mode: str = "eager", device: str = "cpu") -> Library:
    if mode.lower() not in _MODES:
        raise ValueError(f"mode is {mode!r}; it must be eager or compile")
    # Braces are doubled, since this becomes part of a template.
    move = f".to({device.lower()!a})".replace("{", "{{").replace("}", "}}") * (device != "cpu")
    return TORCH._replace(
        tensor={dtype: template + move for dtype, template in TORCH.tensor.items()},
        modes={mode.lower(): _MODES[mode.lower()]},
    )


def load(mode: str = "eager", device: str = "cpu") -> Modes:
    calls = library(mode, device)
    import torch

    try:
        torch.zeros(1, device=device.lower()).cpu()
    except Exception as error:  # of any type, depending on the device
        raise ValueError(f"device is {device!r}, which PyTorch cannot use: {error}") from None
    if "compile" in calls.modes:
        torch.set_num_threads(1)
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"  # a pool would not survive a fork
        try:  # The first compilation builds headers, and takes longer than a case may.
            torch.compile(lambda x: x.flip(0))(torch.zeros(2, device=device.lower()))
        except Exception as error:
            raise ValueError(f"torch.compile does not work here: {error}") from None
    return Loaded(calls, torch=torch).modes
