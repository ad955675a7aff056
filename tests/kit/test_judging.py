"""What counts as equal, and the tolerance for reductions."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from refops_conformance.evaluate.expectation import expect
from refops_conformance.evaluate.verdict import Verdict, compare, judge
from refops_conformance.graph.tensors import NUMPY_DTYPE, tensor_of, to_tensor
from refops_conformance.spec.cases import open_case

NAN = math.nan


@pytest.mark.parametrize(
    ("dtype", "expected", "actual", "verdict"),
    [
        ("float32", [0.0], [-0.0], "wrong_values"),
        ("bfloat16", [NAN, 1], [-NAN, 1], "pass"),
        ("float32", [NAN], [1], "wrong_values"),
        ("complex64", [complex(NAN, 1)], [complex(NAN, 2)], "wrong_values"),
        ("int64", [2**53 + 1], [2**53], "wrong_values"),
        ("string", ["é"], ["e"], "wrong_values"),
        ("float32", 1, [1], "wrong_shape"),
    ],
)
def test_compare(dtype, expected, actual, verdict):
    assert compare(tensor_of(expected, dtype), tensor_of(actual, dtype)) == verdict


def scatter(dtype, first, updates, reduction):
    arguments = {
        "indices": tensor_of([[0]] * len(updates), "int64"),
        "updates": tensor_of(updates, dtype),
    }
    data = tensor_of([first, 7], dtype)
    return expect(open_case("onnx.ScatterND", data, arguments, 29, reduction=reduction))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
@pytest.mark.parametrize("reduction", ["add", "mul", "mean"])
@given(st.lists(st.floats(width=16) | st.floats(-9, 9, width=16), min_size=2, max_size=4))
def test_every_order_and_any_higher_precision_passes(dtype, reduction, numbers):
    terms = np.array(numbers).astype(NUMPY_DTYPE[dtype])
    expectation = scatter(dtype, terms[0], terms[1:], reduction)
    combine = np.multiply if reduction == "mul" else np.add
    with np.errstate(all="ignore"):
        for order in [*itertools.permutations(terms), terms.astype(np.float64)]:
            *_, total = itertools.accumulate(order, combine)
            total = total / len(terms) if reduction == "mean" else total
            answer = to_tensor(np.array([total, 7]).astype(terms.dtype))
            assert judge(expectation, (answer,)) is Verdict.PASS


@pytest.mark.parametrize(
    ("dtype", "first", "updates", "reduction", "answer", "verdict"),
    [
        ("float32", 0.1, [0.2, 0.3], "add", [0.60001, 7], "wrong_values"),
        ("float32", 1, [2, 3], "add", [np.nextafter(np.float32(6), 7), 7], "wrong_values"),
        ("float32", 0.1, [0.2, 0.3], "add", [0.6, np.nextafter(np.float32(7), 8)], "wrong_values"),
        ("float64", 1 / 3, [1 / 3, 1], "add", [np.float32(5 / 3), 7], "wrong_values"),
        ("float32", NAN, [1], "max", [1, 7], "pass"),
        ("float32", NAN, [1], "max", [1, 8], "wrong_values"),
        ("float32", 0.0, [-0.0], "min", [0.0, 7], "pass"),
        ("int8", 100, [100], "add", [127, 7], "pass"),
        ("int8", 126, [11], "mean", [-60, 7], "pass"),
        ("int8", 126, [11], "mean", [68, 8], "wrong_values"),
        ("int8", 116, [11], "mean", [64, 7], "wrong_values"),
    ],
)
def test_latitude_is_no_wider_than_needed(dtype, first, updates, reduction, answer, verdict):
    assert judge(scatter(dtype, first, updates, reduction), (tensor_of(answer, dtype),)) == verdict


@pytest.mark.parametrize(
    ("op", "reduction", "dtype", "first", "update", "is_judged"),
    [
        ("onnx.ScatterElements", "mean", "uint8", 250, 6, False),
        ("onnx.ScatterElements", "mean", "uint8", 250, 5, True),
        ("onnx.ScatterND", "mean", "int64", -(2**63), -1, False),
        ("onnx.ScatterND", "max", "int8", 127, 127, True),
        ("tensorflow.TensorScatterAdd", None, "int8", 126, 11, False),
        ("tensorflow.TensorScatterSub", None, "int8", -126, 11, False),
        ("tensorflow.TensorScatterSub", None, "uint64", 2**60, 2**60 + 1, False),
        ("tensorflow.TensorScatterSub", None, "uint64", 2**60, 2**60, True),
        ("openvino.ScatterNDUpdate", "sub", "uint8", 1, 2, False),
        ("openvino.ScatterNDUpdate", "prod", "int8", 12, 11, False),
    ],
)
def test_an_integer_that_overflows_is_not_judged(op, reduction, dtype, first, update, is_judged):
    indices = tensor_of([0] if op.endswith("Elements") else [[0]], "int64")
    arguments = {"indices": indices, "updates": tensor_of([update], dtype)}
    case = open_case(op, tensor_of([first], dtype), arguments, 29, reduction=reduction)
    assert (judge(expect(case), (tensor_of([42], dtype),)) is not Verdict.PASS) == is_judged
