from __future__ import annotations

from typing import Any

from refops_conformance.backends.asking import ask, of_type
from refops_conformance.backends.interface import BackendSpec, Feeds, Model, Modes, Run

SPEC = BackendSpec(
    "ONNX's strict shape inference",
    "onnx",
    "onnx",
    only_shapes=True,
    case_fractions=(0.35, 0.03),
    most_graphs=60,
)


def load() -> Modes:
    from onnx.shape_inference import infer_shapes

    def prepare(model: Model, _parallel: bool) -> Run:
        inferred = ask(infer_shapes, model, check_type=True, strict_mode=True, data_prop=True)
        inputs = {port.name: _dims(port) for port in model.graph.input}
        outputs = list(map(_dims, of_type(type(model), inferred).graph.output))

        def run(feeds: Feeds) -> list[tuple[int, ...]]:
            # A symbol of an input claims that input's length.
            bound = {
                d: n for k in feeds for d, n in zip(inputs[k], feeds[k].shape, strict=True) if d
            }
            return [tuple(d if type(d) is int else bound.get(d, -1) for d in o) for o in outputs]

        return run

    return {"": prepare}


def _dims(port: Any) -> list[Any]:
    dims = port.type.tensor_type.shape.dim
    return [dim.dim_value if dim.HasField("dim_value") else dim.dim_param for dim in dims]
