"""Read an ONNX file, and leave its weights behind."""

import copy
import math
import warnings
from pathlib import Path

import onnx
import onnx.inliner
from onnx.external_data_helper import load_external_data_for_tensor, uses_external_data

from refops_conformance.graph import UsageError
from refops_conformance.models.protos import all_nodes, name_of, stored_tensors

MOST_LITERAL_ELEMENTS = 2**16
_MOST_BYTES = 2**31  # protobuf's own limit
_FORMATS = ("protobuf", "json", "onnxtxt", "textproto")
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
    """Take any format that `onnx.save` writes. External data is not read."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise UsageError(f"{path}: the file is larger than the 2 GB that ONNX allows")
        model = _parsed(path, path.read_bytes())
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    if _nodes_when_inlined(model) > _MOST_NODES:
        raise UsageError(
            f"{path}: with its functions written out, the model has over {_MOST_NODES:,} nodes"
        )
    for function in model.functions:  # so that a finding can say where its node is
        for node in function.node:
            node.name = f"{function.name!s} > {name_of(node)}"
    return model


def _parsed(path: Path, content: bytes) -> onnx.ModelProto:
    """`onnx.save` can be told a format, whatever the file's name."""
    if content[4:8] == b"ORTM":
        raise UsageError(
            f"{path} is in ONNX Runtime's own format, which has been optimised already; "
            "give the .onnx file from which it was made"
        )
    registry, reasons = onnx.serialization.registry, []
    named = registry.get_format_from_file_extension(path.suffix.lower()) or "protobuf"
    for form in dict.fromkeys((named, *_FORMATS)):
        try:
            text = content if form == "protobuf" else content.decode("utf-8-sig")
            with warnings.catch_warnings(action="ignore"):  # that a format is experimental
                model = registry.get(form).deserialize_proto(text, onnx.ModelProto())
        except Exception as error:  # each parser has its own
            reasons.append(f" ({form}: {str(error)[:200]})")
            continue
        # The opsets follow the graph in the file, so one that was cut between them has none.
        if model.HasField("graph") and model.opset_import:
            return model
        reasons.append("")
    why = "" if named == "protobuf" else reasons[0]
    raise UsageError(f"{path}: the file is not an ONNX model, or is cut short{why}")


def inlined(model: onnx.ModelProto, path: Path) -> onnx.ModelProto:
    """Return a copy with the local functions written out."""
    try:
        if not model.functions:
            return copy.deepcopy(model)
        return onnx.inliner.inline_local_functions(model, True)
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


def external_file(tensor: onnx.TensorProto, folder: Path) -> Path | None:
    """Return the file that holds a tensor, unless its path, or a link, leaves the folder."""
    location = {entry.key: entry.value for entry in tensor.external_data}.get("location", "")
    if not isinstance(location, str) or "\0" in location:
        return None
    file = (folder / location).resolve()
    return file if file.is_relative_to(folder.resolve()) else None


def missing_data(model: onnx.ModelProto, folder: Path) -> str:
    """Say which tensor keeps the model from being run, if one does."""
    for tensor in filter(uses_external_data, stored_tensors(model)):
        file = external_file(tensor, folder)
        if file is None or not file.is_file():
            why = "is missing" if file else "lies outside the model's folder, so it is not read"
            return f"the data of {tensor.name!r} {why}"
    return ""


def read_weights(model: onnx.ModelProto, folder: Path) -> str:
    """Bring the external data into the model. Return why that cannot be done, if it cannot."""
    if missing := missing_data(model, folder):
        return missing
    stored = list(filter(uses_external_data, stored_tensors(model)))
    files = {file for tensor in stored if (file := external_file(tensor, folder))}
    if model.ByteSize() + sum(file.stat().st_size for file in files) > _MOST_BYTES * 0.9:
        return "with its weights it is too near the 2 GB that one ONNX model can have"
    try:
        for tensor in stored:
            load_external_data_for_tensor(tensor, str(folder))
            tensor.data_location = onnx.TensorProto.DEFAULT
            tensor.ClearField("external_data")
    except (OSError, *_ONNX_ERRORS) as error:
        return f"its external data cannot be read: {error}"
    return ""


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
