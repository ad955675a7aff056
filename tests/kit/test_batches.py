"""The batched oracle gives what the plain one gives."""

import itertools

import pytest

from refops_conformance.evaluate import batch
from refops_conformance.evaluate.expectation import Returns, expect
from refops_conformance.graph import Case
from refops_conformance.graph.tensors import index_list, tensor_of
from refops_conformance.search.catalogue import SEARCHED
from refops_conformance.spec.cases import open_graph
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


@pytest.mark.parametrize("family", ["every_bound", "selections", "deep_selections"])
def test_the_sweeps_of_slice_get_the_answers_of_the_plain_oracle(family):
    for number in (0, 17, 40):
        cases = list(SEARCHED["onnx.Slice"][family].unit(Random.seeded(family), number))[::3]
        for _, alike in itertools.groupby(cases, lambda case: case.graph):
            group = list(alike)
            assert batch.expect_each(group) == [*map(expect, group)]


@pytest.mark.parametrize(
    ("position", "tensor"),
    [
        (0, tensor_of(1, "float32")),
        (1, index_list((0,))),
        (1, index_list((0, 0), "int32")),
        (2, tensor_of([[2, 2]], "int64")),
        (3, index_list((0, 0))),
        (3, index_list((0, 2))),
        (4, index_list((1, 0))),
    ],
)
def test_a_slice_without_an_answer_gets_none_from_the_valid_one_before_it(position, tensor):
    lists = {"starts": (0, 1), "ends": (2, 2), "axes": (0, 1), "steps": (1, 1)}
    data = tensor_of([[1, 2], [3, 4]], "float32")
    arguments = {name: index_list(values) for name, values in lists.items()}
    valid = Case(open_graph("onnx.Slice", data, arguments, {}), (data, *arguments.values()))
    odd = valid._replace(feeds=(*valid.feeds[:position], tensor, *valid.feeds[position + 1 :]))
    assert not isinstance(expect(odd), Returns)
    assert batch.expect_each([valid, odd, valid]) == [*map(expect, [valid, odd, valid])]
