"""Every planted fault is real, is narrow, and is absent from the fault-free runtime."""

import functools
import math
from collections import Counter

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import planted
from planted.witness import ConstantNode, build_witness, fed_ramp, feed, op, ramp, split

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


def ordinary_operand(rng, values):
    return [np.asarray, np.asarray, feed, feed, ConstantNode][rng.integers(5)](values)


def ordinary_data(rng, lowest_rank):
    shape = rng.integers(2, 7, rng.integers(lowest_rank, 5)).tolist()
    data = ramp(*shape, dtype=rng.choice(["float32", "float32", "float16", "int32", "int64"]))
    return data, feed(data, symbolic=[0] if rng.random() < 0.25 else [])


def ordinary_slice(rng):
    data, fed = ordinary_data(rng, 1)
    cuts = []
    for axis in rng.permutation(data.ndim)[: rng.integers(1, 3)]:
        size = data.shape[axis]
        start, end = sorted(rng.choice(size + 1, 2, replace=False))
        step = rng.choice([1, 1, 1, 2, -1])
        if step < 0:
            start, end = end - 1, start - 1 if start else INT64_MIN
        elif end < size and rng.random() < 0.3:
            end -= size
        cuts.append((start, end, axis - data.ndim * (rng.random() < 0.2), step))
    return op("Slice", fed, *(ordinary_operand(rng, column) for column in np.array(cuts).T))


def ordinary_scatter(rng):
    data, fed = ordinary_data(rng, 1)
    depth = rng.integers(1, data.ndim + 1)
    addressed = data.shape[:depth]
    numbers = rng.permutation(math.prod(addressed))[: rng.integers(1, 4)]
    indices = np.stack(np.unravel_index(numbers, addressed), axis=-1)
    if rng.random() < 0.2:
        indices[0] -= addressed
    updates = fed_ramp(len(indices), *data.shape[depth:], dtype=data.dtype, first=-20)
    reduction = [None, None, None, "none", "add", "mul", "max", "min"][rng.integers(8)]
    return op("ScatterND", fed, ordinary_operand(rng, indices), updates, reduction=reduction)


def ordinary_trilu(rng):
    _, fed = ordinary_data(rng, 2)
    k = [ordinary_operand(rng, rng.integers(-2, 3))] if rng.random() < 0.75 else []
    return op("Trilu", fed, *k, upper=[None, 0, 1][rng.integers(3)])


def ordinary_axis(rng, data):
    return int(rng.integers(data.ndim) - data.ndim * (rng.random() < 0.2))


def ordinary_indices(rng, positions, sizes, dtypes=("int64", "int64", "int32")):
    if rng.random() < 0.2:
        positions = positions - sizes * rng.integers(2, size=positions.shape)
    return ordinary_operand(rng, np.asarray(positions, rng.choice(dtypes)))


def ordinary_gather(rng):
    data, fed = ordinary_data(rng, 1)
    axis = ordinary_axis(rng, data)
    positions = rng.integers(data.shape[axis], size=rng.integers(1, 5, rng.integers(3)))
    return op("Gather", fed, ordinary_indices(rng, positions, data.shape[axis]), axis=axis)


def ordinary_gather_nd(rng):
    data, fed = ordinary_data(rng, 1)
    batch_dims = int(rng.integers(data.ndim)) if rng.random() < 0.5 else 0
    sizes = np.array(data.shape[batch_dims : rng.integers(batch_dims, data.ndim) + 1])
    shape = (*data.shape[:batch_dims], *rng.integers(1, 4, rng.integers(3)), len(sizes))
    indices = ordinary_indices(rng, rng.integers(sizes, size=shape), sizes, ["int64"])
    return op("GatherND", fed, indices, batch_dims=batch_dims or None)


def ordinary_elements(rng):
    """Return data, an axis, and positions that address no element twice."""
    data, fed = ordinary_data(rng, 1)
    axis = ordinary_axis(rng, data)
    kept = [slice(rng.integers(1, size + 1) if rng.random() < 0.2 else size) for size in data.shape]
    kept[axis] = slice(rng.integers(1, data.shape[axis] + 1))
    return data, fed, axis, rng.random(data.shape).argsort(axis)[tuple(kept)]


def ordinary_gather_elements(rng):
    data, fed, axis, positions = ordinary_elements(rng)
    indices = ordinary_indices(rng, positions, data.shape[axis])
    return op("GatherElements", fed, indices, axis=axis or None)


