"""--model runs the whole model, and reduces a difference to its nodes and its pass."""

import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import onnx
import pytest

import command
from faulty import any_operator
from refops_conformance import UsageError, check
from refops_conformance.models.arrays import read_expected, read_inputs
from refops_conformance.models.loading import read_model
from refops_conformance.reports import coverage, wording
from refops_conformance.triage.fewest import fewest
from refops_conformance.triage.passes import GuiltyPasses, guilty_passes
from spliced import spliced

X = np.random.default_rng(1).standard_normal((6, 8)).astype(np.float32)


def checked(folder, backend, model, expected=None, **more):
    onnx.save(model, folder / "model.onnx")
    np.savez(folder / "x.npz", x=X)
    more = {"inputs": folder / "x.npz", "profile": "smoke", "jobs": 1} | more
    if expected is not None:
        np.savez(folder / "y.npz", y=expected)
        more["expected"] = folder / "y.npz"
    return check(backend, model=folder / "model.onnx", **more)


def outputs_of(model):
    return any_operator(model, {"x": X})[0]


@pytest.mark.parametrize(
    ("backend", "release", "fault", "nodes", "guilty"),
    [
        ("onnxruntime", "1.32.", "descending_range", ["down", "turned"], "GatherToSliceFusion"),
        ("onnxscript", "0.7.", "covering_scatter", ["added"], "ScatterAllStatic"),
        ("onnxoptimizer", "0.4.", "two_squeezes", ["once", "twice"], "fuse_consecutive_squeezes"),
    ],
)
def test_a_known_fault_comes_down_to_its_nodes_and_pass(
    tmp_path, backend, release, fault, nodes, guilty
):
    if not find_spec(backend):
        pytest.skip(f"needs {backend}")
    report = checked(tmp_path, backend, spliced(fault))
    if not report.backend.version.startswith(release):
        pytest.skip("another release may have mended it")
    (finding,) = report.findings
    assert (finding.nodes, finding.exact_nodes, finding.passes) == (nodes, nodes, [guilty])
    assert guilty in "".join(finding.setting)
    assert (report.whole_model.guilty, report.whole_model.setting) == ([nodes], finding.setting)
    failing = [each for each in report.patterns if coverage.result_of(each, report) == "FAILS"]
    assert {name for each in failing for name in each.nodes} == set(nodes)
    assert not finding.holds_weights


def test_a_fault_in_other_operators_has_a_reproducer_without_weights(tmp_path):
    model = spliced("scaled = MatMul(a, w0)  wave = Sin(scaled)  b = Softmax(wave)")
    onnx.save(model, tmp_path / "model.onnx")
    words = ("faulty:shifted_softmax", "--profile", "smoke", "--model")
    ran = command.check(tmp_path, *words, "model.onnx", "--write-baseline", "own.toml")
    (finding,) = ran.report["findings"]
    assert (finding["nodes"], finding["holds_weights"]) == (["wave", "b"], False)
    assert "inputs: made up, since no --inputs were given: x float32[6, 8]" in ran.output
    assert "reduced to 2 of 39 nodes" in ran.output
    piece = tmp_path / "report" / finding["reproducer"]
    assert not onnx.load(piece).graph.initializer
    script = [sys.executable, piece.with_name("repro.py")]
    done = subprocess.run(
        script, cwd=tmp_path, env=command.ENVIRONMENT, capture_output=True, text=True
    )
    assert done.stderr.strip() == "FAULT"
    again = (piece, "--inputs", piece.with_name("inputs.npz"), "--baseline", "own.toml")
    ran = command.check(tmp_path, *words, *again, report="again")
    assert (ran.status, [each["known"] for each in ran.report["findings"]]) == (0, [True])
    assert command.refops(tmp_path, "report", "again", report="merged").status == 0


def test_rounding_is_no_finding_even_where_it_changes_the_output(tmp_path):
    middle = (
        "two = Cast<to = 1>(every_row)  r = Div(two, unit)  whole = Floor(r)  b = Mul(a, whole)"
    )
    report = checked(tmp_path, "faulty:other_rounding", spliced(middle, ", float unit = {1}"))
    assert (report.exit_status, report.findings) == (0, [])
    assert report.whole_model.differences
    assert "rounding" in report.whole_model.not_pinned_down[0]
    assert "Differences not pinned down: 1" in wording.outcome_line(report)


def test_random_numbers_are_the_same_on_both_sides(tmp_path):
    model = spliced("noise = RandomNormalLike(a)  b = Add(a, noise)")
    whole = checked(tmp_path, "faulty:any_operator", model, outputs_of(model)).whole_model
    assert (whole.differences, whole.wrong_exports, whole.left_out) == ([], [], "")
    assert "y depends on random numbers" in whole.remarks[0]


def test_an_output_of_one_random_number_is_not_held_to_the_expected_one(tmp_path):
    model = one_line("r = RandomUniform<shape = [1]>()  y = Mul(x, r)")
    report = checked(tmp_path, "onnxruntime", model, expected=X * 7)
    assert (report.exit_status, report.whole_model.wrong_exports) == (0, [])


def test_an_export_that_is_wrong_everywhere_is_said_to_be_at_fault(tmp_path):
    report = checked(tmp_path, "onnxruntime", spliced("none"), outputs_of(spliced("b = Relu(a)")))
    assert (report.exit_status, report.findings) == (1, [])
    (wrong,) = report.whole_model.wrong_exports
    assert wrong.startswith("the output y is off by")
    assert "onnx.reference" in report.whole_model.runtimes
    assert "the export is at fault" in wording.outcome_line(report)


