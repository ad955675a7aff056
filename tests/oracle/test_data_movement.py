"""The operators that move data: each refusal by its rule, and the corners."""

import itertools
import random

import ml_dtypes
import numpy as np
import pytest

import refops
from oracle.arrays import assert_same, numbered
from refops.dialects import onnx
from refops.padding import MODES, pad_axes

X = numbered([4], 1)
M = numbered([2, 3], 1)
F = X.astype(np.float32)
IMAGE = numbered([1, 4, 2, 3])
EMPTY = np.zeros((0, 3))
TALL = np.broadcast_to(np.int8(0), (2**31, 1))
NAN, MAX = float("nan"), 2**63 - 1

INVALID = [
    ("Split/axis", lambda: onnx.split(7, [1])),
    ("Split/sum", lambda: onnx.split(X, [1, 2])),
    ("Split/negative-length", lambda: onnx.split(X, [5, -1])),
    ("Split/split-or-num-outputs", lambda: onnx.split(X, [2, 2], num_outputs=2)),
    ("Split/split-or-num-outputs", lambda: onnx.split(X, outputs=2, opset=18)),
    ("Split/uneven", lambda: onnx.split(X, outputs=3, opset=13)),
    ("Split/outputs", lambda: onnx.split(X, opset=13)),
    ("Split/outputs", lambda: onnx.split(X, num_outputs=0)),
    ("Split/outputs", lambda: onnx.split(X, num_outputs=2, outputs=4)),
    ("Split/opset", lambda: onnx.split(X, num_outputs=2, opset=17)),
    ("Split/index-type", lambda: onnx.split(X, np.int32([2, 2]))),
    ("Split/size", lambda: onnx.split(EMPTY, num_outputs=2**40)),
    ("Concat/inputs", lambda: onnx.concat([], 0)),
    ("Concat/axis", lambda: onnx.concat([X], 1)),
    ("Concat/axis", lambda: onnx.concat([M], opset=4)),
    ("Concat/shape", lambda: onnx.concat([M, M[:, :0]], 0)),
    ("Concat/shape", lambda: onnx.concat([M, X[:2]], 1)),
    ("Concat/dtype", lambda: onnx.concat([X, F], 0)),
    ("Concat/size", lambda: onnx.concat([TALL, TALL], 0)),
    ("Pad/lengths", lambda: onnx.pad(M, [1, 1])),
    ("Pad/axis", lambda: onnx.pad(M, [1, 1], axes=[2])),
    ("Pad/mode", lambda: onnx.pad(X, [1, 1], mode="symmetric")),
    ("Pad/negative-length", lambda: onnx.pad(X, [-3, -2])),
    ("Pad/negative-length", lambda: onnx.pad(X, [-3, -2], mode="edge")),
    ("Pad/value-shape", lambda: onnx.pad(X, [1, 1], [8, 9])),
    ("Pad/dtype", lambda: onnx.pad(X, [1, 1], np.float32(0))),
    ("Pad/index-type", lambda: onnx.pad(X, np.int32([1, 1]))),
    ("Pad/opset", lambda: onnx.pad(X, [1, 1], mode="wrap", opset=18)),
    ("Pad/opset", lambda: onnx.pad(X, [1, 1], axes=[0], opset=17)),
    ("Pad/size", lambda: onnx.pad(X, [MAX, MAX], mode="edge")),
    ("Pad/size", lambda: onnx.pad(X, [2**31 - 3, 0])),
    ("CenterCropPad/lengths", lambda: onnx.center_crop_pad(M, [2])),
    ("CenterCropPad/shape", lambda: onnx.center_crop_pad(X, [-1])),
    ("CenterCropPad/size", lambda: onnx.center_crop_pad(X, [MAX])),
    ("Tile/lengths", lambda: onnx.tile(M, [2])),
    ("Tile/repeats", lambda: onnx.tile(X, [-1])),
    ("Tile/size", lambda: onnx.tile(X, [2**62])),
    ("Tile/size", lambda: onnx.tile(M, [0, 2**62])),
    ("Expand/broadcast", lambda: onnx.expand(X, [0])),
    ("Expand/shape", lambda: onnx.expand(X, [-1])),
    ("Expand/rank", lambda: onnx.expand(7, [1] * 65)),
    ("Expand/size", lambda: onnx.expand(X, [2**30, 1])),
    ("Where/broadcast", lambda: onnx.where([True], X, M)),
    ("Where/condition-type", lambda: onnx.where([1], X, X)),
    ("Where/dtype", lambda: onnx.where([True], X, F)),
    ("Where/size", lambda: onnx.where([True], TALL, TALL.T)),
    ("Transpose/perm", lambda: onnx.transpose(M, [0, 0])),
    ("Transpose/perm", lambda: onnx.transpose(M, [-1, 0])),
    ("Reshape/shape", lambda: onnx.reshape(X, [-1, -1])),
    ("Reshape/shape", lambda: onnx.reshape(X, [-2, -2])),
    ("Reshape/shape", lambda: onnx.reshape(EMPTY, [0, -1], 1)),
    ("Reshape/zero", lambda: onnx.reshape(X, [4, 0])),
    ("Reshape/count", lambda: onnx.reshape(X, [3, -1])),
    ("Reshape/count", lambda: onnx.reshape(EMPTY, [2**32, 2**32])),
    ("Reshape/opset", lambda: onnx.reshape(X, [4], 1, opset=13)),
    ("Reshape/size", lambda: onnx.reshape(EMPTY, [0, MAX, MAX])),
    ("Flatten/axis", lambda: onnx.flatten(M, -3)),
    ("Flatten/axis", lambda: onnx.flatten(7)),
    ("Flatten/opset", lambda: onnx.flatten(M, -1, opset=10)),
    ("Squeeze/length", lambda: onnx.squeeze(M, [0])),
    ("Squeeze/axis", lambda: onnx.squeeze([7], [1])),
    ("Squeeze/opset", lambda: onnx.squeeze([7], [-1], opset=10)),
    ("Unsqueeze/repeated-axis", lambda: onnx.unsqueeze(X, [0, -3])),
    ("Unsqueeze/axis", lambda: onnx.unsqueeze(X, [2])),
    ("Unsqueeze/list", lambda: onnx.unsqueeze(X, np.array(0))),
    ("Unsqueeze/opset", lambda: onnx.unsqueeze(X, [-1], opset=10)),
    ("Shape/opset", lambda: onnx.shape(M, end=1, opset=14)),
    ("Range/rank", lambda: onnx.range([0, 1], 2, 1)),
    ("Range/dtype", lambda: onnx.range(np.int32(0), np.int64(2), 1)),
    ("Range/dtype", lambda: refops.range(False, True, True)),
    ("Range/opset", lambda: onnx.range(0, 2, 1, stash_type=11, opset=26)),
    ("Range/size", lambda: onnx.range(0, 2**31 + 1, 1)),
    ("Range/size", lambda: onnx.range(0, 1e300, 1e-300)),
    ("Compress/rank", lambda: onnx.compress(7, [True])),
    ("Compress/axis", lambda: onnx.compress(X, [True], 1)),
    ("Compress/condition-rank", lambda: onnx.compress(X, True)),
    ("Compress/condition-type", lambda: onnx.compress(X, [1])),
    ("OneHot/values-shape", lambda: onnx.one_hot([0], 2, X)),
    ("OneHot/depth", lambda: onnx.one_hot([0], -1, [0, 1])),
    ("OneHot/depth-shape", lambda: onnx.one_hot([0], [2, 2], [0, 1])),
    ("OneHot/axis", lambda: onnx.one_hot([0], 2, [0, 1], 2)),
    ("OneHot/index-type", lambda: onnx.one_hot([True], 2, [0, 1])),
    ("OneHot/size", lambda: onnx.one_hot([0], MAX, [0, 1])),
    ("EyeLike/rank", lambda: onnx.eye_like(X)),
    ("EyeLike/dtype", lambda: onnx.eye_like(M, 8)),
    ("EyeLike/dtype", lambda: onnx.eye_like(M, np.complex64)),
    ("EyeLike/opset", lambda: onnx.eye_like(M, 16, opset=21)),
    ("ReverseSequence/rank", lambda: onnx.reverse_sequence(X, [1])),
    ("ReverseSequence/axis", lambda: onnx.reverse_sequence(M, [1, 1], 0, 0)),
    ("ReverseSequence/lengths", lambda: onnx.reverse_sequence(M, [1, 1])),
    ("DepthToSpace/rank", lambda: onnx.depth_to_space(M, 1)),
    ("DepthToSpace/blocksize", lambda: onnx.depth_to_space(IMAGE, -2)),
    ("DepthToSpace/uneven", lambda: onnx.depth_to_space(IMAGE, 4)),
    ("DepthToSpace/mode", lambda: onnx.depth_to_space(IMAGE, 2, "crd")),
    ("DepthToSpace/opset", lambda: onnx.depth_to_space(IMAGE, 2, "CRD", opset=10)),
    ("SpaceToDepth/uneven", lambda: onnx.space_to_depth(IMAGE, 2)),
    ("SpaceToDepth/opset", lambda: onnx.space_to_depth(IMAGE, 1, "CRD", opset=27)),
    ("TensorScatter/axis", lambda: onnx.tensor_scatter(M, M)),
    ("TensorScatter/mode", lambda: onnx.tensor_scatter(M, M, None, 1, "wrap")),
    ("TensorScatter/update-shape", lambda: onnx.tensor_scatter(M[:, :2], M, None, 1, "circular")),
    ("TensorScatter/update-shape", lambda: onnx.tensor_scatter(M, M[:1], axis=1)),
    ("TensorScatter/lengths", lambda: onnx.tensor_scatter(M, M, [0], 1)),
    ("TensorScatter/index", lambda: onnx.tensor_scatter(M, M[:, :2], [0, 2], 1)),
    ("Scatter/index", lambda: onnx.scatter(X, [4], [9])),
    ("Scatter/opset", lambda: onnx.scatter(X, [0], [9], opset=11)),
]

