"""Each refusal by its rule, and the corners in which the dialects differ."""

import pickle
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import refops
from refops import scatter_nd_update as scatter
from refops.dialects import mace, mindspore, ngraph, onnx, openvino, tensorflow
from refops.dialects.tensorflow import tensor_strided_slice_update as update

X = np.arange(4)
M = np.arange(6).reshape(2, 3)
DAYS = np.zeros(1, "datetime64[D]")
NAN = float("nan")


def int32(values):
    return np.array(values, np.int32)


INVALID = [
    ("onnx.Slice/step", lambda: refops.slice(X, [0], [1], [0], [0])),
    ("onnx.Slice/axis", lambda: refops.slice(X, [0], [1], [-2])),
    ("onnx.Slice/lengths", lambda: refops.slice(X, [0], [1, 2])),
    ("onnx.Slice/list", lambda: refops.slice(X, 0, 1)),
    ("onnx.Slice/integer", lambda: refops.slice(X, [0.5], [1])),
    ("onnx.Slice/integer", lambda: refops.slice(X, [0], [2**63])),
    ("onnx.Slice/tensor", lambda: refops.slice([[1], [2, 3]], [0], [1])),
    ("onnx.Slice/tensor", lambda: refops.slice(None, [], [])),
    ("onnx.Slice/index-type", lambda: refops.slice(X, int32([0]), np.array([1]))),
    ("onnx.Slice/index-type", lambda: refops.slice(X, np.int8([0]), np.int8([1]))),
    ("onnx.Slice/opset", lambda: onnx.slice(X, [0], [1], steps=[1], opset=9)),
    ("onnx.Slice/opset", lambda: onnx.slice(X.astype(ml_dtypes.bfloat16), [0], [1], opset=11)),
    ("tensorflow.StridedSlice/ellipsis", lambda: refops.strided_slice(X, [0], [1], [1], 0, 0, 5)),
    ("tensorflow.StridedSlice/stride", lambda: refops.strided_slice(X, [0], [1], [0])),
    ("tensorflow.StridedSlice/rank", lambda: refops.strided_slice(X, [0, 0], [1, 1])),
    ("tensorflow.StridedSlice/mask", lambda: refops.strided_slice(X, [0], [1], end_mask=2**31)),
    ("tensorflow.StridedSlice/mask", lambda: refops.strided_slice(X, [0], [1], end_mask=[2])),
    ("tensorflow.StridedSlice/positions", lambda: refops.strided_slice(X, [0] * 32, [0] * 32)),
    (
        "tensorflow.StridedSlice/index",
        lambda: refops.strided_slice(X, [4], [5], [1], 0, 0, 0, 0, 1),
    ),
    (
        "tensorflow.StridedSlice/shrink-stride",
        lambda: refops.strided_slice(X, [0], [1], [-1], shrink_axis_mask=1),
    ),
    ("ScatterND/index", lambda: scatter(X, [[-5]], [1])),
    ("ScatterND/index", lambda: scatter(X, np.array([[2**64 - 1]], np.uint64), [1])),
    ("ScatterND/index-type", lambda: scatter(X, [[1.0]], [1])),
    ("ScatterND/depth", lambda: scatter(X, [[0, 0]], [1])),
    ("ScatterND/rank", lambda: scatter(X, 0, 1)),
    ("ScatterND/updates-shape", lambda: scatter(M, [[0]], [1])),
    ("ScatterND/reduction", lambda: scatter(X, [[0]], [1], "avg")),
    ("ScatterND/dtype", lambda: scatter(X, [[0]], int32([1]))),
    ("ScatterND/dtype", lambda: scatter(X, [[0]], [0.5])),
    ("ScatterND/dtype", lambda: scatter(np.uint8([1]), [[0]], [-1])),
    ("ScatterND/dtype", lambda: scatter([1.0], [[0]], [1j])),
    ("ScatterND/dtype", lambda: scatter(np.float16([1]), [[0]], [70000])),
    ("ScatterND/mean-dtype", lambda: scatter([True], [[0]], [True], "mean")),
    ("onnx.ScatterND/opset", lambda: onnx.scatter_nd(X, [[0]], [1], "max", opset=16)),
    ("onnx.ScatterND/opset", lambda: onnx.scatter_nd(X, int32([[0]]), [1], opset=18)),
    ("onnx.ScatterND/reduction", lambda: onnx.scatter_nd(X, [[0]], [1], "sub")),
    ("Tril/rank", lambda: refops.tril(X)),
    ("Triu/integer", lambda: refops.triu(M, 1.5)),
    ("onnx.Trilu/k-rank", lambda: onnx.trilu(M, np.array([1]))),
    ("onnx.Trilu/opset", lambda: onnx.trilu(M, opset=13)),
    ("tensorflow.Slice/bounds", lambda: tensorflow.slice(X, [-1], [1])),
    ("tensorflow.Slice/bounds", lambda: tensorflow.slice(X, [2], [3])),
    ("tensorflow.Slice/bounds", lambda: tensorflow.slice(X, [2], [-2])),
    ("tensorflow.Slice/lengths", lambda: tensorflow.slice(M, [0], [1])),
    (
        "tensorflow.TensorScatterAdd/negative-index",
        lambda: tensorflow.tensor_scatter_nd_add(X, [[-1]], [1]),
    ),
    ("tensorflow.TensorScatterUpdate/rank", lambda: tensorflow.tensor_scatter_nd_update(X, [0], 1)),
    ("tensorflow.TensorScatterMin/depth", lambda: tensorflow.tensor_scatter_nd_min(X, [[]], [X])),
    (
        "tensorflow.TensorScatterMax/dtype",
        lambda: tensorflow.tensor_scatter_nd_max([True], [[0]], [True]),
    ),
    (
        "tensorflow.TensorScatterSub/empty-data",
        lambda: tensorflow.tensor_scatter_nd_sub(M[:, :0], [[0]], [[]]),
    ),
    (
        "openvino.StridedSlice/mask-lengths",
        lambda: openvino.strided_slice(X, [0], [1], [1], begin_mask=[0], end_mask=[0, 0]),
    ),
    ("openvino.Slice/repeated-axis", lambda: openvino.slice(X, [0, 0], [1, 1], [1, 1], [0, -1])),
    ("openvino.Slice/rank", lambda: openvino.slice(1, [], [], [])),
    ("openvino.ScatterNDUpdate/negative-index", lambda: openvino.scatter_nd_update_3(X, [-1], 1)),
    ("ngraph.Slice/bounds", lambda: ngraph.slice(X, [3], [2])),
    ("ngraph.Slice/stride", lambda: ngraph.slice(X, [0], [2], [-1])),
    ("ngraph.Slice/lengths", lambda: ngraph.slice(M, [0], [1])),
    ("mace.StridedSlice/mask", lambda: mace.strided_slice(X, [0], [1], new_axis_mask=1)),
    ("mace.StridedSlice/empty", lambda: mace.strided_slice(X, [1], [1])),
    ("mace.StridedSlice/rank", lambda: mace.strided_slice(np.ones([2] * 5), [0, 0], [1, 1])),
    ("mace.Slice/empty", lambda: mace.slice(X, [0], [0])),
    ("Gather/index", lambda: refops.gather(X, [4])),
    ("Gather/index", lambda: refops.gather(M[:0], [3], axis=1)),
    ("Gather/index-type", lambda: refops.gather(X, [True])),
    ("Gather/axis", lambda: refops.gather(X, [0], axis=1)),
    ("Gather/rank", lambda: refops.gather(7, 0)),
    ("Gather/rank", lambda: refops.gather(M, np.zeros([1] * 64, int))),
    ("GatherND/index", lambda: refops.gather_nd(M[:, :0], [[2]])),
    ("GatherND/depth", lambda: refops.gather_nd(M, [[]])),
    ("GatherND/depth", lambda: refops.gather_nd(M, [[0, 0], [0, 0]], 1)),
    ("GatherND/batch-dims", lambda: refops.gather_nd(M, [0], 1)),
    ("GatherND/batch-dims", lambda: refops.gather_nd(M, [[0]], -1)),
    ("GatherND/batch-shape", lambda: refops.gather_nd(M, [[0]] * 4, 1)),
    ("GatherND/rank", lambda: refops.gather_nd(M, 0)),
    ("GatherElements/index", lambda: refops.gather_elements(M, [[-3]])),
    ("GatherElements/axis", lambda: refops.gather_elements(M, [[0]], -3)),
    ("GatherElements/indices-rank", lambda: refops.gather_elements(M, [0])),
    ("GatherElements/indices-shape", lambda: refops.gather_elements(M, [[0] * 4])),
    ("ScatterElements/updates-shape", lambda: refops.scatter_elements(X, [0, 1], [9])),
    ("ScatterElements/index", lambda: refops.scatter_elements(X, [4], [9])),
    ("ScatterElements/dtype", lambda: refops.scatter_elements(X, [0], int32([9]))),
    ("ScatterElements/dtype", lambda: refops.scatter_elements(DAYS, [0], DAYS, 0, "add")),
    ("ScatterElements/dtype", lambda: refops.scatter_elements([1], [0], DAYS)),
    ("ScatterElements/reduction", lambda: refops.scatter_elements(X, [0], [9], 0, "avg")),
    ("onnx.Gather/index-type", lambda: onnx.gather(X, np.int8([0]))),
    ("onnx.Gather/integer", lambda: onnx.gather(X, [0], opset="13")),
    ("onnx.GatherND/opset", lambda: onnx.gather_nd(M, [[0], [0]], 1, opset=11)),
    ("onnx.GatherND/opset", lambda: onnx.gather_nd(M, int32([0]), opset=13)),
    ("onnx.GatherElements/opset", lambda: onnx.gather_elements(X, [0], opset=10)),
    ("onnx.ScatterElements/opset", lambda: onnx.scatter_elements(X, [0], [9], 0, "add", opset=13)),
    ("tensorflow.GatherV2/negative-index", lambda: tensorflow.gather(X, [-1])),
    ("tensorflow.GatherNd/negative-index", lambda: tensorflow.gather_nd(X, [-1])),
    ("tensorflow.GatherNd/empty-data", lambda: tensorflow.gather_nd(M[:, :0], [[0]])),
    ("tensorflow.TensorStridedSliceUpdate/value-shape", lambda: update(X, [0], [3], [1], [8, 9])),
    ("tensorflow.TensorStridedSliceUpdate/dtype", lambda: update(X, [0], [1], [1], [0.5])),
    ("openvino.SliceScatter/updates-shape", lambda: openvino.slice_scatter(X, [9], [0], [2], [1])),
    (
        "openvino.SliceScatter/updates-shape",
        lambda: openvino.slice_scatter(X, [], [-9], [-9], [-1]),
    ),
    ("openvino.SliceScatter/step", lambda: openvino.slice_scatter(X, [9], [0], [1], [0])),
    ("getitem/shape", lambda: refops.result_shape([-1], 0)),
    (
        "tensorflow.StridedSliceGrad/dy-shape",
        lambda: refops.strided_slice_grad([4], [0], [2], [1], [9]),
    ),
    (
        "tensorflow.StridedSliceGrad/shape",
        lambda: refops.strided_slice_grad([2**62], [0], [1], [1], [9]),
    ),
    ("getitem_grad/dy-shape", lambda: refops.getitem_grad([4], [0, 1], [9])),
    ("getitem_grad/dtype", lambda: refops.getitem_grad([4], [0], ["a"])),
    ("getitem_grad/shape", lambda: refops.getitem_grad([2**62], 0, 9)),
    ("setitem_grad/value-shape", lambda: refops.setitem_grad([0, 1], [3], X)),
    ("setitem_grad/value-shape", lambda: refops.setitem_grad(0, [1], X)),
    ("setitem_grad/dtype", lambda: refops.setitem_grad(0, [], [True])),
    ("masks_from_index/array", lambda: refops.masks_from_index(np.s_[:, [0]])),
    ("masks_from_index/array", lambda: refops.masks_from_index(True)),
    ("masks_from_index/step", lambda: refops.masks_from_index(np.s_[::0])),
    ("tensorflow.StridedSlice/positions", lambda: refops.masks_from_index((None,) * 32)),
    ("tensorflow.StridedSlice/stride", lambda: refops.index_from_masks([0], [1], [0])),
    ("mindspore.iterate/rank", lambda: mindspore.iterate(7)),
    ("mindspore.Tril/rank", lambda: mindspore.tril(X)),
    ("mindspore.Assign/value-shape", lambda: mindspore.assign(X, [9])),
    ("mindspore.Assign/dtype", lambda: mindspore.assign(X, [0.5] * 4)),
    ("mindspore.ScatterNdUpdate/index", lambda: mindspore.scatter_nd_update(X, [[4]], [9])),
    ("mindspore.ScatterNdUpdate/negative-index", lambda: mindspore.scatter_nd_update(X, [-1], 9)),
    (
        "mindspore.StridedSlice/shrink-stride",
        lambda: mindspore.strided_slice(X, [0], [1], [-1], shrink_axis_mask=1),
    ),
]

