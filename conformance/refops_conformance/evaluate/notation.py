"""A case and its tensors as a person would write them."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from refops_conformance.graph import DEFAULT_OPSET, Case, Node, Tensor
from refops_conformance.graph.bodies import bodies_of, every_node, own_inputs, with_outer_names
from refops_conformance.graph.huge import is_abridged
from refops_conformance.graph.subscript_text import (
    INDEX_NAMES,
    LIMIT_NAMES,
    index_text,
    parse_index,
)
from refops_conformance.graph.tensors import ALL_DTYPES, NARROW, Array, to_array
from refops_conformance.operators import SPELLINGS
from refops_conformance.results import Shown
from refops_conformance.spec.builder import GraphBuilder
from refops_conformance.spec.record import Kind

_MOST_INLINE = 16
_MOST_SHOWN = 120


def element_texts(tensor: Tensor, first: int = 0, count: int = _MOST_SHOWN) -> list[str]:
    if tensor.dtype not in ALL_DTYPES or is_abridged(tensor):
        return []
    part = to_array(tensor).ravel()[first : first + count]
    if tensor.dtype == "string":
        return [json.dumps(text, ensure_ascii=False) for text in part]
    if tensor.dtype == "bool":  # a byte other than 0 and 1 is a fault that must show
        return [
            ("false", "true")[b] if b < 2 else f"byte {b}" for b in part.view(np.uint8).tolist()
        ]
    if part.dtype.kind in "iu":
        return [LIMIT_NAMES.get(value, str(value)) for value in part.tolist()]
    if tensor.dtype in NARROW:  # in full, so that a case file takes the text
        return [str(value).removesuffix(".0") if value else str(value) for value in part.tolist()]
    return [str(value).removesuffix(".0") if value else str(value) for value in part]


def shown(tensor: Tensor, around: int = 0) -> Shown:
    """Return the tensor as text; of a large one, the part near flat index `around`."""
    first = max(0, around - 4) if math.prod(tensor.shape) > _MOST_SHOWN else 0
    return Shown(tensor.dtype, list(tensor.shape), element_texts(tensor, first), first)


def nested(texts: list[str], shape: list[int]) -> str:
    if not shape:
        return texts[0]
    size = len(texts) // shape[0] if shape[0] else 0
    return f"[{', '.join(nested(texts[i * size :][:size], shape[1:]) for i in range(shape[0]))}]"


def typed(dtype: str, shape: Iterable[int | str | None]) -> str:
    return f"{dtype}[{', '.join('?' if dim is None else str(dim) for dim in shape)}]"


def literal(tensor: Tensor) -> str:
    size = math.prod(tensor.shape)
    if not 0 < size <= _MOST_INLINE:
        return typed(tensor.dtype, tensor.shape)
    text = nested(element_texts(tensor), list(tensor.shape))
    return (
        text
        if tensor.dtype in ("float32", "int64", "string", "bool")
        else f"{tensor.dtype}({text})"
    )


def call_lines(case: Case) -> list[str]:
    """Return a line per node, then one that says how the tensors enter the graph."""
    builder, lines = GraphBuilder.of(case), []
    for step in case.earlier[-2:]:
        same = " the same compiled graph with" if step.graph == case.graph else ""
        feeds = zip(step.graph.inputs, step.feeds, strict=True)
        given = ", ".join(f"{port.name}={literal(feed)}" for port, feed in feeds)
        lines.append(f"first{same} {given}" if same else f"first {call_lines(step)[0]}")
    tensors = {name: source.tensor for name, source in builder.sources.items()}
    lines += _statements(builder.nodes, tensors, builder.outputs)
    if form := _form(builder):
        lines.append(f"with {form}")
    return lines


def _statements(
    nodes: Sequence[Node], tensors: Mapping[str, Tensor], outputs: list[str], is_body: bool = False
) -> list[str]:
    uses = [name for node in nodes for name in node.inputs]
    named = {node.inputs[0] for node in nodes if is_subscript(node)}
    named |= {name for node in nodes for name in node.inputs[len(own_inputs(node)) :]}
    shared = [name for name in tensors if uses.count(name) > 1 or name in named]
    lines = [f"{name} = {literal(tensors[name])}" for name in shared]
    is_bare = not is_body and sum(len(node.outputs) for node in every_node(nodes)) == 1
    for node in nodes:
        call = _call(node, {name: t for name, t in tensors.items() if name not in shared})
        if len(nodes) > 1 and node.op.endswith(".setitem"):
            data = node.inputs[0]
            call = f"{data}.copy(); {node.output}{call.removeprefix(data)}"
        lines.append(call if is_bare else f"{', '.join(node.outputs)} = {call}")
        for name, body in with_outer_names(node).items():
            stored = {constant.name: constant.tensor for constant in body.constants}
            inner = _statements(body.nodes, stored, [port.name for port in body.outputs], True)
            lines.append(f"  {name}({', '.join(port.name for port in body.inputs)}):")
            lines += [f"    {line}" for line in inner]
    return lines if is_bare else [*lines, f"return {', '.join(outputs)}"]


def is_subscript(node: Node) -> bool:
    return SPELLINGS[node.op].attributes.get("index") is Kind.TEXT


def _call(node: Node, inline: Mapping[str, Tensor]) -> str:
    operator, parts = SPELLINGS[node.op], []
    values = [literal(inline[n]) if n in inline else n or '""' for n in own_inputs(node)]
    if is_subscript(node):
        arrays: Any = dict(zip(INDEX_NAMES, values[len(operator.required) :], strict=False))
        items = parse_index(dict(node.attributes).get("index", "..."), arrays)
        given = values[1 : len(operator.required)]
        if ".at_" not in node.op:
            return " = ".join([f"{values[0]}[{index_text(items)}]", *given])
        given += [f"{key}={json.dumps(value)}" for key, value in node.attributes if key != "index"]
        return (
            f"{values[0]}.at[{index_text(items)}].{node.op.partition('_')[2]}({', '.join(given)})"
        )
    for position, value in enumerate(values):
        parts.append(
            value
            if operator.input(position).occurs == "many"
            else f"{operator.input(position).name}={value}"
        )
    parts += [f"{k}={json.dumps(v)}" for k, v in node.attributes if k not in bodies_of(node)]
    return f"{node.op.partition('.')[2]}({', '.join(parts)})"


def _form(builder: GraphBuilder) -> str:
    parts = []
    for form, label in (("initializer", "initializers"), ("node", "Constant nodes")):
        names = [name for name, source in builder.sources.items() if source.form == form]
        parts += [f"{', '.join(names)} as {label}"] if names else []
    parts += [
        f"{name} declared {typed('', s.dims)}" for name, s in builder.sources.items() if s.dims
    ]
    defaults = {name: s.default for name, s in builder.sources.items() if s.default}
    parts += [f"{name} overriding {literal(default)}" for name, default in defaults.items()]
    parts += [f"opset {builder.opset}"] if builder.opset != DEFAULT_OPSET else []
    parts += [f"{builder.runs} runs on several threads"] if builder.runs > 1 else []
    parts += [f"{builder.layout} inputs"] if builder.layout else []
    return "; ".join(parts)


def numpy_notation(case: Case, values: dict[str, Array]) -> str:
    """Return the first indexing node as NumPy would have it."""
    for node in case.graph.nodes:
        if node.output in values and (in_numpy := SPELLINGS[node.op].in_numpy):
            arguments = [values.get(name) for name in node.inputs]
            return in_numpy(*arguments, **dict(node.attributes))
    return ""
