"""Read an ONNX file, and leave its weights behind."""

import math
from collections.abc import Iterator
from pathlib import Path

import onnx
import onnx.inliner
from google.protobuf.message import DecodeError
from onnx.external_data_helper import load_external_data_for_tensor, uses_external_data

from refops_conformance.graph import UsageError

MOST_LITERAL_ELEMENTS = 2**16
_MOST_BYTES = 2**31  # protobuf's own limit
_MOST_NODES = 500_000
_BYTES_PER_NODE = 2000
_INDEX_TYPES = (onnx.TensorProto.INT64, onnx.TensorProto.INT32)
_ONNX_ERRORS = (
    onnx.shape_inference.InferenceError,
    onnx.checker.ValidationError,
    RuntimeError,
    ValueError,
    IndexError,
)


def read_model(path: Path) -> onnx.ModelProto:
    """Return the model with its local functions written out. External data is not read."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise UsageError(f"{path}: the file is larger than the 2 GB that ONNX allows")
        model = onnx.ModelProto.FromString(path.read_bytes())
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except DecodeError:
        raise UsageError(f"{path}: the file is not an ONNX model, or is cut short") from None
    # The opsets follow the graph in the file, so one that was cut between them has none.
    if not model.HasField("graph") or not model.opset_import:
        raise UsageError(f"{path}: the file is not an ONNX model, or is cut short")
    if _nodes_when_inlined(model) > _MOST_NODES:
        raise UsageError(
            f"{path}: with its functions written out, the model has over {_MOST_NODES:,} nodes"
        )
    for function in model.functions:  # so that a finding can say where its node is
        for node in function.node:
            node.name = f"{function.name!s} > {node.name or next(iter(node.output), '')!s}"
    try:
        return onnx.inliner.inline_local_functions(model, True) if model.functions else model
    except _ONNX_ERRORS as error:
        raise UsageError(f"{path}: its local functions cannot be read: {error}") from None


def _nodes_when_inlined(model: onnx.ModelProto) -> float:
    functions = {(f.domain, f.name, f.overload): f for f in model.functions}
    sizes: dict[object, float] = {}

    def size(body: onnx.GraphProto | onnx.FunctionProto) -> float:
        total: float = 0
        for node in all_nodes(body):
            key = (node.domain, node.op_type, node.overload)
            if key in functions and key not in sizes:
                sizes[key] = math.inf  # should it call itself
                sizes[key] = size(functions[key])
            # A function's constants are copied with it, so they count too.
            is_copied = isinstance(body, onnx.FunctionProto)
            total += sizes.get(key, 1) + (node.ByteSize() / _BYTES_PER_NODE if is_copied else 0)
        return total

    try:
        return size(model.graph)
    except RecursionError:
        return math.inf


def subgraphs(node: onnx.NodeProto) -> list[onnx.GraphProto]:
    return [g for a in node.attribute for g in ([a.g] if a.HasField("g") else a.graphs)]


def all_nodes(body: onnx.GraphProto | onnx.FunctionProto) -> Iterator[onnx.NodeProto]:
    for node in body.node:
        yield node
        for graph in subgraphs(node):
            yield from all_nodes(graph)


def stored_tensors(model: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
    nodes = list(all_nodes(model.graph))
    attributes = [attribute for node in nodes for attribute in node.attribute]
    graphs = [model.graph, *(graph for node in nodes for graph in subgraphs(node))]
    sparse = [tensor for graph in graphs for tensor in graph.sparse_initializer]
    sparse += [t for a in attributes for t in (a.sparse_tensor, *a.sparse_tensors)]
    yield from (tensor for graph in graphs for tensor in graph.initializer)
    yield from (tensor for attribute in attributes for tensor in (attribute.t, *attribute.tensors))
    yield from (part for tensor in sparse for part in (tensor.values, tensor.indices))


def external_file(tensor: onnx.TensorProto, folder: Path) -> Path | None:
    """Return the file that holds a tensor, unless its path, or a link, leaves the folder."""
    location = {entry.key: entry.value for entry in tensor.external_data}.get("location", "")
    if not isinstance(location, str) or "\0" in location:
        return None
    file = (folder / location).resolve()
    return file if file.is_relative_to(folder.resolve()) else None


def without_weights(model: onnx.ModelProto, folder: Path) -> onnx.ModelProto:
    """Keep only the values that could be indices, and infer what shapes can be inferred."""
    read_external_indices(model, folder)
    for tensor in stored_tensors(model):
        size = math.prod(tensor.dims)
        if size > (MOST_LITERAL_ELEMENTS if tensor.data_type in _INDEX_TYPES else 8):
            # As if its data were in a file that is missing.
            name, dtype, dims = tensor.name, tensor.data_type, list(tensor.dims)
            tensor.Clear()
            tensor.data_type, tensor.data_location = dtype, onnx.TensorProto.EXTERNAL
            tensor.dims.extend(dims)
            if isinstance(name, str):
                tensor.name = name
    try:
        return onnx.shape_inference.infer_shapes(model, data_prop=True)
    except _ONNX_ERRORS:  # then only what the model declares is known
        return model


def read_external_indices(model: onnx.ModelProto, folder: Path) -> None:
    for tensor in filter(uses_external_data, stored_tensors(model)):
        size = math.prod(tensor.dims)
        if tensor.data_type in _INDEX_TYPES and 0 <= size <= MOST_LITERAL_ELEMENTS:
            _read_external(tensor, folder, size)


def _read_external(tensor: onnx.TensorProto, folder: Path, size: int) -> None:
    file = external_file(tensor, folder)
    if file is None or not file.is_file():
        return
    # Only its own bytes, whatever length the model claims.
    width = 8 if tensor.data_type == onnx.TensorProto.INT64 else 4
    tensor.external_data.add(key="length", value=str(size * width))
    try:
        load_external_data_for_tensor(tensor, str(folder))
    except (OSError, *_ONNX_ERRORS):
        return  # its value stays unknown, like that of a computed argument
    tensor.data_location = onnx.TensorProto.DEFAULT
