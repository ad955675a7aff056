"""Every planted fault is real, is narrow, and is absent from the fault-free runtime."""

import functools
from collections import Counter

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import payoff
import planted
from ordinary import ORDINARY, ORDINARY_OPSETS
from planted.witness import build_witness, fed_ramp, feed, op

SAMPLE_SIZE = 100
INT64_MAX, INT64_MIN = 2**63 - 1, -(2**63)

# onnx.reference overflows on offsets at the int64 limits, does not sort an attribute's axes,
# cannot flatten to a matrix without rows, scan backwards or along a later axis, stack the
# matrices that a Loop puts out, or use a function's default attribute.
JUDGED_BY_ONNXRUNTIME = {
    "concat_in_scan_reads_one_direction_of_tensor_scanned_twice",
    "flatten_columns_found_by_dividing",
    "gather_elements_in_function_inherits_omitted_attribute",
    "gather_in_scan_wrapped_as_if_first_axis_scanned",
    "gather_lifted_out_of_scan_ignores_directions",
    "transpose_moved_out_of_loop_though_also_carried",
    "trilu_lower_negates_minimum",
    "trilu_row_plus_k_overflows",
    "unsqueeze_attribute_axes_inserted_as_listed",
}

every_fault = pytest.mark.parametrize("fault", planted.FAULTS.values(), ids=planted.FAULTS)


def fingerprint(arrays):
    return [(a.dtype, a.shape, a.tolist() if a.dtype == object else a.tobytes()) for a in arrays]


def planted_results(witness, fault=""):
    compiled = planted.prepare(witness.model, fault=fault)
    return [fingerprint(compiled.run(inputs)) for inputs in witness.feeds]


def reference_results(witness):
    evaluator = ReferenceEvaluator(witness.model)
    return [fingerprint(evaluator.run(None, inputs)) for inputs in witness.feeds]


def onnxruntime_results(witness):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ORT_DISABLE_TELEMETRY", "1")
        onnxruntime = pytest.importorskip("onnxruntime")
        options = onnxruntime.SessionOptions()
        # Starting a thread pool takes longer than these models run.
        options.intra_op_num_threads = 1
        runner = onnxruntime.InferenceSession(
            witness.model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )
        return [fingerprint(runner.run(None, inputs)) for inputs in witness.feeds]


def goes_wrong(witness, fault, expected):
    try:
        return planted_results(witness, fault.name) != expected
    except (ValueError, KeyError, ArithmeticError):
        return True


OPS = tuple(ORDINARY)
THIRD_SET_OPS = OPS[3:7]


@functools.cache
def ordinary_sample(operator):
    """Return seeded one-node cases, each with another runtime's answer."""
    draw = ORDINARY[operator]
    rng = np.random.default_rng(0)
    cases = []
    for _ in range(SAMPLE_SIZE):
        drawn, opset = draw(rng), int(rng.integers(*ORDINARY_OPSETS.get(operator, (18, 25))))
        cases.append(build_witness(drawn if isinstance(drawn, list) else [drawn], opset))
    # The reference has no Scatter.
    judge = onnxruntime_results if operator == "onnx.Scatter" else reference_results
    return [(case, judge(case)) for case in cases]


def with_own_feeds(witness):
    return witness._replace(feeds=[{n: a.copy() for n, a in f.items()} for f in witness.feeds])


def test_first_set_is_spread_over_operators_and_kinds():
    cells = Counter((f.op, f.kind) for f in planted.FAULTS.values() if f.set_name == "first_set")
    assert len(cells) == 12
    assert min(cells.values()) >= 6


def test_third_set_is_spread_over_operators_and_kinds():
    faults = [f for f in planted.FAULTS.values() if f.set_name == "third_set"]
    by_op = Counter(f.op for f in faults)
    assert (set(by_op), min(by_op.values())) == (set(THIRD_SET_OPS), 9)
    cells = Counter((f.op, f.kind) for f in faults)
    assert len(cells) == 16
    assert min(cells.values()) >= 2


def test_fourth_set_is_spread_over_operators_and_kinds():
    faults = [f for f in planted.FAULTS.values() if f.set_name == "fourth_set"]
    assert Counter(f.op for f in faults) == dict.fromkeys(OPS[7:], 3)
    assert len({(f.op, f.kind) for f in faults}) == len(faults)
    assert min(Counter(f.kind for f in faults).values()) >= 15


def test_fifth_set_is_spread_over_operators_and_kinds():
    faults = [f for f in planted.FAULTS.values() if f.set_name == "fifth_set"]
    assert Counter(f.op for f in faults) == dict.fromkeys(OPS[7:], 2)
    assert len({(f.op, f.kind) for f in faults}) == len(faults)
    assert min(Counter(f.kind for f in faults).values()) >= 10


@every_fault
def test_record_is_complete(fault):
    assert fault.op in OPS
    assert len(fault.summary.splitlines()) == 1