def ordinary_scatter_elements(rng):
    data, fed, axis, positions = ordinary_elements(rng)
    indices = ordinary_indices(rng, positions, data.shape[axis])
    updates = fed_ramp(*positions.shape, dtype=data.dtype, first=-20)
    # onnxruntime has no reductions for float16, and the reference warns when they overflow.
    choices = 4 if data.dtype == np.float16 else 8
    reduction = [None, None, None, "none", "add", "mul", "max", "min"][rng.integers(choices)]
    return op("ScatterElements", fed, indices, updates, axis=axis, reduction=reduction)


def ordinary_split(rng):
    data, fed = ordinary_data(rng, 1)
    axis = ordinary_axis(rng, data)
    size = data.shape[axis]
    if rng.random() < 0.4:
        count = size if rng.random() < 0.3 else 2
        return split(count, fed, axis=axis, num_outputs=count)
    points = sorted({0, size, *rng.integers(1, size, 2)})
    return split(len(points) - 1, fed, ordinary_operand(rng, np.diff(points)), axis=axis)


def ordinary_concat(rng):
    data, fed = ordinary_data(rng, 1)
    axis = ordinary_axis(rng, data)
    others = [-data.take(range(rng.integers(1, 3)), axis) for _ in range(rng.integers(1, 4))]
    return op("Concat", fed, *(ordinary_operand(rng, other) for other in others), axis=axis)


def ordinary_pad(rng):
    data, fed = ordinary_data(rng, 1)
    mode = [None, "constant", "edge", "reflect", "wrap"][rng.integers(5)]
    axes = [[ordinary_axis(rng, data)]] if rng.random() < 0.25 else []
    pads = rng.integers(2 if mode == "reflect" else 3, size=2 * (len(axes) or data.ndim))
    value = ordinary_operand(rng, data.dtype.type(7)) if mode == "constant" else None
    return op("Pad", fed, ordinary_operand(rng, pads), value, *axes, mode=mode)


def ordinary_reshape(rng):
    data, fed = ordinary_data(rng, 2)
    targets = [[-1], [0, -1], [-1, data.shape[-1]], data.shape[::-1], [1, data.size]]
    return op("Reshape", fed, ordinary_operand(rng, targets[rng.integers(5)]))


def ordinary_squeeze(rng):
    data, _ = ordinary_data(rng, 1)
    axis = ordinary_axis(rng, data)
    axes = [ordinary_operand(rng, [axis])] if rng.random() < 0.7 else []
    return op("Squeeze", feed(np.expand_dims(data, axis)), *axes)


def ordinary_expand(rng):
    data, _ = ordinary_data(rng, 1)
    thin = feed(data.take([0], ordinary_axis(rng, data)))
    return op("Expand", thin, ordinary_operand(rng, [2] * rng.integers(2) + list(data.shape)))


def ordinary_range(rng):
    start, delta = rng.integers(-5, 6), rng.choice([1, 1, 2, 3, -1, -2])
    numbers = [start, start + np.sign(delta) * rng.integers(1, 12), delta]
    typed = np.array(numbers, rng.choice(["int64", "int32", "float32"]))
    return op("Range", *(ordinary_operand(rng, number) for number in typed))


def ordinary_where(rng):
    data, fed = ordinary_data(rng, 1)
    condition = rng.random(data.shape[rng.integers(data.ndim) :]) < 0.5
    other = -data if rng.random() < 0.5 else data.dtype.type(0)
    return op("Where", ordinary_operand(rng, condition), fed, ordinary_operand(rng, other))


def ordinary_compress(rng):
    data, fed = ordinary_data(rng, 1)
    axis = ordinary_axis(rng, data) if rng.random() < 0.7 else None
    length = (data.size if axis is None else data.shape[axis]) - (rng.random() < 0.2)
    return op("Compress", fed, ordinary_operand(rng, rng.random(length) < 0.5), axis=axis)


def ordinary_one_hot(rng):
    depth = rng.integers(2, 7)
    positions = rng.integers(depth, size=rng.integers(1, 5, rng.integers(1, 3)))
    values = ordinary_operand(rng, np.float32([0, 1] if rng.random() < 0.7 else [2, 5]))
    indices, axis = ordinary_indices(rng, positions, depth), [None, 0, 1, -1][rng.integers(4)]
    return op("OneHot", indices, ordinary_operand(rng, depth), values, axis=axis)


def ordinary_eye_like(rng):
    k, dtype = [None, None, 0, 1, -1][rng.integers(5)], [None, 1, 7][rng.integers(3)]
    return op("EyeLike", fed_ramp(*rng.integers(2, 7, 2)), k=k, dtype=dtype)


