"""Every built-in backend for real, on a few cases, and how backends are chosen."""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import ecosystem
import refops_cases
from command import ROOT, check, check_cases, refops
from refops_conformance.backends.interface import BUILT_IN, backend_spec
from refops_conformance.backends.loading import installed_version
from refops_conformance.formats.baseline import read_baseline
from runtimes import LIBRARIES, installed

FAULTS = Path(__file__).with_name("faults")


PLAIN = "format = 1\n" + "".join(
    f"""
[[case]]
op = "{op}"
inputs.data = {{ dtype = "float32", shape = [3, 4], fill = "arange" }}
constants = {{ {arguments} }}
"""
    for op, arguments in (
        ("onnx.Slice", "starts = [1], ends = [3], axes = [1]"),
        ("onnx.Gather", "indices = [2, 0]"),
        ("onnx.Trilu", "k = 1"),
        ("tensorflow.StridedSlice", "begin = [2, 1], end = [0, 3], strides = [-1, 1]"),
        ("tensorflow.GatherNd", "indices = [[2, 1]]"),
        ("tensorflow.Slice", "begin = [1, 1], size = [-1, 2]"),
        ("openvino.StridedSlice", "begin = [1], end = [3]"),
        ("mindspore.StridedSlice", "begin = [1, 0], end = [3, 2]"),
        ("mindspore.Tril", "diagonal = 1"),
        ("mindspore.Tril", "diagonal = -1"),
    )
)


each_backend = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=installed(name)) for name in BUILT_IN]
)


@each_backend
def test_a_backend_passes_plain_cases(tmp_path, name):
    if name in LIBRARIES:
        pytest.skip("a plain case of each of its operators is among the tests of libraries")
    ran = check_cases(tmp_path, name, text=PLAIN)
    assert ran.status == 0, ran.output
    assert ran.report["counts"]["passed"] >= 3
    assert ran.report["findings"] == []


@each_backend
def test_a_known_fault_is_found_and_its_script_shows_it(tmp_path, name):
    version = installed_version(name)
    seen_in = {known.seen_in.split()[-1] for known in ecosystem.known_faults(name)}
    if not seen_in:
        pytest.skip(f"{name} has no known fault")
    if not any(each in version for each in seen_in):
        pytest.skip(f"the faults of {name} were seen in {', '.join(seen_in)}, not in {version}")
    ran = check(tmp_path, name, "--cases", FAULTS / f"{name}.json")
    assert ran.status == 0, ran.output
    (finding,) = ran.report["findings"]
    script = (tmp_path / "report" / finding["reproducer"]).with_name("repro.py")
    assert subprocess.run([sys.executable, script], capture_output=True).returncode != 0


@installed("onnxoptimizer")
def test_an_optimiser_is_not_blamed_for_the_runtime_under_it(tmp_path):
    ran = check_cases(tmp_path, "onnxoptimizer", "--cases", FAULTS / "onnxruntime.json", text=PLAIN)
    assert ran.status == 0
    assert ran.report["counts"]["failed"] == 0


@installed("openvino")
@pytest.mark.parametrize(("engine", "limits"), [("plugin", 1), ("evaluator", 0)])
def test_narrowing_is_shown_once_as_a_limit(tmp_path, engine, limits):
    wide = """format = 1
        [[case]]
        op = "openvino.Slice"
        inputs.data = [1, 1099511627777]
        constants = { start = [1], stop = [2], step = [1] }
        [[case]]
        op = "openvino.Slice"
        inputs.data = [1, 2]
        constants = { start = [1], stop = [2], step = [1] }"""
    ran = check_cases(tmp_path, "openvino", "-o", f"engine={engine}", text=wide)
    assert (ran.status, ran.output.count("limit:")) == (0, limits)
    assert ran.report["counts"]["passed"] == 2 - limits


def test_several_backends_give_a_scoreboard(tmp_path):
    words = ("--backend", "faulty:wrong", "-o", "onnxruntime.optimiser=on")
    assert check_cases(tmp_path, "onnxruntime", *words).status == 1
    board = json.loads((tmp_path / "report" / "scoreboard.json").read_text())
    assert [c["backend"]["options"] for c in board["columns"]] == [{"optimiser": "on"}, {}]
    assert [row["states"][1] for row in board["rows"]] == ["fails"]


