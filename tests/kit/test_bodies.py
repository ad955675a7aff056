"""If, Loop, Scan, local functions and quantisation in case files, with answers from the text."""

import pytest

from command import check_cases
from refops_conformance.evaluate.expectation import Unspecified, expect
from refops_conformance.formats.cases import read_cases
from refops_conformance.graph import UsageError

LOOP = """
[[case]]
inputs.x = [[1, 2], [3, 4], [5, 6]]
constants = {{ n = {trips}, go = true, start = [10, 20] }}
{expect}
[[case.node]]
op = "Loop"
inputs = ["n", "go", "start"]
outputs = ["total", "rows"]
[case.node.attributes.body]
inputs = ["i", "again", "sum"]
outputs = ["still", "next", "row"]
node = [
    {{ op = "Identity", inputs = ["again"], output = "still" }},
    {{ op = "Gather", inputs = ["x", "i"], output = "row" }},
    {{ op = "Add", inputs = ["sum", "row"], output = "next" }},
]
"""
OTHERS = """
[[case]]
inputs = { x = [1, 2, 3], c = false }
expect = [3]
[[case.node]]
op = "If"
inputs = ["c"]
output = "y"
attributes.then_branch = { outputs = ["a"], node = [{ op = "Neg", inputs = ["x"], output = "a" }] }
[case.node.attributes.else_branch]
constants.at = [-1]
outputs = ["a"]
node = [{ op = "Gather", inputs = ["x", "at"], output = "a" }]

[[case]]
inputs.x = [[1, 2, 3], [4, 5, 6]]
expect = [[-3, -6], [-2, -5], [-1, -4]]
[[case.node]]
op = "Scan"
inputs = ["x"]
output = "y"
[case.node.attributes]
num_scan_inputs = 1
scan_input_axes = [-1]
scan_input_directions = [1]
body = { inputs = ["c"], outputs = ["d"], node = [{ op = "Neg", inputs = ["c"], output = "d" }] }

[[case]]
inputs.x = [[1, 2], [3, 4]]
expect = [[1, 0], [3, 4]]
[[case.node]]
op = "Function"
inputs = []
output = "y"
attributes.references = "defaults"
attributes.body.outputs = ["t"]
attributes.body.node = [{ op = "Trilu", inputs = ["x"], output = "t", attributes.upper = 0 }]

[[case]]
inputs.x = [[1.0, -300.0], [2.0, 4.0]]
constants = { scale = [0.5, 2.0], zero = { dtype = "int8", values = [3, -2] } }
expect = [[1, -252], [2, 4]]
node = [
    { op = "QuantizeLinear", inputs = ["x", "scale", "zero"], output = "q" },
    { op = "DequantizeLinear", inputs = ["q", "scale", "zero"], output = "y" },
]
"""
RIGHT = LOOP.format(trips=2, expect="expect = [[14, 26], [[1, 2], [3, 4]]]") + OTHERS


def read(tmp_path, text):
    (tmp_path / "c.toml").write_text(f"format = 1\n{text}")
    return read_cases([tmp_path / "c.toml"])


def test_the_oracle_and_onnxruntime_give_the_written_answers(tmp_path):
    ran = check_cases(tmp_path, "onnxruntime", text=f"format = 1\n{RIGHT}")
    assert (ran.status, ran.report["counts"]["passed"]) == (0, 5), ran.output


@pytest.mark.parametrize(
    "text",
    [
        LOOP.format(trips=0, expect=""),
        OTHERS.split("[[case]]\ninputs.x = [[1.0")[0].replace("expect = [3]", "opset = 11"),
        "[[case]]\nop = 'QuantizeLinear'\ninputs = { data = [1.5], scale = 1.0 }",
        "[[case]]\nop = 'QuantizeLinear'\ninputs = { data = [3.0], scale = 3.0 }",
    ],
    ids=["no rows to stack", "an old opset", "a value rounds", "a scale may round"],
)
def test_what_has_no_one_answer_is_unspecified(tmp_path, text):
    assert isinstance(expect(read(tmp_path, text)[0]), Unspecified)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('["x", "i"]', '["z", "i"]', "'z' is no input, constant or earlier output"),
        ('output = "row"', 'output = "x"', "'x' is empty, or already in use"),
        ('"next", "row"]', '"next", "x"]', "must name outputs of the body's own nodes"),
        ('["i", "again", "sum"]', '["i", "again", "sum", "more"]', "has 4 inputs, and is given 3"),
        ("n = 2", "n = 4", "onnx.Gather/index"),
        ('["x", "i"]', '["x", "n"]', "`expect` is"),
        ('op = "Gather"', 'op = "tensorflow.GatherV2"', "only ONNX's operators"),
    ],
)
def test_a_mistake_in_a_body_is_named(tmp_path, old, new, said):
    with pytest.raises(UsageError, match=said):
        read(tmp_path, RIGHT.replace(old, new, 1))


def test_a_loop_without_an_end_in_sight_is_refused(tmp_path):
    text = LOOP.format(trips=10**9, expect="").replace('["x", "i"]', '["x", "zero"]')
    with pytest.raises(UsageError, match="1,000 iterations"):
        read(tmp_path, text.replace("go = true", "go = true, zero = 0"))


def test_a_fault_in_a_result_that_nothing_reads_is_put_down_to_its_own_operator(tmp_path):
    text = """format = 1
    [[case]]
    inputs = { x = [1.0, 2.0], shape = { dtype = "int32", values = [3] } }
    outputs = ["kept"]
    [[case.node]]
    op = "Function"
    inputs = []
    outputs = ["kept", "unread"]
    attributes.body.outputs = ["a", "b"]
    attributes.body.node = [
        { op = "Neg", inputs = ["x"], output = "a" },
        { op = "CenterCropPad", inputs = ["x", "shape"], output = "b" },
    ]
    """
    (finding,) = check_cases(tmp_path, "onnxruntime", "--strict", text=text).report["findings"]
    assert finding["cause"]["op"] == "onnx.CenterCropPad"
