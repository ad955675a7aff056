"""A small ONNX runtime that is right by default and can carry one planted fault at a time.

It shares no code with the checkers that it is used to measure.
"""

import onnx

from planted.fault import Fault
from planted.registry import FAULTS
from planted.runtime import CompiledModel, Hooks

__all__ = ["FAULTS", "CompiledModel", "Fault", "prepare", "supports_device"]


def supports_device(device: str) -> bool:
    return device == "CPU"


def prepare(model: onnx.ModelProto, device: str = "CPU", fault: str = "") -> CompiledModel:
    """Compile a model, with the named entry of `FAULTS` planted if one is given.

    >>> name = "slice_backward_end_max_runs_to_front"
    >>> model, feeds = FAULTS[name].witness()
    >>> prepare(model).run(feeds[0])
    [array([], dtype=float32)]
    >>> prepare(model, fault=name).run(feeds[0])
    [array([4., 3., 2., 1.], dtype=float32)]
    """
    if not supports_device(device):
        raise ValueError(f"device is {device!r}; only 'CPU' is supported")
    if fault and fault not in FAULTS:
        raise KeyError(f"no fault is named {fault!r}; planted.FAULTS lists them")
    return CompiledModel(model, FAULTS[fault].hooks if fault else Hooks())
