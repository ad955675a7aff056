"""Run the real command line, as a user does."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
FOLDERS = [ROOT / "tests", ROOT / "benchmarks", *filter(None, [os.environ.get("PYTHONPATH")])]
ENVIRONMENT = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, FOLDERS))}
REFOPS = [sys.executable, "-m", "refops_conformance"]

# One case that the faulty backends get right, one that they do not, and one more after it.
THREE_CASES = "format = 1\n" + "".join(
    f"""
[[case]]
name = "{name}"
op = "onnx.Slice"
inputs.data = {{ dtype = "int32", shape = [5, 4], fill = "arange" }}
constants = {{ starts = [{start}], ends = [{end}], axes = [1], steps = [{step}] }}
"""
    for name, start, end, step in (("a", 0, 3, 1), ("backward", -1, 0, -2), ("c", 1, 9, 2))
)


class Ran(NamedTuple):
    status: int
    output: str
    report: dict | None


def refops(folder, *words, report="report", verbose=True):
    flag = "--out" if words[0] == "report" else "--report"
    command = [*REFOPS, *map(str, words), *([flag, report] if report else [])]
    command += ["--verbose"] * (verbose and words[0] in ("check", "verify", "report"))
    environment = ENVIRONMENT | {"TMPDIR": str(folder)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    file = Path(folder, report or "", "report.json")
    written = json.loads(file.read_text()) if report and file.exists() else None
    return Ran(done.returncode, done.stdout + done.stderr, written)


def check(folder, backend, *words, report="report"):
    """One job unless `words` ask for more: a second costs a short run more than it gains."""
    return refops(folder, "check", "--backend", backend, "--jobs", "1", *words, report=report)


def check_cases(folder, backend, *words, text=THREE_CASES, report="report"):
    Path(folder, "cases.toml").write_text(text)
    return check(folder, backend, "--cases", "cases.toml", *words, report=report)


def smoke(folder, backend, *words, op="slice", report="report"):
    return check(folder, backend, "--profile", "smoke", "--op", op, *words, report=report)


def brief(folder, backend, *words, **more):
    """Half of `smoke`, for a test that needs failures of many families but not of all."""
    return smoke(folder, backend, "--shard", "1/2", *words, **more)
