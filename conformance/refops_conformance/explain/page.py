"""The whole explanation, as text."""

from refops import InvalidArgument, masks_from_index
from refops_conformance.explain import calls, differences, libraries
from refops_conformance.explain.axes import axis_lines
from refops_conformance.explain.question import Question
from refops_conformance.graph import DEFAULT_OPSET
from refops_conformance.graph.subscript_text import index_text


def render(question: Question) -> str:
    shape, index, subscript, arguments = question
    title = f"y = x[{index_text(index)}]\nshape {list(shape)} -> {list(subscript.shape)}"
    remarks = [*differences.onnx_differences(question), *differences.gather_differences(question)]
    remarks += libraries.library_differences(question)
    try:
        arguments = arguments or masks_from_index(index)
    except InvalidArgument as invalid:
        reason = "a list, a mask or a boolean" if subscript.arrays else f"this: {invalid.message}"
        strided = [_section("TensorFlow and OpenVINO", [f"StridedSlice cannot spell {reason}."])]
    else:
        strided = [
            _section("TensorFlow (bit 0 is the first item)", calls.tensorflow_lines(arguments)),
            _section("OpenVINO", calls.openvino_lines(arguments)),
        ]
        remarks += differences.strided_differences(shape, arguments)
    parts = [
        title,
        "\n".join(f"  {line}" for line in axis_lines(question)),
        *strided,
        _section(f"ONNX (opset {DEFAULT_OPSET})", calls.onnx_lines(question)),
        _section("PyTorch", libraries.torch_lines(question)),
        _section("JAX", libraries.jax_lines(question)),
        "\n".join(remarks),
    ]
    return "\n\n".join(filter(None, parts))


def _section(heading: str, lines: list[str]) -> str:
    return "\n  ".join([heading, *lines])
