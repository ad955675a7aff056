"""Lower a whole case."""

from collections.abc import Callable

from refops_conformance.graph import Case
from refops_conformance.operators.shared import assignment_lowering as assignments
from refops_conformance.operators.shared import slice_lowering as slices
from refops_conformance.operators.subscript import lowering as subscripts
from refops_conformance.spec.builder import GraphBuilder
from refops_conformance.spec.writer import Writer

_SLICING = ("onnx.Slice", "onnx.Squeeze", "onnx.Unsqueeze")
_READING = (*_SLICING, "onnx.Gather", "onnx.GatherND", "onnx.NonZero", "onnx.Transpose")
_WRITING = ("onnx.ScatterND", "onnx.Expand", "onnx.Reshape", "onnx.Squeeze", "onnx.Gather")

# Per operator, what writes its nodes and returns their result, and the operators that it may use.
LOWERINGS: dict[str, tuple[Callable[[Writer], str], tuple[str, ...]]] = {
    **dict.fromkeys(slices.ITEMS, (slices.lower_slice, _SLICING)),
    "numpy.getitem": (subscripts.lower_getitem, _READING),
    "numpy.setitem": (assignments.lower_setitem, (*_WRITING, "onnx.Where")),
    "openvino.SliceScatter": (assignments.lower_slice_scatter, _WRITING),
    "tensorflow.TensorStridedSliceUpdate": (assignments.lower_strided_update, _WRITING),
}


def reaches_onnx(op: str) -> bool:
    return op in LOWERINGS or op.startswith("onnx.")


def lower(case: Case) -> Case:
    """Return a valid case as ONNX nodes with the same result."""
    source = GraphBuilder.of(case)
    builder = source.copy()
    for node in source.nodes:
        if node.op in LOWERINGS:
            count = len(builder.nodes)
            arrays = [source.value(name) if name else None for name in node.inputs]
            if LOWERINGS[node.op][0](Writer(builder, node, arrays)) == node.inputs[0]:
                builder.add("onnx.Identity", node.inputs[0])
            *inner, last = builder.nodes[count:]
            del builder.nodes[count:]
            at = builder.nodes.index(node)
            builder.nodes[at : at + 1] = [*inner, last._replace(output=node.output)]
    return builder.case()._replace(name=case.name, earlier=case.earlier, origin=case)
