"""The fault-free runtime is right on bodies, functions, quantization and supporting operators."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import planted
from planted.script import Script
from planted.witness import build_witness, fed_ramp, feed, op


def onnxruntime_results(model, feeds):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ORT_DISABLE_TELEMETRY", "1")
        onnxruntime = pytest.importorskip("onnxruntime")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        runner = onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )
        return runner.run(None, feeds)


def reference_results(model, feeds):
    return ReferenceEvaluator(model).run(None, feeds)


def results(witness):
    return planted.prepare(witness.model).run(witness.feeds[0])


def assert_agrees(witness, judge=onnxruntime_results):
    model, (feeds,) = witness
    onnx.checker.check_model(model, full_check=True)
    before = model.SerializeToString()
    for output, wanted in zip(results(witness), judge(model, feeds), strict=True):
        assert isinstance(output, np.ndarray)
        np.testing.assert_array_equal(output, wanted, strict=True)
        assert not any(np.shares_memory(output, array) for array in feeds.values())
    assert model.SerializeToString() == before


@pytest.mark.parametrize("dtype", ["float32", "int32", "int64"])
@pytest.mark.parametrize("op_type", ["Div", "Mod", "Max", "Min", "Equal", "Less", "Greater"])
def test_binary_operators(op_type, dtype):
    left, right = fed_ramp(15, 1, dtype=dtype, first=-7), feed(np.array([-3, 2, 5], dtype))
    fmod = 1 if (op_type, dtype) == ("Mod", "float32") else None
    assert_agrees(build_witness([op(op_type, left, right, fmod=fmod)], 18))


FLAGS, INTEGERS = feed([True, False]), fed_ramp(7, dtype=np.int64, first=-3)


@pytest.mark.parametrize(
    "output",
    [
        op("And", FLAGS, [[True], [False]]),
        op("Or", FLAGS, [[True], [False]]),
        op("Not", FLAGS),
        op("Not", feed(True)),
        op("Mod", INTEGERS, 2, fmod=1),
        op("Div", feed(-(2**62) - 1), 2),
        op("Max", INTEGERS),
        op("Min", INTEGERS, 1, [[0], [2]]),
    ],
)
def test_logic_and_corners(output):
    assert_agrees(build_witness([output], 18))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16"])
@pytest.mark.parametrize(("shape", "axis"), [((), None), ((3,), None), ((2,), 0), ((4,), -1)])
def test_quantization(dtype, shape, axis):
    # Ties, and both ends of every type.
    data = np.float32([-1e5, 1e5, *np.arange(-11, 11) / 4]).reshape(2, 3, 4)
    scale = np.resize(np.float32([0.5, 1, 0.25, 2]), shape)
    zero = np.resize(np.array([3, 0, 100], dtype), shape)
    quantized = op("QuantizeLinear", feed(data), scale, zero, axis=axis)
    restored = op("DequantizeLinear", quantized, scale, zero, axis=axis)
    witness = build_witness([quantized, restored], 21)
    assert_agrees(witness)
    assert_agrees(witness, reference_results)


@pytest.mark.parametrize("to", [None, onnx.TensorProto.INT16])
def test_quantization_without_zero_point(to):
    quantized = op("QuantizeLinear", fed_ramp(5, first=-2), np.float32(2), output_dtype=to)
    outputs = [quantized, op("DequantizeLinear", quantized, np.float32(2))]
    assert_agrees(build_witness(outputs, 21), reference_results)


BRANCHES = """
g (float[3,2] x, bool c, bool d) => (float[?,2] y, int64[2] s) <int64[1] last = {-1}> {
    n = Neg(x)
    y, s = If(c) <
        then_branch = a () => (float[?,2] p, int64[2] ps) { p = Gather(n, last) ps = Shape(p) },
        else_branch = b () => (float[?,2] q, int64[2] qs) {
            t = Concat <axis = 0> (x, n)
            q = If(d) <
                then_branch = e () => (float[?,2] r) { r = Trilu(t) },
                else_branch = f () => (float[?,2] r) { r = Identity(x) }>
            qs = Shape(q)
        }>
}
"""


@pytest.mark.parametrize(("c", "d"), [(True, True), (False, True), (False, False)])
def test_nested_branches_read_outer_values(c, d):
    assert_agrees(Script(BRANCHES, c=c, d=d).build(18))


LOOP = """
g (float[4,2] x, float[1] first, int64 n, bool go) => (float[?] y, float[?,2] rows, int64[1] s)
    <int64 two = {2}> {
    y, rows = Loop(LIMITS, first) <
        body = b (int64 i, bool c, float[?] v) => (bool d, float[?] w, float[2] row) {
            d = Less(i, two)
            row = Gather(x, i)
            w = Concat <axis = 0> (v, row)
        }>
    s = Shape(y)
}
"""


@pytest.mark.parametrize("go", [True, False])
@pytest.mark.parametrize("n", [0, 2, 3])
@pytest.mark.parametrize("limits", ["n, go", '"", go', 'n, ""'])
def test_loop(limits, n, go):
    assert_agrees(Script(LOOP.replace("LIMITS", limits), n=n, go=go).build(18))


def test_loop_without_first_condition_ignores_that_of_its_body():
    witness = Script(LOOP.replace("LIMITS", 'n, ""'), n=4).build(18)
    assert results(witness)[1].shape == (4, 2)


def test_loop_of_no_iterations_finds_undeclared_sizes():
    text = LOOP.replace("LIMITS", "n, go").replace("float[2] row", "float[?] row")
    assert results(Script(text, n=0).build(18))[1].shape == (0, 2)


SCAN = """
g (float[2] start, float[3,3] x, int64[3] at, float[2] bias) => (float[2] end, float[?,?] y) {
    end, y = Scan(start, x, at) <num_scan_inputs = 2, OPTIONS
        body = b (float[2] v, float[3] row, int64 i) => (float[2] w, float[2] t) {
            picked = Gather(row, i)
            t = Mul(v, picked)
            w = Add(t, bias)
        }>
}
"""


@pytest.mark.parametrize(
    "options",
    [
        "",
        "scan_input_axes = [-1, 0], scan_input_directions = [1, 0],",
        "scan_output_axes = [1], scan_output_directions = [1],",
        "scan_output_axes = [-1], scan_input_directions = [0, 1],",
    ],
)
def test_scan(options):
    assert_agrees(Script(SCAN.replace("OPTIONS", options), at=[2, 0, -2]).build(18))


def test_scan_of_nothing_keeps_its_state():
    text = SCAN.replace("OPTIONS", "").replace("[3,3] x, int64[3]", "[0,3] x, int64[0]")
    end, rows = results(Script(text).build(18))
    assert (end.tolist(), rows.shape) == ([1, 2], (0, 2))


FUNCTIONS = (
    """
    Pick <along: int = 1, at: ints = [2, 0]> (a) => (b) {
        i = Constant <value_ints: ints = @at> ()
        b = Gather <axis: int = @along> (a, i)
    }
    """,
    "Twice <k> (a) => (b) { i = local.Pick <along: int = @k> (a) b = Concat <axis = 0> (i, i) }",
    "Half <side> (a, k) => (b) { b = Trilu <upper: int = @side> (a, k) }",
    """
    Either <side> (a, c) => (b) {
        b = If(c) <
            then_branch = t () => (float[?,?] p) { p = Trilu <upper: int = @side> (a) },
            else_branch = e () => (float[?,?] q) { q = local.Pick(a) }>
    }
    """,
)


@pytest.mark.parametrize(
    "nodes",
    [
        "y = local.Pick(x)",
        "i = local.Pick <along = 0> (x) y = local.Pick <at = [1]> (i)",
        "y = local.Twice <k = 0> (x)",
        "y = local.Half(x)",
        "k = Constant <value_int = 1> () y = local.Half <side = 0> (x, k)",
        "y = local.Either <side = 0> (x, c)",
        "p = Not(c) y = local.Either <side = 0> (x, p)",
    ],
)
def test_functions(nodes):
    graph = f"g (float[3,3] x, bool c) => (float[?,?] y) {{ {nodes} }}"
    assert_agrees(Script(graph, *FUNCTIONS).build(18))


@pytest.mark.parametrize(
    "script",
    [
        Script(
            "g (float[2] x) => (float[2] y) { y = local.F(x) }", "F (a) => (b) { b = local.F(a) }"
        ),
        Script(BRANCHES.replace("Gather(n,", "Gather(nowhere,")),
        Script(SCAN.replace("OPTIONS", "").replace("int64[3] at", "int64[2] at")),
        Script("g (int64[2] x, int64 d) => (int64[2] y) { y = Div(x, d) }", d=0),
        Script("g (int8[2,3] x, float[2] s) => (float[2,3] y) { y = DequantizeLinear(x, s) }"),
    ],
)
def test_invalid_input_is_refused(script):
    with pytest.raises(ValueError, match=r"must|nothing computes"):
        results(script.build(18))