UNSPECIFIED = [
    ("Split/no-last-part", lambda: onnx.split(X, num_outputs=3), None),
    ("Split/no-last-part", lambda: onnx.split(numbered([5]), num_outputs=4), None),
    ("Split/negative-axis", lambda: onnx.split(X, [4], -1, opset=10), None),
    ("Concat/negative-axis", lambda: onnx.concat([[1], [2]], -1, opset=10), [1, 2]),
    ("Pad/reflect-past-axis", lambda: onnx.pad([1, 2], [2, 0], mode="reflect"), [1, 2, 1, 2]),
    ("Pad/empty-axis", lambda: onnx.pad(EMPTY, [1, 0, 0, 0], mode="edge"), None),
    ("Pad/reflect-past-axis", lambda: onnx.pad(X, [-2, 2], mode="reflect"), [3, 4, 3, 4]),
    ("Pad/empty-axis", lambda: onnx.pad(X, [1, -4], mode="edge"), None),
    ("Pad/removes-past-axis", lambda: onnx.pad(X, [-5, 2], mode="edge"), None),
    ("Pad/repeated-axis", lambda: onnx.pad(X, [0] * 4, axes=[0, -1]), None),
    ("Pad/scalar", lambda: onnx.pad(7, []), 7),
    ("Pad/one-element", lambda: onnx.pad([1], [1, 0], [9]), [9, 1]),
    ("Pad/no-zero", lambda: onnx.pad(np.ones(0, ml_dtypes.float8_e8m0fnu), [1, 0]), [2**-127]),
    ("Pad/version-1", lambda: onnx.pad([[1.0]], [0, 0, 2, 0], opset=1), None),
    ("CenterCropPad/string", lambda: onnx.center_crop_pad(["a"], [2]), ["a", ""]),
    ("CenterCropPad/repeated-axis", lambda: onnx.center_crop_pad(X, [1, 1], [0, 0]), None),
    ("CenterCropPad/scalar", lambda: onnx.center_crop_pad(7, []), 7),
    ("Tile/version-1", lambda: onnx.tile(F, [2], opset=5), None),
    ("Reshape/any-length", lambda: onnx.reshape(EMPTY, [0, -1]), None),
    ("Reshape/allowzero", lambda: onnx.reshape(EMPTY, [0, 3], 2), None),
    ("Squeeze/repeated-axis", lambda: onnx.squeeze([7], [0, -1]), 7),
    ("Squeeze/empty-axes", lambda: onnx.squeeze([7], [], opset=12), [7]),
    ("Unsqueeze/empty-axes", lambda: onnx.unsqueeze([7], [], opset=12), [7]),
    ("Range/zero-delta", lambda: onnx.range(0, 1, 0), None),
    ("Range/not-finite", lambda: onnx.range(0, NAN, 1), None),
    ("Range/overflow", lambda: onnx.range(-MAX, MAX, MAX), [-MAX, 0]),
    ("Range/stash-type", lambda: onnx.range(*np.float16([0, 2, 1]), stash_type=-1), [0, 1]),
    ("Range/one-element", lambda: onnx.range([0], 2, 1), [0, 1]),
    ("Range/inexact-count", lambda: onnx.range(-1e-30, 1, 1), [-1e-30, 1]),
    ("Range/inexact", lambda: onnx.range(0, 0.35, 0.1), [0, 0.1, 0.2, 3 * 0.1]),
    ("Range/inexact", lambda: onnx.range(-0.0, 1, 1), [0]),
    ("NonZero/string", lambda: onnx.non_zero(["", "a"]), [[1]]),
    ("Compress/long-condition", lambda: onnx.compress([7], [True, False]), [7]),
    ("Compress/negative-axis", lambda: onnx.compress([7], [True], -1, opset=10), [7]),
    ("OneHot/cast", lambda: onnx.one_hot([-0.5], 2, [0, 1]), [[1, 0]]),
    ("OneHot/cast", lambda: onnx.one_hot([0], 2.5, [0, 1]), None),
    ("OneHot/zero-depth", lambda: onnx.one_hot([0], 0, [0, 1]), [[]]),
    ("OneHot/scalar", lambda: onnx.one_hot(0, 2, [0, 1]), [1, 0]),
    ("OneHot/negative-index", lambda: onnx.one_hot([-1, 0.5], 2, [0, 1], opset=10), None),
    ("OneHot/negative-axis", lambda: onnx.one_hot([0], 1, [0, 1], -2, opset=10), [[1]]),
    ("ReverseSequence/length", lambda: onnx.reverse_sequence(M, [1, 1, 3]), None),
    ("ReverseSequence/length", lambda: onnx.reverse_sequence(M, [1, 1, -1]), None),
    (
        "TensorScatter/negative-index",
        lambda: onnx.tensor_scatter([X], [[9]], [-3], 1),
        [[1, 9, 3, 4]],
    ),
    ("Scatter/negative-index", lambda: onnx.scatter(X, [-1], [9]), [1, 2, 3, 9]),
    ("Scatter/duplicates", lambda: onnx.scatter(X, [0, 0], [8, 9]), [9, 2, 3, 4]),
]