@every_fault
def test_witness_is_valid(fault):
    onnx.checker.check_model(fault.witness().model, full_check=True)


@every_fault
def test_fault_free_runtime_is_right_on_witness(fault):
    # The reference has no Scatter.
    unfit = fault.name in JUDGED_BY_ONNXRUNTIME or fault.op == "onnx.Scatter"
    judge = onnxruntime_results if unfit else reference_results
    assert planted_results(fault.witness()) == judge(fault.witness())


@every_fault
def test_fault_is_wrong_on_witness(fault):
    assert goes_wrong(fault.witness(), fault, planted_results(fault.witness()))


@every_fault
def test_fault_is_right_on_most_ordinary_inputs(fault):
    wrong = 0
    for case, expected in ordinary_sample(fault.op):
        trial = with_own_feeds(case)
        wrong += goes_wrong(trial, fault, expected) or (
            fingerprint(trial.feeds[0].values()) != fingerprint(case.feeds[0].values())
        )
    assert wrong < 0.3 * SAMPLE_SIZE


@pytest.mark.parametrize("operator", OPS)
def test_fault_free_runtime_is_right_and_pure_on_ordinary_inputs(operator):
    for case, expected in ordinary_sample(operator):
        inputs = list(with_own_feeds(case).feeds[0].values())
        outputs = planted.prepare(case.model).run(inputs)
        assert [fingerprint(outputs)] == expected
        assert fingerprint(inputs) == fingerprint(case.feeds[0].values())
        assert not any(np.shares_memory(outputs[0], array) for array in inputs)


@pytest.mark.parametrize("operator", THIRD_SET_OPS)
def test_fault_free_runtime_agrees_with_onnxruntime(operator):
    for case, _ in ordinary_sample(operator):
        assert planted_results(case) == onnxruntime_results(case)


@pytest.mark.parametrize("operator", THIRD_SET_OPS)
def test_folded_shape_is_the_shape_of_the_result(operator):
    rng = np.random.default_rng(1)
    for _ in range(SAMPLE_SIZE):
        output = ORDINARY[operator](rng)
        model, feeds = build_witness([output, op("Shape", output)], 18)
        result, shape = planted.prepare(model).run(feeds[0])
        assert tuple(shape) == result.shape


BOX = fed_ramp(2, 1, 3, first=-2)
WORDS = feed(np.array(["a", "bc"], object))
BRAIN_FLOATS = fed_ramp(3, dtype=ml_dtypes.bfloat16)
HUGE = feed([INT64_MAX, INT64_MAX - 3])
NO_INDICES = np.zeros((2, 0), int)
SUPPORTED = [
    (op("Transpose", BOX), 9),
    (op("Reshape", BOX, [0, -1]), 13),
    (op("Reshape", fed_ramp(2, 0), [0, 5], allowzero=1), 14),
    (op("Concat", BOX, BOX, axis=-1), 13),
    (op("Pad", BOX, pads=[0, 1, 2, 1, 0, 0], value=7.0), 9),
    (op("Pad", BOX, [1, 2], np.float32(7), [-1]), 18),
    (op("Cast", BOX, to=onnx.TensorProto.BOOL), 13),
    (op("Cast", BOX, to=onnx.TensorProto.BFLOAT16), 13),
    (op("Squeeze", BOX, axes=[1]), 11),
    (op("Squeeze", BOX), 13),
    (op("Unsqueeze", BOX, axes=[0, 4]), 9),
    (op("Shape", op("Unsqueeze", BOX, [-1, 0]), start=1, end=-1), 15),
    (op("Shape", op("Concat", op("Squeeze", BOX, [1]), fed_ramp(4, 3), axis=0)), 15),
    (op("Sub", op("Abs", BOX), op("Mul", op("Relu", BOX), fed_ramp(2, 1))), 14),
    (op("Add", fed_ramp(), op("Identity", fed_ramp())), 14),
    (op("Gather", BOX, [[-1], [0]], axis=2), 13),
    (op("Gather", fed_ramp(3), 1), 13),
    (op("Gather", fed_ramp(0, 3), [2, -3], axis=-1), 11),
    (op("Gather", fed_ramp(0, 3), NO_INDICES), 9),
    (op("GatherND", WORDS, [[-1], [0]]), 11),
    (op("GatherND", BOX, np.array([[0, -1], [-1, 1]], np.int32), batch_dims=1), 29),
    (op("GatherND", fed_ramp(2, 0, 3), np.zeros((2, 0, 1), int), batch_dims=1), 12),
    (op("GatherND", fed_ramp(0, 2), np.zeros((0, 3, 1), int), batch_dims=1), 13),
    (op("GatherND", fed_ramp(2, 0), [[1]]), 13),
    (op("GatherElements", WORDS, [1, -2, 1]), 11),
    (op("GatherElements", fed_ramp(3, 0), NO_INDICES, axis=1), 13),
    (op("ScatterElements", WORDS, [-1, 0], WORDS), 11),
    (op("ScatterElements", fed_ramp(3, 0), NO_INDICES, fed_ramp(2, 0), reduction="mean"), 29),
    (op("ScatterElements", HUGE, [0, -2], HUGE, reduction="mean"), 29),
    (op("ScatterElements", BRAIN_FLOATS, [0, 0, 1], BRAIN_FLOATS, reduction="mul"), 16),
    (op("NonZero", BOX), 9),
    (op("NonZero", WORDS), 13),
    (op("NonZero", fed_ramp()), 13),
    (op("Shape", op("NonZero", fed_ramp(2, 0))), 13),
    (op("Range", feed(7), -2, -3), 11),
    (op("Expand", BOX, [4, 1]), 13),
    (op("Where", feed([True, False]), WORDS, np.array("z", object)), 16),
    (op("ConstantOfShape", feed([2, 0])), 9),
    (op("ScatterND", HUGE, [[0], [-2]], HUGE, reduction="mean"), 29),
    (op("ScatterND", BRAIN_FLOATS, [[0], [0], [1]], BRAIN_FLOATS, reduction="mean"), 29),
    (op("ScatterND", BRAIN_FLOATS, [[0], [0], [1]], BRAIN_FLOATS, reduction="add"), 18),
    (op("ScatterND", fed_ramp(2), np.zeros((3, 0), int), fed_ramp(3, 2), reduction="mean"), 29),
    (op("ScatterND", fed_ramp(*[1] * 40), [[0]], fed_ramp(*[1] * 40), reduction="add"), 18),
]


