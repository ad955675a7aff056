"""The .npz files of a model's inputs and of its expected outputs."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import onnx

from refops_conformance.evaluate.notation import typed
from refops_conformance.graph import Port, Tensor, UsageError
from refops_conformance.graph.tensors import (
    ALL_DTYPES,
    FROM_ML_DTYPES,
    NUMPY_DTYPE,
    Array,
    to_tensor,
)
from refops_conformance.models.scope import declared_operand

Values: TypeAlias = dict[str, Tensor]  # by name

_MOST_BYTES = 2**30


def needed_inputs(graph: onnx.GraphProto) -> list[onnx.ValueInfoProto]:
    stored = {tensor.name for tensor in graph.initializer}
    return [port for port in graph.input if port.name not in stored]


def read_inputs(path: Path, graph: onnx.GraphProto) -> Values:
    """Return them in the order of the model's inputs."""
    arrays = _named(_read(path), needed_inputs(graph))
    names = [str(port.name) for port in graph.input]
    if not {port.name for port in needed_inputs(graph)} <= arrays.keys() <= set(names):
        raise _misnamed(path, arrays, "inputs", names)
    feeds = {p.name: _tensor(path, p, arrays[p.name]) for p in graph.input if p.name in arrays}
    for port in (port for port in graph.input if port.name in feeds):
        (dtype, dims, *_), feed = declared_operand(port), feeds[port.name]
        if dtype in ALL_DTYPES and feed.dtype != dtype:
            cure = (
                "str"
                if dtype == "string"
                else f"ml_dtypes.{dtype}"
                if dtype in FROM_ML_DTYPES
                else repr(dtype)
            )
            raise UsageError(
                f"{path}: {port.name!r} is {feed.dtype}, and the model takes {dtype}; "
                f"save it with .astype({cure})"
            )
        if dims is not None and not Port("", "", dims).admits(feed):
            raise UsageError(
                f"{path}: {port.name!r} is {typed(feed.dtype, feed.shape)}, "
                f"and the model takes {typed(dtype, dims)}"
            )
    return feeds


def read_expected(path: Path, graph: onnx.GraphProto) -> Values:
    """The file need not have every output."""
    arrays, names = _named(_read(path), graph.output), [str(port.name) for port in graph.output]
    if not arrays or not arrays.keys() <= set(names):
        raise _misnamed(path, arrays, "outputs", names)
    return {p.name: _tensor(path, p, arrays[p.name]) for p in graph.output if p.name in arrays}


def _misnamed(path: Path, arrays: dict[str, Array], kind: str, names: list[str]) -> UsageError:
    return UsageError(
        f"{path} has the arrays {', '.join(arrays) or 'none'}; "
        f"the model's {kind} are {', '.join(names) or 'none'}"
    )


def _named(arrays: dict[str, Array], ports: Sequence[onnx.ValueInfoProto]) -> dict[str, Array]:
    """Arrays that were saved without names are taken in the model's order."""
    names = [port.name for port in ports]
    if [*arrays] == [f"arr_{n}" for n in range(len(ports))] and arrays.keys().isdisjoint(names):
        return dict(zip(names, arrays.values(), strict=True))
    return arrays


def _tensor(path: Path, port: onnx.ValueInfoProto, array: Array) -> Tensor:
    dtype = declared_operand(port).dtype
    if dtype in FROM_ML_DTYPES and array.dtype == f"V{NUMPY_DTYPE[dtype].itemsize}":
        array = array.view(NUMPY_DTYPE[dtype])  # the file keeps only their bytes
    if (tensor := to_tensor(array)).dtype not in ALL_DTYPES:
        raise UsageError(f"{path}: {port.name!r} has dtype {array.dtype}, which ONNX does not have")
    return tensor


def _read(path: Path) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MOST_BYTES:
                raise UsageError(f"{path}: the arrays are larger than the limit of 1 GB")
        with np.load(path) as arrays:
            return {name: _array(path, arrays, name) for name in arrays}
    except UsageError:
        raise
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror or error}") from None
    except Exception as error:  # zipfile, zlib and NumPy each have their own
        raise UsageError(
            f"{path}: the file is not what numpy.savez writes ({error}); "
            "save it as in numpy.savez(file, name=array)"
        ) from None


def _array(path: Path, arrays: np.lib.npyio.NpzFile, name: str) -> Array:
    try:
        return np.asarray(arrays[name])
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise UsageError(
            f"{path}: {name!r} is an object array, which is stored as a pickle and so is not read. "
            "Save strings with .astype(str), and a dict of arrays as numpy.savez(file, **arrays)"
        ) from None