VALUES = [
    (lambda: onnx.pad(M, [0, 5, 0, 0], mode="wrap", opset=19)[0], [2, 3, 1, 2, 3, 1, 2, 3]),
    (lambda: [len(part) for part in onnx.split(numbered([8]), num_outputs=3, opset=18)], [3, 3, 2]),
    (
        lambda: onnx.scatter(numbered([3, 2, 2], 1), [[[2], [0]]], [[[50], [51]]], 0, opset=10),
        [[[1, 2], [51, 4]], [[5, 6], [7, 8]], [[50, 10], [11, 12]]],
    ),
    (lambda: [part.shape for part in onnx.split(EMPTY, num_outputs=2)], [[0, 3], [0, 3]]),
    (lambda: onnx.concat([[[1.0]], [[2]]], opset=1), [[1, 2]]),
    (lambda: onnx.concat([["a"], ["longer"]], 0), ["a", "longer"]),
    (lambda: onnx.pad(["a"], [1, 0], "longer"), ["longer", "a"]),
    (lambda: onnx.pad(X, [-1, 2], mode="reflect"), [2, 3, 4, 3, 2]),
    (lambda: onnx.pad(X, [-1, 1], mode="wrap"), [2, 3, 4, 2]),
    (lambda: onnx.pad(X, [-MAX, MAX], 9), [9] * 4),
    (lambda: onnx.pad(X, [0, -4], mode="reflect"), []),
    (lambda: onnx.pad([1.0], [1, 0], 0.1, opset=10), [float(np.float32(0.1)), 1]),
    (lambda: onnx.pad(EMPTY, [0, 2**40, 0, 0], mode="wrap").shape, [0, 2**40 + 3]),
    (lambda: onnx.reshape(EMPTY, [3, -1]).shape, [3, 0]),
    (lambda: onnx.flatten(np.zeros((0, 4, 2)), 2).shape, [0, 2]),
    (lambda: onnx.squeeze([7], [], opset=13), [7]),
    (lambda: onnx.squeeze([[[7]]], [2, 0], opset=1), [7]),
    (lambda: onnx.unsqueeze(X, [2, -3], opset=11).shape, [1, 4, 1]),
    (lambda: onnx.shape(M, -MAX, MAX), [2, 3]),
    (lambda: onnx.range(MAX - 2, MAX, 1), [MAX - 2, MAX - 1]),
    (lambda: onnx.range(np.float16(2048), 2052, 1), [2048, 2048, 2050, 2052]),
    (lambda: onnx.non_zero(0).shape, [0, 0]),
    (lambda: onnx.non_zero(np.array([-0.0, NAN, 1e-40], ml_dtypes.bfloat16)), [[1, 2]]),
    (lambda: onnx.non_zero([0j, 1j]), [[1]]),
    (lambda: onnx.one_hot(np.uint64([2**64 - 1]), [2], [0, 1]), [[0, 0]]),
    (lambda: onnx.one_hot(np.int8([-1]), 200, [0, 1]).argmax(), 199),
    (lambda: onnx.eye_like(M, k=-MAX).sum(), 0),
    (lambda: onnx.eye_like(M, 16).dtype.name, "bfloat16"),
    (lambda: onnx.tensor_scatter([X[:3]], [[8, 9]], [MAX], 1, "circular"), [[1, 8, 9]]),
]


