"""The cases of a unit, in the dialect and opset in which a backend gets them."""

import itertools
import operator
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from refops_conformance.backends.interface import BackendSpec
from refops_conformance.evaluate.batch import expect_each
from refops_conformance.evaluate.expectation import Expectation, Invalid, Returns, expect
from refops_conformance.evaluate.lowering import lower
from refops_conformance.graph import ALL_PROBES, DEFAULT_OPSET, Case, Graph, UsageError
from refops_conformance.operators import SPELLINGS
from refops_conformance.run.plan import Unit, can_take, families_of
from refops_conformance.run.static_shapes import (
    largest_tensor,
    sample_shapes,
    specialise,
    specialise_probes,
)
from refops_conformance.search.hunt import Hunt
from refops_conformance.spec.random import Random
from refops_conformance.spec.table import results_up_to

_ANY_RUNTIME = BackendSpec()
_MOST_GROWN_ELEMENTS = 2**20


class PreparedCase(NamedTuple):
    """A case as the backend will see it, and what the oracle says of it as it was written."""

    case: Case
    expectation: Expectation


def prepared_cases(
    unit: Unit,
    seed: int,
    opset: int | None = None,
    default_opset: int = DEFAULT_OPSET,
    facts: BackendSpec = _ANY_RUNTIME,
    hunt: Hunt | None = None,
) -> Iterator[PreparedCase]:
    """Yield the unit's distinct cases. Neighbours with equal graphs get the same graph object.

    `opset` moves every case to that opset, and `default_opset` those that have the default one.
    Left out are a case that does not exist there, and one without a right answer unless it was
    written in ONNX, for a runtime.
    """
    if unit.cases is not None:
        return prepare(unit.cases, True, opset, default_opset, facts)
    random = Random.seeded(f"{seed}/{unit.op}/{unit.family}/{unit.number}")
    if hunt:
        return _modest(prepare(hunt.cases(unit.op, random), False, opset, default_opset, facts))
    family = families_of(unit.op, facts)[unit.family]
    cases = generated(unit, random, facts)
    prepared = prepare(cases, not family.is_valid, opset, default_opset, facts)
    if family.is_grown:
        prepared = _modest(prepared)
    if facts.most_graphs is None:
        return prepared
    if unit.family in ALL_PROBES:
        return map(PreparedCase._make, specialise_probes(prepared, facts.is_slow))
    if facts.compiles_each_shape:
        small = (each for each in prepared if largest_tensor(each.case) <= facts.most_elements)
        return map(PreparedCase._make, sample_shapes(small, random, unit.most_graphs))
    return map(PreparedCase._make, specialise(prepared, random, unit.most_graphs))


def _modest(grown: Iterable[PreparedCase]) -> Iterator[PreparedCase]:
    """Leave out a size at which a graph would fill the memory, as by tiling by its own dims."""
    with results_up_to(_MOST_GROWN_ELEMENTS):
        return iter(list(grown))  # now, while the limit holds


def generated(unit: Unit, random: Random, facts: BackendSpec = _ANY_RUNTIME) -> Iterator[Case]:
    family = families_of(unit.op, facts)[unit.family]
    return itertools.islice(family.unit(random, unit.number), unit.most_cases)


def prepare(
    cases: Iterable[Case],
    are_given: bool,
    opset: int | None,
    default_opset: int,
    facts: BackendSpec,
) -> Iterator[PreparedCase]:
    feeds_by_graph: dict[Graph, set[object]] = {}
    last, seen = None, set()

    def with_prepared_steps(case: Case) -> Case:
        """An earlier run goes the way of a case, or is left out if the backend cannot take it."""
        steps = [step for step in case.earlier if can_take(facts, step.graph)]
        prepared = (prepare([step], True, opset, default_opset, facts) for step in steps)
        return case._replace(earlier=tuple(each.case for step in prepared for each in step))

    if are_given:
        cases = map(with_prepared_steps, cases)
    for graph, alike in itertools.groupby(cases, operator.attrgetter("graph")):
        target = opset or (default_opset if graph.opset == DEFAULT_OPSET else graph.opset)
        foreign = any(not node.op.startswith("onnx.") for node in graph.nodes)
        is_native = facts.runs_natively(graph)
        if is_native and foreign:
            graph, target = _bare(graph, DEFAULT_OPSET), DEFAULT_OPSET
        elif is_native:  # a bare kernel is spared what older opsets did differently
            last_opset = min(SPELLINGS[node.op].last_opset for node in graph.nodes)
            graph, target = _bare(graph, graph.opset), max(target, min(DEFAULT_OPSET, last_opset))
        elif not can_take(facts, graph):
            yield from (PreparedCase(case, expect(case)) for case in alike if are_given)
            continue
        as_written = list(alike)
        moved = graph if target == graph.opset else graph._replace(opset=target)
        is_same = moved is as_written[0].graph
        own = as_written if is_same else [Case(moved, *case[1:]) for case in as_written]
        needs_answer = foreign or is_native or not are_given
        # Opset 13 is the first that can express whatever lowering writes.
        is_doubtful = target != graph.opset or (foreign and target < 13)
        for written, case, expectation in zip(as_written, own, expect_each(own), strict=True):
            try:
                if isinstance(expectation, UsageError):
                    raise expectation
                if needs_answer and type(expectation) is not Returns:
                    continue
                if foreign and not is_native:
                    case = lower(case)
                if is_doubtful and not _exists(case, written):
                    continue
            except UsageError:  # a value is past the size limit
                if are_given:
                    raise
                continue
            if case.graph is not last:
                if case.graph != last:
                    last, seen = case.graph, feeds_by_graph.setdefault(case.graph, set())
                case = Case(last, *case[1:])
            count = len(seen)
            seen.add(case[1:] if are_given else case.feeds)
            if len(seen) > count:
                yield PreparedCase(case, expectation)


def _exists(moved: Case, written: Case) -> bool:
    """Return whether a case is still what it was, now that it has another opset or dialect."""
    now, before = expect(moved), expect(written)
    if isinstance(now, Invalid) and isinstance(before, Invalid):
        return now.rule == before.rule
    return type(now) is type(before)


def _bare(graph: Graph, opset: int) -> Graph:
    """Return the graph without what only an ONNX model has."""
    constants = tuple(constant._replace(as_node=False) for constant in graph.constants)
    return graph._replace(constants=constants, opset=opset, defaults=())
