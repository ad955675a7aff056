"""The real ONNX Runtime, with the shipped baseline and the scripts that reproduce its faults."""

import re
import subprocess
import sys

import onnxruntime
import pytest

from command import check, check_cases

only_with_known_faults = pytest.mark.skipif(
    not onnxruntime.__version__.startswith("1.32."), reason="another release has other faults"
)


@pytest.fixture(scope="module")
def standard(tmp_path_factory):
    """Two operators keep the tests short. `.ci/run` holds the rest to the pins of `smoke`."""
    folder = tmp_path_factory.mktemp("standard")
    return folder, check(folder, "onnxruntime", "--op", "onnx.Slice", "--op", "onnx.Gather")


def test_the_default_run_is_large_and_finds_nothing_new(standard):
    _, ran = standard
    counts = ran.report["counts"]
    assert ran.status == 0, ran.output
    assert counts["checked"] >= 100_000
    assert counts["trivial"] < counts["checked"] / 5
    assert counts["known"] == counts["failed"]
    assert ran.report["backend"]["version"] == onnxruntime.__version__


@only_with_known_faults
def test_the_default_run_finds_the_known_faults_by_search(standard):
    _, ran = standard
    steady = [finding for finding in ran.report["findings"] if not finding["intermittent"]]
    modes = {finding["cause"]["traits"][0]: finding["modes"] for finding in steady}
    assert modes["computed:indices"] == ["optimiser on"]
    assert modes["negative_step"] == ["optimiser off", "optimiser on"]
    assert modes["axes_left_out"] == ["optimiser on"]
    assert all(any("written" not in family for family in each["families"]) for each in steady)
    assert ran.report["counts"]["better"] == 0
    # Or else the shipped pins are not of today's cases, and need to be written again.
    assert ran.report["counts"]["added"] < 1000


@only_with_known_faults
def test_each_script_shows_its_fault_without_refops(standard):
    folder, ran = standard
    assert ran.report["findings"]
    for finding in ran.report["findings"]:
        script = (folder / "report" / finding["reproducer"]).with_name("repro.py")
        assert not re.search("import.*refops", script.read_text())
        done = subprocess.run([sys.executable, script], capture_output=True, text=True)
        said = "FAULT" if finding["verdict"] != "rejected_valid" else "ONNXRuntimeError"
        shows = done.returncode < 0 if finding["verdict"] == "crash" else said in done.stderr
        # A race needs two cores that are free at once, which a busy machine may not give.
        assert shows or (finding["intermittent"] and done.returncode == 0)


@only_with_known_faults
def test_the_findings_are_small_and_have_titles(standard):
    folder, ran = standard
    files = [file for file in (folder / "report" / "findings").rglob("*") if file.is_file()]
    assert sum(file.stat().st_size for file in files) < 300_000
    assert all(len(finding["title"]) <= 120 for finding in ran.report["findings"])


BACKWARD_TO_MAX = """format = 1
[[case]]
op = "onnx.Slice"
inputs.data = { dtype = "bfloat16", values = [1, 2] }
constants = { starts = [1], ends = [9223372036854775807], axes = [0], steps = [-1] }
"""


@only_with_known_faults
def test_strict_ignores_the_shipped_baseline(tmp_path):
    assert check_cases(tmp_path, "onnxruntime", text=BACKWARD_TO_MAX).status == 0
    assert check_cases(tmp_path, "onnxruntime", "--strict", text=BACKWARD_TO_MAX).status == 1


def test_another_dialect_at_an_old_opset_is_lowered_or_left_out(tmp_path):
    text = "format = 1\n" + "".join(
        '[[case]]\nop = "tensorflow.StridedSlice"\nopset = 9\n'
        f"inputs = {{ data = [1, 2], begin = [0], end = [1], strides = [{stride}] }}\n"
        for stride in (1, 2)
    )
    ran = check_cases(tmp_path, "onnxruntime", text=text)
    assert (ran.status, ran.report["counts"]["checked"]) == (0, 1)


def test_a_script_exits_with_zero_once_the_fault_is_gone(tmp_path):
    from msgspec.structs import replace

    from refops_conformance.formats.cases import read_cases
    from refops_conformance.reports.folder import read_folder, write_folder
    from refops_conformance.results import BackendInfo, Result

    check_cases(tmp_path, "faulty:wrong")
    report, examples, _ = read_folder(tmp_path / "report")
    (finding,) = report.findings
    (tmp_path / "right.toml").write_text(BACKWARD_TO_MAX.replace("9223372036854775807", "0"))
    for case in (examples[finding.id], *read_cases([tmp_path / "right.toml"])):
        findings = [replace(finding, modes=["optimiser on"])]
        as_ours = replace(report, backend=BackendInfo("onnxruntime", "1"), findings=findings)
        write_folder(tmp_path / "ours", Result(as_ours, {finding.id: case}))
        script = (tmp_path / "ours" / finding.reproducer).with_name("repro.py")
        _, expected, actual = subprocess.check_output([sys.executable, script]).splitlines()
        assert expected.split()[1:] == actual.split()[1:]
