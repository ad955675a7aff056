"""OpenVINO's gathers, scatters, Roll, Pad and VariadicSplit, and TensorFlow's batched gather.

The figures in EXAMPLES are from OpenVINO's operation specifications (Intel, Apache-2.0) and from
the documentation of `tf.gather` (the TensorFlow authors, Apache-2.0).
"""

from functools import partial

import ml_dtypes
import numpy as np
import pytest

import refops
from oracle.arrays import assert_same, numbered
from refops.dialects import tensorflow
from refops.dialects.openvino import (
    gather,
    gather_elements,
    gather_nd,
    pad,
    roll,
    scatter_elements_update,
    scatter_elements_update_writes,
    scatter_update,
    variadic_split,
)
from refops.scatter import REDUCTIONS, apply_writes

X, M, SQUARE = numbered([5], 1), numbered([2, 3], 1), numbered([2, 2], 1)
ROWS, TALL = numbered([2, 5], 1), numbered([4, 3], 1)
PICKS, PICKED = [[0, 0, 4], [4, 0, 0]], [[1, 1, 5], [10, 6, 6]]
TENS, TEENS = [10, 20, 30, 40, 70, 60], [[11, 12], [13, 14]]
NAN = float("nan")
elements = scatter_elements_update
updates_only = partial(scatter_elements_update, use_init_val=False)
mixed_pads = partial(pad, numbered([3, 4], 1), [2, -1], [-1, 3])
constant, edge = partial(pad, pad_mode="constant"), partial(pad, pad_mode="edge")
reflect, symmetric = partial(pad, pad_mode="reflect"), partial(pad, pad_mode="symmetric")

