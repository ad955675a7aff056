"""Export, a runner that only reads and writes files, and verify."""

import json
import shutil

import onnx
import pytest
from onnx import numpy_helper
from onnx.backend.test.runner import Runner
from onnx.reference import ReferenceEvaluator

import faulty
from command import THREE_CASES, refops, smoke
from refops_conformance.exchange.export import export
from refops_conformance.graph import GROWN_FAMILIES
from refops_conformance.operators import WRITTEN_CASES
from refops_conformance.run.settings import Selection


def run_export(folder, backend):
    for entry in json.loads((folder / "manifest.json").read_text())["models"]:
        model = onnx.load(folder / entry["folder"] / "model.onnx")
        for number in range(entry["data_sets"]):
            own = folder / entry["folder"] / f"test_data_set_{number}"
            tensors = map(onnx.load_tensor, own.glob("input_*.pb"))
            outputs = backend(model, {t.name: numpy_helper.to_array(t) for t in tensors})
            for position, output in enumerate(outputs):
                onnx.save_tensor(numpy_helper.from_array(output), own / f"actual_{position}.pb")


@pytest.fixture
def three(tmp_path):
    (tmp_path / "cases.toml").write_text(THREE_CASES)
    assert refops(tmp_path, "export", "out", "--cases", "cases.toml", report=None).status == 0
    run_export(tmp_path / "out", faulty.right)
    return next((tmp_path / "out").glob("*/test_data_set_0/actual_0.pb"))


def test_verify_agrees_with_check(tmp_path):
    assert refops(tmp_path, "export", "out", "--op", "slice", report=None).status == 0
    run_export(tmp_path / "out", faulty.wrong)
    ran = refops(tmp_path, "verify", "out", "--name", "mine", "--write-baseline", "known.toml")
    direct = smoke(tmp_path, "faulty:wrong", report="direct").report["counts"]
    for count in ("passed", "failed"):  # but for the inputs that override an initializer
        assert 0.98 * direct[count] < ran.report["counts"][count] <= direct[count]
    assert 1 <= len(ran.report["findings"]) <= 2
    assert "negative_step" in ran.report["findings"][0]["cause"]["traits"]
    assert refops(tmp_path, "verify", "out", "--baseline", "known.toml").status == 0


def test_every_output_of_a_node_is_exported_and_judged(tmp_path):
    def swaps_the_last_two(model, feeds):
        outputs = ReferenceEvaluator(model).run(None, feeds)
        return outputs if len(outputs) < 3 else [outputs[0], outputs[2], outputs[1]]

    (cases,) = [file for file in WRITTEN_CASES if file.parent.name == "split"]
    export(Selection(cases=[cases]), tmp_path / "out", lambda *_: None)
    assert len(list((tmp_path / "out").glob("*/test_data_set_*/output_2.pb"))) == 3
    run_export(tmp_path / "out", swaps_the_last_two)
    ran = refops(tmp_path, "verify", "out")
    assert (ran.status, ran.report["counts"]["passed"], ran.report["counts"]["failed"]) == (1, 3, 3)


def read_arrays(folder, kind):
    tensors = map(onnx.load_tensor, sorted(folder.glob(f"{kind}_*.pb")))
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in tensors}


def test_onnxruntime_passes_an_export_by_the_comparison_of_onnx(tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # on several, it loses updates
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    refops(tmp_path, "export", "out", "--op", "onnx.ScatterND", "--opset", "18", report=None)
    compared = 0
    for model in (tmp_path / "out").glob("*/model.onnx"):
        elements = {port.type.tensor_type.elem_type for port in onnx.load(model).graph.output}
        if not elements <= {onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE, onnx.TensorProto.INT8}:
            continue
        if any(f"_{family}_" in model.parent.name for family in GROWN_FAMILIES):
            continue  # these meet its known faults in other operators
        try:
            session = onnxruntime.InferenceSession(model, options)
        except onnxruntime.capi.onnxruntime_pybind11_state.NotImplemented:
            continue
        for own in model.parent.glob("test_data_set_*"):
            expected = read_arrays(own, "output")
            actual = session.run(list(expected), read_arrays(own, "input"))
            Runner.assert_similar_outputs(list(expected.values()), actual, rtol=1e-3, atol=1e-7)
            compared += 1
    assert compared > 500


@pytest.mark.parametrize(
    ("dtype", "reduction", "terms", "is_exported"),
    [
        ("float32", "add", "0.1, 0.2, 0.3", True),
        ("float32", "add", "nan, 0.2, 0.3", True),
        ("float32", "add", "1e8, 0.1, -1e8", False),
        ("float32", "add", "3e38, 3e38, -3e38", False),
        ("float32", "max", "nan, 1.0, 2.0", False),
        ("float16", "add", "0.1, 0.2, 0.3", False),
        ("int8", "add", "100, 100, 1", False),
    ],
)
def test_a_reduction_is_exported_if_one_output_stands_for_every_right_one(
    tmp_path, dtype, reduction, terms, is_exported
):
    first, updates = terms.split(",", 1)
    (tmp_path / "cases.toml").write_text(f"""format = 1
        [[case]]
        op = "onnx.ScatterElements"
        attributes.reduction = "{reduction}"
        inputs.data = {{ dtype = "{dtype}", values = [{first}] }}
        inputs.indices = [0, 0]
        inputs.updates = {{ dtype = "{dtype}", values = [{updates}] }}
    """)
    selection = Selection(cases=[tmp_path / "cases.toml"])
    assert len(export(selection, tmp_path / "out", lambda *_: None).models) == is_exported


def test_right_outputs_pass_and_a_new_export_forgets_them(tmp_path, three):
    assert refops(tmp_path, "verify", "out").status == 0
    refops(tmp_path, "export", "out", "--cases", "cases.toml", report=None)
    assert not three.exists()
    assert refops(tmp_path, "verify", "out").report["counts"]["passed"] == 0


@pytest.mark.parametrize(
    ("damage", "verdict"),
    [
        (lambda file: file.unlink(), "crash"),
        (lambda file: shutil.rmtree(file.parent), "crash"),
        (lambda file: file.write_bytes(b""), "wrong_shape"),
        (lambda file: file.write_bytes(file.read_bytes()[:-3]), "wrong_shape"),
        (lambda file: file.with_name("error.txt").write_text("no"), "rejected_valid"),
    ],
)
def test_a_missing_or_broken_output_is_never_a_pass(tmp_path, three, damage, verdict):
    damage(three)
    ran = refops(tmp_path, "verify", "out")
    assert (ran.status, [f["verdict"] for f in ran.report["findings"]]) == (1, [verdict])


def test_no_baseline_accepts_a_missing_output(tmp_path, three):
    three.unlink()
    assert refops(tmp_path, "verify", "out", "--write-baseline", "known.toml").status == 2
    (tmp_path / "known.toml").write_text(
        'format = 1\n[[known]]\nop = "onnx.Slice"\nverdicts = "crash"'
    )
    assert refops(tmp_path, "verify", "out", "--baseline", "known.toml").status == 1


def test_unsupported_is_apart(tmp_path, three):
    (three.parent.parent / "unsupported.txt").write_text("not yet")
    ran = refops(tmp_path, "verify", "out")
    assert (ran.status, ran.report["counts"]["unsupported"]) == (0, 1)


def test_a_folder_that_is_no_export(tmp_path):
    assert refops(tmp_path, "verify", ".").status == 2
