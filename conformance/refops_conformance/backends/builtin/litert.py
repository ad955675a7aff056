from __future__ import annotations

import itertools
from functools import cache
from typing import Any

import numpy as np

from refops_conformance.backends.asking import Declined, as_list, ask
from refops_conformance.backends.interface import BackendSpec, Feeds, Modes, Run
from refops_conformance.backends.native_graph import declared_inputs, walk
from refops_conformance.backends.raw_memory import array_from
from refops_conformance.graph import Graph

SPEC = BackendSpec(
    "LiteRT's builtin operators",
    "ai-edge-litert",
    "ai_edge_litert",
    r"not supported|[Uu]nsupported|only supports",
    takes_onnx=False,
    native=(
        "tensorflow.StridedSlice",
        "tensorflow.Slice",
        "tensorflow.GatherV2",
        "tensorflow.GatherNd",
    ),
    case_fractions=(1, 0.4),
    most_graphs=120,
)
BUILTINS = {
    "StridedSlice": ("STRIDED_SLICE", "StridedSliceOptions"),
    "Slice": ("SLICE", "SliceOptions"),
    "GatherV2": ("GATHER", "GatherOptions"),
    "GatherNd": ("GATHER_ND", "GatherNdOptions"),
}


def load() -> Modes:
    from ai_edge_litert import schema_py_generated as schema
    from ai_edge_litert.interpreter import Interpreter

    def prepare(model: Graph, parallel: bool) -> Run:
        content, inputs, outputs = _flatbuffer(schema, model)
        threads = 4 if parallel else 1
        interpreter = cache(lambda: ask(Interpreter, model_content=content, num_threads=threads))
        interpreter()

        def run(feeds: Feeds) -> list[Any]:
            given = {index: _as(feeds[name], dtype) for name, (index, dtype) in inputs.items()}
            try:
                return _invoke(interpreter(), given, outputs)
            except Exception:
                interpreter.cache_clear()  # it would repeat this error's text in every later one
                raise

        return run

    return {"": prepare}


def _invoke(interpreter: Any, given: dict[int, Any], outputs: list[int]) -> list[Any]:
    for index, array in given.items():
        ask(interpreter.resize_tensor_input, index, array.shape)
    ask(interpreter.allocate_tensors)
    for index, array in given.items():
        ask(interpreter.set_tensor, index, array)
    ask(interpreter.invoke)
    described = as_list(ask(interpreter.get_output_details))
    # An empty tensor has no buffer to read.
    return [
        ask(interpreter.get_tensor, index)
        if all(details["shape"])
        else array_from(b"", details["shape"], details["dtype"])
        for index, details in zip(outputs, described, strict=False)
    ]


def _stored(array: Any) -> bytes:
    """Strings are stored as their count, where each starts and the last ends, and their text."""
    if array.dtype != object:
        return bytes(array.tobytes())
    texts = [text.encode() for text in array.flat]
    offsets = itertools.accumulate(map(len, texts), initial=4 * (len(texts) + 2))
    return np.array([len(texts), *offsets], "<i4").tobytes() + b"".join(texts)


def _as(array: Any, dtype: Any) -> Any:
    narrow = array.astype(dtype)
    if dtype != array.dtype and not np.array_equal(narrow, array):
        raise Declined("the bounds of STRIDED_SLICE are int32")
    return narrow


def _flatbuffer(schema: Any, model: Graph) -> tuple[bytes, dict[str, tuple[int, Any]], list[int]]:
    """Return the file, each input's number and dtype, and the outputs' numbers."""
    import flatbuffers

    graph, file = schema.SubGraphT(), schema.ModelT()
    graph.tensors, graph.operators = [], []
    file.version, file.subgraphs, file.operatorCodes = 3, [graph], []
    file.buffers = [schema.BufferT()]
    dtypes: list[Any] = []
    declared = {port.name: len(port.dims) for port in model.outputs}
    ranks = [declared.get(node.output, 1) for node in model.nodes]

    def add(dtype: Any, dims: list[int], stored: Any = None) -> int:
        tensor = schema.TensorT()
        tensor.type = getattr(
            schema.TensorType, "STRING" if dtype.kind == "O" else dtype.name.upper()
        )
        tensor.shape, tensor.shapeSignature = [abs(dim) for dim in dims], dims
        if stored is not None:
            tensor.buffer = len(file.buffers)
            file.buffers.append(schema.BufferT())
            file.buffers[-1].data = np.frombuffer(_stored(stored), np.uint8)
        graph.tensors.append(tensor)
        dtypes.append(dtype)
        return len(dtypes) - 1

    def apply(op: str, *given: int, **attributes: int) -> int:
        (builtin, options), operator, code = (
            BUILTINS[op],
            schema.OperatorT(),
            schema.OperatorCodeT(),
        )
        code.builtinCode = code.deprecatedBuiltinCode = getattr(schema.BuiltinOperator, builtin)
        operator.opcodeIndex = len(file.operatorCodes)
        file.operatorCodes.append(code)
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
        operator.builtinOptions = getattr(schema, f"{options}T")()
        for name, value in attributes.items():
            first, *rest = name.split("_")
            setattr(operator.builtinOptions, first + "".join(map(str.title, rest)), value)
        if (
            op == "GatherV2"
            and dtypes[given[0]].kind == "O"
            and len(graph.tensors[given[0]].shape) > 1
        ):
            raise Declined("GATHER takes strings only of rank 1")
        if op == "StridedSlice" and len(given) < 4:
            ones = np.ones(graph.tensors[given[1]].shape, np.int32)
            given = (*given, add(ones.dtype, list(ones.shape), ones))
        operator.inputs, operator.outputs = (
            list(given),
            [add(dtypes[given[0]], [-1] * ranks.pop(0))],
        )
        graph.operators.append(operator)
        return int(operator.outputs[0])

    # STRIDED_SLICE takes only int32 bounds, so they are narrowed where that loses nothing.
    bounds = {
        n for node in model.nodes if node.op.endswith("StridedSlice") for n in node.inputs[1:]
    }
    inputs = {}
    for name, (own, dims) in declared_inputs(model).items():
        dtype = np.dtype(np.int32) if name in bounds else own
        inputs[name] = (add(dtype, dims), dtype)

    def constant(name: str, array: Any) -> int:
        array = _as(array, np.int32) if name in bounds else array
        return add(array.dtype, list(array.shape), array)

    numbers = {name: index for name, (index, _) in inputs.items()}
    graph.inputs, graph.outputs = list(numbers.values()), walk(model, numbers, constant, apply)
    builder = flatbuffers.Builder(0)
    builder.Finish(file.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output()), inputs, graph.outputs