EXAMPLES = [
    (lambda: gather(X, [0, 0, 4], 0), [1, 1, 5]),
    (lambda: gather(ROWS, PICKS, 1, 1), PICKED),
    (
        lambda: gather(numbered([2, 2, 5], 1), [PICKS, [[1, 2, 4], [4, 3, 2]]], 2, 2),
        [PICKED, [[12, 13, 15], [20, 19, 18]]],
    ),
    (
        lambda: gather(numbered([2, 1, 5, 4], 1), [[1, 2, 4], [4, 3, 2]], 2, 1),
        [
            [[[5, 6, 7, 8], [9, 10, 11, 12], [17, 18, 19, 20]]],
            [[[37, 38, 39, 40], [33, 34, 35, 36], [29, 30, 31, 32]]],
        ],
    ),
    (lambda: gather(ROWS, PICKS, 1, -1), PICKED),
    (lambda: gather(X, [0, -2, -1], 0), [1, 4, 5]),
    (lambda: gather(X, [3, 10, -20], 0), [4, 0, 0]),
    (lambda: gather_nd(SQUARE, [[0, 0], [1, 0]]), [1, 3]),
    (lambda: gather_nd(SQUARE, [[1], [0]]), [[3, 4], [1, 2]]),
    (lambda: gather_nd(SQUARE, [[[1]], [[0]]]), [[[3, 4]], [[1, 2]]]),
    (lambda: gather_nd(SQUARE, [[1], [0]], 1), [2, 3]),
    (lambda: gather_nd(numbered([2, 3, 4], 1), [[1], [0]], 1), [[5, 6, 7, 8], [13, 14, 15, 16]]),
    (
        lambda: gather_nd(numbered([2, 3, 4], 1), np.reshape([1, 0, 2, 0, 2, 2], (2, 3, 1, 1)), 2),
        [[[2], [5], [11]], [[13], [19], [23]]],
    ),
    (
        lambda: gather_nd(numbered([1, 2, 2, 4], 1), [[[[1], [0]], [[3], [2]]]], 3),
        [[[2, 5], [12, 15]]],
    ),
    (lambda: gather_elements(SQUARE, [[0, 1], [0, 0]], 0), [[1, 4], [1, 2]]),
    (lambda: gather_elements([[1, 7], [4, 3]], [[1, 1, 0], [1, 0, 1]], 1), [[7, 7, 1], [3, 4, 3]]),
    (
        lambda: gather_elements(numbered([3, 3], 1), [[1, 0, 1], [1, 2, 0]], 0),
        [[4, 2, 6], [4, 8, 3]],
    ),
    (
        lambda: scatter_update(
            [[-1, 1, -1, 3, 4], [-1, 6, -1, 8, 9], [-1, 11, 1, 13, 14]],
            [0, 2],
            [[1, 1], [1, 1], [1, 2]],
            [1],
        ),
        [[1, 1, 1, 3, 4], [1, 6, 1, 8, 9], [1, 11, 2, 13, 14]],
    ),
    (lambda: elements([2, 3, 4, 6], [1, 0, 0, -2, -1, 2], TENS, [0], "sum"), [52, 13, 104, 76]),
    (lambda: updates_only([2, 3, 4, 6], [1, 0, 0, 2, 3, 2], TENS, [0], "sum"), [50, 10, 100, 70]),
    (
        lambda: elements(np.full((3, 4), 0), [[1, 2], [0, 3]], TEENS, [1]),
        [[0, 11, 12, 0], [13, 0, 0, 14], [0, 0, 0, 0]],
    ),
    (
        lambda: elements(np.full((3, 4), 1), [[1, 1], [0, 3]], TEENS, [1], "sum"),
        [[1, 24, 1, 1], [14, 1, 1, 15], [1, 1, 1, 1]],
    ),
    (
        lambda: elements(np.full((3, 4), 2), [[1, 1], [0, 3]], TEENS, [1], "prod"),
        [[2, 264, 2, 2], [26, 2, 2, 28], [2, 2, 2, 2]],
    ),
    (lambda: roll(TALL, 1, 0), [[10, 11, 12], [1, 2, 3], [4, 5, 6], [7, 8, 9]]),
    (lambda: roll(TALL, [-1, 2], [0, 1]), [[5, 6, 4], [8, 9, 7], [11, 12, 10], [2, 3, 1]]),
    (lambda: roll(TALL, [1, 2, 1], [0, 1, 0]), [[8, 9, 7], [11, 12, 10], [2, 3, 1], [5, 6, 4]]),
    (
        lambda: mixed_pads(pad_mode="constant"),
        [[0] * 6, [0] * 6, [2, 3, 4, 0, 0, 0], [6, 7, 8, 0, 0, 0]],
    ),
    (lambda: mixed_pads(pad_mode="edge"), [*[[2, 3, 4, 4, 4, 4]] * 3, [6, 7, 8, 8, 8, 8]]),
    (
        lambda: mixed_pads(pad_mode="reflect"),
        [[10, 11, 12, 11, 10, 9], [6, 7, 8, 7, 6, 5], [2, 3, 4, 3, 2, 1], [6, 7, 8, 7, 6, 5]],
    ),
    (
        lambda: mixed_pads(pad_mode="symmetric"),
        [[6, 7, 8, 8, 7, 6], [2, 3, 4, 4, 3, 2], [2, 3, 4, 4, 3, 2], [6, 7, 8, 8, 7, 6]],
    ),
    (lambda: edge(numbered([3, 4], 1), [-1, -1], [-1, -1]), [[6, 7]]),
    (lambda: variadic_split(numbered([6], 1), 0, [-1, 2])[0], [1, 2, 3, 4]),
    (
        lambda: tensorflow.gather(
            [[0, 0, 1, 0, 2], [3, 0, 0, 0, 4], [0, 5, 0, 6, 0]], [[2, 4], [0, 4], [1, 3]], 1, 1
        ),
        [[1, 2], [3, 4], [5, 6]],
    ),
]