UNSPECIFIED = [
    ("onnx.Slice/repeated-axis", lambda: refops.slice(X, [0, 1], [1, 3], [0, -1]), [1, 2]),
    ("onnx.Slice/scalar", lambda: onnx.slice(7, [], []), 7),
    ("onnx.Slice/negative-axis", lambda: onnx.slice(X, [0], [1], [-1], opset=10), [0]),
    ("ScatterND/duplicates", lambda: scatter(X, [[1], [-3]], [8, 9]), [0, 9, 2, 3]),
    ("ScatterND/duplicates", lambda: scatter([1.0], [[0], [0]], [0.0, -0.0]), [-0.0]),
    ("ScatterND/string", lambda: scatter(["a"], [[0]], ["bc"], "add"), ["abc"]),
    ("ScatterND/complex", lambda: scatter([1j], [[0]], [2], "max"), [2]),
    ("onnx.ScatterND/bool", lambda: onnx.scatter_nd([False], [[0]], [True], "max"), [True]),
    ("onnx.Trilu/string", lambda: onnx.trilu([["a"], ["b"]]), [["a"], [""]]),
    (
        "openvino.StridedSlice/masked-shrink",
        lambda: openvino.strided_slice(X, [2], [3], [1], begin_mask=[1], shrink_axis_mask=[1]),
        2,
    ),
    (
        "openvino.StridedSlice/shared-ellipsis",
        lambda: openvino.strided_slice(X, [0], [0], [1], ellipsis_mask=[1], new_axis_mask=[1]),
        [0, 1, 2, 3],
    ),
    (
        "mace.StridedSlice/shrink-stride",
        lambda: mace.strided_slice(X, [1], [0], [-1], 0, 0, 0, 0, 1),
        1,
    ),
    (
        "mace.StridedSlice/padded-shrink",
        lambda: mace.strided_slice(M, [0], [1], shrink_axis_mask=2),
        [[0, 1, 2]],
    ),
    ("onnx.Gather/negative-index", lambda: onnx.gather(X, [-1], opset=10), [3]),
    (
        "ScatterElements/duplicates",
        lambda: refops.scatter_elements(X, [1, -3], [8, 9]),
        [0, 9, 2, 3],
    ),
    (
        "tensorflow.TensorStridedSliceUpdate/value-shape",
        lambda: update(X, [0], [0], [1], [8, 9]),
        [0, 1, 2, 3],
    ),
    (
        "mindspore.StridedSlice/masked-shrink",
        lambda: mindspore.strided_slice(X, [2], [3], begin_mask=1, shrink_axis_mask=1),
        2,
    ),
    (
        "mindspore.ScatterNdUpdate/duplicates",
        lambda: mindspore.scatter_nd_update(X, [[1], [1]], [8, 9]),
        [0, 9, 2, 3],
    ),
]

