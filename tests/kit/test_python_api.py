import importlib.metadata
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import find, given, settings

import faulty
import refops
import refops_conformance
from command import ENVIRONMENT, THREE_CASES
from refops_conformance import strategies
from refops_conformance.models.scope import CHECKED_IN_MODELS
from refops_conformance.operators import SPELLINGS


def test_check_takes_a_function_and_returns_the_report(tmp_path):
    (tmp_path / "cases.toml").write_text(THREE_CASES)
    cases = [tmp_path / "cases.toml"]
    assert refops_conformance.check(faulty.right, cases=cases).exit_status == 0
    report = refops_conformance.check("faulty:wrong", cases=cases, report=tmp_path / "report")
    assert [f.verdict for f in report.new_findings] == [refops_conformance.Verdict.WRONG_VALUES]
    assert (tmp_path / "report" / "index.html").exists()
    with pytest.raises(refops_conformance.UsageError, match="top level"):
        refops_conformance.check(lambda model, feeds: [])


@pytest.mark.parametrize(
    ("keywords", "said"),
    [
        ({"op": ["slice"]}, "no setting 'op'; use .*ops"),
        ({"ops": "slice"}, "ops"),
        ({"seed": "1"}, "seed"),
        ({"shard": "1/2"}, "shard"),
        ({"cases": [object()]}, "wrong type"),
        ({"options": {"threads": 0}}, "threads is '0'"),
    ],
)
def test_a_bad_keyword_is_named(keywords, said):
    with pytest.raises(refops_conformance.UsageError, match=said):
        refops_conformance.check("onnxruntime", **keywords)


def test_pytest_items_that_are_all_skipped_do_not_pass(tmp_path):
    (tmp_path / "test_user.py").write_text(
        "from refops_conformance.testing import conformance_tests\n"
        "test_it = conformance_tests('faulty:refuses_all', ops=['trilu'], profile='smoke')"
    )
    command = [sys.executable, "-m", "pytest"]
    done = subprocess.run(command, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True)
    assert "1 failed" in done.stdout.splitlines()[-1]
    assert "nothing was checked" in done.stdout


USER_TESTS = """
import faulty
from refops_conformance.testing import conformance_tests

def mine(model, feeds):
    return faulty.wrong_twice(model, feeds)

test_mine = conformance_tests(mine, profile="smoke", baseline="known.toml")
"""
KNOWN = (
    'format = 1\n[[known]]\nop = "onnx.Slice"\nverdicts = "wrong_values"\ntraits = "negative_step"'
)


@pytest.mark.parametrize("flags", [["-n", "2"], ["--import-mode=importlib"]])
def test_the_kit_as_pytest_items(tmp_path, flags):
    (tmp_path / "test_user.py").write_text(USER_TESTS)
    (tmp_path / "known.toml").write_text(KNOWN)
    chosen = "Trilu-offsets or onnx.Slice-selections or onnx.Slice-arguments"
    command = [sys.executable, "-m", "pytest", "-k", chosen, *flags]
    done = subprocess.run(command, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True)
    last = done.stdout.splitlines()[-1]
    assert all(part in last for part in ("1 failed", "1 passed", "1 xfailed")), done.stdout
    assert "a negative axis" in done.stdout


def test_installing_adds_no_pytest_plugin():
    groups = {point.group for point in importlib.metadata.distribution("refops").entry_points}
    assert groups == {"console_scripts"}


ORACLES = [
    (strategies.slice_arguments, refops.slice),
    (strategies.strided_slice_arguments, refops.strided_slice),
    (strategies.scatter_nd_arguments, refops.scatter_nd_update),
    (strategies.trilu_arguments, refops.dialects.onnx.trilu),
    (strategies.gather_arguments, refops.gather),
    (strategies.gather_nd_arguments, refops.gather_nd),
    (strategies.gather_elements_arguments, refops.gather_elements),
    (strategies.scatter_elements_arguments, refops.scatter_elements),
]


@pytest.mark.parametrize(("strategy", "oracle"), ORACLES)
def test_strategies_draw_valid_arguments(strategy, oracle):
    @settings(max_examples=25)
    @given(strategy(dtypes=["float32", "int8", "bfloat16"]))
    def holds(arguments):
        assert oracle(**arguments).dtype == arguments["data"].dtype

    holds()


@pytest.mark.parametrize("op", CHECKED_IN_MODELS)
def test_the_arguments_of_any_onnx_operator_suit_its_function(op):
    oracle = getattr(refops.dialects.onnx, re.sub("(?<=[a-z])(?=[A-Z])", "_", op[5:]).lower())
    oldest = strategies.onnx_arguments(op, opset=SPELLINGS[op].since)

    @settings(max_examples=12)
    @given(strategies.onnx_arguments(op[5:], ["float32", "int32"]) | oldest)
    def holds(arguments):
        oracle(**arguments)

    holds()


@pytest.mark.parametrize(
    ("op", "how", "said"),
    [
        ("Sort", {}, "unknown operator"),
        ("getitem", {}, "not an operator of ONNX"),
        ("Scatter", {"opset": 11}, "has 9 to 10"),
        ("Range", {"dtypes": ["string"]}, "list some of"),
    ],
)
def test_the_strategy_for_any_operator_says_what_it_cannot_draw(op, how, said):
    with pytest.raises(refops_conformance.UsageError, match=said):
        strategies.onnx_arguments(op, **how)


@settings(max_examples=25)
@given(strategies.scatter_nd_arguments({np.int32}, reductions=["none", "max"]))
def test_a_strategy_keeps_to_the_dtypes_and_reductions_asked_for(arguments):
    assert arguments["data"].dtype == np.int32
    assert arguments["reduction"] in ("none", "max")


@pytest.mark.parametrize("dtypes", [np.int32, "int32", [], ["int33"]])
def test_a_strategy_refuses_what_is_no_list_of_dtypes(dtypes):
    with pytest.raises(refops_conformance.UsageError, match="list some of float32"):
        strategies.slice_arguments(dtypes)


def test_a_strategy_finds_a_wrong_kernel_and_shrinks():
    def is_wrong(arguments):
        no_steps = refops.slice(**arguments | {"steps": None})
        return not np.array_equal(no_steps, refops.slice(**arguments), equal_nan=True)

    assert find(strategies.slice_arguments(), is_wrong)["data"].size <= 4
