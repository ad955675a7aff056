"""Check one unit: recall what its cases did before, run them, and compare."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from refops_conformance.backends.interface import about
from refops_conformance.engine.abilities import Abilities
from refops_conformance.engine.build import Build
from refops_conformance.engine.comparing import Past, compare, in_question
from refops_conformance.engine.plan import Unit, can_take
from refops_conformance.engine.previous import PreviousRun
from refops_conformance.engine.ready import Ready
from refops_conformance.engine.recording import place_of, recall, record_of
from refops_conformance.engine.tally import Rules, Tally, judge_unit, tally_unit
from refops_conformance.isolation.supervisor import Outcomes
from refops_conformance.model import PROBES, Mishap, Trouble
from refops_conformance.pins import ADDED, GIVEN, PASSED, Pin, Pins, case_keys
from refops_conformance.triage.shrink import Studied
from refops_conformance.triage.signature import Signature
from refops_conformance.triage.traits import case_dtype
from refops_conformance.trial import under_test
from refops_conformance.verdict import FATAL

_BEYOND_IT = Trouble(Mishap.UNSUPPORTED, "it does not take this opset, dialect, form or value")
_SAMPLES_OF_A_LEAK = 4


class Order(NamedTuple):
    unit: Unit
    seed: int
    rules: Rules
    opset: int | None = None
    abilities: Abilities = Abilities()
    avoid: tuple[Signature, ...] = ()  # of cases that would only kill the worker again
    skip: bool = False  # its whole family does
    has_failed: bool = False  # the run, so that to skip a case can hide nothing from the gate
    deadline: float = math.inf
    backend: str = ""
    batch: str = GIVEN  # its name in a baseline
    is_unreviewed: bool = False  # the baseline's release had no such unit
    records: bool = False  # for a baseline that is being written


def check_unit(
    order: Order, ready: list[Ready], build: Build, pins: Pins, previous: Build | None = None
) -> Tally:
    modes, rules, count = under_test(build.modes), order.rules, len(ready)
    deaths, outgrown = build.deaths, build.supervisor.times_outgrown
    is_pinned = bool(pins.modes) or order.records
    keys = case_keys(each.case for each in ready) if is_pinned else [""] * count
    place = order.unit.place or place_of(order.batch, keys, ready if is_pinned else ())
    risky = _likely_to_die(order, ready)
    before = PreviousRun(previous, ready, risky, modes, rules, order.deadline) if previous else None
    past = before.past if before else recall(pins, modes, place, keys, order.is_unreviewed)

    ready, results = _run(order, ready, risky, build, past, before is not None)
    if len(ready) > count:  # a merged model, which is no part of the batch
        keys += case_keys([ready[-1].case])
        place = place._replace(positions=[*place.positions, place.size])
        past = past if before else recall(pins, modes, place, keys, order.is_unreviewed)
    verdicts = judge_unit(ready, results, build.modes)
    now = in_question(ready, verdicts, rules)
    if before:
        before.complete(ready, {position for position, _ in now})
    comparisons = compare(ready, now, past, build, previous)
    tally = tally_unit(ready, results, verdicts, comparisons, rules, order.unit.family == PROBES)

    passing = [n for n, each in enumerate(results) if each is not None and n not in verdicts]
    if before:
        tally.fixed = before.fixed(passing, build)
    elif pins.modes:
        changed = {n for own in past.values() for n in passing if own[n] is not PASSED}
        tally.better = sum(
            any(pins.is_steadily_bad(own[n]) for own in past.values()) for n in changed
        )
    tally.added = 0 if order.unit.place else max(own.count(ADDED) for own in past.values())
    if order.records:
        tally.record = record_of(place, keys, ready, results, verdicts, past, tally, build)
    if tally.unfinished:
        left = [at for at, each in zip(place.positions, results, strict=True) if each is None]
        tally.unfinished_place = place._replace(positions=left)
    tally.deaths = build.deaths - deaths
    if outgrown := build.supervisor.times_outgrown - outgrown:
        tally.deaths += outgrown
        step = len(passing) // _SAMPLES_OF_A_LEAK + 1
        tally.outgrown_by = [ready[n].case for n in passing[::step]]
    if any(column == "invalid_mishandled" for _, column in tally.counts):
        build.supervisor.renew()  # it may have written out of bounds
    elif tally.failures:
        build.supervisor.renew_if_cheap()
    return tally


def _run(
    order: Order, ready: list[Ready], risky: set[int], build: Build, past: Past, is_against: bool
) -> tuple[list[Ready], list[Outcomes | None]]:
    """A case that is set aside gets outcomes too: refusals, or none at all if it is skipped."""
    unit, backend, modes = order.unit, about(order.backend), len(build.modes)
    aside: dict[int, Outcomes] = {}
    for position, (each, *thens) in enumerate(zip(ready, *past.values(), strict=True)):
        if position in risky and (order.has_failed or not all(map(_survived, thens))):
            aside[position] = (None,) * modes
        elif (unit.cases and not can_take(backend, each.case.graph)) or (
            not order.abilities.admit(each)
            and unit.family != PROBES
            # What the probes say is no evidence against a case that passed before, or may have.
            and not (PASSED in thens or (is_against and None in thens))
        ):
            aside[position] = (_BEYOND_IT,) * modes
    chosen = [each for position, each in enumerate(ready) if position not in aside]
    ran, results = build.run(chosen, order.deadline)
    ready, in_turn = [*ready, *ran[len(chosen) :]], iter(results)
    return ready, [aside.get(position) or next(in_turn) for position in range(len(ready))]


def _survived(then: Pin | None) -> bool:
    return then is not None and then.verdict not in (None, *FATAL)


def _likely_to_die(order: Order, ready: Sequence[Ready]) -> set[int]:
    if not (order.skip or order.avoid):
        return set()
    return {n for n, each in enumerate(ready) if order.skip or _is_avoided(each, order.avoid)}


def _is_avoided(ready: Ready, avoid: Sequence[Signature]) -> bool:
    traits, dtypes = Studied.of(ready.case).traits, frozenset({case_dtype(ready.case.graph)})
    return any(signature.is_met_by(traits, dtypes) for signature in avoid)