CORNERS = [
    (lambda: gather(M[:, :0], [0, -1], 1), [[0, 0], [0, 0]]),
    (lambda: gather(X, np.uint64([2**64 - 1, 1]), 0), [0, 2]),
    (lambda: gather(numbered([300]), np.int8([-1, 127]), 0), [299, 127]),
    (lambda: gather(M, np.zeros((2, 0), int), 1, 1), [[], []]),
    (lambda: scatter_update(M, [], [], 0), M.tolist()),
    (lambda: scatter_update(X, [0, 0], [9, 9], 0), [9, 2, 3, 4, 5]),
    (lambda: updates_only([1, 2], [0], [9], 0), [9, 2]),
    (lambda: updates_only([5, 5], [0, 0], [2, 3], 0, "prod"), [6, 5]),
    (lambda: updates_only([0, 0], [0, 0], [3, 2], 0, "min"), [2, 0]),
    (lambda: updates_only([NAN, 0], [0, 0], [-3, -2], 0, "max"), [-2, 0]),
    (lambda: updates_only([9, 9, 9], [0, 1, 0], [2, 7, 5], 0, "mean"), [3, 7, 9]),
    (lambda: updates_only([True, True], [0], [False], 0, "sum"), [False, True]),
    (lambda: np.signbit(updates_only([1.0], [0], [-0.0], 0, "sum")), [True]),
    (lambda: roll(X, [2**63 - 1] * 2, [0, 0]), [2, 3, 4, 5, 1]),
    (lambda: roll(M[:, :0], 1, 1), [[], []]),
    (lambda: roll(7, [], []), 7),
    (lambda: edge(X, [-4], [-4]), []),
    (lambda: constant(X, [-6], np.uint8([3]), 9), [9, 9]),
    (lambda: symmetric([1, 2], [2], [-2]), [2, 1]),
    (lambda: constant(7, [], []), 7),
    (lambda: variadic_split(M, [-1], np.int8([3, -1]))[1], [[], []]),
    (lambda: tensorflow.gather(M, [2, 0], 1, 1), [3, 4]),
    (lambda: tensorflow.gather(X, [[1]], 0, -2), [[2]]),
]

# The text's answer to inputs on which the CPU plugin of OpenVINO 2026.5 does what the key says.
PLUGIN_FAULTS = {
    "crashes on a batch of one": (lambda: gather([[1, 2, 3]], [1], 1, 1), [2]),
    "reads past the data": (lambda: gather([1, 2], [1, 2], 0), [2, 0]),
    "ignores the index": (lambda: gather([[1], [2]], [0, 1], 1, 1), [1, 0]),
    "leaves the result unwritten": (lambda: gather_nd(M, [[]]), [M.tolist()]),
    "refuses a scalar index": (lambda: scatter_update(M, 1, [8, 9], 1), [[1, 8, 3], [4, 9, 6]]),
    "rounds a mean toward zero": (lambda: elements([0], [0], [-1], 0, "mean"), [-1]),
    "makes an infinity finite": (lambda: updates_only([0.0], [0], [np.inf], 0, "min"), [np.inf]),
    "overflows a sum of shifts": (lambda: roll(M[0], [2**31 - 1] * 2, [0, 0]), [2, 3, 1]),
    "refuses a scalar shift": (lambda: roll(M, 1, [0, 1]), [[6, 4, 5], [3, 1, 2]]),
}

