"""LiteRT: a flatbuffer with just these builtin operators, which no converter would write."""

import itertools
from collections.abc import Sequence

import numpy as np

from refops_conformance.backends.builtin.litert import BUILTINS
from refops_conformance.graph import Tensor
from refops_conformance.graph.tensors import tensor_of, to_array
from refops_conformance.reports.repro.calls import Calls, Task
from refops_conformance.reports.repro.literals import array, call, indented, listed, quoted


class _File:
    """The tensors and buffers of a flatbuffer, as source."""

    def __init__(self) -> None:
        self.tensors: list[str] = []
        self.buffers = ["schema.BufferT()"]
        self.types: list[tuple[str, list[int]]] = []

    def add(self, dtype: str, dims: Sequence[int | str | None], more: str = "") -> int:
        signature = [dim if isinstance(dim, int) else -1 for dim in dims]
        shape = list(map(abs, signature))
        kind = f"schema.TensorType.{dtype.upper()}"
        self.tensors.append(f"schema.TensorT({shape}, {kind}{more}, shapeSignature={signature})")
        self.types.append((dtype, shape))
        return len(self.tensors) - 1

    def store(self, tensor: Tensor) -> int:
        self.buffers.append(f'schema.BufferT(np.frombuffer({_bytes(tensor)}, "uint8"))')
        return self.add(tensor.dtype, tensor.shape, f", buffer={len(self.buffers) - 1}")


def _bytes(tensor: Tensor) -> str:
    if isinstance(tensor.data, bytes):
        return f"{array(tensor)}.tobytes()"
    texts = [text.encode() for text in tensor.data]
    offsets = itertools.accumulate(map(len, texts), initial=4 * (len(texts) + 2))
    return repr(np.array([len(texts), *offsets], "<i4").tobytes() + b"".join(texts))


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.title, rest))


def _list(name: str, items: list[str]) -> list[str]:
    return [f"{name} = [", *indented(f"{item}," for item in items), "]"]


def litert(task: Task) -> Calls:
    graph, file = task.graph, _File()
    # STRIDED_SLICE takes only int32 bounds.
    bounds = {
        n for node in graph.nodes if node.op.endswith("StridedSlice") for n in node.inputs[1:]
    }
    numbers = {n: file.add("int32" if n in bounds else t, dims) for n, t, dims in graph.inputs}
    for name, tensor, _ in graph.constants:
        narrow = tensor_of(to_array(tensor), "int32") if name in bounds else tensor
        numbers[name] = file.store(narrow)
    ranks = {port.name: len(port.dims) for port in graph.outputs}
    lines, codes = [], []
    for position, (op, inputs, (output,), attributes) in enumerate(graph.nodes):
        (builtin, options), given = BUILTINS[op.partition(".")[2]], [numbers[n] for n in inputs]
        if builtin == "STRIDED_SLICE" and len(given) < 4:
            given.append(file.store(tensor_of(np.ones(file.types[given[1]][1]), "int32")))
        numbers[output] = file.add(file.types[given[0]][0], [None] * ranks.get(output, 1))
        settings = {_camel_case(name): value for name, value in attributes}
        code = f"schema.BuiltinOperator.{builtin}"
        codes.append(f"schema.OperatorCodeT({code}, builtinCode={code})")
        index = f"{position}, {given}, [{numbers[output]}], schema.BuiltinOptions.{options}"
        lines.append(call("options", f"schema.{options}T", [], settings))
        lines.append(f"operator{position} = schema.OperatorT({index}, options)")
    inputs_, outputs = ([numbers[p.name] for p in ports] for ports in (graph.inputs, graph.outputs))
    operators = listed(f"operator{position}" for position in range(len(codes)))
    prepare = [
        *_list("tensors", file.tensors),
        *_list("buffers", file.buffers),
        *_list("codes", codes),
        *lines,
        f"graph = schema.SubGraphT(tensors, {inputs_}, {outputs}, {operators})",
        "builder = flatbuffers.Builder(0)",
        'builder.Finish(schema.ModelT(3, codes, [graph], buffers=buffers).Pack(builder), b"TFL3")',
        f"lite = Interpreter(model_content=bytes(builder.Output()), num_threads={task.threads})",
    ]
    fed = [
        f"feeds[{quoted(p.name)}]" + '.astype("int32")' * (p.name in bounds) for p in graph.inputs
    ]
    run = [
        *_list("inputs", fed),
        "for number, x in enumerate(inputs):",
        "    lite.resize_tensor_input(number, x.shape)",
        "lite.allocate_tensors()",
        "for number, x in enumerate(inputs):",
        "    lite.set_tensor(number, x)",
        "lite.invoke()",
        task.returning("[  # an empty tensor has no buffer to read"),
        '    lite.get_tensor(d["index"]) if all(d["shape"]) else np.empty(d["shape"], d["dtype"])',
        "    for d in lite.get_output_details()",
        "]",
    ]
    return Calls(prepare, run)
