"""Experiments that tell whether one build is worse than another."""

from refops_conformance.pins import Pin, is_worse
from refops_conformance.triage.causes import Failure
from refops_conformance.triage.confirm import Bench, Example, Guard
from refops_conformance.triage.shrink import Studied
from refops_conformance.trial import pin_of

# If the builds are alike, one fails this often before the other does once in 2^12 tries.
_FAILURES, _COSTLY_FAILURES = 12, 3
_ROUNDS = 80
_ROUNDS_TO_SHOW = 12


def fails_only_here(failure: Failure, here: Bench, there: Bench) -> bool:
    """Run the case on both builds in turn, alone and then after the cases that came before it."""
    mode = failure.judged.modes[0]
    needed = _COSTLY_FAILURES if here.cost_of(failure.judged.outcome) >= 1 else _FAILURES
    for earlier in dict.fromkeys([failure.case.earlier, failure.company or failure.case.earlier]):
        studied, worse = Studied.of(failure.case._replace(earlier=earlier)), 0
        thens: set[Pin] = set()
        for turn in range(_ROUNDS):
            for bench in (here, there):
                bench.forget(if_cheap=True)
            now = _pin(here, studied, mode)
            thens.add(_pin(there, studied, mode))
            if len(thens) > 1:
                return False
            worse += all(is_worse(now, then) for then in thens)
            if worse == needed:
                return True
            if not worse and turn == (_ROUNDS_TO_SHOW if needed == _FAILURES else 1):
                break
    return False


def is_worse_than(other: Bench | None) -> Guard:
    def guard(_start: Example, candidate: Example) -> bool:
        studied, judged = candidate
        now = pin_of(studied.expectation, judged)
        return other is None or is_worse(now, _pin(other, studied, judged.modes[0]))

    return guard


def _pin(bench: Bench, studied: Studied, mode: str) -> Pin:
    return pin_of(studied.expectation, bench.run(studied, (bench.mode_like(mode),)))