INVALID = [
    ("openvino.Gather/rank", lambda: gather(7, 0, 0)),
    ("openvino.Gather/axis", lambda: gather(X, 0, 1)),
    ("openvino.Gather/axis-shape", lambda: gather(X, 0, [0, 0])),
    ("openvino.Gather/index-type", lambda: gather(X, [0.0], 0)),
    ("openvino.Gather/batch-dims", lambda: gather(M, [0, 0], 1, 2)),
    ("openvino.Gather/batch-dims", lambda: gather(X, [[1]], 0, -2)),
    ("openvino.Gather/batch-axis", lambda: gather(M, [0, 9], -2, 1)),
    ("openvino.Gather/batch-shape", lambda: gather(M, [0], 1, 1)),
    ("openvino.GatherND/index", lambda: gather_nd(X, [5])),
    ("openvino.GatherND/depth", lambda: gather_nd(M, [[0, 0], [0, 0]], 1)),
    ("openvino.GatherND/batch-dims", lambda: gather_nd(M, [[0], [0]], -1)),
    ("openvino.GatherND/batch-shape", lambda: gather_nd(M, [[0]], 1)),
    ("openvino.GatherElements/index", lambda: gather_elements(X, [-6], 0)),
    ("openvino.GatherElements/index-type", lambda: gather_elements(X, np.int8([0]), 0)),
    ("openvino.GatherElements/indices-rank", lambda: gather_elements(M, [0], 1)),
    ("openvino.GatherElements/indices-shape", lambda: gather_elements(M, [[0]], 1)),
    ("openvino.ScatterUpdate/negative-index", lambda: scatter_update(X, [-1], [9], 0)),
    ("openvino.ScatterUpdate/index", lambda: scatter_update(X, [5], [9], 0)),
    ("openvino.ScatterUpdate/updates-shape", lambda: scatter_update(M, [0], [8, 9], 1)),
    ("openvino.ScatterUpdate/dtype", lambda: scatter_update(["a"], [0], ["b"], 0)),
    ("openvino.ScatterElementsUpdate/index", lambda: elements(X, [5], [9], 0)),
    (
        "openvino.ScatterElementsUpdate/indices-shape",
        lambda: elements([[1]], [[0, 0]], [[8, 9]], 0),
    ),
    ("openvino.ScatterElementsUpdate/updates-shape", lambda: elements(X, [0], [8, 9], 0)),
    ("openvino.ScatterElementsUpdate/reduction", lambda: elements(X, [0], [9], 0, "sub")),
    ("openvino.ScatterElementsUpdate/use-init-val", lambda: elements(X, [0], [9], 0, "sum", "no")),
    ("openvino.ScatterElementsUpdate/mean-dtype", lambda: elements([True], [0], [True], 0, "mean")),
    ("openvino.Roll/axis", lambda: roll(X, 1, 1)),
    ("openvino.Roll/lengths", lambda: roll(X, [1], 0)),
    ("openvino.Roll/lengths", lambda: roll(X, [1, 2], [0])),
    ("openvino.Roll/shift-rank", lambda: roll(X, [[1]], [0])),
    ("openvino.Roll/axes-rank", lambda: roll(X, 1, [[0]])),
    ("openvino.Roll/index-type", lambda: roll(X, np.int8(1), 0)),
    ("openvino.Pad/mode", lambda: pad(X, [0], [0], pad_mode="wrap")),
    ("openvino.Pad/lengths", lambda: constant(M, [0, 0], [0])),
    ("openvino.Pad/dtype", lambda: constant(["a"], [0], [0])),
    ("openvino.Pad/value-shape", lambda: constant(X, [0], [0], [9])),
    ("openvino.Pad/mirror-past-axis", lambda: reflect(X, [5], [0])),
    ("openvino.Pad/mirror-past-axis", lambda: symmetric(X, [0], [6])),
    ("openvino.VariadicSplit/rank", lambda: variadic_split(7, 0, [1])),
    ("openvino.VariadicSplit/axis", lambda: variadic_split(X, 1, [5])),
    ("openvino.VariadicSplit/outputs", lambda: variadic_split(X[:0], 0, [])),
    ("openvino.VariadicSplit/sum", lambda: variadic_split(X, 0, [2, 2])),
    ("openvino.VariadicSplit/sum", lambda: variadic_split(X, 0, [6, -1])),
    ("openvino.VariadicSplit/negative-length", lambda: variadic_split(X, 0, [-1, -1])),
    ("tensorflow.GatherV2/batch-dims", lambda: tensorflow.gather(M, [0, 0], 1, -2)),
    ("tensorflow.GatherV2/batch-axis", lambda: tensorflow.gather(M, [0, 0], batch_dims=1)),
    ("tensorflow.GatherV2/batch-shape", lambda: tensorflow.gather(M, [0], 1, 1)),
    ("tensorflow.GatherV2/index", lambda: tensorflow.gather(M, [3, 0], 1, 1)),
]

