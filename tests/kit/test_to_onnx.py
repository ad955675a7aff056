"""`to_onnx` is right at every size, by the oracle and on a real runtime."""

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import refops
from refops_conformance import UsageError, to_onnx
from refops_conformance.evaluate.expectation import expect
from refops_conformance.explain.question import question_of
from refops_conformance.explain.to_onnx import graph_of
from refops_conformance.graph import Case
from refops_conformance.graph.tensors import to_tensor

BOUND = st.none() | st.integers(-7, 7) | st.sampled_from([-(2**63), 2**63 - 1])
SLICE = st.builds(slice, BOUND, BOUND, st.sampled_from([None, -1, -1, -2, 2, -3]))
ITEM = (
    SLICE
    | SLICE
    | st.integers(-3, 2)
    | st.none()
    | st.lists(st.integers(-3, 2), min_size=2, max_size=2)
)
DIMS = st.lists(st.sampled_from(["N", "M", None, 4]), min_size=3, max_size=3).map(tuple)


def arrays(dims):
    for n, m in [(length, length * 3 % 7) for length in range(10)]:
        shape = [{"N": n, "M": m, None: (n + 2) % 9}.get(dim, dim) for dim in dims]
        yield np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def run(model, x):
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    return ort.InferenceSession(model.SerializeToString(), options).run(None, {"x": x})[0]


@settings(max_examples=300)
@given(DIMS, st.lists(ITEM, max_size=3), st.booleans())
def test_the_nodes_give_the_oracles_answer_at_every_valid_size(dims, items, from_the_back):
    index = (..., *items) if from_the_back else tuple(items)
    graph = graph_of(question_of(dims, index))
    for x in arrays(dims):
        try:
            wanted = to_tensor(refops.getitem(x, index))
        except refops.InvalidArgument:
            continue
        answer = expect(Case(graph, (to_tensor(x),)))
        assert (answer.outputs, answer.disputed) == ((wanted,), ())
        assert graph.outputs[0].admits(wanted)


def test_every_backward_slice_is_right_at_every_length():
    for start in (None, *range(-6, 6)):
        for stop in (None, *range(-6, 6)):
            for step in (-1, -2):
                graph = graph_of(question_of(("N",), (index := slice(start, stop, step),)))
                for x in map(np.float32, map(range, range(8))):
                    assert expect(Case(graph, (to_tensor(x),))).outputs == (to_tensor(x[index]),)


@pytest.mark.parametrize("opset", [11, 13, 21])
def test_the_model_is_valid_and_runs(opset):
    index = np.s_[-3::-1, None, [2, 0], -1]
    model = to_onnx(index, shape=["N", 5, None], opset=opset)
    onnx.checker.check_model(model, full_check=True)
    for n in (3, 4, 7):
        x = np.arange(n * 10, dtype=np.float32).reshape(n, 5, 2)
        np.testing.assert_array_equal(run(model, x), x[index], strict=True)


def test_strided_slice_with_masks():
    arguments = {
        "begin": [-3, 1],
        "end": [0, 0],
        "strides": [-1, 1],
        "end_mask": 1,
        "shrink_axis_mask": 2,
    }
    model = to_onnx(shape=["N", 2], dtype="int32", **arguments)
    for n in range(1, 6):
        x = np.arange(n * 2, dtype=np.int32).reshape(n, 2)
        np.testing.assert_array_equal(
            run(model, x), refops.strided_slice(x, **arguments), strict=True
        )


@pytest.mark.parametrize(
    ("keywords", "error", "said"),
    [
        ({"index": 5}, refops.InvalidArgument, "the index on axis 0 is 5"),
        ({"index": 0, "begin": [0], "end": [1]}, UsageError, "either an index"),
        ({"opset": 9}, UsageError, "from 11"),
        ({"dtype": "float"}, UsageError, "float32"),
    ],
)
def test_what_is_wrong_is_named(keywords, error, said):
    with pytest.raises(error, match=said):
        to_onnx(shape=[4, "N"], **keywords)
