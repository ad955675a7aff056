"""Give a spelling the traits and edits of another that reads the same elements."""

from collections.abc import Iterator, Mapping
from typing import Any

from refops import InvalidArgument, UnspecifiedResult
from refops_conformance.graph import DEFAULT_OPSET
from refops_conformance.graph.tensors import Array, dtype_name
from refops_conformance.spec.call import Call, Edit
from refops_conformance.spec.record import Spelling
from refops_conformance.spec.table import results_of
from refops_conformance.spec.traits import names_where_true
from refops_conformance.spec.values import Shape, distinct_array


def renamed(spelling: Spelling, **ours: str) -> dict[str, Any]:
    """Return the fields for a dialect that has other names for the same inputs and attributes."""
    theirs = {our: their for their, our in ours.items()}
    traits, edits = spelling.traits, spelling.edits
    assert traits is not None

    def as_ours(call: Call) -> Call:
        inputs = {ours.get(k, k): v for k, v in call.inputs.items()}
        attributes = {ours.get(k, k): v for k, v in call.node.attributes}
        return with_arguments(call, inputs, attributes)

    def their_edits(call: Call, owns_data: bool) -> Iterator[Edit]:
        for edit in edits(as_ours(call), owns_data) if edits else ():
            yield edit._replace(inputs={theirs.get(k, k): v for k, v in edit.inputs.items()})

    return {"traits": lambda call: traits(as_ours(call)), "edits": edits and their_edits}


def with_arguments(call: Call, inputs: dict[str, Array], attributes: Mapping[str, Any]) -> Call:
    node = call.node._replace(attributes=(*attributes.items(),))
    return call._replace(node=node, inputs=inputs, data=inputs["data"])


def writing(reader: Spelling, value: str) -> dict[str, Any]:
    """Return the fields for an operator that writes its input `value` where `reader` reads."""
    reader_traits, reader_edits = reader.traits, reader.edits
    assert reader_traits is not None
    assert reader_edits is not None

    def due(call: Call, edit: Edit) -> Shape | None:
        inputs = map({**call.inputs, **edit.inputs}.get, reader.parameters)
        given = {**dict(call.node.attributes), **edit.attributes}
        attributes = {name: each for name, each in given.items() if each is not None}
        try:
            return results_of(reader.evaluate(*inputs, opset=DEFAULT_OPSET, **attributes))[0].shape
        except (InvalidArgument, UnspecifiedResult):
            return None

    def traits(call: Call) -> set[str]:
        shape = call.inputs[value].shape
        broadcasts = shape != due(call, Edit({}))
        kinds = names_where_true(broadcast_value=broadcasts, scalar_value=broadcasts and not shape)
        return reader_traits(call) | kinds

    def edits(call: Call, owns_data: bool) -> Iterator[Edit]:
        old = call.inputs[value]
        for edit in (Edit({}), *reader_edits(call, owns_data)):
            if (shape := due(call, edit)) is not None:
                for fitting in (shape, shape[1:], (1, *shape)):
                    new = distinct_array(dtype_name(old), fitting, 100)
                    yield edit._replace(inputs={**edit.inputs, value: new})
                yield edit

    return {"traits": traits, "edits": edits}
