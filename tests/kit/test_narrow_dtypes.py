"""Floats of 8 bits and packed dtypes reach a runtime whole, and a slip in the packing is found."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given, settings

from command import check, check_cases
from refops.dialects.onnx import transpose
from refops_conformance.backends.onnx_model import to_model, write_tensor
from refops_conformance.evaluate.expectation import Invalid, Returns, expect
from refops_conformance.evaluate.trial import declared
from refops_conformance.evaluate.verdict import Verdict, compare
from refops_conformance.formats.tensors import build_tensor, read_spec
from refops_conformance.formats.tensors import write_tensor as table_of
from refops_conformance.graph import Tensor, UsageError
from refops_conformance.graph.packing import unpack
from refops_conformance.graph.tensors import NARROW, ONNX_TYPE, to_array, to_tensor
from refops_conformance.reports.repro.calls import Task
from refops_conformance.reports.repro.imports import imports_of
from refops_conformance.reports.repro.model_text import model_lines
from refops_conformance.reports.repro.script import DRIVERS
from refops_conformance.run.plan import plan
from refops_conformance.run.prepared import prepared_cases
from refops_conformance.run.settings import Settings
from refops_conformance.spec.cases import open_case
from refops_conformance.spec.values import distinct, special_values
from refops_conformance.strategies import onnx_arguments
from runtimes import installed, outcome_of

# It starts each row of 4-bit integers on a new byte, and has never met the narrow floats.
ALIGNED_ROWS = """
import numpy as np
from onnx.reference import ReferenceEvaluator