VALUES = [
    (lambda: refops.slice(X, [3], [2**63 - 1], steps=[-1]), []),
    (lambda: refops.slice(7, [], []), 7),
    (lambda: refops.strided_slice(X, [-9], [-9], [-1]), []),
    (lambda: refops.strided_slice(7, [0], [0], [0], new_axis_mask=1), [7]),
    (lambda: openvino.slice(X, [-9], [-9], [-1]), [0]),
    (lambda: openvino.strided_slice(X, [2], [0], [0], shrink_axis_mask=[1]), 2),
    (lambda: openvino.scatter_nd_update_15(X, [1], [9]), [0, 9, 2, 3]),
    (lambda: openvino.scatter_nd_update_15([False], [[0], [0]], [True, True], "sub"), [False]),
    (lambda: tensorflow.slice(X, [4], [-1]), []),
    (lambda: ngraph.slice(7, [], []), 7),
    (lambda: mace.strided_slice(np.ones([2, 1, 1, 1, 1]), [1], [2]).shape, [1, 1, 1, 1, 1]),
    (lambda: scatter(X, [[1], [-3]], [9, 9]), [0, 9, 2, 3]),
    (lambda: scatter(["a", "b"], [[0]], ["longer"]), ["longer", "b"]),
    (lambda: scatter(np.uint64([0, 0]), [[0], [1]], [1, 2**64 - 1]), [1, 2**64 - 1]),
    (lambda: scatter(np.int8([127, -1]), [[0], [1]], [127, -2], "mean"), [127, -2]),
    (lambda: scatter(np.float16([60000]), [[0]], [60000], "mean"), [60000]),
    (lambda: scatter(M, np.zeros((0, 1), int), []), M.tolist()),
    (lambda: scatter(np.ones(1, ml_dtypes.bfloat16), [[0], [0]], [2, 3], "mul").astype(int), [6]),
    (lambda: refops.tril([[1.0, NAN], [2.0, 3.0]]), [[1, 0], [2, 3]]),
    (lambda: mindspore.tril([[1.0, NAN], [2.0, 3.0]]), [[1, 0], [2, 3]]),
    (lambda: mindspore.tril(M, -(2**63)), [[0, 0, 0], [0, 0, 0]]),
    (lambda: tensorflow.gather_nd(X, [[], []]), [[0, 1, 2, 3]] * 2),
    (lambda: update(X, [0], [2], [1], [[[9]]]), [9, 9, 2, 3]),
    (lambda: openvino.slice_scatter(X, [9], [-9], [-9], [-1]), [9, 1, 2, 3]),
    (lambda: refops.result_shape([2**62, 3], np.s_[::-2, [0]]), [2**61, 1]),
    (lambda: refops.getitem(X, np.zeros([1] * 64, int)).ndim, 64),
    (lambda: refops.setitem(["ab", "cd"], 0, "longer"), ["lo", "cd"]),
]


