"""The exit status and the files are right however a run ends."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from command import ENVIRONMENT, REFOPS, THREE_CASES, check, check_cases, smoke


@pytest.mark.parametrize(
    ("backend", "words", "status"),
    [("right", [], 0), ("wrong", [], 1), ("wrong", ["--write-baseline", "report/b.toml"], 0)],
)
def test_a_closed_pipe_changes_nothing(tmp_path, backend, words, status):
    (tmp_path / "cases.toml").write_text(THREE_CASES)
    reader, writer = os.pipe()
    os.close(reader)
    command = [*REFOPS, "check", "--backend", f"faulty:{backend}", "--cases", "cases.toml"]
    how = {"cwd": tmp_path, "env": ENVIRONMENT, "stdout": writer, "stderr": writer}
    assert subprocess.run([*command, "--report", "report", *words], **how).returncode == status
    os.close(writer)
    assert all((tmp_path / name).exists() for name in ["report/report.json", *words[1:]])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_signal_upon_signal_leaves_no_earlier_verdict(tmp_path, stop):
    assert check_cases(tmp_path, "faulty:right").status == 0
    report = tmp_path / "report" / "report.json"
    process = subprocess.Popen(
        [*REFOPS, "check", "--backend", "faulty:right", "--report", "report"],
        cwd=tmp_path,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while report.exists() and process.poll() is None:
        time.sleep(0.05)
    for _ in range(5):
        process.send_signal(stop)
        time.sleep(0.01)
    output = process.communicate(timeout=60)[0]
    if stop == signal.SIGKILL:
        assert not report.exists()
    else:
        assert (process.returncode, b"interrupted" in output) == (130, True)
        assert json.loads(report.read_text())["stopped"] == "interrupted"


def test_a_mistyped_backend_spares_the_earlier_report(tmp_path):
    check_cases(tmp_path, "faulty:right")
    ran = check_cases(tmp_path, "faulty:rihgt")
    assert (ran.status, ran.report["counts"]["passed"]) == (2, 3)


def test_a_leak_is_told_as_one_and_blames_no_case(tmp_path):
    words = ("faulty:leaks", "--memory-limit", "300")
    ran = smoke(tmp_path, *words, "--write-baseline", "known.toml", op="onnx.GatherND")
    (finding,) = ran.report["findings"]
    assert (finding["verdict"], finding["known"], ran.report["counts"]["failed"]) == (
        "leak",
        False,
        0,
    )
    assert "memory grows from call to call, by about 2" in finding["message"]
    script = (tmp_path / "report" / finding["reproducer"]).with_name("repro.py")
    assert subprocess.run([sys.executable, script], env=ENVIRONMENT).returncode == 1
    assert smoke(tmp_path, *words, "--baseline", "known.toml", op="onnx.GatherND").status == 0


def test_a_crash_shows_the_workers_last_lines(tmp_path):
    ran = check(tmp_path, "faulty:talks_then_dies", "--profile", "smoke", "--fail-fast")
    (finding,) = ran.report["findings"]
    assert finding["message"].endswith("last words")
    assert "\x00" not in finding["message"]
