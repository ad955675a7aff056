"""A small ONNX runtime that is right by default and can carry one planted fault at a time.

It shares no code with the checkers that it is used to measure.
"""

import importlib
from typing import TYPE_CHECKING, Any

import onnx

from planted.fault import Fault
from planted.runtime import CompiledModel, Hooks

if TYPE_CHECKING:
    from planted.registry import FAULTS

__all__ = ["FAULTS", "CompiledModel", "Fault", "prepare", "supports_device"]


def __getattr__(name: str) -> Any:
    """The faults load on first use, since the tests start a thousand processes that need none."""
    if name != "FAULTS":
        raise AttributeError(name)
    return importlib.import_module("planted.registry").FAULTS


def supports_device(device: str) -> bool:
    return device == "CPU"


def prepare(model: onnx.ModelProto, device: str = "CPU", fault: str = "") -> CompiledModel:
    """Compile a model, with the named entry of `FAULTS` planted if one is given.

    >>> from planted import FAULTS
    >>> name = "slice_backward_end_max_runs_to_front"
    >>> model, feeds = FAULTS[name].witness()
    >>> prepare(model).run(feeds[0])
    [array([], dtype=float32)]
    >>> prepare(model, fault=name).run(feeds[0])
    [array([4., 3., 2., 1.], dtype=float32)]
    """
    if not supports_device(device):
        raise ValueError(f"device is {device!r}; only 'CPU' is supported")
    if not fault:
        return CompiledModel(model, Hooks())
    from planted.registry import FAULTS

    if fault not in FAULTS:
        raise KeyError(f"no fault is named {fault!r}; planted.FAULTS lists them")
    return CompiledModel(model, FAULTS[fault].hooks)
