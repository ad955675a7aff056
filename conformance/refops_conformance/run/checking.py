"""Check one unit: recall what its cases did before, run them, and compare."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from refops_conformance.backends.interface import BackendSpec
from refops_conformance.evaluate.pins import ADDED, GIVEN, PASSED, Pin, Pins, case_keys
from refops_conformance.evaluate.trial import under_test
from refops_conformance.evaluate.verdict import FATAL
from refops_conformance.graph import ALL_PROBES, PROBES, BackendError, ErrorKind
from refops_conformance.isolation.supervisor import Outcomes
from refops_conformance.run.abilities import Abilities
from refops_conformance.run.build import Build
from refops_conformance.run.comparing import Past, compare, in_question
from refops_conformance.run.plan import Unit, can_take
from refops_conformance.run.prepared import PreparedCase
from refops_conformance.run.previous import PreviousRun
from refops_conformance.run.recording import place_of, recall, record_of
from refops_conformance.run.reducing import reduced
from refops_conformance.run.tally import Rules, Tally, judge_unit, tally_unit
from refops_conformance.search.invalid import INVALID_FAMILY
from refops_conformance.triage.confirm import Rerunner
from refops_conformance.triage.shrink import EvaluatedCase
from refops_conformance.triage.signature import Signature
from refops_conformance.triage.traits import case_dtype

_BEYOND_IT = BackendError(
    ErrorKind.UNSUPPORTED, "not run: the backend lacks this opset, operator, kind of input or value"
)
_SAMPLES_OF_A_LEAK = 4


class WorkItem(NamedTuple):
    unit: Unit
    seed: int
    rules: Rules
    opset: int | None = None
    abilities: Abilities = Abilities()
    avoid: tuple[Signature, ...] = ()  # of cases that would only kill the worker again
    skip: bool = False  # its whole family does
    has_failed: bool = False  # the run, so that to skip a case can hide nothing from the gate
    deadline: float = math.inf
    backend: BackendSpec = BackendSpec()
    batch: str = GIVEN  # its name in a baseline
    is_unreviewed: bool = False  # the baseline's release had no such unit
    records: bool = False  # for a baseline that is being written


def check_unit(
    work: WorkItem,
    prepared: list[PreparedCase],
    build: Build,
    pins: Pins,
    previous: Build | None = None,
) -> Tally:
    modes, rules, count = under_test(build.modes), work.rules, len(prepared)
    restart_cost, outgrown = build.restart_cost, build.supervisor.times_outgrown
    is_pinned = bool(pins.modes) or work.records
    keys = case_keys(each.case for each in prepared) if is_pinned else [""] * count
    place = work.unit.place or place_of(work.batch, keys, prepared if is_pinned else ())
    risky = _likely_to_die(work, prepared)
    before = (
        PreviousRun(previous, prepared, risky, modes, rules, work.deadline) if previous else None
    )
    past = before.past if before else recall(pins, modes, place, keys, work.is_unreviewed)

    prepared, results = _run(work, prepared, risky, build, past, before is not None)
    if len(prepared) > count:  # a merged model, which is no part of the batch
        keys += case_keys([prepared[-1].case])
        place = place._replace(positions=[*place.positions, place.size])
        past = past if before else recall(pins, modes, place, keys, work.is_unreviewed)
    verdicts = judge_unit(prepared, results, build.modes)
    now = in_question(prepared, verdicts, rules)
    if before:
        before.complete(prepared, {position for position, _ in now})
    comparisons = compare(prepared, now, past, build, previous)
    tally = tally_unit(
        prepared, results, verdicts, comparisons, rules, work.unit.family in ALL_PROBES
    )

    if work.unit.is_grown and tally.failures:
        rerunner = Rerunner(build.supervisor, work.deadline, work.backend.is_slow)
        tally.failures = reduced(tally.failures, rerunner)

    passing = [n for n, each in enumerate(results) if each is not None and n not in verdicts]
    if before:
        tally.fixed = before.fixed(passing, build)
    elif pins.modes:
        changed = {n for own in past.values() for n in passing if own[n] is not PASSED}
        tally.better = sum(
            any(pins.is_steadily_bad(own[n]) for own in past.values()) for n in changed
        )
    tally.added = 0 if work.unit.place else max(own.count(ADDED) for own in past.values())
    if work.records:
        tally.record = record_of(place, keys, prepared, results, verdicts, past, tally, build)
    if tally.unfinished:
        left = [at for at, each in zip(place.positions, results, strict=True) if each is None]
        tally.unfinished_place = place._replace(positions=left)
    tally.restart_cost = build.restart_cost - restart_cost
    if outgrown := build.supervisor.times_outgrown - outgrown:
        tally.restart_cost += outgrown
        step = len(passing) // _SAMPLES_OF_A_LEAK + 1
        tally.outgrown_by = [prepared[n].case for n in passing[::step]]
    if any(column == "invalid_mishandled" for _, column in tally.counts):
        build.supervisor.renew()  # it may have written out of bounds
    elif tally.failures or work.unit.family == INVALID_FAMILY:
        build.supervisor.renew_if_cheap()
    return tally


def _run(
    work: WorkItem,
    prepared: list[PreparedCase],
    risky: set[int],
    build: Build,
    past: Past,
    is_against: bool,
) -> tuple[list[PreparedCase], list[Outcomes | None]]:
    """A case that is set aside gets outcomes too: refusals, or none at all if it is skipped."""
    unit, backend, modes = work.unit, work.backend, len(build.modes)
    aside: dict[int, Outcomes] = {}
    for position in risky:
        if work.has_failed or not all(_survived(own[position]) for own in past.values()):
            aside[position] = (None,) * modes
    beyond = set() if unit.family == PROBES else work.abilities.beyond(prepared)
    for position in beyond - aside.keys():
        thens = [own[position] for own in past.values()]
        # What the probes say is no evidence against a case that passed before, or may have.
        if not (PASSED in thens or (is_against and None in thens)):
            aside[position] = (_BEYOND_IT,) * modes
    for position, each in enumerate(prepared) if unit.cases else ():
        if not can_take(backend, each.case.graph):
            aside.setdefault(position, (_BEYOND_IT,) * modes)
    if not aside:
        return build.run(prepared, work.deadline)
    chosen = [each for position, each in enumerate(prepared) if position not in aside]
    ran, results = build.run(chosen, work.deadline)
    prepared, in_turn = [*prepared, *ran[len(chosen) :]], iter(results)
    return prepared, [aside.get(position) or next(in_turn) for position in range(len(prepared))]


def _survived(then: Pin | None) -> bool:
    return then is not None and then.verdict not in (None, *FATAL)


def _likely_to_die(work: WorkItem, prepared: Sequence[PreparedCase]) -> set[int]:
    if not (work.skip or work.avoid):
        return set()
    return {n for n, each in enumerate(prepared) if work.skip or _is_avoided(each, work.avoid)}


def _is_avoided(prepared: PreparedCase, avoid: Sequence[Signature]) -> bool:
    traits, dtypes = (
        EvaluatedCase.of(prepared.case).traits,
        frozenset({case_dtype(prepared.case.graph)}),
    )
    return any(signature.is_met_by(traits, dtypes) for signature in avoid)