@pytest.mark.parametrize(("rule", "call"), INVALID)
def test_invalid(rule, call):
    with pytest.raises(refops.InvalidArgument) as raised:
        call()
    assert raised.value.rule == f"onnx.{rule}"


@pytest.mark.parametrize(("rule", "call", "in_order"), UNSPECIFIED)
def test_unspecified(rule, call, in_order):
    with pytest.raises(refops.UnspecifiedResult) as raised:
        call()
    result = raised.value.result
    assert raised.value.rule == f"onnx.{rule}"
    assert (None if result is None else result.tolist()) == in_order


@pytest.mark.parametrize(("call", "expected"), VALUES)
def test_value(call, expected):
    assert np.asarray(call()).tolist() == expected


def test_an_index_that_is_no_integer_leaves_only_its_own_row_open():
    with pytest.raises(refops.UnspecifiedResult) as raised:
        onnx.one_hot([1.0, NAN, 0.5, 1e30], 2, [0, 1], axis=0)
    assert raised.value.where.tolist() == [[False, True, True, True]] * 2


@pytest.mark.parametrize("mode", MODES)
def test_padding_is_numpys_and_then_a_crop(mode):
    for size, begin, end in itertools.product(range(1, 5), range(-3, 10), range(-3, 10)):
        if size + begin + end >= 0:
            x = numbered([size], 1)
            expected = np.pad(x, 9, mode)[9 - begin : 9 + size + end]
            assert_same(pad_axes("Pad", x, [begin], [end], mode), expected)