def test_a_runtime_that_is_wrong_in_both_modes_is_not_taken_for_a_wrong_export(tmp_path):
    middle = (
        "none = Slice(a, back, far, front, back)  sum = ReduceSum(none, front)  b = Add(a, sum)"
    )
    model = spliced(middle, f", int64[1] far = {{{2**63 - 1}}}")
    report = checked(tmp_path, "onnxruntime", model, outputs_of(spliced("b = Identity(a)")))
    assert report.whole_model.wrong_exports == []
    if report.backend.version.startswith("1.32."):
        assert report.whole_model.guilty == [["none"]]
        assert [each.passes for each in report.findings] == [[]]


def test_without_its_weights_the_whole_model_is_left_out(tmp_path):
    how = {"save_as_external_data": True, "size_threshold": 100, "location": "data.bin"}
    onnx.save(spliced("none"), tmp_path / "model.onnx", **how)
    (tmp_path / "data.bin").unlink()
    report = check("onnxruntime", model=tmp_path / "model.onnx", profile="smoke", jobs=1)
    assert "is missing" in report.whole_model.left_out
    assert wording.outcome_line(report).endswith("The whole model was not compared.")


def test_the_time_limit_covers_the_drawing_of_cases(tmp_path):
    nodes = "".join(
        f"i{n} = Constant<value_int = {n}>() y{n} = Gather(x, i{n}) " for n in range(1500)
    )
    text = f'<ir_version: 8, opset_import: ["": 18]> g (float[n] x) => (float y0) {{ {nodes} }}'
    onnx.save(onnx.parser.parse_model(text), tmp_path / "model.onnx")
    report = check("onnxruntime", model=tmp_path / "model.onnx", time_limit=1, jobs=1)
    assert len(report.patterns) == 1500
    assert report.patterns[-1].unchecked == "the run stopped before its turn"
    assert not wording.outcome_line(report).startswith("OK")


@pytest.mark.parametrize("form", ["protobuf", "json", "textproto", "onnxtxt"])
@pytest.mark.parametrize("is_named", [True, False])
def test_every_format_of_onnx_save_is_read(tmp_path, form, is_named):
    path = tmp_path / f"model.{form.upper() if is_named else 'onnx'}"
    onnx.save(model := spliced("none"), path, form)
    if form != "protobuf":
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert [n.op_type for n in read_model(path).graph.node] == [n.op_type for n in model.graph.node]


@pytest.mark.parametrize(
    ("read", "arrays", "said"),
    [
        (read_inputs, {"x": X.astype(float)}, r"'x' is float64.*\.astype\('float32'\)"),
        (read_inputs, {"x": X[1:]}, r"float32\[5, 8\], and the model takes float32\[6, 8\]"),
        (read_inputs, {"x": {"x": X}}, "'x' is an object array"),
        (read_expected, {"logits": X}, "the model's outputs are y"),
    ],
)
def test_arrays_that_do_not_fit_are_named_with_the_cure(tmp_path, read, arrays, said):
    np.savez(tmp_path / "arrays.npz", **arrays)
    with pytest.raises(UsageError, match=said):
        read(tmp_path / "arrays.npz", spliced("none").graph)


@pytest.mark.parametrize(
    ("is_right", "guilt"),
    [
        (lambda off: "c" in off, GuiltyPasses(("c",), ("c",))),
        (lambda off: "a" in off or "c" in off, GuiltyPasses(("a", "c"), ("c",))),
        (lambda off: "b" in off and "d" in off, GuiltyPasses(("b", "d"), ("b", "d"))),
        (lambda off: "group" in off, GuiltyPasses(("group",), ("group",))),
        (lambda off: False, GuiltyPasses()),
        (lambda off: True, GuiltyPasses()),
    ],
)
def test_the_search_for_passes(is_right, guilt):
    assert guilty_passes("abcd", ["group"], is_right) == guilt


@pytest.mark.parametrize("needed", [{0}, {999}, {499, 500}, {3, 420, 998}])
def test_few_tries_find_the_items_that_are_needed(needed):
    tries = []
    assert {*fewest(range(1000), lambda kept: tries.append(1) or needed <= {*kept})} == needed
    assert len(tries) < 25 * len(needed)


def one_line(nodes, constants=""):
    header = '<ir_version: 10, opset_import: ["": 18]>'
    return onnx.parser.parse_model(
        f"{header} g (float[6, 8] x) => (float[6, ?] y) {constants} {{ {nodes} }}"
    )


@pytest.mark.parametrize(
    ("nodes", "constants", "why"),
    [
        ("y, i = TopK<sorted = 0>(x, k)", "<int64[1] k = {8}>", "in any order"),
        (
            "a = Mul(x, s)  b = Cast<to = 2>(a)  y = Cast<to = 1>(b)",
            "<float s = {900}>",
            "cannot hold",
        ),
        (
            "y = ScatterElements(x, i, u)",
            "<int64[2, 1] i = {0, 0}, float[2, 1] u = {5, 7}>",
            "order",
        ),
    ],
)
def test_an_export_is_not_blamed_for_an_open_result(tmp_path, nodes, constants, why):
    report = checked(tmp_path, "onnxruntime", one_line(nodes, constants), expected=X + 50)
    assert (report.exit_status, report.whole_model.wrong_exports) == (0, [])
    assert why in "".join(report.whole_model.not_pinned_down)
