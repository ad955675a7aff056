"""The fault-free runtime is right for the operators that it holds to their schemas."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import planted
from node_tests import node_tests
from planted.kernels import SCHEMA_OPERATORS
from planted.signature import signature_of
from planted.witness import build_witness, fed_ramp, feed, op, ramp, split

ROW, MATRIX, BOX = fed_ramp(3), fed_ramp(2, 2), fed_ramp(2, 3, 1)
OFF_ON = np.array([0, 1])


def results(outputs, opset):
    model, feeds = build_witness(outputs if isinstance(outputs, list) else [outputs], opset)
    return planted.prepare(model).run(feeds[0])


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


@pytest.mark.parametrize("op_type", SCHEMA_OPERATORS)
def test_node_tests_pass(op_type):
    tests = node_tests(op_type)
    assert tests
    for test in tests:
        for inputs, expected in test.data_sets:
            outputs = planted.prepare(test.model).run(list(map(as_array, inputs)))
            for output, wanted in zip(outputs, map(as_array, expected), strict=True):
                np.testing.assert_array_equal(output, wanted, test.name, strict=True)


MOVERS = {
    "CenterCropPad": lambda x: op("CenterCropPad", x, [1, 2], axes=[2, 3]),
    "Compress": lambda x: op("Compress", x, [False, True], axis=2),
    "Concat": lambda x: op("Concat", x, x, axis=2),
    "DepthToSpace": lambda x: op("DepthToSpace", x, blocksize=2),
    "Expand": lambda x: op("Expand", x, [2, 1, 1, 1, 1]),
    "Flatten": lambda x: op("Flatten", x),
    "Pad": lambda x: op("Pad", x, [1, 3], None, [-1], mode="reflect"),
    "Reshape": lambda x: op("Reshape", x, [-1]),
    "ReverseSequence": lambda x: op("ReverseSequence", x, [0] * 4),
    "SpaceToDepth": lambda x: op("SpaceToDepth", x, blocksize=2),
    "Split": lambda x: split(2, x, axis=1, num_outputs=2),
    "Squeeze": lambda x: op("Squeeze", x),
    "TensorScatter": lambda x: op("TensorScatter", x, x),
    "Tile": lambda x: op("Tile", x, [1, 2, 1, 2]),
    "Transpose": lambda x: op("Transpose", x),
    "Unsqueeze": lambda x: op("Unsqueeze", x, [-1]),
    "Where": lambda x: op("Where", [True, False], x, x),
}


@pytest.mark.parametrize("batch", [0, 2])
@pytest.mark.parametrize("op_type", MOVERS)
def test_every_dtype_is_moved_bit_for_bit(op_type, batch):
    offsets = ramp(batch, 4, 2, 2, dtype=np.int64, first=0)
    moved = results(MOVERS[op_type](feed(offsets)), 28)
    for dtype in signature_of(op_type, 28).output_dtypes:
        if dtype.kind == "O":
            data = offsets.astype(str).astype(object)
        else:
            data = np.frombuffer(np.random.default_rng(0).bytes(32 * dtype.itemsize), dtype)
            data = data[: offsets.size].reshape(offsets.shape)
        for output, sources in zip(results(MOVERS[op_type](feed(data)), 28), moved, strict=True):
            wanted = data.take(sources)
            assert (output.dtype, output.shape) == (dtype, sources.shape)
            assert output.tobytes() == wanted.tobytes()


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
@pytest.mark.parametrize("size", [1, 2, 4])
def test_long_pads_agree_with_numpy(mode, size):
    (output,) = results(op("Pad", fed_ramp(size), [9, 7], mode=mode), 19)
    assert output.tolist() == np.pad(ramp(size), (9, 7), mode).tolist()


WORD = feed(np.array("a", object))
CORNERS = [
    (op("Concat", MATRIX, MATRIX), 1, [[1, 2, 1, 2], [3, 4, 3, 4]]),
    (op("Pad", ROW, paddings=[1, 0], value=0.5), 1, [0.5, 1, 2, 3]),
    (op("Pad", ROW, pads=[-1, 2], mode="reflect"), 2, [2, 3, 2, 3]),
    (op("Pad", ROW, [-4, 2]), 11, [0]),
    (op("Pad", op("Unsqueeze", WORD, [0]), [1, 0]), 13, ["", "a"]),
    (op("Pad", WORD, np.zeros(0, int)), 13, "a"),
    (op("Pad", fed_ramp(1, dtype=ml_dtypes.int4), [0, 1], ml_dtypes.int4(-8)), 21, [1, -8]),
    (op("Reshape", MATRIX, shape=[-1]), 1, [1, 2, 3, 4]),
    (op("Tile", MATRIX, np.float32(2), np.float32(1)), 1, [[1, 2, 1, 2], [3, 4, 3, 4]]),
    (op("Tile", WORD, np.zeros(0, int)), 6, "a"),
    (op("Where", np.True_, WORD, WORD), 9, "a"),
    (op("Flatten", WORD, axis=0), 9, [["a"]]),
    (op("Squeeze", op("Expand", WORD, [1])), 8, "a"),
    (split(2, ROW, np.float32([1, 2]))[1], 1, [2, 3]),
    (split(2, ROW, split=[3, 0])[1], 2, []),
    (op("OneHot", [-1, 1], 2, OFF_ON), 9, [[0, 0], [0, 1]]),
    (op("OneHot", [-0.5, -1.5, 2.0], [2.9], OFF_ON), 11, [[1, 0], [0, 1], [0, 0]]),
    (op("OneHot", np.uint64(2**64 - 1), 2, OFF_ON), 11, [0, 0]),
    (op("NonZero", np.array([-0.0, np.nan], ml_dtypes.bfloat16)), 13, [[1]]),
    (op("EyeLike", MATRIX, k=-(2**63)), 9, [[0, 0], [0, 0]]),
    (op("Range", 1e300, 0.0, 1.0), 11, []),
]


@pytest.mark.parametrize(("output", "opset", "expected"), CORNERS)
def test_old_forms_and_corners_follow_the_text(output, opset, expected):
    (result,) = results(output, opset)
    assert result.tolist() == expected
    assert result.shape == np.shape(expected)


INVALID = [
    (split(2, ROW), 13),
    (split(3, ROW), 18),
    (split(2, ROW, [1, 1]), 13),
    (split(2, ROW, [4, -1]), 13),
    (split(2, ROW, num_outputs=3), 18),
    (op("Concat", ROW, [1], axis=0), 13),
    (op("Concat", ROW, ROW), 4),
    (op("Pad", ROW, [1, 1], mode="wrap"), 18),
    (op("Pad", ROW, [-3, 1], mode="edge"), 18),
    (op("Pad", [1, 2], pads=[1, 1]), 2),
    (op("Tile", MATRIX, [2]), 13),
    (op("Reshape", ROW, np.int32([3])), 13),
    (op("Flatten", ROW, axis=-1), 9),
    (op("Shape", ROW, start=1), 13),
    (op("Compress", ROW, [True] * 4), 11),
    (op("OneHot", [0], 2, [0, 1, 2]), 11),
    (op("EyeLike", MATRIX, dtype=onnx.TensorProto.STRING), 22),
    (op("ReverseSequence", MATRIX, [3, 1]), 10),
    (op("DepthToSpace", fed_ramp(1, 3, 0, 1), blocksize=2), 13),
    (op("SpaceToDepth", fed_ramp(1, 1, 2, 2), blocksize=2, mode="CRD"), 13),
    (op("CenterCropPad", MATRIX, [1]), 18),
    (op("TensorScatter", BOX, BOX, [0, 1]), 24),
    (op("TensorScatter", BOX, BOX), 23),
    (op("Scatter", ROW, [3], fed_ramp(1)), 9),
]


@pytest.mark.parametrize(("outputs", "opset"), INVALID)
def test_invalid_input_is_refused(outputs, opset):
    with pytest.raises(ValueError, match=r"must|cannot|has no|needs|outside|out of bounds"):
        results(outputs, opset)
