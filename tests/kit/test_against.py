"""Against the previous build, only what got worse fails a run."""

import sys

import pytest

import faulty
import refops_conformance
from command import THREE_CASES, brief, check_cases, refops


def against(folder, now, then, *words, report="report"):
    words = ("--against", f"faulty:{then}", *words)
    return brief(folder, f"faulty:{now}", *words, op="onnx.Slice", report=report)


@pytest.mark.parametrize("build", ["wrong_and_refuses", "wrong_at_random", "wrong_at_times"])
def test_the_same_build_is_no_worse_and_no_better(tmp_path, build):
    ran = against(tmp_path, build, build, "--seed", "7")
    assert (ran.status, ran.report["fixed"]) == (0, []), ran.output
    assert ran.report["counts"]["known"] == ran.report["counts"]["failed"] > 0


@pytest.mark.parametrize(
    ("now", "then", "verdict", "trait"),
    [
        ("wrong_twice", "wrong", "wrong_values", "negative_axis"),
        ("wrong", "wrong_but_at_one_step", "wrong_values", "stride>=3"),
        ("wrong_otherwise_at_one_step", "wrong", "wrong_values", "stride>=3"),
        ("wrong_and_refuses", "wrong", "unsupported", "negative_axis"),
        ("wrong_at_times", "right", "wrong_values", "negative_step"),
    ],
)
def test_what_got_worse_fails_and_its_example_is_worse_too(tmp_path, now, then, verdict, trait):
    ran = against(tmp_path, now, then, "--fail-fast")
    new = [finding for finding in ran.report["findings"] if not finding["known"]]
    assert (ran.status, {finding["verdict"] for finding in new}) == (1, {verdict})
    assert all(trait in finding["traits"] and finding["before"] for finding in new)


def test_what_got_better_is_listed_with_an_example_also_from_shards(tmp_path):
    for n in (1, 2):
        ran = against(tmp_path, "wrong", "wrong_twice", "--shard", f"{n}/2", report=f"s{n}")
    merged = refops(tmp_path, "report", "s1", "s2")
    (fixed,) = merged.report["fixed"]
    assert (ran.status, merged.status, fixed["cause"]["traits"]) == (0, 0, ["negative_axis"])
    assert fixed["cases"] == merged.report["counts"]["better"] > 0
    for text in (
        merged.output,
        *((tmp_path / "report" / n).read_text() for n in ("summary.md", "index.html")),
    ):
        assert fixed["call"][0] in text


def test_a_crash_that_became_an_error_is_no_worse_but_the_reverse_is(tmp_path):
    assert check_cases(tmp_path, "faulty:raises", "--against", "faulty:segfaults").status == 0
    assert check_cases(tmp_path, "faulty:segfaults", "--against", "faulty:raises").status == 1


def test_another_interpreter_and_options_of_its_own(tmp_path):
    fault = "slice_backward_end_max_runs_to_front"
    text = THREE_CASES.replace("ends = [0]", f"ends = [{2**63 - 1}]")
    words = ("planted", "--against-python", sys.executable, "-o", f"fault={fault}")
    assert check_cases(tmp_path, *words, text=text).status == 0
    ran = check_cases(tmp_path, *words, "-o", "against.fault=", text=text)
    assert (ran.status, ran.report["against"]["options"]) == (1, {"fault": ""})


def test_from_python(tmp_path):
    (tmp_path / "cases.toml").write_text(THREE_CASES)
    for previous, status in (("faulty:wrong", 0), (faulty.right, 1)):
        cases = [tmp_path / "cases.toml"]
        report = refops_conformance.check("faulty:wrong", against=previous, cases=cases)
        assert report.exit_status == status


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--against", "nosuch"], "unknown backend 'nosuch'"),
        (["--against-python", "nosuch"], "against-python is 'nosuch'"),
        (["--against", "faulty:right", "--write-baseline", "b.toml"], "without --against"),
        (["--against", "tensorflow", "--against-python", sys.executable], "cannot be given"),
        (["-o", "against.a=1"], "name one with --against"),
    ],
)
def test_bad_usage(tmp_path, words, said):
    ran = check_cases(tmp_path, "faulty:right", *words)
    assert (ran.status, said in ran.output) == (2, True)


@pytest.mark.parametrize("backend", ["wrong_every_50th_call", "refuses_in_the_end"])
def test_a_fault_that_builds_up_over_many_calls_is_worse_too(tmp_path, backend):
    text = "format = 1\n" + "".join(
        f'[[case]]\nop = "Trilu"\ninputs.data = [[1, {n}], [2, 3]]\n' for n in range(330)
    )
    ran = check_cases(tmp_path, "faulty:right", "--write-baseline", "b.toml", text=text)
    assert ran.status == 0
    for past in (("--against", "faulty:right"), ("--baseline", "b.toml")):
        ran = check_cases(tmp_path, f"faulty:{backend}", *past, "--fail-fast", text=text)
        assert ran.status == 1


def test_an_answer_that_varied_before_does_not_excuse_a_crash(tmp_path):
    assert (
        check_cases(tmp_path, "faulty:segfaults", "--against", "faulty:wrong_at_random").status == 1
    )
