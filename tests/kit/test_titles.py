"""A finding's title is a short sentence in a maintainer's words."""

import pytest

import ecosystem
from command import check_cases
from refops_conformance.backends.interface import BUILT_IN
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.results import BaselineEntry
from refops_conformance.triage.titles import entry_title
from refops_conformance.triage.vocabulary import TRAITS


def title(*traits, verdicts=(Verdict.CRASH,), op="mace.Slice", **more):
    return entry_title(BaselineEntry(op=op, verdicts=list(verdicts), traits=list(traits), **more))


def test_every_trait_has_words():
    silent = {trait for trait in TRAITS if title(trait) == title()}
    assert silent == {"mace.Slice", "was_supported"}  # the subject and the symptom say these
    assert not any(">=" in title(trait) or ":" in title(trait) for trait in TRAITS)


def test_every_verdict_has_words_of_its_own():
    assert len({title(verdicts=[verdict]) for verdict in Verdict}) == len(Verdict)


def test_what_is_implied_or_chance_is_left_out():
    traits = ("end_at_max", "end_huge", "end_past_back", "offset", "reduction", "reduction:add")
    assert title(*traits) == (
        'Slice with reduction="add" and an end at the integer maximum crashes the process'
    )
    assert title("offset") == "Slice with a start inside the axis crashes the process"


def test_an_empty_value_is_called_the_result_if_there_is_no_other_node():
    assert "with an empty result crashes" in title("empty_neighbour")
    assert "with an empty tensor next to Pad" in title("empty_neighbour", "onnx.Pad")
    assert "with empty data crashes" in title("empty_neighbour", "empty_data")


def test_an_entry_names_its_dtype_neighbours_and_unsteadiness_unless_it_has_a_title():
    assert title("computed:data", "onnx.Pad", dtypes=["int8"], intermittent=True) == (
        "Slice on int8 data after Pad crashes the process in some runs"
    )
    assert title("offset", title="Mine") == "Mine"


def test_the_shipped_entries_have_short_titles():
    titles = [entry_title(known) for name in BUILT_IN for known in ecosystem.known_faults(name)]
    assert max(map(len, titles)) <= 130


BACKWARD = """format = 1
[[case]]
op = "onnx.Slice"
inputs = { data = [1.0, 2.0], starts = [1], ends = [2147483647], axes = [0], steps = [-1] }
"""


@pytest.mark.parametrize(
    ("source", "due"),
    [
        (
            "return [feeds['data'][::-1]] if feeds['ends'][0] == 2**31 - 1"
            " and feeds['steps'][0] < 0 else right(model, feeds)",
            "Slice with a negative step and end=INT32_MAX returns the whole axis, not nothing",
        ),
        (
            "return [y.astype('c16') for y in right(model, feeds)]",
            "returns complex128, not float32",
        ),
    ],
)
def test_a_title_has_the_examples_values(tmp_path, source, due):
    module = f"from faulty import right\ndef run(model, feeds):\n    {source}"
    (tmp_path / "mine.py").write_text(module)
    (finding,) = check_cases(tmp_path, "mine:run", text=BACKWARD).report["findings"]
    assert finding["title"].endswith(due)
