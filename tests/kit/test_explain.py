import contextlib
import math
import re
import shlex
import signal
import textwrap
import tracemalloc
from importlib.metadata import version
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from command import ROOT
from refops import InvalidArgument, UnspecifiedResult
from refops.dialects import jax, onnx, openvino, tensorflow, torch
from refops.strided_slice import Masks
from refops_conformance.cli import main
from refops_conformance.explain import known_faults
from refops_conformance.explain.page import render
from refops_conformance.explain.question import from_arguments, from_subscript
from refops_conformance.graph import UsageError
from refops_conformance.graph.subscript_text import LIMITS, index_text


@pytest.fixture(autouse=True)
def keep_the_signal_handler():
    handler = signal.getsignal(signal.SIGTERM)
    yield
    signal.signal(signal.SIGTERM, handler)


def run(line):
    return CliRunner().invoke(main, ["explain", *shlex.split(line)], catch_exceptions=False)


def explain(line):
    result = run(line)
    assert result.exit_code == 0, result.output
    return result.output


def warned(page):
    return set(re.findall(r"^warning: (\w+)", page, re.MULTILINE))


class EmptyIndices:
    def __getitem__(self, shape):
        return np.zeros(shape, np.int64)


def tf_strided_slice(x, begin, end, strides, **masks):
    """Like TensorFlow, it makes int32 of a plain list."""
    lists = (np.array(v).astype(np.int32) if type(v) is list else v for v in (begin, end, strides))
    return tensorflow.strided_slice(x, *lists, **masks)


class InDialect:
    """An array with the subscripts of a dialect, and two of PyTorch's methods."""

    def __init__(self, dialect, array):
        self.dialect, self.array = dialect, array

    def __getitem__(self, index):
        return InDialect(self.dialect, self.dialect.getitem(self.array, index))

    def flip(self, dims):
        return InDialect(self.dialect, torch.flip(self.array, dims))

    def movedim(self, source, target):
        return InDialect(self.dialect, np.moveaxis(self.array, source, target))


NAMES = LIMITS | {
    "torch": SimpleNamespace(tensor=np.array),
    "jnp": SimpleNamespace(array=np.array),
    "tf": SimpleNamespace(strided_slice=tf_strided_slice, constant=np.array, int64=np.int64),
    "ops": SimpleNamespace(strided_slice=openvino.strided_slice),
    "int64": EmptyIndices(),
    "Slice": onnx.slice,
    "Gather": onnx.gather,
    "GatherND": onnx.gather_nd,
    "Identity": lambda data: data,
    "Squeeze": lambda data, axes: np.squeeze(data, tuple(axes)),
    "Unsqueeze": lambda data, axes: np.expand_dims(data, tuple(axes)),
    "Transpose": lambda data, perm: np.transpose(data, perm),
}


def assert_calls_are_right_or_warned_of(page, shape):
    """Run the page: NumPy on its first line, and each dialect on the lines under its name."""
    x = np.arange(math.prod(shape)).reshape(shape)

    def answer(code, dialect=None):
        names = NAMES | {"x": InDialect(dialect, x) if dialect else x}
        with contextlib.suppress(InvalidArgument, UnspecifiedResult):
            exec(textwrap.dedent(code), names)
            y = names["y"].array if dialect else names["y"]
            return np.shape(y), np.ravel(y).tolist()

    expected = answer(page.splitlines()[0])
    assert page.splitlines()[1].endswith(f"-> {list(expected[0])}")
    calls = dict(re.findall(r"^(\w+).*\n(  y = .*(?:\n  .*)*)", page, re.MULTILINE))
    assert answer(calls.pop("ONNX")) == expected
    assert answer(calls.pop("PyTorch"), torch) == expected or 0 in expected[0], page
    assert answer(calls.pop("JAX"), jax) == expected or 0 in expected[0], page
    if 0 not in expected[0] and "[[" not in page:
        assert (answer(page.splitlines()[0], torch) != expected) == ("PyTorch" in warned(page))
    assert len(calls) == (0 if "StridedSlice cannot spell" in page else 2)
    for dialect, code in calls.items():
        assert (answer(code) != expected) == (dialect in warned(page)), page


def commas(numbers):
    return ",".join(map(str, numbers))


SHAPES = hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4)
BOUNDS = st.none() | st.integers(-6, 6) | st.sampled_from([*LIMITS.values(), -(10**20)])
ITEMS = st.one_of(
    st.builds(slice, BOUNDS, BOUNDS, st.sampled_from([None, -1, -2, 3, -(2**63)])),
    st.integers(-2, 1),
    st.sampled_from([None, ..., True, False, [], [0, -1], [[1], [0]], [True, False]]),
)


