import contextlib
import json
import tomllib
from itertools import islice

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import refops_cases
from command import THREE_CASES
from refops_conformance import UsageError
from refops_conformance.backends.interface import backend_spec
from refops_conformance.backends.onnx_model import to_model
from refops_conformance.evaluate.expectation import Unspecified, expect
from refops_conformance.evaluate.trial import declared
from refops_conformance.formats.cases import read_cases
from refops_conformance.formats.reproducers import render_cases
from refops_conformance.graph.bodies import bodies_of
from refops_conformance.models.scope import CHECKED_IN_MODELS
from refops_conformance.operators import WRITTEN_CASES
from refops_conformance.run.plan import NOT_VALID, WRITTEN, Unit, plan
from refops_conformance.run.prepared import prepared_cases
from refops_conformance.run.settings import Selection


def read(folder, text, name="cases.toml"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_cases([folder / name])


@pytest.mark.parametrize(("name", "count"), [("ngraph", 14), ("mace", 41), ("mindspore", 6)])
def test_the_upstream_cases_are_all_there_with_their_answers(name, count):
    file = refops_cases.WRITTEN / f"{name}.toml"
    assert ["expect" in case for case in tomllib.loads(file.read_text())["case"]] == [True] * count
    units = plan(Selection(cases=[file]))
    assert sum(1 for unit in units for _ in prepared_cases(unit, 0)) == count


@pytest.mark.parametrize("file", WRITTEN_CASES, ids=lambda file: file.parent.name)
def test_a_written_case_states_its_answer_unless_there_is_none(file):
    """Reading a file holds the oracle to what it states."""
    tables = tomllib.loads(file.read_text())["case"]
    assert len({table["name"] for table in tables}) == len(tables)
    for table, case in zip(tables, read_cases([file]), strict=True):
        is_stated = "expect" in table or "rejects" in table
        assert is_stated != isinstance(expect(case), Unspecified), case.name


def test_a_run_has_valid_and_invalid_written_cases_of_every_onnx_operator():
    planned = {unit[:2] for unit in plan(Selection(profile="smoke"))}
    assert {(op, family) for op in CHECKED_IN_MODELS for family in (WRITTEN, NOT_VALID)} <= planned


def meaning(case):
    """A body may know an outer value by another name, which neither a file nor a model keeps."""
    if not any(map(bodies_of, case.graph.nodes)):
        return case
    return to_model(declared(case, expect(case))), case.feeds


def test_every_generated_case_survives_a_file(tmp_path):
    units = [unit for unit in plan(Selection(profile="smoke")) if unit.family != "large"]
    cases = [
        case._replace(origin=None)
        for unit in units
        for case, _ in islice(prepared_cases(unit, 0), 0, 40, 9)
    ]
    cases += [
        case.origin
        for unit in units[::5]
        for case, _ in islice(prepared_cases(unit, 0), 1)
        if case.origin
    ]
    cases.append(cases[0]._replace(earlier=(cases[1]._replace(name=""),), runs=3))
    again = read(tmp_path, render_cases(cases), "cases.json")
    assert [*map(meaning, again)] == [*map(meaning, cases)]


def test_a_default_may_have_another_length_on_an_open_dim_only(tmp_path):
    text = """format = 1
[[case]]
op = "Flatten"
inputs.data = { values = [1.0, 2.0], dims = ["n"], default = [3.0] }
"""
    ((_, default),) = read(tmp_path, text)[0].graph.defaults
    assert default.shape == (1,)
    with pytest.raises(UsageError, match="`default` must have the dtype and dims"):
        read(tmp_path, text.replace('"n"', "2"))


def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path):
    clean = read(tmp_path, THREE_CASES)
    typed = THREE_CASES.replace("onnx.Slice", "slice").replace("int32", "INT32")
    typed = typed.replace("op =", "Op =").replace("starts", "Starts").replace("\n", "\r\n")
    assert read(tmp_path, "\ufeff" + typed, "CASES.TOML") == clean


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("format = 1", "", "`format` is missing"),
        ("format = 1", "format = 2", "format is 2"),
        ("constants", "constant", "case 'a': unknown key `constant`"),
        ("fill", "fil", "case 'a': inputs.data: unknown key `fil`"),
        ("int32", "int3", "unknown dtype 'int3'"),
        ("onnx.Slice", "onnx.Sort", "unknown op"),
        ("starts", "begin", "'begin'"),
        ("starts = [0], ", "", "needs the input `starts`"),
        ("[5, 4]", "[100000, 100000]", "the limit is 16,777,216 elements"),
        ("[5, 4]", "[-1]", "shape"),
        ('fill = "arange"', "values = [1, 2]", "`shape` is [5, 4]"),
        ('shape = [5, 4], fill = "arange"', "values = [1.5]", "does not fit in int32"),
        ('shape = [5, 4], fill = "arange"', "values = [[1], []]", "one length"),
        ("steps = [1]", "steps = [0]", 'add rejects = "onnx.Slice/step"'),
        ('name = "a"', 'name = "a"\nrejects = "step"', "the oracle gives an answer"),
        ('name = "a"', 'name = "a"\nexpect = [1]', "the oracle gives"),
        ('name = "a"', "name = ", "line 4"),
        ('name = "a"', "opset = 30", "`opset` is 30; it must be from 1 to 29"),
        ('name = "a"', "runs = 0", "`runs` is 0; it must be from 1 to 1,000"),
    ],
)
def test_an_error_names_the_file_case_and_key(tmp_path, old, new, said):
    with pytest.raises(UsageError, match=r"cases\.toml") as raised:
        read(tmp_path, THREE_CASES.replace(old, new, 1))
    assert said in str(raised.value)


