"""The table of schemas against the onnx package, and each function against the table."""

import random

import ml_dtypes  # noqa: F401  NumPy learns the names of its types
import numpy as np
import pytest
from onnx import TensorProto, defs, helper

import refops
from oracle.arrays import assert_same
from oracle.onnx_calls import OPERATORS, draw, evaluate
from refops.dialects.onnx_schemas import NEWEST_OPSET, SCHEMAS

KNOWN = min(NEWEST_OPSET, defs.onnx_opset_version())
DTYPES = sorted(SCHEMAS["Reshape"].dtypes(NEWEST_OPSET))
DATA_INPUT = {"Where": 1, "OneHot": 2}
COPYING = [op for op in OPERATORS if op not in ("Shape", "Size", "Range", "NonZero", "EyeLike")]


def our_name(type_string):
    code = TensorProto.DataType.Value(type_string.removeprefix("tensor(")[:-1].upper())
    return "string" if code == TensorProto.STRING else helper.tensor_dtype_to_np_dtype(code).name


def judged_call(op, rng, opset):
    """Return a call on float32 that has one answer, and the answer."""
    for _ in range(300):
        call = draw(op, rng, opset=opset)
        try:
            return call, evaluate(call)
        except (refops.InvalidArgument, refops.UnspecifiedResult):
            continue
    pytest.fail(f"no call of {op} at opset {opset} has an answer")


def with_data(call, convert):
    first = DATA_INPUT.get(call.op, 0)
    inputs = [
        convert(x) if i >= first and x is not None and x.dtype == np.float32 else x
        for i, x in enumerate(call.inputs)
    ]
    return call._replace(inputs=inputs)


def arbitrary_elements(dtype):
    """Return zero and then any bit patterns, among them NaNs with payloads."""
    if dtype == "string":
        return np.array(["", *map(str, range(1, 1024))], object)
    bits = {"bool": 1, "int2": 2, "uint2": 2, "int4": 4, "uint4": 4, "float4_e2m1fn": 4}
    size = np.dtype(dtype).itemsize
    raw = np.random.default_rng(0).integers(0, 2 ** bits.get(dtype, 8), (1024, size), np.uint8)
    raw[0], raw[1, :-1], raw[2::4, -2:] = 0, 0, 2 ** bits.get(dtype, 8) - 1
    raw[1, -1] = 2 ** (bits.get(dtype, 8) - 1)  # -0.0
    return raw.view(dtype).reshape(-1)


@pytest.mark.parametrize("op", SCHEMAS)
def test_the_table_is_what_onnx_defines(op):
    ours, versions, deprecated = SCHEMAS[op], set(), []
    for opset in range(1, KNOWN + 1):
        allowed = set()
        if defs.has(op, opset):
            schema = defs.get_schema(op, opset)
            versions.add(schema.since_version)
            if schema.deprecated:
                deprecated.append(opset)
            else:
                allowed = set(map(our_name, schema.inputs[DATA_INPUT.get(op, 0)].types))
        assert ours.dtypes(opset) == allowed, opset
    assert [version for version in ours.versions if version <= KNOWN] == sorted(versions)
    assert ours.until == min(deprecated, default=None)


@pytest.mark.parametrize("op", OPERATORS)
def test_a_dtype_is_refused_exactly_where_the_table_lacks_it(op):
    rng, schema = random.Random(0), SCHEMAS[op]
    for opset in set(schema.versions) - {schema.until} - ({1} if op == "Tile" else set()):
        call, _ = judged_call(op, rng, opset)
        for dtype in DTYPES:
            kind = str if dtype == "string" else dtype
            rule = None
            try:
                evaluate(with_data(call, lambda x, kind=kind: np.ones_like(x).astype(kind)))
            except refops.InvalidArgument as invalid:
                rule = invalid.rule
            except refops.UnspecifiedResult:
                pass
            later = "opset" if dtype in schema.dtype_since else "dtype"
            assert rule == (None if dtype in schema.dtypes(opset) else f"onnx.{op}/{later}")


@pytest.mark.parametrize("op", [op for op in OPERATORS if SCHEMAS[op].versions[0] > 1])
def test_an_operator_is_refused_before_its_first_version(op):
    first = SCHEMAS[op].versions[0]
    call, _ = judged_call(op, random.Random(0), first)
    with pytest.raises(refops.InvalidArgument) as raised:
        evaluate(call._replace(opset=first - 1))
    assert raised.value.rule == f"onnx.{op}/opset"


@pytest.mark.parametrize("op", COPYING)
def test_every_dtype_is_moved_bit_for_bit_into_new_memory(op):
    rng, opset = random.Random(0), (SCHEMAS[op].until or NEWEST_OPSET + 1) - 1
    calls = [judged_call(op, rng, opset) for _ in range(12)]
    for dtype in SCHEMAS[op].dtypes(opset):
        elements = arbitrary_elements(dtype)

        def lookup(x, elements=elements):
            return elements[x.astype(int).ravel() % len(elements)].reshape(x.shape)

        for numbered_call, numbered_results in calls:
            call = with_data(numbered_call, lookup)
            inputs = [x for x in call.inputs if x is not None]
            for x in inputs:
                x.flags.writeable = False
            try:
                results = evaluate(call)
            except refops.UnspecifiedResult as unspecified:
                results = [unspecified.result]  # strings and float8_e8m0fnu have no zero
            for result, numbered in zip(results, numbered_results, strict=True):
                if dtype == "string":
                    np.testing.assert_array_equal(result, lookup(numbered), strict=True)
                else:
                    assert_same(result, lookup(numbered))
                assert not any(np.shares_memory(result, x) for x in inputs)