@pytest.mark.parametrize("mode", ["constant", "edge", "wrap"])
def test_onnx_crops_first(mode):
    for begin, end in itertools.product(range(-2, 10), range(-1, 10)):
        cropped = X[max(-begin, 0) : len(X) + min(end, 0)]
        expected = np.pad(cropped, (max(begin, 0), max(end, 0)), mode)
        assert_same(refops.pad(X, [begin, end], mode=mode), expected)


@pytest.mark.parametrize("kind", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
def test_the_settled_elements_of_a_range_are_the_same_by_sum_and_by_product(kind):
    rng, settled = random.Random(0), 0
    working = np.float64 if kind is np.float64 else np.float32
    edge = 2 ** (np.finfo(working).nmant + 1)
    starts = [0, -0.0, 0.1, -3, 1000.5, *([] if kind is np.float16 else [edge - 4, -edge - 2])]
    for _ in range(400):
        start, delta = kind(rng.choice(starts)), kind(rng.choice([1, -1, 3, 0.1, -0.3, 0.125]))
        limit = kind(float(start) + float(delta) * rng.uniform(0, 20))
        try:
            result = onnx.range(start, limit, delta)
            is_open = np.zeros(result.shape, bool)
        except refops.UnspecifiedResult as unspecified:
            result, is_open = unspecified.result, unspecified.where
        if is_open is not None:
            steps = np.full(len(result), delta, working)
            by_product = working(start) + np.arange(len(result), dtype=working) * steps
            steps[:1] = start
            for other in (by_product, np.add.accumulate(steps)):
                assert_same(result[~is_open], other.astype(kind)[~is_open])
            settled += np.count_nonzero(~is_open)
    assert settled > 1000
