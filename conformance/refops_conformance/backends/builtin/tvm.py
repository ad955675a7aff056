from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from refops_conformance.backends.asking import Malformed, ask
from refops_conformance.backends.interface import BackendSpec, Feeds, Model, Modes, Run

SPEC = BackendSpec(
    "Apache TVM, through Relax and LLVM",
    "apache-tvm",
    "tvm",
    r"OpNotImplemented|unknown dtype|not (yet )?supported|[Uu]nsupported|[Oo]nly .*support"
    r"|requires a statically known|only statically known|does not support"
    r"|requires the input new shape|cannot handle ShapeExpr|requires known input rank",
    case_fractions=(0.025, 0.01),
    most_graphs=20,
    graphs_per_model=3,
    is_slow=True,
)


def load() -> Modes:
    os.environ.setdefault("TVM_NUM_THREADS", "1")
    import tvm
    from tvm.relax.frontend.onnx import from_onnx

    def prepare(model: Model, _parallel: bool) -> Run:
        imported = ask(from_onnx, model, keep_params_in_input=False)
        module = ask(tvm.compile, imported, target="llvm")
        main = ask(ask(tvm.relax.VirtualMachine, module, tvm.cpu()).__getitem__, "main")
        names = [port.name for port in model.graph.input]
        count = len(model.graph.output)

        def run(feeds: Feeds) -> list[Any]:
            result = ask(main, *(ask(tvm.runtime.tensor, feeds[name]) for name in names))
            is_several = count > 1 and isinstance(result, Sequence)
            return [_to_array(tvm, value) for value in (result if is_several else [result])]

        return run

    return {"": prepare}


def _to_array(tvm: Any, value: Any) -> Any:
    if isinstance(value, tvm.runtime.Tensor):
        return ask(value.numpy)
    # What comes from a Shape is a tuple or a number, and not a tensor.
    items = value if isinstance(value, Sequence) else [value]
    if not all(isinstance(item, int | float) and -(2**63) <= item < 2**63 for item in items):
        raise Malformed(f"an output is a {type(value).__name__}, not a tensor or a shape")
    return np.array(value, np.int64)
