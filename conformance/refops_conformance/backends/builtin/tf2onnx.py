import os
from functools import partial
from typing import Any

from refops_conformance.backends.builtin import tensorflow
from refops_conformance.backends.interface import SAYS_UNSUPPORTED, Feeds, Modes, Run
from refops_conformance.backends.library import Loaded, execute
from refops_conformance.backends.optimised import CONTROL
from refops_conformance.backends.ort_session import ORT_REFUSALS
from refops_conformance.backends.program import Program
from refops_conformance.graph import DEFAULT_OPSET, Graph

SPEC = tensorflow.SPEC._replace(
    summary="tf2onnx's conversion of TensorFlow's raw operators",
    package="tf2onnx",
    module="tf2onnx",
    refusals=rf"{tensorflow.SPEC.refusals}|{ORT_REFUSALS}|{SAYS_UNSUPPORTED}"
    r"|No Op registered for",  # one that it cannot convert stays in the model
    case_fractions=(0.2, 0.1),
    most_graphs=16,
    is_slow=True,
)

# Constants stay NumPy arrays, as tf2onnx would make an input of a tensor from outside the trace.
TRACED = tensorflow.LIBRARY._replace(tensor={"": "{0}"})


def converting(program: Program) -> list[str]:
    """Return statements that leave `model`."""
    specs = (
        f"tf.TensorSpec({[dim if isinstance(dim, int) else None for dim in dims]}, {dtype!a})"
        for _, dtype, dims in program.inputs
    )
    return [
        f"signature = [{', '.join(specs)}]",
        "model, _ = tf2onnx.convert.from_function("
        f"tf.function(program, autograph=False), signature, opset={DEFAULT_OPSET})",
    ]


def load() -> Modes:
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    import tensorflow as tf
    import tf2onnx

    from refops_conformance.backends.converted import converted, load_runtimes

    load_runtimes()
    loaded, traced = Loaded(tensorflow.LIBRARY, tf=tf), Loaded(TRACED, tf=tf, tf2onnx=tf2onnx)

    def prepare(graph: Graph, parallel: bool) -> Run:
        source = loaded.prepare("program", graph, parallel)
        program, scope = traced.define(graph, {})
        execute([*program.definition, *converting(program)], scope)
        pairs = list(zip(scope["model"].graph.input, program.inputs, strict=False))
        run_converted = converted(scope["model"])

        def run(feeds: Feeds) -> list[Any]:
            return run_converted({new.name: feeds[old.name] for new, old in pairs}, source(feeds))

        return run

    return {CONTROL: partial(loaded.prepare, "program"), "": prepare}
