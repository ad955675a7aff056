"""The generated cases are valid ONNX, distinct, and cover what the docs say."""

import itertools
from collections import Counter

import onnx
import pytest

from refops_conformance.backends.interface import BUILT_IN, backend_spec
from refops_conformance.backends.onnx_model import to_model
from refops_conformance.evaluate.expectation import expect
from refops_conformance.evaluate.lowering import lower
from refops_conformance.evaluate.trial import declared
from refops_conformance.graph.bodies import bodies_of
from refops_conformance.graph.tensors import tensor_of, to_array
from refops_conformance.operators.shared.spans import limits
from refops_conformance.run.plan import Unit, plan
from refops_conformance.run.prepared import prepared_cases
from refops_conformance.run.settings import Selection
from refops_conformance.search.catalogue import AS_ONNX, SEARCHED
from refops_conformance.spec.cases import open_case
from refops_conformance.spec.random import Random
from refops_conformance.triage.shrink import EvaluatedCase
from refops_conformance.triage.vocabulary import TRAITS

BACKEND_OF = {op: name for name in BUILT_IN for op in backend_spec(name).native}
BACKEND_OF |= {
    op: name for name in ("array-api", "tensorflow", "torch") for op in backend_spec(name).native
}
ROUTES = [(op, "") for op in AS_ONNX] + list(BACKEND_OF.items())


def check_model(case, expectation):
    """ONNX's inference has a known fault with int32 axes, which its schema of Pad allows."""
    graph = declared(case, expectation)
    stored = {name: tensor for name, tensor, _ in graph.constants} | dict(graph.defaults)
    axes = [stored.get(n) for node in graph.nodes if node.op == "onnx.Pad" for n in node.inputs[3:]]
    infers = all(tensor.dtype == "int64" for tensor in filter(None, axes))
    infers &= not any(map(bodies_of, graph.nodes))  # test_grower.py has those
    onnx.checker.check_model(to_model(graph), full_check=infers)


def cases_of(op, family, profile=1):
    units = range(SEARCHED[op][family].units[profile])
    return (case for n in units for case, _ in prepared_cases(Unit(op, family, n), seed=0))


@pytest.mark.parametrize(("op", "backend"), ROUTES)
def test_each_family_makes_valid_models_with_the_oracles_answer(op, backend):
    empty = []
    for unit in plan(Selection(profile="smoke", ops=[op], backend=backend)):
        if unit.cases or unit.number:
            continue
        prepared = list(
            prepared_cases(unit._replace(most_cases=12), 5, facts=backend_spec(backend))
        )
        empty += [] if prepared else [unit.family]
        for case, expectation in {each.case.graph: each for each in prepared}.values():
            assert expect(case).outputs == expectation.outputs  # lowering keeps the result
            assert all(
                EvaluatedCase.of(each).traits <= TRAITS for each in (case, case.origin or case)
            )
            check_model(case, expectation)
    assert len(empty) <= 2 * bool(backend)  # a dialect may refuse all of a small sample


def test_every_suite_is_run_by_some_backend():
    assert (SEARCHED.keys() - AS_ONNX) <= BACKEND_OF.keys() <= SEARCHED.keys()


def test_an_assignment_with_duplicates_is_lowered_to_one_right_answer():
    arguments = {"value": tensor_of([7, 8, 9], "int32"), "i": tensor_of([1, -2, 0], "int64")}
    case = lower(open_case("numpy.setitem", tensor_of([1, 2, 3], "int32"), arguments, index="i"))
    assert case.graph.nodes[-1].op == "onnx.ScatterND"
    assert expect(case).outputs == (tensor_of([9, 8, 3], "int32"),)


@pytest.mark.parametrize("opset", [1, 9, 10, 11, 13, 16, 29])
def test_a_pinned_opset_gives_only_models_that_are_valid_there(opset):
    units = plan(Selection(profile="smoke"))
    units = [u for u in units if u.family in ("forms", "grown", "written", "masks", "covering")]
    prepared = {r.case.graph: r for unit in units for r in prepared_cases(unit, 1, opset)}
    assert prepared
    for case, expectation in prepared.values():
        assert case.graph.opset == opset
        check_model(case, expectation)


def test_smoke_is_distinct_repeats_and_depends_on_the_seed():
    def cases(seed):
        units = plan(Selection(profile="smoke", ops=["slice", "gather"]))
        return [case[:2] for unit in units for case, _ in prepared_cases(unit, seed)]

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
    family = SEARCHED["tensorflow.StridedSlice"]["every_mask"]
    settings = {
        (case.feeds[1].shape, case.graph.nodes[0].attributes)
        for number in range(family.units[2])
        for case in family.unit(Random.seeded(""), number)
    }
    assert len(settings) == sum((2**n) ** 4 * (n + 1) for n in (1, 2, 3))
