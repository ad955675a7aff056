from __future__ import annotations

import contextlib
import json
from functools import cache
from typing import Any

from refops_conformance.backends.interface import About, Feeds, Model, Modes, Run
from refops_conformance.backends.native_graph import walk

ABOUT = About(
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
    shares=(0.5, 0.3),
)


def load() -> Modes:
    import mindspore as ms

    ms.set_device("CPU")
    ms.runtime.launch_blocking()  # or an error would surface in a later case

    @cache
    def warm_up() -> None:
        """Under NumPy 2, a process's first operator on a Python number fails to import NumPy 1."""
        with contextlib.suppress(SystemError):
            ms.Tensor([1])[ms.Tensor([0]), None]

    def constant(array: Any) -> Any:
        if array.dtype.kind in "OV":
            raise NotImplementedError(f"the CPU tensors have no {array.dtype}")
        return ms.Tensor(array.copy())

    def apply(op: str, data: Any, *given: Any, index: str = "", **masks: int) -> Any:
        if op == "getitem":
            return data[_subscript(index, given)]
        if op == "setitem":
            result = constant(data.asnumpy())
            result[_subscript(index, given[1:])] = given[0]
            return result
        if op == "Tril":
            return ms.ops.tril(data, int(given[0].asnumpy()))
        if op == "ScatterNdUpdate":
            variable = ms.Parameter(data)
            ms.ops.ScatterNdUpdate()(variable, *given)
            return variable
        begin, end, *strides = (tuple(each.asnumpy().tolist()) for each in given)
        return ms.ops.strided_slice(data, begin, end, (*strides, (1,) * len(begin))[0], **masks)

    def prepare(model: Model, _parallel: bool) -> Run:
        warm_up()

        def run(feeds: Feeds) -> list[Any]:
            inputs = {name: constant(array) for name, array in feeds.items()}
            return [tensor.asnumpy().copy() for tensor in walk(model, inputs, constant, apply)]

        return run

    return {"": prepare}


def _subscript(index: str, arrays: tuple[Any, ...]) -> Any:
    def decode(table: dict[str, Any]) -> Any:
        if "slice" in table:
            return slice(*table["slice"])
        return arrays[table["array"]] if "array" in table else ...

    items = json.loads(index, object_hook=decode)
    return items[0] if len(items) == 1 else tuple(items)
