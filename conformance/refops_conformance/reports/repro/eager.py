"""The frameworks that run eagerly, each called in its own terms, with no ONNX."""

from typing import Any

from refops_conformance.graph.subscript_text import INDEX_NAMES, parse_index
from refops_conformance.operators import SPELLINGS
from refops_conformance.reports.repro.calls import Calls, Task
from refops_conformance.reports.repro.literals import call, listed

# What `tf.raw_ops` calls the data, if not `tensor`.
_DATA = dict.fromkeys(("StridedSlice", "TensorStridedSliceUpdate", "Slice"), "input")
_DATA |= dict.fromkeys(("GatherV2", "GatherNd"), "params")


def tensorflow(task: Task) -> Calls:
    tensors = {
        name: f"tf.constant({x}{', tf.string' * (dtype == 'string')})"
        for name, (x, dtype) in task.sources.items()
    }
    run = []
    for y, op, inputs, node in task.nodes(tensors):
        names = (_DATA.get(op, "tensor"), *SPELLINGS[node.op].parameters[1:])
        given = dict(zip(names, inputs, strict=False))
        if op == "StridedSlice":
            given.setdefault("strides", f"tf.ones_like({given['begin']})")
        attributes = {"axis": 0} if op == "GatherV2" else {}
        arguments = [f"{name}={x}" for name, x in given.items()]
        run.append(call(y, f"tf.raw_ops.{op}", arguments, attributes | dict(node.attributes)))
    run += [f"{y} = np.array({y}.numpy(), {y}.dtype.as_numpy_dtype)" for y, _ in task.outputs]
    return Calls([], run)


def mindspore(task: Task) -> Calls:
    arrays = {y: f"{y}.asnumpy()" for y in task.variables.values()}
    tensors = {}
    for name, (x, dtype) in task.sources.items():
        copy = f'{x}.astype("float32"), ms.bfloat16' if dtype == "bfloat16" else f"{x}.copy()"
        tensors[name] = f"ms.Tensor({copy})"
        arrays[tensors[name]] = x
    prepare, run = ['ms.set_device("CPU")', "ms.runtime.launch_blocking()"], []
    for y, op, (data, *given), node in task.nodes(tensors):
        attributes = dict(node.attributes)
        if op == "getitem":
            run.append(f"{y} = {data}[{_subscript(attributes.get('index', '...'), given)}]")
        elif op == "setitem":
            run.append(f"{y} = {data if data in tensors.values() else f'{data}.copy()'}")
            run.append(f"{y}[{_subscript(attributes.get('index', '...'), given[1:])}] = {given[0]}")
        elif op == "ScatterNdUpdate":
            run += [f"{y} = ms.Parameter({data})", f"ms.ops.{op}()({', '.join([y, *given])})"]
        elif op == "Tril":
            run.append(call(y, "ms.ops.tril", [data, *(f"{arrays[k]}.item()" for k in given)], {}))
        else:
            lists = [f"tuple({arrays[each]}.tolist())" for each in given]
            lists += [f"(1,) * len({arrays[given[0]]})"] * (len(given) < 3)
            run.append(call(y, "ms.ops.strided_slice", [data, *lists], attributes))
    if any(node.op.endswith("item") for node in task.graph.nodes):
        prepare += [
            "with contextlib.suppress(SystemError):  # under NumPy 2, the first such call fails",
            "    ms.Tensor([1])[ms.Tensor([0]), None]",
        ]
    run += [
        f"{y} = np.ndarray({y}.shape, ml_dtypes.bfloat16, {y}.get_bytes())"
        if port.dtype == "bfloat16"
        else f"{y} = {y}.asnumpy().copy()"
        for y, port in task.outputs
    ]
    return Calls(prepare, run)


def _subscript(index: str, tensors: list[str]) -> str:
    """Spell the parsed items again, so that nothing else in the text becomes source."""
    # The parser makes no set of any text, so one can mark an expression.
    marked: Any = {name: {tensor} for name, tensor in zip(INDEX_NAMES, tensors, strict=False)}

    def spelled(item: Any) -> str:
        if isinstance(item, slice):
            parts = (item.start, item.stop, *([] if item.step is None else [item.step]))
            return ":".join("" if part is None else spelled(part) for part in parts)
        if isinstance(item, list):
            return listed(map(spelled, item))
        return str(*item) if isinstance(item, set) else "..." if item is ... else ascii(item)

    return ", ".join(map(spelled, parse_index(index, marked))) or "()"