def test_a_folder_may_hold_a_baseline_beside_its_cases():
    cases = read_cases([refops_cases.HUGE, refops_cases.WRITTEN])
    assert read_cases([refops_cases.WRITTEN.parent]) == cases


def test_another_encoding_is_named(tmp_path):
    with pytest.raises(UsageError, match="UTF-8"):
        read(tmp_path, THREE_CASES.encode("utf-16"))


def test_a_node_cannot_grow_a_tensor_past_the_limit(tmp_path):
    text = "format = 1\n[[case]]\nop = 'Expand'\ninputs = { data = [1], shape = [99999, 99999] }"
    with pytest.raises(UsageError, match="at most 16,777,216 elements"):
        read(tmp_path, text)


def test_a_graph_has_at_most_200_nodes(tmp_path):
    def chain(count):
        node = '[[case.node]]\nop = "Identity"\ninputs = ["x{}"]\noutput = "x{}"\n'
        nodes = "".join(node.format(n, n + 1) for n in range(count))
        return f"format = 1\n[[case]]\ninputs.x0 = [1]\n{nodes}"

    assert len(read(tmp_path, chain(200))[0].graph.nodes) == 200
    with pytest.raises(UsageError, match="the graph has 201 nodes; the limit is 200"):
        read(tmp_path, chain(201))


@pytest.mark.parametrize(("op", "given"), [("Shape", "end = {}"), ("Transpose", "perm = [{}]")])
def test_an_attribute_must_fit_in_an_int64(tmp_path, op, given):
    text = f"format = 1\n[[case]]\nop = '{op}'\ninputs.data = [1]\nattributes.{given}"
    with pytest.raises(UsageError, match="must fit in an int64"):
        read(tmp_path, text.format(2**63))


SPELLED = {
    "onnx.Slice": "inputs = { data = [1, 2, 3], starts = [0], ends = [2] }",
    "tensorflow.StridedSlice": "inputs = { data = [1, 2, 3], begin = [1], end = [2] }",
    "tensorflow.GatherNd": "inputs = { data = [1, 2, 3], indices = [[1]] }",
    "onnx.Trilu": "inputs.data = [[1]]",
}


@pytest.mark.parametrize(
    ("op", "earlier", "backend", "opset", "steps"),
    [
        ("tensorflow.StridedSlice", "tensorflow.StridedSlice", "", None, [("onnx.Slice", 18)]),
        ("onnx.Slice", "tensorflow.StridedSlice", "", 13, [("onnx.Slice", 13)]),
        ("onnx.Slice", "onnx.Slice", "", 11, [("onnx.Slice", 11)]),
        ("onnx.Slice", "onnx.Trilu", "", 13, []),
        ("onnx.Slice", "tensorflow.GatherNd", "", None, []),
        (
            "tensorflow.StridedSlice",
            "tensorflow.GatherNd",
            "tensorflow",
            None,
            [("tensorflow.GatherNd", 18)],
        ),
    ],
)
def test_an_earlier_run_goes_the_way_of_a_case(tmp_path, op, earlier, backend, opset, steps):
    text = f"format = 1\n[[case]]\nop = '{op}'\n{SPELLED[op]}\n"
    text += f"[[case.earlier]]\nop = '{earlier}'\n{SPELLED[earlier]}\n" * 2
    unit = Unit(op, "written", 0, tuple(read(tmp_path, text)))
    [(case, _)] = prepared_cases(unit, 0, opset, facts=backend_spec(backend))
    assert [(step.graph.nodes[-1].op, step.graph.opset) for step in case.earlier] == steps * 2


JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "data", "y", "é"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("values"), inner),
    max_leaves=4,
)
FILES = [*sorted(refops_cases.WRITTEN.iterdir()), *WRITTEN_CASES]
DOCUMENTS = [tomllib.loads(file.read_text()) for file in FILES]


@settings(max_examples=600, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([case for d in DOCUMENTS for case in d["case"]]), JUNK, st.data())
def test_any_damage_gives_cases_or_a_clear_error(tmp_path, case, junk, data):
    document = json.loads(json.dumps({"format": 1, "case": [case]}))
    parent, key = document["case"], 0
    while isinstance(parent[key], (dict, list)) and parent[key] and data.draw(st.integers(0, 5)):
        parent = parent[key]
        key = data.draw(
            st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent)))
        )
    parent[key] = junk
    with contextlib.suppress(UsageError):
        assert len(read(tmp_path, json.dumps(document), "cases.json")) == 1
        for unit in plan(Selection(cases=[tmp_path / "cases.json"])):
            assert len(list(prepared_cases(unit, 0))) <= 1
