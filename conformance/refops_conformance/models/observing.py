"""Run a model once on ONNX Runtime, to see the shapes and indices that its nodes really get."""

import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx.external_data_helper import uses_external_data

from refops_conformance.graph import UsageError
from refops_conformance.graph.tensors import Array, dtype_name, to_tensor
from refops_conformance.isolation.child import Child
from refops_conformance.models.loading import (
    external_file,
    read_external_indices,
    read_model,
    stored_tensors,
)
from refops_conformance.models.pattern import ModelNode, Observed, Use
from refops_conformance.spec.record import Role

_MOST_BYTES = 2**30
_MOST_SECONDS = 600
_SHAPE = "refops shape of "


def observe(path: Path, inputs: Path, uses: Sequence[Use]) -> dict[Use, Observed]:
    """Nodes in subgraphs are left out, since a run does not show their values."""
    model, feeds = read_model(path), _read_feeds(inputs)
    _require_feeds(model.graph, feeds, inputs)
    for tensor in filter(uses_external_data, stored_tensors(model)):
        file = external_file(tensor, path.parent)
        if file is None or not file.is_file():
            why = "is missing" if file else "lies outside the model's folder, so it is not read"
            raise UsageError(f"--inputs runs the model, but the data of {tensor.name!r} {why}")
    read_external_indices(model, path.parent)  # which the runtime's shape inference needs
    wanted = {
        use: {use.call.spelling.key(at): name for at, name in enumerate(use.inputs) if name}
        for use in uses
        if use.inputs and not use.obstacle
    }
    shaped, read = set(), set()
    for use, given in wanted.items():
        for key, name in given.items():
            shaped.add(name)
            if use.call.role(key) is not Role.DATA or not use.call.data.dtype:
                read.add(name)
    model.graph.node.extend(
        onnx.helper.make_node("Shape", [n], [_SHAPE + n]) for n in sorted(shaped)
    )
    values = _run(model, path, sorted({*(_SHAPE + name for name in shaped), *read}), feeds)
    return {use: _observed(use.call, given, values) for use, given in wanted.items()}


def _observed(call: ModelNode, given: dict[str, str], values: Mapping[str, Array]) -> Observed:
    data = given[call.spelling.data]
    shapes = {key: tuple(values[_SHAPE + name].tolist()) for key, name in given.items()}
    arguments = {
        key: to_tensor(values[n]) for key, n in given.items() if call.role(key) is not Role.DATA
    }
    return Observed(
        call.data.dtype or dtype_name(values[data]),
        shapes.pop(call.spelling.data),
        tuple(arguments.items()),
        tuple(item for item in shapes.items() if item[0] not in arguments),
    )


def _read_feeds(path: Path) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MOST_BYTES:
                raise UsageError(f"{path}: the arrays are larger than the limit of 1 GB")
        with np.load(path) as arrays:
            return {name: np.asarray(array) for name, array in arrays.items()}
    except UsageError:
        raise
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror or error}") from None
    except Exception as error:  # zipfile, zlib and NumPy each have their own
        raise UsageError(f"{path}: the file is not what numpy.savez writes ({error})") from None


def _require_feeds(graph: onnx.GraphProto, feeds: dict[str, Array], path: Path) -> None:
    names = [str(port.name) for port in graph.input]
    needed = set(names) - {tensor.name for tensor in graph.initializer}
    if not needed <= feeds.keys() <= set(names):
        raise UsageError(
            f"{path} has the arrays {', '.join(feeds) or 'none'}; "
            f"the model's inputs are {', '.join(names) or 'none'}"
        )


def _run(model: onnx.ModelProto, path: Path, names: list[str], feeds: dict[str, Array]) -> Any:
    """In another process, since the runtime may crash or hang on it."""
    if not names:
        return {}
    known = {port.name for port in model.graph.output}
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names if name not in known)
    with tempfile.TemporaryFile() as log:
        child = Child(["-m", f"{__package__}.one_run"], log)
        try:
            child.connection.send((model.SerializeToString(), str(path.parent), names, feeds))
            is_answered = child.connection.poll(_MOST_SECONDS)
            reply = child.connection.recv() if is_answered else f"no result after {_MOST_SECONDS} s"
        except (EOFError, ConnectionError):
            reply = "its process died"
        finally:
            child.kill()
    if isinstance(reply, str):
        raise UsageError(f"onnxruntime cannot run {path} on these inputs: {reply}")
    return dict(zip(names, reply, strict=True))
