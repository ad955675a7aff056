"""Run a model once on ONNX Runtime, to see the shapes and indices that its nodes really get."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx

from refops_conformance.graph.tensors import Array, dtype_name, to_array, to_tensor
from refops_conformance.isolation.child import Child
from refops_conformance.models.arrays import Values
from refops_conformance.models.loading import (
    read_external_indices,
)
from refops_conformance.models.pattern import ModelNode, Observed, Use
from refops_conformance.spec.record import Role

_SHAPE = "refops shape of "


class NoRun(Exception):
    """ONNX Runtime cannot run the model on its inputs."""


def observe(
    model: onnx.ModelProto, folder: Path, inputs: Values, uses: Sequence[Use], seconds: float
) -> dict[Use, Observed]:
    """Nodes in subgraphs are left out, since a run does not show their values.

    It adds outputs to the model, whose weights stay in their files. Raises `NoRun`.
    """
    feeds = {name: to_array(tensor) for name, tensor in inputs.items()}
    read_external_indices(model, folder)  # which the runtime's shape inference needs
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
    values = _run(
        model, folder, sorted({*(_SHAPE + name for name in shaped), *read}), feeds, seconds
    )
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


def _run(
    model: onnx.ModelProto, folder: Path, names: list[str], feeds: dict[str, Array], seconds: float
) -> Any:
    """In another process, since the runtime may crash or hang on it."""
    if not names:
        return {}
    known = {port.name for port in model.graph.output}
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names if name not in known)
    with tempfile.TemporaryFile() as log:
        child = Child(["-m", f"{__package__}.one_run"], log)
        try:
            child.connection.send((model.SerializeToString(), str(folder), names, feeds))
            is_answered = child.connection.poll(seconds)
            reply = child.connection.recv() if is_answered else f"no result after {seconds:.0f} s"
        except (EOFError, ConnectionError):
            reply = "its process died"
        finally:
            child.kill()
    if isinstance(reply, str):
        raise NoRun(reply)
    return dict(zip(names, reply, strict=True))
