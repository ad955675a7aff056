"""--model on a valid node of each operator, however much of it the model leaves open."""

import contextlib
import itertools

import pytest

from refops_conformance.backends.onnx_model import to_model
from refops_conformance.evaluate.expectation import Returns, expect
from refops_conformance.evaluate.trial import declared
from refops_conformance.models.scope import CHECKED_IN_MODELS
from refops_conformance.operators import SPELLINGS
from refops_conformance.search.one_node import draw_forms
from refops_conformance.spec.builder import GraphBuilder, Source, inputs_of, symbolic
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.record import Role
from spliced import entries_of


def is_usual(tensor):
    return tensor.dtype in ("float32", "int64", "int32", "bool") and 0 not in tensor.shape


def valid_node(spelling, opset, seed):
    random = Random.seeded(f"{spelling.name}/{seed}")
    while True:
        with contextlib.suppress(Redraw):
            case, _ = draw_forms(spelling, random, (2, 3, 4), opset)
            answer = expect(case)
            if isinstance(answer, Returns) and not answer.disputed:
                builder = GraphBuilder.of(case)
                tensors = [*(each.tensor for each in builder.sources.values()), *answer.outputs]
                indices = map(builder.value, inputs_of(builder.nodes[0], Role.INDEX))
                if all(map(is_usual, tensors)) and all(each.dtype.kind != "f" for each in indices):
                    return case


def as_a_model(case, arguments, dims):
    builder, (node,) = GraphBuilder.of(case), case.graph.nodes
    is_data = set()
    for position, name in enumerate(node.inputs):
        if name:
            tensor, taken_as = builder.sources[name].tensor, SPELLINGS[node.op].input(position)
            if builder.opset < taken_as.attribute_before:
                builder.sources[name] = Source(tensor, "initializer")
            elif taken_as.role is Role.DATA:
                is_data.add(name)
                open_dims = None if dims == "fixed" else symbolic(name, len(tensor.shape))
                builder.sources[name] = Source(tensor, "input", open_dims)
            else:
                form = "initializer" if arguments == "literal" else "input"
                builder.sources[name] = Source(tensor, form)
    case = builder.case()
    model = to_model(declared(case, expect(case)))
    for port in model.graph.input:
        if dims == "no rank" and port.name in is_data:
            port.type.tensor_type.ClearField("shape")
    return model


def ways(spelling):
    """Yield an opset, the form of the arguments, and what is known of the data's shape."""
    every_dims = ("fixed", "symbolic", "no rank")
    has_arguments = any(each.role is not Role.DATA for each in spelling.inputs)
    forms = ("literal", "computed") if has_arguments else ("literal",)
    yield from itertools.product(spelling.usual_opsets[:1], forms, every_dims)
    if spelling.attributes_before > spelling.since:
        yield spelling.attributes_before - 1, "literal", "symbolic"


@pytest.mark.parametrize("op", CHECKED_IN_MODELS)
def test_a_valid_node_gets_cases_and_no_warning(tmp_path, op):
    path = tmp_path / "model.onnx"
    for opset, arguments, dims in ways(SPELLINGS[op]):
        model = as_a_model(valid_node(SPELLINGS[op], opset, 0), arguments, dims)
        path.write_bytes(model.SerializeToString())
        ((pattern, parts),) = entries_of(path)
        assert (pattern.unchecked, pattern.warnings) == ("", []), pattern.call
        assert {case.graph.opset for part in parts for case in part.cases} == {opset}
