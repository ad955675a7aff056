from __future__ import annotations

import copy
import os
import re
import tempfile
from typing import Any

import numpy as np

from refops_conformance.backends.asking import Declined, as_list, ask, of_type
from refops_conformance.backends.interface import BackendSpec, Feeds, Model, Modes, Run
from refops_conformance.graph.tensors import ONNX_TYPE

SPEC = BackendSpec(
    "Sonos tract",
    "tract",
    "tract",
    # It documents that an input needs a shape.
    r"Source node without a determined fact|Unknown scatter reduction"
    r"|Bool is not a number|shape input is variable|can not be typed|square of symbols"
    r"|(to|must) be (a )?constant|to be determined"
    r"|Unimplemented|Unknown DatumType|typable only if|not supported|[Uu]nsupported",
    case_fractions=(0.3, 0.08),
    most_graphs=30,
)
_DIM = re.compile(r"\btdim\b", re.IGNORECASE)


def load() -> Modes:
    os.environ["RUST_BACKTRACE"] = "0"  # one in every error would take longer than the case
    import tract

    def prepare(model: Model, _parallel: bool) -> Run:
        runnable, graph = _runnable(tract, model), model.graph
        types = {port.type.tensor_type.elem_type for port in (*graph.input, *graph.output)}
        if ONNX_TYPE["string"] in types:
            raise Declined("a limit of the Python binding: it has no tensors of strings")
        names = [port.name for port in graph.input]
        facts = [ask(runnable.output_fact, n) for n in range(len(graph.output))]
        dims = [n for n, fact in enumerate(facts) if _DIM.search(ask(fact.dump))]
        if dims:
            runnable = _runnable(tract, _with_casts(model, dims))

        def run(feeds: Feeds) -> list[Any]:
            tensors = as_list(ask(runnable.run, [feeds[name] for name in names]))
            arrays = [ask(of_type(tract.Tensor, tensor).to_numpy) for tensor in tensors]
            return [a.astype(np.int64) if n in dims else a for n, a in enumerate(arrays)]

        return run

    return {"": prepare}


def _runnable(tract: Any, model: Model) -> Any:
    with tempfile.TemporaryFile() as file:  # without a name, so a crash leaves nothing behind
        file.write(model.SerializeToString())
        file.seek(0)
        loaded = ask(ask(tract.onnx).load, f"/dev/fd/{file.fileno()}")
    return ask(ask(loaded.into_model).into_runnable)


def _with_casts(model: Model, outputs: list[int]) -> Model:
    """A Shape or a Cast to int64 gives a TDim, which may hold symbols and the binding cannot read.

    A Cast has tract put in the numbers. One to int64 gives a TDim again; uint64 keeps the bits.
    """
    from onnx import helper

    model, uint64 = copy.deepcopy(model), ONNX_TYPE["uint64"]
    for number in outputs:
        port = model.graph.output[number]
        name = f"{port.name}/as_numbers/{number}"
        model.graph.node.append(helper.make_node("Cast", [port.name], [name], name, to=uint64))
        port.name, port.type.tensor_type.elem_type = name, uint64
    return model