@settings(max_examples=250)
@given(SHAPES, st.lists(ITEMS, max_size=4).map(tuple))
@example((4,), (slice(-9, None, -1),))
@example((2, 3, 2), (1, slice(None), [1, 0]))
@example((3, 2, 2), (slice(None, None, -1), [[True, False], [True, True]]))
def test_the_calls_for_a_subscript_give_numpys_answer(shape, index):
    try:
        np.zeros(shape)[index]
    except IndexError:
        with pytest.raises(UsageError):
            from_subscript(commas(shape), f"x[{index_text(index)}]")
    else:
        page = render(from_subscript(commas(shape), f"x[{index_text(index)}]"))
        assert_calls_are_right_or_warned_of(page, shape)


@settings(max_examples=150)
@given(
    st.lists(st.tuples(*[st.integers(-6, 5)] * 2, st.sampled_from([1, -1, 2, -2])), max_size=3),
    st.tuples(*[st.sampled_from([0, 0, 1, 2, 4, 5, 8, -1])] * 2, *[st.sampled_from([0, 1, 4])] * 3),
)
def test_the_calls_for_masks_give_the_subscripts_answer(spans, masks):
    typed = {n: commas(s[i] for s in spans) for i, n in enumerate(("begin", "end", "strides"))}
    typed |= dict(zip(Masks._fields, map(str, masks), strict=True))
    with contextlib.suppress(UsageError):
        assert_calls_are_right_or_warned_of(render(from_arguments("5,4,3", typed)), (5, 4, 3))


@pytest.mark.parametrize(
    ("line", "dialects"),
    [
        ("'x[1:, None, ..., ::-1]'", {"PyTorch"}),
        ("'x[-{d}::2]'", set()),
        ("'x[-{d}::-1]'", {"PyTorch"}),
        ("'x[-{d}1::-1]'", {"OpenVINO", "ONNX", "PyTorch"}),
        ("'x[[1], -{d}1::-1]'", {"ONNX", "PyTorch"}),
        ("'x[1, None, [2, 0]]'", {"PyTorch"}),
        ("'x[[0, -1]]'", {"TensorFlow"}),
        (
            "--begin 2 --end 3 --strides -1 --shrink-axis-mask 1",
            {"TensorFlow", "MindSpore", "MACE"},
        ),
        ("--begin 2 --end 3 --begin-mask 1 --shrink-axis-mask 1", {"OpenVINO", "MindSpore"}),
        ("--begin -{d} --end 3 --begin-mask 1 --shrink-axis-mask 1", set()),
        ("--begin 0,0 --end 1,1 --begin-mask 1,0 --end-mask [1]", {"OpenVINO"}),
    ],
)
@pytest.mark.parametrize("length", [5, 10**12])
def test_the_same_warnings_at_any_size(line, dialects, length):
    assert warned(explain(f"{line.format(d=length)} --shape {length},{length}")) == dialects


@pytest.mark.parametrize("shape", [[2**63 - 1] * 3, [0, 10**15, 10**15], [3] * 31, [999] * 3])
@pytest.mark.parametrize("subscript", ["::-1, None, ..., 1:", ":, [0, 1], 2"])
def test_a_huge_shape_allocates_nothing_large(shape, subscript):
    tracemalloc.start()
    try:
        render(from_subscript(commas(shape), subscript))
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "line",
    [
        "'-1, ::-2' --shape 4,5",
        "--shape '(4, 5)' '[-1, ::-2]'",
        "' np.s_[-1,::-2] ' --shape 4x5",
        "--begin -1,0 --end 0,0 --strides 1,-2 --begin-mask 2 --end-mask 0b10 "
        "--shrink-axis-mask 1,0 --shape 4,5",
        "--begin='[-1, 0]' --end '0 0' --strides=1,-2 --begin_mask 0,1 --end_mask 0x2 "
        "--shrink_axis_mask 1 --shape [4,5]",
    ],
)
def test_as_people_type_it(line):
    assert explain(line) == explain("'x[-1, ::-2]' --shape 4,5")


def test_bare_brackets_around_integers_are_a_list():
    assert explain("'[0, 1]' --shape 4,5").startswith("y = x[[0, 1]]\n")


