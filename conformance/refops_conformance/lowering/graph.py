"""Lower a whole case."""

from collections.abc import Callable

from refops_conformance.draft import Draft
from refops_conformance.lowering import assignments, slices, subscripts
from refops_conformance.lowering.writer import Writer
from refops_conformance.model import Case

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
    source = Draft.of(case)
    draft = source.copy()
    for node in source.nodes:
        if node.op in LOWERINGS:
            count = len(draft.nodes)
            arrays = [source.value(name) if name else None for name in node.inputs]
            if LOWERINGS[node.op][0](Writer(draft, node, arrays)) == node.inputs[0]:
                draft.add("onnx.Identity", node.inputs[0])
            *inner, last = draft.nodes[count:]
            del draft.nodes[count:]
            at = draft.nodes.index(node)
            draft.nodes[at : at + 1] = [*inner, last._replace(output=node.output)]
    return draft.case()._replace(name=case.name, earlier=case.earlier, origin=case)
