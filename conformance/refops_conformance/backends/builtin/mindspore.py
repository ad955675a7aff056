from __future__ import annotations

import contextlib
import json
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from refops_conformance.backends.asking import Declined, ask, ask_for, of_type
from refops_conformance.backends.interface import BackendSpec, Feeds, Model, Modes, Run
from refops_conformance.backends.native_graph import walk
from refops_conformance.backends.raw_memory import array_from

SPEC = BackendSpec(
    "MindSpore's tensors and operators, run eagerly",
    "mindspore",
    "mindspore",
    r"[Uu]nsupported|not support|is unregistered|must be a type of"
    r"|dim must in the range|can not be a scalar",
    takes_onnx=False,
    native=tuple(
        f"mindspore.{op}"
        for op in ("getitem", "setitem", "StridedSlice", "ScatterNdUpdate", "Tril")
    ),
    case_fractions=(0.5, 0.3),
)


def load() -> Modes:
    import mindspore as ms

    ms.set_device("CPU")
    ms.runtime.launch_blocking()  # or an error would surface in a later case

    @cache
    def warm_up() -> None:
        """Under NumPy 2, a process's first operator on a Python number fails to import NumPy 1."""
        with contextlib.suppress(SystemError):
            ask(ask(ms.Tensor, [1]).__getitem__, (ask(ms.Tensor, [0]), None))

    def constant(array: Any) -> Any:
        if array.dtype == object:
            raise Declined("the CPU kernels take no strings, not even to copy them")
        return ask(ms.Tensor, array.copy())

    def to_array(tensor: Any) -> Any:
        of_type(ms.Tensor, tensor)
        if ask_for(tensor, "dtype") == ms.bfloat16:  # which `asnumpy` refuses under NumPy 2
            return array_from(ask(tensor.get_bytes), ask_for(tensor, "shape"), ml_dtypes.bfloat16)
        return np.array(ask(tensor.asnumpy))

    def apply(op: str, data: Any, *given: Any, index: str = "", **masks: int) -> Any:
        if op == "getitem":
            return ask(data.__getitem__, _subscript(index, given))
        if op == "setitem":
            result = constant(to_array(data))
            ask(result.__setitem__, _subscript(index, given[1:]), given[0])
            return result
        if op == "Tril":
            return ask(ms.ops.tril, data, *(to_array(diagonal).item() for diagonal in given))
        if op == "ScatterNdUpdate":
            variable = ask(ms.Parameter, data)
            ask(ask(ms.ops.ScatterNdUpdate), variable, *given)
            return variable
        begin, end, *strides = (tuple(to_array(each).tolist()) for each in given)
        steps = strides[0] if strides else (1,) * len(begin)
        return ask(ms.ops.strided_slice, data, begin, end, steps, **masks)

    def prepare(model: Model, _parallel: bool) -> Run:
        warm_up()

        def run(feeds: Feeds) -> list[Any]:
            inputs = {name: constant(array) for name, array in feeds.items()}
            return list(map(to_array, walk(model, inputs, constant, apply)))

        return run

    return {"": prepare}


def _subscript(index: str, arrays: tuple[Any, ...]) -> Any:
    def decode(table: dict[str, Any]) -> Any:
        if "slice" in table:
            return slice(*table["slice"])
        return arrays[table["array"]] if "array" in table else ...

    items = json.loads(index, object_hook=decode)
    return items[0] if len(items) == 1 else tuple(items)
