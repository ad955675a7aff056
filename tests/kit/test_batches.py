"""The batched oracle gives what the plain one gives."""

import itertools

import pytest

from refops_conformance.evaluate import batch
from refops_conformance.evaluate.expectation import Returns, expect
from refops_conformance.search.catalogue import SEARCHED
from refops_conformance.spec.random import Random


def comparable(expectation):
    if not isinstance(expectation, Returns):
        return expectation
    tolerances = [each if each is None else each.tobytes() for each in expectation.tolerance]
    return expectation.outputs, tolerances, expectation.disputed


def groups_of(op, family, most=60):
    cases = itertools.islice(SEARCHED[op][family].unit(Random.seeded(op), 0), most)
    return [list(group) for _, group in itertools.groupby(cases, lambda case: case.graph)]


@pytest.mark.parametrize("op", SEARCHED)
def test_each_answer_is_that_of_the_plain_oracle(op):
    names = {"arguments", "values", "invalid", "bounds", "reductions"} & SEARCHED[op].keys()
    groups = [group for name in sorted(names) for group in groups_of(op, name)]
    assert groups
    for group in groups:
        batched, plain = batch.expect_each(group), map(expect, group)
        assert [*map(comparable, batched)] == [*map(comparable, plain)]


def test_a_sweep_takes_the_short_way_but_for_its_disputed_cases(monkeypatch):
    (group,), asked = groups_of("onnx.Slice", "every_bound", 3000), []
    monkeypatch.setattr(batch, "expect", lambda case: asked.append(case) or expect(case))
    answers = batch.expect_each(group)
    disputed = [case for case, answer in zip(group, answers, strict=True) if answer.disputed]
    assert asked[1:] == [case for case in disputed if case is not group[0]]