def run(model, feeds):
    for name, x in feeds.items():
        if x.dtype.name in ("int4", "uint4") and x.ndim > 1 and x.size:
            row = x.shape[-1]
            places = np.arange(x.size)
            feeds[name] = x.take(places + places // row * (row % 2), mode="clip").reshape(x.shape)
        if x.dtype.name == "float8_e4m3fn":
            raise KeyError(17)
    ys = ReferenceEvaluator(model).run(None, feeds)
    return [y.view(np.uint8) if y.dtype.name == "float4_e2m1fn" else y for y in ys]
"""


def transposes(*dtypes):
    return "format = 1\n" + "".join(
        f'[[case]]\nop = "onnx.Transpose"\nopset = 25\ninputs.data = {{ dtype = "{dtype}", '
        f"shape = [3, 5], values = {to_array(distinct(dtype, (15,))).tolist()} }}\n"
        for dtype in dtypes
    )


@pytest.mark.parametrize("dtype", NARROW)
def test_a_tensor_survives_onnx_and_a_case_file(dtype):
    for tensor in (distinct(dtype, (3, 3)), distinct(dtype, ()), to_tensor(special_values(dtype))):
        proto = onnx.TensorProto()
        write_tensor(proto, "x", tensor)
        assert proto == onnx.numpy_helper.from_array(to_array(tensor), "x")
        assert unpack(proto.raw_data, dtype, len(tensor.data)) == tensor.data
        assert build_tensor(read_spec(table_of(tensor), "x"), "x") == tensor


@pytest.mark.parametrize("dtype", NARROW)
def test_a_script_names_the_dtype_as_onnx_does(dtype):
    graph = open_case("onnx.Transpose", distinct(dtype, (3,)), {}, 25).graph
    scope = {"onnx": onnx}
    exec("\n".join(model_lines(graph._replace(outputs=graph.inputs))), scope)
    assert scope["model"].graph.input[0].type.tensor_type.elem_type == ONNX_TYPE[dtype]


@pytest.mark.parametrize(
    "table",
    [
        {"dtype": "int4", "values": [8]},
        {"dtype": "float4_e2m1fn", "values": [5]},
        {"dtype": "float8_e4m3fn", "values": [1000]},
        {"dtype": "uint4", "shape": [1], "hex": "21"},
    ],
)
def test_a_value_that_the_dtype_lacks_is_refused(table):
    with pytest.raises(UsageError):
        build_tensor(read_spec(table, "x"), "x")


@pytest.mark.parametrize(
    ("dtype", "a", "b", "verdict"),
    [
        ("float8_e5m2", 0x7E, 0xFF, Verdict.PASS),  # two NaNs
        ("float8_e4m3fn", 0x80, 0x00, Verdict.WRONG_VALUES),  # -0.0 and 0.0
        ("float4_e2m1fn", 0x08, 0x00, Verdict.WRONG_VALUES),
        ("int4", 0x0F, 0xFF, Verdict.PASS),  # -1, with its sign extended
        ("int4", 0x0F, 0x07, Verdict.WRONG_VALUES),
    ],
)
def test_equal_means_what_it_does_in_the_other_dtypes(dtype, a, b, verdict):
    assert compare(Tensor(dtype, (1,), bytes([a])), Tensor(dtype, (1,), bytes([b]))) is verdict


@pytest.mark.parametrize(
    ("op", "opset", "is_valid"),
    [
        ("onnx.Transpose", 21, True),
        ("onnx.Transpose", 20, False),
        ("onnx.Identity", 21, True),
        ("onnx.Trilu", 25, False),
    ],
)
def test_only_an_operator_whose_schema_has_the_dtype_takes_it(op, opset, is_valid):
    found = expect(open_case(op, distinct("int4", (3, 3)), {}, opset))
    assert isinstance(found, Returns if is_valid else Invalid)


def test_smoke_has_a_few_graphs_for_each_operator():
    units = [unit for unit in plan(Settings(profile="smoke")) if unit.family.startswith("narrow")]
    graphs = {case.graph for unit in units for case, _ in prepared_cases(unit, 0)}
    assert {"onnx.Pad", "onnx.Reshape", "onnx.Transpose"} <= {unit.op for unit in units}
    assert 40 < len(graphs) < 70


@settings(max_examples=10, derandomize=True)
@given(onnx_arguments("Transpose", ["int4", "float8_e5m2"]))
def test_a_strategy_draws_them(arguments):
    assert transpose(**arguments).dtype.name in ("int4", "float8_e5m2")


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=installed(n)) for n in ("onnxruntime", "openvino")]
)
@pytest.mark.parametrize("dtype", ["int4", "uint4", "float8_e4m3fn"])
def test_they_reach_a_runtime_and_come_back_and_so_in_a_script(name, dtype):
    data = distinct(dtype, (3, 5))
    case = open_case("onnx.Transpose", data, {}, 21, perm=(1, 0))
    graph = declared(case, expect(case))
    feeds = {"data": to_array(data).copy()}
    (result,) = outcome_of(name, to_model(graph), feeds)

    calls = DRIVERS[name].calls(Task(graph, {}, (), False, False))
    body = "\n".join([*model_lines(graph), *calls.prepare, *calls.run])
    scope = {"feeds": feeds}
    exec("\n".join([*imports_of(body, False), body]), scope)
    assert to_tensor(result) == to_tensor(scope["y"]) == to_tensor(to_array(data).T)


@installed("tract")
def test_an_adapter_that_cannot_pass_them_counts_them_as_unsupported(tmp_path):
    ran = check_cases(tmp_path, "tract", text=transposes("float32", "int4", "float8_e5m2"))
    assert (ran.status, ran.report["counts"]["unsupported"]) == (0, 2), ran.output


def test_a_slip_at_an_odd_offset_is_found_and_a_dtype_that_it_lacks_is_no_finding(tmp_path):
    Path(tmp_path, "mine.py").write_text(ALIGNED_ROWS)
    ran = check(tmp_path, "mine:run", "--profile", "smoke", "--op", "transpose")
    (finding,) = ran.report["findings"]
    assert (ran.status, finding["cause"]["dtypes"]) == (1, ["int4", "uint4"]), ran.output
    refused = {cell["dtype"] for cell in ran.report["cells"] if cell.get("unsupported")}
    assert refused >= {"float8_e4m3fn", "float4_e2m1fn"}
    assert "partial_byte" in finding["traits"]
    assert np.prod(finding["expected"]["shape"]) <= 6
    script = Path(tmp_path, "report", finding["reproducer"]).with_name("repro.py")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr.strip() == "FAULT"
