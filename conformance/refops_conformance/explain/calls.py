"""The call in each dialect, as lines to copy."""

from typing import Any

from refops_conformance.evaluate.notation import typed
from refops_conformance.explain.question import Arguments, bit_fields
from refops_conformance.graph import Graph
from refops_conformance.graph.subscript_text import LIMIT_NAMES
from refops_conformance.graph.tensors import Array, to_array
from refops_conformance.operators import SPELLINGS

_LISTS = ("begin", "end", "strides")
_MOST_WRITTEN_OUT = 256


def as_tensorflow(arguments: Arguments) -> Arguments:
    return arguments | bit_fields(arguments)._asdict()


def as_openvino(arguments: Arguments) -> Arguments:
    positions = range(len(arguments["begin"]))
    masks = bit_fields(arguments)._asdict()
    return arguments | {name: [mask >> i & 1 for i in positions] for name, mask in masks.items()}


def tensorflow_lines(arguments: Arguments) -> list[str]:
    digits = len(arguments["begin"])
    masks = bit_fields(arguments)._asdict()
    keywords = {f"{name}={mask:#0{digits + 2}b},": mask for name, mask in masks.items()}
    width = max(map(len, keywords))
    # TensorFlow makes int32 of a plain list, and silently wraps what does not fit.
    fits = all(-(2**31) <= value < 2**31 for name in _LISTS for value in arguments[name])
    lines = [f"{text:{width}}  # {mask}" for text, mask in keywords.items()]
    return _call("tf", arguments, lines, "{}" if fits else "tf.constant({}, tf.int64)")


def openvino_lines(arguments: Arguments) -> list[str]:
    lists = as_openvino(arguments)
    return _call("ops", arguments, [f"{n}={lists[n]}," for n in lists if n not in _LISTS])


def _call(module: str, arguments: Arguments, masks: list[str], form: str = "{}") -> list[str]:
    lists = ", ".join(f"{name}={form.format(_literal(arguments[name]))}" for name in _LISTS)
    inside = [f"x, {lists},", *masks]
    return [f"y = {module}.strided_slice(", *(f"    {line}" for line in inside), ")"]


def onnx_lines(graph: Graph) -> list[str]:
    constants = {constant.name: to_array(constant.tensor) for constant in graph.constants}
    lines: list[str] = []
    for node in graph.nodes:
        parts = ["y" if lines else "x"]
        for position, name in enumerate(node.inputs[1:], 1):
            parts.append(f"{SPELLINGS[node.op].input(position).name}={_tensor(constants[name])}")
        parts += [f"{name}={_literal(value)}" for name, value in node.attributes]
        lines.append(f"y = {node.op.removeprefix('onnx.')}({', '.join(parts)})")
    return lines


def _tensor(array: Array) -> str:
    if 0 < array.size <= _MOST_WRITTEN_OUT:
        return _literal(array.tolist())
    return typed(array.dtype.name, array.shape)


def _literal(value: Any) -> str:
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(map(_literal, value))}]"
    return LIMIT_NAMES.get(value, str(value))
