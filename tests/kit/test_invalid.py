"""The sweep of invalid input."""

import pytest

from command import check
from refops_conformance.evaluate.expectation import Invalid
from refops_conformance.graph.tensors import to_array
from refops_conformance.run.plan import Unit
from refops_conformance.run.prepared import prepared_cases
from refops_conformance.search.catalogue import AS_ONNX


def swept(op, seed=0):
    return list(prepared_cases(Unit(op, "invalid", 0), seed))


def test_every_case_breaks_a_rule():
    every = [each for op in AS_ONNX if op.startswith("onnx.") for each in swept(op)]
    assert len(every) > 3000
    assert all(isinstance(expectation, Invalid) for _, expectation in every)
    assert len({expectation.rule for _, expectation in every}) > 90


def test_an_index_is_outside_by_every_margin_and_in_both_forms():
    margins, forms = set(), set()
    for case, expectation in (each for seed in range(3) for each in swept("onnx.Gather", seed)):
        if expectation.rule == "onnx.Gather/index":
            forms.add(bool(case.graph.constants))
            indices = to_array(
                case.graph.constants[0].tensor if case.graph.constants else case.feeds[1]
            )
            length = case.feeds[0].shape[dict(case.graph.nodes[0].attributes).get("axis", 0)]
            margins |= {
                i - length + 1 if i > 0 else i + length
                for i in indices.ravel().tolist()
                if not -length <= i < length
            }
    assert forms == {False, True}
    assert {1, 2, -1, -2} <= margins
    assert max(margins) > 2**62 > -(2**62) > min(margins)


@pytest.mark.parametrize("seed", range(3))
def test_batch_axes_of_other_lengths_are_met(seed):
    """ONNX Runtime 1.20.1 died of these."""
    assert "onnx.GatherND/batch-shape" in {rule for _, (rule, _) in swept("onnx.GatherND", seed)}


def test_only_a_strict_run_fails(tmp_path):
    words = ("--op", "gather_nd", "-o", "optimiser=off")
    lenient = check(tmp_path, "onnxruntime", *words)
    assert lenient.status == 0, lenient.output
    if not lenient.report["counts"]["invalid_mishandled"]:
        pytest.skip("this release rejects every invalid GatherND")
    strict = check(tmp_path, "onnxruntime", *words, "--strict")
    assert any("onnx.GatherND/invalid" in each["families"] for each in strict.report["findings"])
