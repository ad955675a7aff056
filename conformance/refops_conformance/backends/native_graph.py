"""Read a model whose nodes are another framework's own operators, in a domain of its name."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from refops_conformance.backends.interface import Model


def declared_inputs(model: Model) -> dict[str, tuple[Any, list[int]]]:
    """Return each input's dtype and dims, with -1 for an open one."""
    from onnx import helper

    return {
        port.name: (
            helper.tensor_dtype_to_np_dtype(port.type.tensor_type.elem_type),
            [
                d.dim_value if d.HasField("dim_value") else -1
                for d in port.type.tensor_type.shape.dim
            ],
        )
        for port in model.graph.input
    }


def walk(
    model: Model,
    inputs: Mapping[str, Any],
    constant: Callable[[Any], Any],
    apply: Callable[..., Any],
) -> list[Any]:
    """Call `apply(op_type, *inputs, **attributes)` for each node, and return the outputs.

    For a node with several outputs, `apply` returns a list.
    """
    from onnx import helper, numpy_helper

    values = {t.name: constant(numpy_helper.to_array(t)) for t in model.graph.initializer}
    values.update(inputs)
    for node in model.graph.node:
        attributes = {
            a.name: a.s.decode() if a.type == a.STRING else helper.get_attribute_value(a)
            for a in node.attribute
        }
        result = apply(node.op_type, *map(values.get, node.input), **attributes)
        values.update(
            zip(node.output, result if isinstance(result, list) else [result], strict=True)
        )
    return [values[port.name] for port in model.graph.output]