UNSPECIFIED = [
    ("Gather/string", lambda: gather(["a"], [0, 1], 0), ["a", ""]),
    ("ScatterUpdate/duplicates", lambda: scatter_update([1], [0, 0], [8, 9], 0), [9]),
    ("ScatterUpdate/bool", lambda: scatter_update([False], [0], [True], 0), [True]),
    ("ScatterElementsUpdate/duplicates", lambda: elements([1], [0, -1], [8, 9], 0), [9]),
    ("ScatterElementsUpdate/bool", lambda: elements([False], [0], [True], 0, "max"), [True]),
    ("ScatterElementsUpdate/string", lambda: updates_only(["a"], [0], ["bc"], 0, "sum"), ["bc"]),
    ("Roll/one-shift", lambda: roll(M, [1], [0, 1]), [[6, 4, 5], [3, 1, 2]]),
    ("Pad/bool", lambda: constant([True], [1], [0]), [False, True]),
    ("Pad/empty-axis", lambda: edge(X[:0], [1], [0]), None),
    ("Pad/unused-value", lambda: edge([1], [1], [0], 9), [1, 1]),
    ("Pad/removes-past-axis", lambda: symmetric([1, 2], [-3], [2]), [1]),
]


@pytest.mark.parametrize(("call", "expected"), [*EXAMPLES, *CORNERS])
def test_value(call, expected):
    assert call().tolist() == expected


@pytest.mark.parametrize(("call", "expected"), PLUGIN_FAULTS.values(), ids=PLUGIN_FAULTS)
def test_the_text_wins_over_the_plugin(call, expected):
    assert call().tolist() == expected


@pytest.mark.parametrize(("rule", "call"), INVALID)
def test_invalid(rule, call):
    with pytest.raises(refops.InvalidArgument) as raised:
        call()
    assert raised.value.rule == rule


@pytest.mark.parametrize(("rule", "call", "in_order"), UNSPECIFIED)
def test_unspecified(rule, call, in_order):
    with pytest.raises(refops.UnspecifiedResult) as raised:
        call()
    result = raised.value.result
    assert raised.value.rule == f"openvino.{rule}"
    assert (None if result is None else result.tolist()) == in_order


@pytest.mark.parametrize(
    ("rule", "call"),
    [
        ("mean-of-many", lambda: elements([1, 2, 3], [0, 1, 0], [4, 5, 6], 0, "mean")),
        ("mean-of-many", lambda: updates_only([1, 2, 3], [0, 0, 0, 1, 1], X, 0, "mean")),
        ("nan", lambda: updates_only([1, NAN, NAN], [0, 1], [NAN, 2], 0, "max")),
    ],
)
def test_only_the_elements_concerned_are_open(rule, call):
    with pytest.raises(refops.UnspecifiedResult) as raised:
        call()
    assert raised.value.rule == f"openvino.ScatterElementsUpdate/{rule}"
    assert raised.value.where.tolist() == [True, False, False]


@pytest.mark.parametrize("reduction", ["sum", "prod", "min", "max", "mean"])
def test_the_writes_give_the_result_and_hold_no_unused_data(reduction):
    inputs = ([NAN, NAN, 7], [0, 1, 0], [2, 3, 5], 0, reduction, False)
    writes = scatter_elements_update_writes(*inputs)
    assert not np.isnan(writes.data).any()
    assert_same(apply_writes("", writes, REDUCTIONS[reduction]), elements(*inputs))


@pytest.mark.parametrize("dtype", ["uint8", "uint64", "float16", ml_dtypes.bfloat16])
@pytest.mark.parametrize(
    "call",
    [
        lambda x: gather(x, [[2, 9], [0, 1]], 1, 1),
        lambda x: gather_nd(x, [[]]),
        lambda x: gather_elements(x, [[0, 1, 0]], 0),
        lambda x: scatter_update(x, [1, 0], x, 0),
        lambda x: updates_only(x, [[1, 1, 0]], x[:1], 0, "sum"),
        lambda x: roll(x, 0, 0),
        lambda x: edge(x, [0, 0], [0, 0]),
        lambda x: variadic_split(x, 0, [-1])[0],
    ],
)
def test_the_result_is_a_new_array_of_the_same_dtype(call, dtype):
    data = np.asfortranarray(M.astype(dtype))
    data.flags.writeable = False
    result = call(data)
    assert_same(result, call(M).astype(dtype))
    assert not np.shares_memory(result, data)
