"""A backend that is wrong, crashes or hangs gets its verdict, and a right one gets none."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from command import ENVIRONMENT, REFOPS, brief, check, check_cases, smoke


@pytest.mark.parametrize(
    ("backend", "verdict", "message"),
    [
        ("wrong", "wrong_values", ""),
        ("widens", "wrong_dtype", ""),
        ("flattens", "wrong_shape", ""),
        ("returns_nothing", "wrong_shape", "NoneType"),
        ("mutates", "mutated_input", "'data'"),
        ("raises", "rejected_valid", "RuntimeError"),
        ("segfaults", "crash", "SIGSEGV"),
        ("aborts", "crash", "SIGABRT"),
        ("exits", "crash", "status 3"),
        ("hangs", "timeout", "no result"),
        ("hoards", "crash", "out of memory"),
    ],
)
def test_verdict_and_the_run_goes_on(tmp_path, backend, verdict, message):
    limits = {"hangs": ["--timeout", "0.3"], "hoards": ["--memory-limit", "200"]}.get(backend, [])
    ran = check_cases(tmp_path, f"faulty:{backend}", *limits)
    (finding,) = ran.report["findings"]
    assert (ran.status, finding["verdict"], finding["known"]) == (1, verdict, False)
    assert message in finding["message"]
    assert "negative_step" in finding["traits"]
    assert (ran.report["counts"]["passed"], ran.report["counts"]["failed"]) == (2, 1)


def test_a_finding_is_one_small_case_that_replays(tmp_path):
    ran = smoke(tmp_path, "faulty:wrong")
    (finding,) = ran.report["findings"]
    assert finding["cases"] > 100
    assert finding["cause"]["traits"] == ["negative_step"]
    assert finding["expected"]["shape"] == [2]
    reproducer = Path("report", finding["reproducer"])
    assert f"--backend faulty:wrong --cases {reproducer}" in ran.output
    assert check(tmp_path, "faulty:wrong", "--cases", reproducer, report=None).status == 1
    assert check(tmp_path, "faulty:right", "--cases", "report", report=None).status == 0


def test_a_fault_in_a_neighbour_is_a_finding_and_hides_no_other(tmp_path):
    ran = check(tmp_path, "faulty:wrong_transpose_and_fusion", "--op", "onnx.Trilu")
    ops = {finding["cause"]["op"] for finding in ran.report["findings"]}
    assert (ran.status, ops) == (1, {"onnx.Transpose", "onnx.Trilu"})


def test_a_wrong_answer_is_never_told_under_a_refusal(tmp_path):
    (tmp_path / "known.toml").write_text(
        'format = 1\n[[known]]\nop = "onnx.Slice"\nverdicts = ["wrong_values", "rejected_valid"]'
    )
    for words in ([], ["--baseline", "known.toml"]):
        findings = brief(tmp_path, "faulty:wrong_or_raises", *words).report["findings"]
        assert sorted(f["verdict"] for f in findings) == ["rejected_valid", "wrong_values"]
        assert len({finding["id"] for finding in findings}) == 2


def test_to_ignore_a_feed_or_reshape_one_is_wrong(tmp_path):
    findings = smoke(tmp_path, "faulty:ignores_overrides", op="trilu").report["findings"]
    assert {"input_with_default" in each["cause"]["traits"] for each in findings} == {True}
    (finding,) = check_cases(tmp_path, "faulty:reshapes").report["findings"]
    assert (finding["verdict"], "reshaped" in finding["message"]) == ("mutated_input", True)


def test_an_entry_of_several_operators_counts_for_the_one_that_fails(tmp_path):
    (tmp_path / "known.toml").write_text(
        'format = 1\n[[known]]\nop = "onnx.Gather"\nother_ops = "onnx.Slice"\n'
        'verdicts = "wrong_values"'
    )
    report = brief(tmp_path, "faulty:wrong", "--baseline", "known.toml", op="onnx.Slice").report
    assert {cell["op"] for cell in report["cells"] if "findings" in cell} == {"onnx.Slice"}


def test_a_finding_shows_the_subscript_as_it_is_written(tmp_path):
    ran = smoke(tmp_path, "faulty:wrong", op="getitem")
    (finding,) = ran.report["findings"]
    assert (finding["op"], finding["cause"]["op"]) == ("numpy.getitem", "onnx.Slice")
    assert re.fullmatch(r"data\[[-\d]*:[-\d]*:-\d+\]", finding["subscript"][1])
    assert finding["subscript"][1] in ran.output


def test_two_faults_are_two_findings(tmp_path):
    findings = smoke(tmp_path, "faulty:wrong_twice").report["findings"]
    assert sorted(f["cause"]["traits"] for f in findings) == [["negative_axis"], ["negative_step"]]


def test_strided_slice_leaves_the_work_to_the_runtime(tmp_path):
    (finding,) = smoke(tmp_path, "faulty:wrong", op="strided_slice").report["findings"]
    assert (finding["op"], finding["cause"]["op"]) == ("tensorflow.StridedSlice", "onnx.Slice")


def test_a_fault_that_comes_and_goes_is_marked_and_can_be_accepted(tmp_path):
    ran = brief(tmp_path, "faulty:wrong_at_times", "--write-baseline", "known.toml")
    assert ran.report["findings"]
    assert any(finding["intermittent"] for finding in ran.report["findings"])
    again = brief(tmp_path, "faulty:wrong_at_times", "--baseline", "known.toml", "--seed", "1")
    assert again.status == 0, again.output


def test_after_a_few_crashes_their_like_is_skipped_and_counted(tmp_path):
    ran, whole = smoke(tmp_path, "faulty:segfaults"), smoke(tmp_path, "faulty:right")
    counts = ran.report["counts"]
    assert [finding["verdict"] for finding in ran.report["findings"]] == ["crash"]
    assert counts["failed"] < 20 < counts["skipped"]
    assert counts["passed"] > 1000
    assert counts["checked"] + counts["skipped"] == whole.report["counts"]["checked"]


@pytest.mark.parametrize("backend", ["faulty:by_name", "planted"])
def test_no_false_alarm(tmp_path, backend):
    ran = check(tmp_path, backend, "--profile", "smoke", "--op", "trilu", "--op", "ScatterND")
    assert ran.report["findings"] == []
    assert ran.report["counts"]["passed"] > 1000


def test_a_real_runtime_as_a_users_backend_has_only_its_known_faults(tmp_path):
    ran = smoke(tmp_path, "onnxruntime.backend", op="trilu")
    assert ran.report["counts"]["passed"] > 1000
    again = check(tmp_path, "onnxruntime", "--cases", "report/findings", report="again")
    assert (again.status, again.report["counts"]["failed"]) == (0, len(ran.report["findings"]))


def test_a_backend_may_print_and_take_options(tmp_path):
    ran = check_cases(tmp_path, "faulty:chatters", "-o", "greeting=hi")
    assert (ran.status, ran.report["backend"]["options"]) == (0, {"greeting": "hi"})
    assert "noise" not in ran.output


def test_unsupported_is_apart_and_all_unsupported_is_no_pass(tmp_path):
    ran = check_cases(tmp_path, "faulty:refuses_all")
    assert (ran.status, ran.report["counts"]["unsupported"], ran.report["findings"]) == (2, 3, [])
    assert "nothing yet" in ran.output


def test_graphs_default_to_an_opset_that_the_backend_runs(tmp_path):
    ran = smoke(tmp_path, "faulty:stops_at_opset_13")
    counts = ran.report["counts"]
    assert ran.status == 0
    assert counts["passed"] > 10 * counts["unsupported"] > 0


def test_disputed_and_invalid_fail_only_under_strict(tmp_path):
    text = "format = 1\n" + "".join(
        f"[[case]]\nop = 'Slice'\ninputs.data = [1.0, 2.0]\n{rest}\n"
        for rest in (
            "constants = { starts = [-9], ends = [-9], axes = [0], steps = [-1] }",
            "constants = { starts = [0], ends = [2], axes = [0], steps = [0] }\nrejects = 'step'",
        )
    )
    lenient = check_cases(tmp_path, "faulty:like_numpy", text=text)
    counts = lenient.report["counts"]
    assert (lenient.status, counts["disputed"], counts["invalid_mishandled"]) == (0, 1, 1)
    strict = check_cases(tmp_path, "faulty:like_numpy", "--strict", text=text)
    verdicts = {finding["verdict"] for finding in strict.report["findings"]}
    assert (strict.status, verdicts) == (1, {"disputed", "accepted_invalid"})


def test_fail_fast_and_time_limit_stop_early(tmp_path):
    fast = check(tmp_path, "faulty:wrong", "--fail-fast")
    assert (fast.status, fast.report["stopped"]) == (1, "first new finding")
    limited = check(tmp_path, "faulty:right", "--profile", "exhaustive", "--time-limit", "3")
    assert limited.report["stopped"] == "time limit"
    assert limited.report["findings"] == []


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_interrupt_writes_the_report_and_leaves_no_process(tmp_path, stop):
    pids = tmp_path / "pids"
    pids.touch()
    process = subprocess.Popen(
        [*REFOPS, "check", "--backend", "faulty:hangs", "--timeout", "500", "--report", "report"],
        cwd=tmp_path,
        env=ENVIRONMENT | {"PIDS": str(pids)},
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not pids.read_text() and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(stop)
    assert b"interrupted" in process.communicate(timeout=60)[0]
    assert process.returncode == 130
    assert '"stopped": "interrupted"' in (tmp_path / "report" / "report.json").read_text()
    assert not any(is_running(int(pid)) for pid in pids.read_text().split())


def test_an_error_in_a_users_backend_names_its_line(tmp_path):
    (finding,) = check_cases(tmp_path, "faulty:raises").report["findings"]
    assert re.search(r"\(faulty\.py:\d+\)$", finding["message"])


def test_an_operator_that_is_wholly_unsupported_is_named(tmp_path):
    ran = smoke(tmp_path, "faulty:refuses_trilu", "--op", "onnx.GatherND", op="trilu")
    assert (ran.status, "Not supported at all: onnx.Trilu." in ran.output) == (0, True)


@pytest.mark.parametrize("backend", ["mine:run", "my.own.py:run"])
def test_the_script_for_a_users_backend_fails_until_it_is_fixed(tmp_path, backend):
    file = tmp_path / f"{backend.partition(':')[0].removesuffix('.py')}.py"
    file.write_text("from faulty import wrong as run")
    (finding,) = check_cases(tmp_path, backend).report["findings"]
    script = (tmp_path / "report" / finding["reproducer"]).with_name("repro.py")
    assert not re.search("(import|from) refops", script.read_text())
    how = {"cwd": tmp_path, "env": ENVIRONMENT, "capture_output": True, "text": True}
    assert "FAULT" in subprocess.run([sys.executable, script], **how).stderr
    file.write_text("from faulty import by_name as run")
    assert subprocess.run([sys.executable, script], **how).returncode == 0
