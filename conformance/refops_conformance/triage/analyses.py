"""For each indexing operator, what gives its traits and its edits."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from refops import InvalidArgument, UnspecifiedResult
from refops_conformance.evaluate.expectation import OPERATORS
from refops_conformance.expectation.other_dialects import TENSOR_SCATTERS
from refops_conformance.graph import DEFAULT_OPSET
from refops_conformance.graph.tensors import dtype_name
from refops_conformance.operators.slice import traits as slice
from refops_conformance.operators.strided_slice import traits as strided_slice
from refops_conformance.operators.subscript import traits as subscripts
from refops_conformance.spec.call import Call, Edit, names_where_true
from refops_conformance.spec.record import Answer
from refops_conformance.spec.values import distinct_array
from refops_conformance.triage import elements, gather, scatter_nd, trilu


class Analysis(NamedTuple):
    traits: Callable[[Call], set[str]]
    # Also told whether the data has the shape of a source, so that it may change.
    edits: Callable[[Call, bool], Iterator[Edit]]


def _renamed(analysis: Analysis, **ours: str) -> Analysis:
    """For a dialect that has other names for the same inputs."""
    theirs = {our: their for their, our in ours.items()}

    def as_ours(call: Call) -> Call:
        return call._replace(inputs={ours.get(k, k): v for k, v in call.inputs.items()})

    def edits(call: Call, owns_data: bool) -> Iterator[Edit]:
        for edit in analysis.edits(as_ours(call), owns_data):
            yield edit._replace(inputs={theirs.get(k, k): v for k, v in edit.inputs.items()})

    return Analysis(lambda call: analysis.traits(as_ours(call)), edits)


def _writing(analysis: Analysis, reader: str, value: str) -> Analysis:
    """For an operator that writes its input `value` where the operator `reader` would read."""
    operator = OPERATORS[reader]

    def due(call: Call, edit: Edit) -> tuple[int, ...] | None:
        inputs = map({**call.inputs, **edit.inputs}.get, operator.parameters)
        given = {**dict(call.node.attributes), **edit.attributes}
        attributes = {name: each for name, each in given.items() if each is not None}
        try:
            result = operator.compute(DEFAULT_OPSET, *inputs, **attributes)
        except (InvalidArgument, UnspecifiedResult):
            return None
        return (result.result if isinstance(result, Answer) else result).shape

    def traits(call: Call) -> set[str]:
        shape = call.inputs[value].shape
        broadcasts = shape != due(call, Edit({}))
        kinds = names_where_true(broadcast_value=broadcasts, scalar_value=broadcasts and not shape)
        return analysis.traits(call) | kinds

    def edits(call: Call, owns_data: bool) -> Iterator[Edit]:
        old = call.inputs[value]
        for edit in (Edit({}), *analysis.edits(call, owns_data)):
            if (shape := due(call, edit)) is not None:
                for fitting in (shape, shape[1:], (1, *shape)):
                    new = distinct_array(dtype_name(old), fitting, 100)
                    yield edit._replace(inputs={**edit.inputs, value: new})
                yield edit

    return Analysis(traits, edits)


_SLICE = Analysis(slice.traits, slice.edits)
_OPENVINO_SLICE = _renamed(_SLICE, start="starts", stop="ends", step="steps")
_STRIDED = Analysis(strided_slice.traits, strided_slice.edits)
_SUBSCRIPT = Analysis(subscripts.traits, subscripts.edits)
_SCATTER = Analysis(scatter_nd.traits, scatter_nd.edits)
_GATHER = Analysis(gather.traits, gather.edits)
_GATHER_ND = Analysis(gather.tuple_node_traits, gather.tuple_node_edits)
_ELEMENTS = Analysis(elements.traits, elements.edits)
_TRILU = Analysis(trilu.traits, trilu.edits)

ANALYSES = {
    "onnx.Slice": _SLICE,
    "onnx.ScatterND": _SCATTER,
    "onnx.Trilu": _TRILU,
    "onnx.Gather": _GATHER,
    "onnx.GatherND": _GATHER_ND,
    "onnx.GatherElements": _ELEMENTS,
    "onnx.ScatterElements": _ELEMENTS,
    "numpy.getitem": _SUBSCRIPT,
    "numpy.setitem": _writing(_SUBSCRIPT, "numpy.getitem", "value"),
    "tensorflow.StridedSlice": _STRIDED,
    "tensorflow.TensorStridedSliceUpdate": _writing(_STRIDED, "tensorflow.StridedSlice", "value"),
    "tensorflow.Slice": Analysis(strided_slice.sized_traits, strided_slice.sized_edits),
    "tensorflow.GatherV2": _GATHER,
    "tensorflow.GatherNd": _GATHER_ND,
    **dict.fromkeys(TENSOR_SCATTERS, _SCATTER),
    "openvino.StridedSlice": _STRIDED,
    "openvino.Slice": _OPENVINO_SLICE,
    "openvino.SliceScatter": _writing(_OPENVINO_SLICE, "openvino.Slice", "updates"),
    "openvino.ScatterNDUpdate": _SCATTER,
    "mindspore.getitem": _SUBSCRIPT,
    "mindspore.setitem": _writing(_SUBSCRIPT, "numpy.getitem", "value"),
    "mindspore.StridedSlice": _STRIDED,
    "mindspore.ScatterNdUpdate": _SCATTER,
    "mindspore.Tril": _renamed(_TRILU, diagonal="k"),
}
