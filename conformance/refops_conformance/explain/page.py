"""The whole explanation, as text."""

from refops import InvalidArgument, masks_from_index
from refops_conformance.evaluate.notation import typed
from refops_conformance.explain import calls, differences, libraries
from refops_conformance.explain.axes import axis_lines
from refops_conformance.explain.known_faults import known_fault_lines
from refops_conformance.explain.question import Arguments, Question
from refops_conformance.explain.to_onnx import graph_of
from refops_conformance.graph import DEFAULT_OPSET
from refops_conformance.graph.subscript_text import index_text


def render(question: Question) -> str:
    _, index, subscript, arguments, dims = question
    graph = graph_of(question)
    title = (
        f"y = x[{index_text(index)}]\nshape {typed('', dims)} -> {typed('', graph.outputs[0].dims)}"
    )
    table = axis_lines(question)
    table += [
        f"This is for {question.lengths}. The calls hold at any length, unless a warning says not."
    ] * bool(question.open_axes)
    try:
        arguments = arguments or masks_from_index(index)
    except InvalidArgument as invalid:
        arguments = None
        reason = "a list, a mask or a boolean" if subscript.arrays else f"this: {invalid.message}"
        strided = [_section("TensorFlow and OpenVINO", [f"StridedSlice cannot spell {reason}."])]
    else:
        strided = [
            _section("TensorFlow (bit 0 is the first item)", calls.tensorflow_lines(arguments)),
            _section("OpenVINO", calls.openvino_lines(arguments)),
        ]
    parts = [
        title,
        "\n".join(f"  {line}" for line in table),
        *strided,
        _section(f"ONNX (opset {DEFAULT_OPSET})", calls.onnx_lines(graph)),
        _section("PyTorch", libraries.torch_lines(question)),
        _section("JAX", libraries.jax_lines(question)),
        "\n".join(_remarks(question, arguments)),
    ]
    return "\n\n".join(filter(None, parts))


def _remarks(question: Question, arguments: Arguments | None) -> list[str]:
    lines = _differences(question, arguments)
    for short in question.examples[1:]:
        more = (line for line in _differences(short, arguments) if line not in lines)
        lines += [f"{line} (with {short.lengths})" for line in more]
    return [*lines, *known_fault_lines(question)]


def _differences(question: Question, arguments: Arguments | None) -> list[str]:
    return [
        *differences.onnx_differences(question),
        *differences.gather_differences(question),
        *libraries.library_differences(question),
        *(differences.strided_differences(question.shape, arguments) if arguments else ()),
    ]


def _section(heading: str, lines: list[str]) -> str:
    return "\n  ".join([heading, *lines])