def test_the_table_follows_each_axis_to_the_result():
    table = explain("'x[-1, None, 3::7, [[-1], [0]]]' --shape 2,99,4,5").split("\n\n")[1]
    assert [re.split(r"\s\s+", row.strip()) for row in table.splitlines()[1:6]] == [
        ["-1", "0", "2", "1", "dropped"],
        ["None", "-", "-", "a new axis", "2"],
        ["3::7", "1", "99", "3, 10, 17, ..., 94 (14 in all)", "3"],
        ["[[-1], [0]]", "2", "4", "3, 0", "0, 1"],
        ["(rest)", "3", "5", "all", "4"],
    ]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("--shape 4", "either a subscript"),
        ("0 --begin 0 --end 1 --shape 4", "either a subscript"),
        ("0", "--shape 4,5,6"),
        ("0 --shpe 4", "no option '--shpe'"),
        ("x[0, 1] --shape 4,5", "quote"),
        ("0 --shape 4,1.5", "--shape is '4,1.5'"),
        ("0 --shape -1,4", "0 or more"),
        (f"0 --shape {commas([1] * 33)}", "33 axes"),
        ("4 --shape 4", "must be in [-4, 3]"),
        ("::0 --shape 4", "step 0"),
        ("'x[0][1]' --shape 4,4", "one subscript"),
        ("'x[1:\n:,,]' --shape 4", "cannot read"),
        ("'x[idx]' --shape 4", "the name 'idx'"),
        ("'x[print(1)]' --shape 4", "an expression"),
        pytest.param(f"0x{'f' * 5000}: --shape 4", "bits", id="long integer"),
        pytest.param(f"{'[' * 999}{']' * 999} --shape 4", "cannot read", id="deep lists"),
        pytest.param(f"'{[0] * 999}, {[[0]] * 999}' --shape 4,4", "limit", id="wide broadcast"),
        ("--begin 0 --shape 4", "--end"),
        ("--begin 0 --end 1,2 --shape 4", "equal length"),
        ("--begin 0 --end 1 --end-mask 010 --shape 4", "0b110"),
        ("--begin 0 --end 1 --end-mask 0,2 --shape 4", "only 0 and 1"),
    ],
)
def test_bad_input_gets_one_line(line, said):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert re.fullmatch(r"error: .{1,250}\n", result.stderr)
    assert said in result.stderr


TOKENS = [*"[](),:-+*. \n#'\\\0é\udc80", "x[", "...", "None", "True", "1.5", "2j", "b''", "1if"]
SOUP = st.lists(st.sampled_from([*TOKENS, *"0121", "9" * 19, "9" * 20, *LIMITS]), max_size=7)


@settings(max_examples=400)
@given(SOUP.map("".join), st.sampled_from(["shape", "begin", "end_mask"]))
def test_any_text_gives_a_page_or_one_line(text, flag):
    typed = {"shape": "2,3", "begin": "0", "end": "1", flag: text}
    for read in (
        lambda: from_subscript("2,3", text),
        lambda: from_arguments(typed["shape"], typed),
    ):
        try:
            said = render(read()).splitlines()[0]
        except UsageError as error:
            said = str(error)
        assert "\n" not in said


def test_the_manual_shows_the_current_output():
    page = (ROOT / "docs" / "explain.md").read_text()
    samples = re.findall(r"```sh\nrefops explain (.*)\n```\n\n```text\n((?s:.*?))```", page)
    assert len(samples) == 4
    for line, shown in samples:
        assert all(part in explain(line) for part in shown.split("[...]\n"))


@pytest.fixture(autouse=True)
def no_runtimes(monkeypatch):
    """Each would be started anew for each of hundreds of subscripts. The last tests run them."""
    monkeypatch.setattr("refops_conformance.explain.page.known_fault_lines", lambda _: [])


def test_open_dims_get_nodes_for_every_length_and_warnings_for_short_ones():
    text = explain("'x[-3::-1, :, 1:]' --shape 'N,M,?'")
    assert "shape [N, M, ?] -> [?, M, ?]" in text
    assert "y = Slice(x, starts=[0], ends=[-2], axes=[0], steps=[1])\n  y = Slice(y," in text
    assert re.search(r"warning: OpenVINO .* \(with N = 1, M = 1, axis 2 = 1\)", text)


@pytest.mark.parametrize(("subscript", "is_hit"), [("2:INT64_MAX:-1", True), ("2:0:-1", False)])
def test_a_runtimes_known_fault_is_warned_of_only_where_it_shows(monkeypatch, subscript, is_hit):
    monkeypatch.setattr(known_faults, "is_installed", lambda name: name == "onnxruntime")
    lines = list(known_faults.known_fault_lines(from_subscript("N", subscript)))
    warnings = [line for line in lines if line.startswith("warning: onnxruntime")]
    if version("onnxruntime").startswith("1.32."):
        assert ["runs down to element 0" in line for line in warnings] == [True] * is_hit
    assert not is_hit or "opencv" in lines[-1]
