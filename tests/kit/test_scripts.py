"""A finding's script is exact, fails only while the fault shows, and keeps text as text."""

import base64
import json
import subprocess
import sys
import zlib

import ml_dtypes
import numpy as np
import onnx.parser
import pytest

from command import ENVIRONMENT, ROOT, THREE_CASES, check, check_cases
from refops_conformance.backends.interface import BUILT_IN, backend_spec
from refops_conformance.backends.loading import is_installed
from refops_conformance.backends.onnx_model import to_model
from refops_conformance.evaluate.expectation import expect
from refops_conformance.evaluate.trial import declared
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.formats.cases import read_cases
from refops_conformance.graph.tensors import DTYPES, tensor_of, to_tensor
from refops_conformance.reports.repro import script
from refops_conformance.reports.repro.imports import imports_of
from refops_conformance.reports.repro.literals import array
from refops_conformance.reports.repro.model_text import model_lines
from refops_conformance.results import BackendInfo, BaselineEntry, Finding
from refops_conformance.run.plan import plan
from refops_conformance.run.prepared import prepared_cases
from refops_conformance.run.settings import Selection
from refops_conformance.spec.cases import open_case
from refops_conformance.spec.values import special_values

MODULES = {"np": np, "onnx": onnx, "ml_dtypes": ml_dtypes, "zlib": zlib, "base64": base64}
ODD = "a\"\"\"\\\n''' ``` {é} @team [a](b) <b>\\"


def normalised(model):
    """The parser stores the same bytes in other fields, and spells out the empty domain."""
    scopes = [model.graph, *model.functions]
    for scope in scopes:
        attributes = [a for node in scope.node for a in node.attribute]
        scopes += [a.g for a in attributes if a.HasField("g")]
        values = (a.t for a in attributes if a.HasField("t"))
        for tensor in (*getattr(scope, "initializer", ()), *values):
            elements = onnx.numpy_helper.to_array(tensor)
            tensor.CopyFrom(onnx.numpy_helper.from_array(elements, tensor.name))
        for node in scope.node:
            node.domain = node.domain
    return model.SerializeToString()


def assert_exact(case):
    graph, names = declared(case, expect(case)), dict(MODULES)
    exec("\n".join(model_lines(graph)), names)
    assert normalised(names["model"]) == normalised(to_model(graph))
    assert tuple(to_tensor(eval(array(feed), names)) for feed in case.feeds) == case.feeds


def test_the_model_and_feeds_are_the_kits_own_in_every_family():
    units = [u for u in plan(Selection(profile="smoke")) if not u.number]
    count = 0
    for unit in units:
        prepared = prepared_cases(unit._replace(most_cases=25), 5)
        for case, _ in {each.case.graph: each for each in prepared}.values():
            assert_exact(case)
            count += 1
    assert count > 500


@pytest.mark.parametrize("body", ['onnx.load_from_string(b"")', "onnx.parser.parse_model"])
def test_a_script_imports_onnx_however_it_gets_its_model(body):
    (line,) = imports_of(body, may_load_any_runtime=False)
    assert line.startswith("import onnx")


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_hardest_values_keep_their_bytes(dtype):
    values = special_values(dtype)
    tensors = [*map(to_tensor, (values, values[:0], values[-1:].reshape(())))]
    if dtype == "float32":
        tensors.append(to_tensor(np.array([0x7FC00001, 0xFFC00000], "uint32").view(dtype)))
    assert [to_tensor(eval(array(each), dict(MODULES))) for each in tensors] == tensors


def cases_from(tmp_path, *tables):
    (tmp_path / "cases.json").write_text(json.dumps({"format": 1, "case": tables}))
    return read_cases([tmp_path / "cases.json"])


ODD_CASE = {
    "inputs": {ODD: {"values": [ODD, "b"], "dims": [ODD], "default": ["", '"']}},
    "constants": {"1 2": {"values": [1, 0], "node": True}},
    "node": [{"op": "Gather", "inputs": [ODD, "1 2"], "output": f"sys{ODD}"}],
}


def test_odd_names_and_strings_stay_text(tmp_path):
    assert_exact(*cases_from(tmp_path, ODD_CASE))
    (tmp_path / "mine.py").write_text(
        "from faulty import right\ndef run(model, feeds, note):\n"
        "    if note in feeds:\n        raise ValueError(note)\n    return right(model, feeds)"
    )
    ran = check(tmp_path, "mine:run", "--cases", "cases.json", "-o", f"note={ODD}")
    (finding,) = ran.report["findings"]
    assert f"ValueError: {ODD}" in run_script(tmp_path, finding).stderr
    issue = (tmp_path / "report" / finding["reproducer"]).with_name("issue.md").read_text()
    outside = "".join(issue.split("``````")[::2])
    assert not any(raw in outside for raw in ("@team", "<b>", "[a](b)"))


def run_script(folder, finding):
    file = (folder / "report" / finding["reproducer"]).with_name("repro.py")
    return run_source(folder, file.read_text())


def run_source(folder, source):
    (folder / "alone.py").write_text(source)
    how = {"cwd": folder, "env": ENVIRONMENT, "capture_output": True, "text": True}
    return subprocess.run([sys.executable, "alone.py"], **how)