def ordinary_reverse_sequence(rng):
    shape, time = rng.integers(2, 7, rng.choice([2, 2, 3, 3, 3, 4])), int(rng.integers(2))
    lengths = ordinary_operand(rng, rng.integers(1, shape[time] + 1, shape[1 - time]))
    return op("ReverseSequence", fed_ramp(*shape), lengths, time_axis=time, batch_axis=1 - time)


def ordinary_blocks(op_type, rng):
    block, deep = int(rng.integers(2, 4)), op_type == "DepthToSpace"
    shape = rng.integers(1, 4, 4) * ([1, block**2, 1, 1] if deep else [1, 1, block, block])
    fed = feed(ramp(*shape), symbolic=[0] if rng.random() < 0.25 else [])
    mode = [None, "DCR", "CRD"][rng.integers(3)] if deep else None
    return op(op_type, fed, blocksize=block, mode=mode)


def ordinary_center_crop_pad(rng):
    data, fed = ordinary_data(rng, 1)
    axes = rng.permutation(data.ndim)[: rng.integers(1, 3)].tolist()
    return op("CenterCropPad", fed, ordinary_operand(rng, rng.integers(1, 9, len(axes))), axes=axes)


def ordinary_tensor_scatter(rng):
    data, fed = ordinary_data(rng, 3)
    room, mode = data.shape[-2], [None, "linear", "circular"][rng.integers(3)]
    length = rng.integers(1, room + 1)
    starts = rng.integers(2 * room if mode == "circular" else room - length + 1, size=len(data))
    indices = [ordinary_operand(rng, starts)] if rng.random() < 0.8 else []
    return op("TensorScatter", fed, feed(-data[..., :length, :]), *indices, mode=mode)


def ordinary_deprecated_scatter(rng):
    data, fed, axis, positions = ordinary_elements(rng)
    updates = fed_ramp(*positions.shape, dtype=data.dtype, first=-20)
    return op("Scatter", fed, ordinary_operand(rng, positions), updates, axis=axis)


def ordinary_simple(op_type, rng):
    data, fed = ordinary_data(rng, 1)
    axis = ordinary_axis(rng, data)
    operands, attributes = {
        "Tile": ([fed, ordinary_operand(rng, rng.integers(1, 4, data.ndim))], {}),
        "Transpose": ([fed], {"perm": rng.permutation(data.ndim).tolist()}),
        "Flatten": ([fed], {"axis": axis}),
        "Unsqueeze": ([fed, ordinary_operand(rng, [axis])], {}),
        "Shape": ([fed], {"start": axis or None}),
        "Size": ([fed], {}),
        "NonZero": ([feed(data * (rng.random(data.shape) < 0.5))], {}),
    }[op_type]
    return op(op_type, *operands, **attributes)


ORDINARY = {
    "onnx.Slice": ordinary_slice,
    "onnx.ScatterND": ordinary_scatter,
    "onnx.Trilu": ordinary_trilu,
    "onnx.Gather": ordinary_gather,
    "onnx.GatherND": ordinary_gather_nd,
    "onnx.GatherElements": ordinary_gather_elements,
    "onnx.ScatterElements": ordinary_scatter_elements,
    "onnx.Split": ordinary_split,
    "onnx.Concat": ordinary_concat,
    "onnx.Pad": ordinary_pad,
    "onnx.Reshape": ordinary_reshape,
    "onnx.Squeeze": ordinary_squeeze,
    "onnx.Expand": ordinary_expand,
    "onnx.Range": ordinary_range,
    "onnx.Where": ordinary_where,
    "onnx.Compress": ordinary_compress,
    "onnx.OneHot": ordinary_one_hot,
    "onnx.EyeLike": ordinary_eye_like,
    "onnx.ReverseSequence": ordinary_reverse_sequence,
    "onnx.CenterCropPad": ordinary_center_crop_pad,
    "onnx.TensorScatter": ordinary_tensor_scatter,
    "onnx.Scatter": ordinary_deprecated_scatter,
    **{
        f"onnx.{name}": functools.partial(ordinary_blocks, name)
        for name in ("DepthToSpace", "SpaceToDepth")
    },
    **{
        f"onnx.{name}": functools.partial(ordinary_simple, name)
        for name in ("Tile", "Transpose", "Flatten", "Unsqueeze", "Shape", "Size", "NonZero")
    },
}
# From and to, for operators whose ordinary cases are not valid in all of opsets 18 to 24.
ORDINARY_OPSETS = {"onnx.Pad": (19, 25), "onnx.TensorScatter": (24, 25), "onnx.Scatter": (9, 11)}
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
