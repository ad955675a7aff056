"""The dtypes that the kit calls invalid are those that ONNX's schemas forbid."""

import itertools

import numpy as np
import onnx
import pytest

from refops_conformance.evaluate.expectation import Invalid, Returns, expect
from refops_conformance.graph import NEWEST_OPSET
from refops_conformance.graph.tensors import DTYPES, NUMPY_DTYPE, ONNX_TYPE, tensor_of, to_tensor
from refops_conformance.operators import SPELLINGS
from refops_conformance.spec.builder import GraphBuilder, Source

OPSETS = range(1, min(NEWEST_OPSET, onnx.defs.onnx_opset_version()) + 1)
MATRIX = [[1, 1], [1, 1]]
# Inputs that are valid in any dtype that the schema allows. The default is a matrix for each.
INPUTS = {
    "Slice": (MATRIX, [0], [1], [0], [1]),
    "ScatterND": (MATRIX, [[0]], [[1, 1]]),
    "Trilu": (MATRIX, 0),
    "Reshape": ([1], [1]),
    "Concat": (MATRIX, MATRIX, MATRIX),
    "Pad": ([1], [1, 1]),
    "Squeeze": ([1], [0]),
    "Unsqueeze": ([1], [0]),
    "Range": (0, 1, 1),
    "Expand": ([1], [1]),
    "Split": ([1], [1]),
    "CenterCropPad": ([1], [1]),
    "Tile": ([1], [1]),
    "Compress": ([1], [1]),
    "OneHot": ([0], 1, [0, 1]),
    "ReverseSequence": (MATRIX, [1, 1]),
    "DepthToSpace": ([[MATRIX]],),
    "SpaceToDepth": ([[MATRIX]],),
    "TensorScatter": ([MATRIX], [MATRIX], [0]),
}
ATTRIBUTES = {"Concat": {"axis": 0}, "Cast": {"to": onnx.TensorProto.FLOAT}}
ATTRIBUTES |= {op: {"blocksize": 1} for op in ("DepthToSpace", "SpaceToDepth")}
# Version 1 of these has other inputs, or the type of the data for a list of lengths.
FIRST_COMPARED = {"Split": 2, "Tile": 6}


def expectation(op, opset, inputs, dtypes, form="initializer", **attributes):
    builder = GraphBuilder(opset)
    names = [
        builder.give("x", Source(tensor(values, dtype), form))
        for values, dtype in zip(inputs, dtypes, strict=True)
    ]
    return expect(builder.case(builder.add(f"onnx.{op}", *names, **attributes)))


def tensor(values, dtype):
    return to_tensor(np.array(values).astype(str if dtype == "string" else NUMPY_DTYPE[dtype]))


def spelled(number):
    return f"tensor({onnx.TensorProto.DataType.Name(number).lower()})"


def allows(formals, dtypes):
    bound = {}
    return all(
        spelled(ONNX_TYPE[dtype]) in formal.types
        and bound.setdefault(formal.type_str, dtype) == dtype
        for formal, dtype in zip(formals, dtypes, strict=True)
    )


def trials(formals):
    """Yield every dtype for each input alone, and for all the inputs of one type constraint."""
    plain = [
        next(d for d in ("float32", "int64", "bool") if allows([formal], [d])) for formal in formals
    ]
    for dtype, (position, varied) in itertools.product(DTYPES, enumerate(formals)):
        yield (*plain[:position], dtype, *plain[position + 1 :])
        pairs = zip(formals, plain, strict=True)
        yield tuple(dtype if formal.type_str == varied.type_str else d for formal, d in pairs)


# These have an answer for only some of their dtypes, and call the rest unspecified.
NOT_BY_SCHEMA = ("If", "Loop", "Scan", "Function", "QuantizeLinear", "DequantizeLinear")


@pytest.mark.parametrize(
    "op", [op[5:] for op in SPELLINGS if op.startswith("onnx.") and op[5:] not in NOT_BY_SCHEMA]
)
def test_a_dtype_is_invalid_just_where_the_schema_forbids_it(op):
    inputs = INPUTS.get(op, (MATRIX,) * len(SPELLINGS[f"onnx.{op}"].parameters))
    first = next(opset for opset in OPSETS if onnx.defs.has(op, opset))
    wrong = []
    for opset in OPSETS[FIRST_COMPARED.get(op, 1) - 1 :]:
        schema = onnx.defs.get_schema(op, max(opset, first))
        formals, exists = schema.inputs[: len(inputs)], opset >= first and not schema.deprecated
        formals *= len(inputs) if op in ("Concat", "Max", "Min") else 1
        given = inputs[:4] if op == "Slice" and opset < 10 else inputs  # without steps
        as_attributes = ("int64",) * (len(given) - len(formals))
        for dtypes in set(trials(formals)):
            found = expectation(op, opset, given, dtypes + as_attributes, **ATTRIBUTES.get(op, {}))
            if isinstance(found, Invalid) == (exists and allows(formals, dtypes)):
                wrong.append((opset, dtypes, found))
    assert not wrong


def test_a_cast_is_invalid_just_where_the_schema_forbids_its_target():
    for opset, to in itertools.product(OPSETS, onnx.TensorProto.DataType.values()):
        allowed = spelled(to) in onnx.defs.get_schema("Cast", opset).outputs[0].types
        found = expectation("Cast", opset, [MATRIX], ["float32"], to=to)
        assert isinstance(found, Invalid) != allowed, (opset, to)


@pytest.mark.parametrize("opset", range(11, 20))
def test_an_input_can_be_skipped_only_where_the_schema_has_it(opset):
    builder = GraphBuilder(opset)
    data = builder.give("data", Source(tensor_of([1], "float32")))
    pads = builder.give("pads", Source(tensor_of([1, 1], "int64")))
    for inputs in ((data, pads, ""), (data, pads, "", "")):
        found = expect(builder.case(builder.add("onnx.Pad", *inputs)))
        has_place = len(inputs) <= onnx.defs.get_schema("Pad", opset).max_input
        assert isinstance(found, Returns if has_place else Invalid)


@pytest.mark.parametrize(("opset", "kind"), [(8, Invalid), (9, Returns)])
def test_a_constant_node_holds_indices_from_opset_9(opset, kind):
    assert isinstance(expectation("Gather", opset, [[1], 0], ["float32", "int64"], "node"), kind)


@pytest.mark.parametrize("dtype", ["int16", "int32", "int64"])
def test_a_range_has_the_dtype_of_its_inputs(dtype):
    found = expectation("Range", 18, [5, 0, -2], [dtype] * 3)
    assert found.outputs == (tensor_of([5, 3, 1], dtype),)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "complex64"])
def test_non_zero_takes_either_zero_for_zero(dtype):
    found = expectation("NonZero", 18, [[0.0, 0.5, -0.0, np.nan]], [dtype])
    assert found.outputs == (tensor_of([[1, 3]], "int64"),)