def test_a_provider_that_is_missing_is_refused(tmp_path):
    ran = check_cases(tmp_path, "onnxruntime", "-o", "provider=NoSuchExecutionProvider")
    assert (ran.status, "CPUExecutionProvider" in ran.output) == (2, True)


def test_a_package_adds_a_backend_through_an_entry_point(tmp_path):
    (tmp_path / "mine-1.5.dist-info").mkdir()
    (tmp_path / "mine-1.5.dist-info" / "METADATA").write_text("Name: mine\nVersion: 1.5\n")
    points = "[refops.backends]\nmy-runtime = faulty:wrong\n"
    (tmp_path / "mine-1.5.dist-info" / "entry_points.txt").write_text(points)
    listed = refops(tmp_path, "backends", report=None).output  # `python -m` has the folder in reach
    assert {line.split()[0] for line in listed.splitlines()} == {*BUILT_IN, "my-runtime"}
    assert check_cases(tmp_path, "my-runtime").report["counts"]["failed"] == 1


def test_another_python_needs_only_the_runtime_numpy_and_onnx(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "own"], check=True)
    python = ("--python", tmp_path / "own" / "bin" / "python")
    ran = check_cases(tmp_path, "onnx-reference", *python)
    assert (ran.status, "has no numpy" in ran.output) == (2, True)
    (packages,) = (tmp_path / "own").glob("lib/*/site-packages")
    needed = ("numpy", "numpy.libs", "onnx", "ml_dtypes", "google", "typing_extensions.py")
    for source in Path(sysconfig.get_path("purelib")).iterdir():
        if source.name in needed or source.name.startswith("onnx-"):
            (packages / source.name).symlink_to(source)
    counts = check_cases(tmp_path, "onnx-reference", *python, text=PLAIN).report["counts"]
    assert (counts["passed"], counts["unsupported"]) == (5, 5)
    ran = check_cases(tmp_path, "tract", *python)
    assert (ran.status, 'pip install "refops[tract]"' in ran.output) == (2, True)


def test_a_backend_without_onnx_takes_no_model_and_no_onnx_operator(tmp_path):
    own = ("--python", sys.executable)  # so that it need not be installed
    assert "does not run ONNX" in check(tmp_path, "litert", *own, "--model", "m.onnx").output
    assert "cannot be checked" in check(tmp_path, "litert", *own, "--op", "trilu").output


def test_the_page_of_faults_and_the_headline_are_current():
    page = ecosystem.PAGE.read_text()
    assert page.endswith(f"{ecosystem.scoreboard([], page)}\n{ecosystem.fault_tables()}")
    faults = [known for name in ecosystem.SHIPPED for known in ecosystem.known_faults(name)]
    assert all(known.reason and known.example and known.seen_in for known in faults)
    assert f"{ecosystem.fault_count()} faults" in (ROOT / "README.md").read_text()


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_shipped_baseline_is_pinned_and_small(name):
    path = refops_cases.baseline_for(name)
    assert path, f"the installed package has no baseline for {name}"
    baseline, least = read_baseline(path), 1000 if backend_spec(name).compiles_each_shape else 5000
    assert (baseline.pins.seen > least, path.stat().st_size < 10**6) == (True, True)
    assert set(baseline.pins.causes) <= {entry.id for entry in baseline.known}


def test_each_output_is_declared_with_the_rank_that_it_has_for_these_feeds(tmp_path):
    case = """
        [[case]]
        inputs.x = {{ dtype = "float32", shape = [{}, 2], fill = "arange", dims = ["n", 2] }}
        node = [
            {{ op = "onnx.Identity", inputs = ["x"], output = "y" }},
            {{ op = "onnx.Squeeze", inputs = ["y"], output = "z" }},
        ]
        outputs = ["y", "z"]"""
    text = "format = 1" + case.format(2) + case.format(1)
    counts = check_cases(tmp_path, "onnx-shape-inference", text=text).report["counts"]
    assert (counts["passed"], counts["failed"]) == (2, 0)


@installed("litert")
def test_an_empty_result_of_strings_is_read_from_litert(tmp_path):
    text = """format = 1
        [[case]]
        op = "tensorflow.Slice"
        inputs.data = ["a", "b"]
        constants = { begin = [1], size = [0] }"""
    ran = check_cases(tmp_path, "litert", text=text)
    assert (ran.status, ran.report["counts"]["passed"]) == (0, 1)