@pytest.mark.parametrize(("output", "opset"), SUPPORTED, ids=[o.op_type for o, _ in SUPPORTED])
def test_fault_free_runtime_agrees_with_reference(output, opset):
    case = build_witness([output], opset)
    assert planted_results(case) == reference_results(case)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (op("Slice", fed_ramp(4), [-9], [-9], [0], [-1]), [1]),
        (op("Slice", fed_ramp(0), [-1], [INT64_MIN], [0], [-1]), []),
        (op("Slice", fed_ramp(4), [INT64_MAX], [INT64_MIN], [0], [INT64_MIN]), [4]),
        (op("Pad", fed_ramp(4), [-1, 2]), [2, 3, 4, 0, 0]),
        (op("Gather", WORDS, 1), "bc"),
    ],
)
def test_fault_free_runtime_follows_the_text_at_corners(output, expected):
    model, feeds = build_witness([output], 18)
    assert planted.prepare(model).run(feeds[0])[0].tolist() == expected


@pytest.mark.parametrize(
    "output",
    [
        op("Slice", BOX, [0], [1], [0], [0]),
        op("Slice", BOX, [0], [1], [3]),
        op("Slice", BOX, [0], [1, 1]),
        op("Slice", BOX, np.array([0], np.int32), [1]),
        op("ScatterND", fed_ramp(3), [[-4]], fed_ramp(1)),
        op("ScatterND", fed_ramp(3, 0), [[3]], fed_ramp(1, 0)),
        op("ScatterND", fed_ramp(3, 0), [[3]], fed_ramp(1, 0), reduction="add"),
        op("ScatterND", fed_ramp(3, 2), [[0]], fed_ramp(1, 1)),
        op("ScatterND", fed_ramp(3), np.array([[0]], np.int32), fed_ramp(1)),
        op("ScatterND", fed_ramp(3), [[0]], fed_ramp(1), reduction="mean"),
        op("Gather", fed_ramp(3, 0), [3]),
        op("Gather", BOX, [0], axis=3),
        op("GatherND", BOX, [[0, 1]]),
        op("GatherND", BOX, [[0]], batch_dims=1),
        op("GatherND", BOX, NO_INDICES),
        op("GatherND", BOX, np.array([0], np.int32)),
        op("GatherElements", BOX, [[[0], [0]]]),
        op("GatherElements", BOX, [[[-4]]], axis=2),
        op("ScatterElements", fed_ramp(3), [0], fed_ramp(2)),
        op("ScatterElements", fed_ramp(3), [0], fed_ramp(1), reduction="mean"),
        op("Trilu", fed_ramp(3)),
        op("Trilu", BOX, [0]),
    ],
)
def test_invalid_input_is_refused(output):
    # Building a witness runs it on the fault-free runtime.
    with pytest.raises(ValueError, match=r"must|may be|out of bounds|have shape|no reduction"):
        build_witness([output], 18)


def test_unknown_operator_is_not_implemented():
    with pytest.raises(NotImplementedError):
        build_witness([op("Sin", BOX)], 18)


def test_the_payoff_script_sees_each_rewrite_fire_on_its_witness():
    rewrites = [f for f in planted.FAULTS.values() if payoff.is_only_a_rewrite(f.hooks)]
    assert len(rewrites) > 200
    assert [f.name for f in rewrites if payoff.firing(f.witness().model, [f]) != [f]] == []