@pytest.mark.parametrize(("rule", "call"), INVALID)
def test_invalid(rule, call):
    with pytest.raises(refops.InvalidArgument) as raised:
        call()
    assert raised.value.rule == rule


@pytest.mark.parametrize(("rule", "call", "in_order"), UNSPECIFIED)
def test_unspecified(rule, call, in_order):
    with pytest.raises(refops.UnspecifiedResult) as raised:
        call()
    assert (raised.value.rule, raised.value.result.tolist()) == (rule, in_order)


@pytest.mark.parametrize(("call", "expected"), VALUES)
def test_value(call, expected):
    assert np.asarray(call()).tolist() == expected


def test_nan_under_max_leaves_only_the_elements_it_meets_open():
    with pytest.raises(refops.UnspecifiedResult) as raised:
        scatter([NAN, 1.0, 2.0, NAN], [[0], [1], [2]], [0.0, NAN, 5.0], "max")
    assert raised.value.where.tolist() == [True, True, False, False]
    assert raised.value.result[2] == 5


def test_errors_survive_a_process_boundary():
    error = pickle.loads(pickle.dumps(refops.InvalidArgument("a/b", "why")))
    assert isinstance(error, ValueError)
    assert (error.rule, str(error)) == ("a/b", "a/b: why")


def test_import_loads_nothing_heavier_than_numpy():
    code = (
        "import sys, numpy; before = set(sys.modules); import refops;"
        "print(*{m.split('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(loaded) <= {"refops", "numpy"}
