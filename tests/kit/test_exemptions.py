"""Cases that a function of refops answers or refuses, and to which no runtime is held."""

import numpy as np
import pytest

from command import check_cases
from refops.dialects import mindspore, onnx
from refops_conformance import UsageError
from refops_conformance.evaluate.expectation import expect
from refops_conformance.formats.cases import read_cases
from refops_conformance.graph.tensors import tensor_of
from refops_conformance.spec.cases import open_case

OFFSET_IN_A_LIST = """format = 1
[[case]]
op = "onnx.Trilu"
inputs = { data = [[1.0, 2.0], [3.0, 4.0]], k = [1] }
"""
SUM_OF_BOOL = """format = 1
[[case]]
op = "onnx.ScatterND"
attributes.reduction = "add"
inputs = { data = [true], indices = [[0]], updates = [true] }
"""


def rule_of(case):
    return getattr(expect(case), "rule", None)


@pytest.mark.parametrize("reduction", ["add", "mul", "max", "min"])
@pytest.mark.parametrize(
    ("op", "indices"), [("onnx.ScatterND", [[0]]), ("onnx.ScatterElements", [0])]
)
def test_no_onnx_reduction_of_bool_is_judged(op, indices, reduction):
    true = tensor_of([True], "bool")
    arguments = {"indices": tensor_of(indices, "int64"), "updates": true}
    assert rule_of(open_case(op, true, arguments, reduction=reduction)) == f"{op}/bool"
    assert rule_of(open_case(op, true, arguments, reduction="none")) is None


@pytest.mark.parametrize(
    ("op", "index", "tensor", "value", "rule"),
    [
        ("mindspore.getitem", "i", [0, -1], None, "index-tensor"),
        ("mindspore.getitem", "i", [1, 1], None, None),
        ("mindspore.getitem", "[0, -1]", None, None, None),
        ("mindspore.setitem", "i", [0, -1], [8, 9], "index-tensor"),
        ("mindspore.setitem", "i", [1, 1], [8, 9], "duplicates"),
        ("mindspore.setitem", "[1, -2]", None, [8, 9], "duplicates"),
        ("mindspore.setitem", "i", [1, 1], 8, None),
        ("mindspore.setitem", "-1", None, 8, None),
        ("numpy.setitem", "i", [1, -2], [8, 9], None),
    ],
)
def test_mindspore_is_held_only_to_what_its_manual_promises(op, index, tensor, value, rule):
    given = {"value": value, "i": tensor}
    arguments = {name: tensor_of(each, "int32") for name, each in given.items() if each}
    case = open_case(op, tensor_of([1, 2, 3], "int32"), arguments, index=index)
    assert rule_of(case) == (rule and f"{op}/{rule}")


@pytest.mark.parametrize(("upper", "rule"), [(1, None), (-1, "onnx.Trilu/upper")])
def test_a_boolean_attribute_is_judged_only_as_0_or_1(upper, rule):
    assert rule_of(open_case("onnx.Trilu", tensor_of([[1, 2]], "int32"), {}, upper=upper)) == rule


def test_the_functions_still_answer():
    assert onnx.scatter_nd([True], [[0]], [True], "add").tolist() == [True]
    assert mindspore.setitem([1, 2, 3], np.array([1, -2]), [8, 9]).tolist() == [1, 9, 3]


@pytest.mark.parametrize(
    "text",
    [OFFSET_IN_A_LIST, OFFSET_IN_A_LIST + 'rejects = "k-rank"', SUM_OF_BOOL + "expect = [true]"],
    ids=["silent", "rejects", "expect"],
)
def test_such_a_case_loads_and_counts_as_unspecified(tmp_path, text):
    pytest.importorskip("onnxruntime")
    counts = check_cases(tmp_path, "onnxruntime", "--strict", text=text).report["counts"]
    assert (counts["unspecified"], counts["checked"]) == (1, 0)


def test_a_stated_answer_must_still_be_the_oracles(tmp_path):
    (tmp_path / "cases.toml").write_text(SUM_OF_BOOL + "expect = [false]")
    with pytest.raises(UsageError, match="the oracle gives"):
        read_cases([tmp_path / "cases.toml"])
