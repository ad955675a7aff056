from __future__ import annotations

import os
from typing import Any

import numpy as np

from refops_conformance.backends.interface import About, Feeds, Model, Modes, Run

ABOUT = About(
    "Apache TVM, through Relax and LLVM",
    "apache-tvm",
    "tvm",
    r"OpNotImplemented|unknown dtype|not (yet )?supported|[Uu]nsupported|[Oo]nly .*support"
    r"|requires a statically known|only statically known|does not support"
    r"|requires the input new shape",
    shares=(0.025, 0.01),
    most_graphs=20,
    merges=3,
    is_slow=True,
)


def load() -> Modes:
    os.environ.setdefault("TVM_NUM_THREADS", "1")
    import tvm
    from tvm.relax.frontend.onnx import from_onnx

    def prepare(model: Model, _parallel: bool) -> Run:
        module = tvm.compile(from_onnx(model, keep_params_in_input=False), target="llvm")
        main = tvm.relax.VirtualMachine(module, tvm.cpu())["main"]
        names = [port.name for port in model.graph.input]
        count = len(model.graph.output)

        def run(feeds: Feeds) -> list[Any]:
            result = main(*(tvm.runtime.tensor(feeds[name]) for name in names))
            return list(map(_to_array, result if count > 1 else [result]))

        return run

    return {"": prepare}


def _to_array(value: Any) -> Any:
    """What comes from a Shape is a tuple or a number, and not a tensor."""
    return value.numpy() if hasattr(value, "numpy") else np.array(value, np.int64)
