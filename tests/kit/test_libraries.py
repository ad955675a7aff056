"""The programs that array libraries and converters are given, and whom a converted model blames."""

import numpy as np
import onnx
import pytest

from command import check, check_cases
from refops_conformance.backends.asking import Declined
from refops_conformance.backends.converted import converted
from refops_conformance.backends.interface import backend_spec
from refops_conformance.backends.library import Loaded
from refops_conformance.backends.program import Library
from refops_conformance.evaluate.expectation import Invalid, Returns, expect
from refops_conformance.formats.reproducers import render_cases
from refops_conformance.graph import Case, Graph, Node, Port
from refops_conformance.graph.tensors import growth, to_array, to_tensor
from refops_conformance.run.plan import Unit
from refops_conformance.run.prepared import prepared_cases
from refops_conformance.spec.cases import open_case
from runtimes import LIBRARIES, installed, model_of

X = np.float32([1, 2, 3])


@pytest.mark.parametrize("name", [pytest.param(name, marks=installed(name)) for name in LIBRARIES])
def test_each_operators_template_runs(tmp_path, name):
    spec = backend_spec(name)
    ops = [
        op for op in spec.native if (name, op) != ("tf2onnx", "tensorflow.TensorStridedSliceUpdate")
    ]
    cases = [next(prepared_cases(Unit(op, "dtypes", 0), 0, facts=spec)).case for op in ops]
    (tmp_path / "plain.json").write_text(render_cases(cases))
    ran = check(tmp_path, name, "--cases", "plain.json", "--strict")
    assert (ran.status, ran.report["counts"]["passed"]) == (0, len(ops)), ran.output


@installed("torch")
def test_the_search_finds_that_a_huge_step_overflows_in_torch(tmp_path):
    ran = check(tmp_path, "torch", "--op", "getitem", "--strict")
    assert all("step_near_int64_limit" in each["traits"] for each in ran.report["findings"])
    assert {each["verdict"] for each in ran.report["findings"]} == {"rejected_valid", "wrong_shape"}


@installed("torch-onnx")
def test_an_export_is_not_blamed_for_what_torch_itself_gets_wrong(tmp_path):
    text = """format = 1
        [[case]]
        op = "torch.roll"
        inputs = { data = [1.0, 2, 3], shifts = [-9223372036854775808] }
        [[case]]
        op = "torch.getitem"
        inputs.data = { values = [1.0, 2, 3, 4], dims = ["n"] }
        attributes.index = "-2:"
    """
    ran = check_cases(tmp_path, "torch-onnx", "--strict", text=text)
    counts = ran.report["counts"]
    assert (ran.status, counts["passed"], counts["unsupported"]) == (0, 1, 1)


@pytest.mark.parametrize(
    ("name", "option", "said"),
    [
        pytest.param("torch", "mode=fast", "eager or compile", marks=installed("torch")),
        pytest.param("torch", "device={0}", "cannot use", marks=installed("torch")),
        ("array-api", "namespace=json", "a module that has `asarray`"),
        ("array-api", "namespace=no_such.library", "pip install no-such"),
    ],
)
def test_a_bad_option_is_named(tmp_path, name, option, said):
    ran = check(tmp_path, name, "-o", option)
    assert (ran.status, said in ran.output) == (2, True), ran.output


@pytest.mark.parametrize("name", ["np", "constants", "class", "self", "x; import os", "é", "flip"])
def test_no_name_of_an_input_becomes_source_or_hides_a_module(name):
    library = Library({"torch.flip": "np.flip(flip({0}), {1!v})"})
    node = Node("torch.flip", (name, "dims"), ("y",))
    ports = (Port(name, "float32", (3,)), Port("dims", "int64", (1,)))
    graph = Graph((node,), ports, (), (Port("y", "float32", (None,)),))
    run = Loaded(library, flip=np.negative).modes[""](graph, False)
    assert run({name: X, "dims": np.array([0])})[0].tolist() == [-3, -2, -1]


@pytest.mark.parametrize(
    ("op", "index"),
    [("jax.getitem", "[0, 1]"), ("torch.getitem", "[[0]]"), ("torch.getitem", "[i],")],
)
def test_a_list_that_a_library_reads_otherwise_has_no_answer(op, index):
    arguments = {"i": to_tensor(np.array([0]))} if "i" in index else {}
    assert not isinstance(expect(open_case(op, to_tensor(X), arguments, index=index)), Returns)


def test_a_sample_opens_only_dims_at_whose_other_lengths_the_call_is_valid():
    unit, opened = Unit("torch.slice_scatter", "forms", 0, most_graphs=60), 0
    for case, _ in prepared_cases(unit, 0, facts=backend_spec("torch-onnx")):
        pairs = zip(case.graph.inputs, case.feeds, strict=True)
        grown = [np.pad(to_array(x), growth(p, x), "wrap") for p, x in pairs if x.shape]
        shaped = iter(map(to_tensor, grown))
        feeds = tuple(next(shaped) if x.shape else x for x in case.feeds)
        assert not isinstance(expect(Case(case.graph, feeds)), Invalid)
        opened += feeds != case.feeds
    assert 5 < opened < 45


def test_a_converted_model_is_wrong_only_if_both_runtimes_say_the_same():
    negated = converted(model_of("(float[3] x) => (float[3] y) { y = Neg(x) }"))
    assert negated({"x": X}, [X])[0].tolist() == [-1, -2, -3]
    # Walking back from before the front, ONNX Runtime keeps an element and the evaluator none.
    disputed = converted(
        model_of("""(float[3] x) => (float[?] y) <int64[1] a = {-9}, int64[1] b = {-1}>
            { y = Slice(x, a, a, "", b) }""")
    )
    assert [disputed({"x": X}, [due])[0].tolist() for due in (X[:0], X[:1])] == [[], [1]]
    assert isinstance(disputed({"x": X}, [X])[0], Declined)


def test_an_invalid_converted_model_is_the_converters_fault():
    model = model_of("(uint8[3] x) => (uint8[3] y) { y = Neg(x) }")
    onnx.checker.check_model(model)  # only its types are wrong
    with pytest.raises(Exception, match="invalid model"):
        converted(model)


def test_an_argument_that_only_the_evaluator_takes_is_the_converters_fault():
    model = model_of("""(float[3] x, float[n] u) => (float[3] y) <int64[1] i = {0}>
        { y = ScatterElements(x, i, u) }""")
    with pytest.raises(Exception, match="INVALID_ARGUMENT"):
        converted(model)({"x": X, "u": X}, [X])
