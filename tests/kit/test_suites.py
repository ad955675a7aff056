"""The generated cases are valid ONNX, distinct, and cover what the docs say."""

import itertools
from collections import Counter

import onnx
import pytest

from refops_conformance.backends.onnx_model import to_model
from refops_conformance.engine.plan import Unit, plan, ready_cases
from refops_conformance.engine.settings import Selection
from refops_conformance.expectation.graph import Returns, expect
from refops_conformance.suites.catalogue import SUITES
from refops_conformance.suites.dice import Dice
from refops_conformance.suites.spans import limits
from refops_conformance.tensors import to_array
from refops_conformance.triage.shrink import Studied
from refops_conformance.triage.vocabulary import TRAITS
from refops_conformance.trial import declared

FAMILIES = [(op, name) for op, families in SUITES.items() for name in families]


def cases_of(op, family, profile=1):
    units = range(SUITES[op][family].units[profile])
    return (case for n in units for case, _ in ready_cases(Unit(op, family, n), seed=0))


@pytest.mark.parametrize(("op", "family"), FAMILIES)
def test_a_family_makes_valid_models_with_the_oracles_answer(op, family):
    drawn = list(SUITES[op][family].unit(Dice.seeded("test"), 0))
    assert sum(isinstance(expect(case), Returns) for case in drawn) > 0.6 * len(drawn) > 0
    graphs = set()
    for case, expectation in ready_cases(Unit(op, family, 0), seed=5):
        if op.startswith("tensorflow"):
            assert expect(case).outputs == expectation.outputs  # lowering keeps the result
        if case.graph not in graphs:
            graphs.add(case.graph)
            assert Studied.of(case).traits <= TRAITS
            onnx.checker.check_model(to_model(declared(case, expectation)), full_check=True)


@pytest.mark.parametrize("opset", [1, 9, 10, 11, 13, 14, 16, 29])
def test_a_pinned_opset_gives_only_models_that_are_valid_there(opset):
    units = plan(Selection(profile="smoke"))
    units = [
        u for u in units if u.family in ("forms", "neighbours", "written", "masks", "covering")
    ]
    ready = {r.case.graph: r for unit in units for r in ready_cases(unit, 1, opset)}
    assert ready
    for case, expectation in ready.values():
        assert case.graph.opset == opset
        onnx.checker.check_model(to_model(declared(case, expectation)), full_check=True)


def test_smoke_is_distinct_repeats_and_depends_on_the_seed():
    def cases(seed):
        units = plan(Selection(profile="smoke"))
        return [case[:2] for unit in units for case, _ in ready_cases(unit, seed)]

    first = cases(0)
    assert len(set(first)) > max(1000, 0.999 * len(first))  # units do not know of each other
    assert cases(0) == first != cases(1)


def test_any_prefix_touches_every_family_and_shards_add_up():
    whole = plan(Selection())
    families = {unit[:2] for unit in whole}
    assert {unit[:2] for unit in whole[: len(families) + 2]} == families
    shards = [unit for i in (1, 2, 3) for unit in plan(Selection(shard=(i, 3)))]
    assert Counter(shards) == Counter(whole)


def test_standard_has_every_slice_near_the_axis():
    seen = set()
    for case in cases_of("onnx.Slice", "bounds"):
        data, start, end, axis, step = (to_array(feed) for feed in case.feeds)
        seen.add((data.shape[axis[0]], start[0], end[0], step[0]))
    for length in range(7):
        near = range(-length - 2, length + 3)
        assert set(itertools.product([length], near, near, filter(None, near))) <= seen
    for role in (1, 2, 3):
        assert set(limits("int64")) <= {row[role] for row in seen}


def test_every_triangle_and_every_tuple_depth_is_there():
    triangles = {
        (*case.feeds[0].shape, int(to_array(case.feeds[1])), case.graph.nodes[0].attributes[0][1])
        for case in cases_of("onnx.Trilu", "offsets")
    }
    for rows, columns, upper in itertools.product(range(7), range(7), (0, 1)):
        assert {(rows, columns, k, upper) for k in range(-rows - 1, columns + 2)} <= triangles
    depths = {
        (len(case.feeds[0].shape), case.feeds[1].shape[-1], len(case.feeds[1].shape))
        for case in cases_of("onnx.ScatterND", "depths")
    }
    assert depths == {(r, k, q) for r in range(1, 6) for k in range(r + 1) for q in range(1, 6)}


def test_exhaustive_has_every_valid_setting_of_the_masks():
    family = SUITES["tensorflow.StridedSlice"]["every_mask"]
    settings = {
        (case.feeds[1].shape, case.graph.nodes[0].attributes)
        for number in range(family.units[2])
        for case in family.unit(Dice.seeded(""), number)
    }
    assert len(settings) == sum((2**n) ** 4 * (n + 1) for n in (1, 2, 3))
