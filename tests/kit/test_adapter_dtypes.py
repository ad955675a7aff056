"""What a binding passes only with some care reaches the runtime all the same."""

import numpy as np
import pytest

from command import check_cases
from refops_conformance.graph import ErrorKind, Graph, Node, Port
from runtimes import installed, model_of, outcome_of

HALVES = '{ dtype = "bfloat16", shape = [4], fill = "arange" }'
TEXTS = '["a", "", "日本語", "b c"]'
GATHER = "constants.indices = [2, 0, 1]"
SPAN = "constants.begin = [1]\nconstants.end = [3]"


@pytest.mark.parametrize(
    ("name", "op", "arguments"),
    [
        pytest.param(name, op, arguments, marks=installed(name), id=f"{name}-{kind}")
        for name, kind, op, arguments in (
            ("litert", "bfloat16", "tensorflow.GatherV2", f"inputs.data = {HALVES}\n{GATHER}"),
            ("litert", "strings", "tensorflow.GatherV2", f"constants.data = {TEXTS}\n{GATHER}"),
            ("opencv", "bfloat16", "onnx.Gather", f"inputs.data = {HALVES}\n{GATHER}"),
            ("openvino", "strings", "onnx.Gather", f"inputs.data = {TEXTS}\n{GATHER}"),
            ("mindspore", "bfloat16", "mindspore.StridedSlice", f"inputs.data = {HALVES}\n{SPAN}"),
        )
    ],
)
def test_a_dtype_reaches_the_runtime(tmp_path, name, op, arguments):
    ran = check_cases(tmp_path, name, text=f'format = 1\n[[case]]\nop = "{op}"\n{arguments}')
    assert (ran.status, ran.report["counts"]["passed"]) == (0, 1), ran.output


@installed("tract")
@pytest.mark.parametrize("dim", ["2", "n"])
def test_tract_gives_a_shape_as_int64(dim):
    model = model_of(f"(float[{dim}, 3] x) => (int64[?] y) {{ s = Shape(x) y = Neg(s) }}")
    (result,) = outcome_of("tract", model, {"x": np.ones((2, 3), np.float32)})
    assert (result.dtype, result.tolist()) == (np.int64, [-2, -3])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        pytest.param("tract", "a", marks=installed("tract")),
        pytest.param("openvino", "a\0", marks=installed("openvino")),
    ],
)
def test_a_limit_of_the_binding_is_called_that(name, text):
    model = model_of("(string[1] x) => (string[?] y) { y = Identity(x) }")
    kind, message = outcome_of(name, model, {"x": np.array([text], object)})
    assert (kind, "Python binding" in message) == (ErrorKind.UNSUPPORTED, True)


@installed("litert")
def test_an_error_of_litert_holds_no_text_of_an_earlier_one():
    inputs = (Port("x", "float32", (2,)), Port("i", "int32", (1,)))
    node = Node("tensorflow.GatherV2", ("x", "i"), ("y",))
    model = Graph((node,), inputs, (), (Port("y", "float32", (None,)),))
    negative, beyond = ({"x": np.ones(2, np.float32), "i": np.int32([i])} for i in (-1, 7))
    alone = outcome_of("litert", model, beyond)
    assert alone.kind is ErrorKind.RAISED
    assert outcome_of("litert", model, negative, beyond) == alone