def source_of(case, name, verdict=Verdict.WRONG_VALUES, intermittent=False, **options):
    lists = {key: [] for key in ("families", "dtypes", "traits", "modes", "call")}
    facts = {"id": "", "op": "", "known": False, "reproducer": "", "cases": 1, "title": ODD}
    cause = BaselineEntry(op="", verdicts=[])
    finding = Finding(verdict=verdict, intermittent=intermittent, cause=cause, **lists, **facts)
    target = "" if name in BUILT_IN else name
    return script.render(BackendInfo(name, "1", options, target), finding, case)


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_backends_script_passes_where_there_is_no_fault(tmp_path, name):
    native = (op for op in backend_spec(name).native if op.endswith(("StridedSlice", "getitem")))
    op = next(native, "onnx.Slice")
    bounds = ("starts", "ends") if op == "onnx.Slice" else ("begin", "end")
    arguments = {"constants": dict(zip(bounds, ([1], [3]), strict=True))}
    if op.endswith("getitem"):
        arguments = {"attributes": {"index": "1:3"}}
    (case,) = cases_from(tmp_path, {"op": op, "inputs": {"data": [1.0, 2, 3]}, **arguments})
    source = source_of(case, name)
    assert ("onnx" in source) == (op == "onnx.Slice" or "onnx" in name)
    for switch, runtime in (("ORT_DISABLE", " as ort"), ("_telemetry", " as ov"), ("UP", " as tf")):
        assert runtime not in source or source.index(switch) < source.index(runtime)
    if is_installed(name):
        done = run_source(tmp_path, source)
        assert (done.returncode, "\nactual" in done.stdout) == (0, True), done.stderr


def test_an_issue_holds_a_short_script_and_the_rule(tmp_path):
    fault = ROOT / "tests" / "kit" / "faults" / "onnx-reference.json"
    (finding,) = check_cases(tmp_path, "faulty:wrong").report["findings"]
    folder = (tmp_path / "report" / finding["reproducer"]).parent
    issue, source = ((folder / name).read_text() for name in ("issue.md", "repro.py"))
    assert issue.startswith("# Slice with a negative step returns ")
    assert all(part in issue for part in (source, "numpy ", "## Expected", "(ONNX Slice 13)"))
    assert len(source_of(*read_cases([fault]), "onnxruntime").splitlines()) <= 22


BACKENDS = """
import unittest
import numpy as np
from faulty import *

def reshapes(model, feeds):
    outputs = [y.copy() for y in right(model, feeds)]
    feeds["data"].shape = (-1,)
    return outputs

def second_time(model, feeds, calls=[]):
    calls.append(model)
    return rolled(right(model, feeds), feeds) if len(calls) == 2 else right(model, feeds)

def off_by(model, feeds, by):
    return [y + np.float32(by) * (y < 1) for y in right(model, feeds)]

class OnADevice:
    def prepare(model, device):
        return planted.prepare(model)

class Declines(OnADevice):
    def is_compatible(model):
        return False
"""


def said(folder, source):
    (folder / "mine.py").write_text(BACKENDS)
    done = run_source(folder, source)
    assert "\nexpected " in done.stdout, done.stderr
    return "FAULT" if "FAULT" in done.stderr else "error" if done.returncode else "passes"


@pytest.mark.parametrize(
    ("backend", "verdict", "due"),
    [
        ("mutates", Verdict.MUTATED_INPUT, "FAULT"),
        ("reshapes", Verdict.MUTATED_INPUT, "FAULT"),
        ("right", Verdict.MUTATED_INPUT, "passes"),
        ("widens", Verdict.WRONG_DTYPE, "FAULT"),
        ("exits", Verdict.CRASH, "error"),
        ("OnADevice", Verdict.TIMEOUT, "passes"),
        ("Declines", Verdict.UNSUPPORTED, "error"),
    ],
)
def test_a_script_shows_each_kind_of_fault(tmp_path, backend, verdict, due):
    (tmp_path / "three.toml").write_text(THREE_CASES)
    backward = read_cases([tmp_path / "three.toml"])[1]
    assert said(tmp_path, source_of(backward, f"mine:{backend}", verdict)) == due


def test_a_script_repeats_a_race_and_replays_earlier_runs(tmp_path):
    case = open_case(
        "onnx.Gather", tensor_of([1, 2], "int32"), {"indices": tensor_of([0, 1], "int64")}
    )
    assert said(tmp_path, source_of(case, "mine:second_time")) == "passes"
    assert said(tmp_path, source_of(case, "mine:second_time", intermittent=True)) == "FAULT"
    assert said(tmp_path, source_of(case._replace(earlier=(case,)), "mine:second_time")) == "FAULT"


def test_a_script_allows_a_reduction_its_rounding_and_no_more(tmp_path):
    inputs = {"data": [0.1, 5.0], "indices": [[0], [0]], "updates": [0.2, 0.3]}
    table = {"op": "ScatterND", "attributes": {"reduction": "add"}, "inputs": inputs}
    (case,) = cases_from(tmp_path, table)
    assert said(tmp_path, source_of(case, "mine:off_by", by="6e-8")) == "passes"
    assert said(tmp_path, source_of(case, "mine:off_by", by="1e-5")) == "FAULT"


def test_a_script_wants_an_error_for_invalid_input(tmp_path):
    inputs = {"data": [1, 2], "starts": [0], "ends": [1], "axes": [0], "steps": [0]}
    (case,) = cases_from(tmp_path, {"op": "Slice", "inputs": inputs, "rejects": "step"})
    assert said(tmp_path, source_of(case, "mine:like_numpy")) == "FAULT"
    assert said(tmp_path, source_of(case, "onnxruntime")) == "passes"
