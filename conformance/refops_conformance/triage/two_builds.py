"""Experiments that tell whether one build is worse than another."""

import time
from collections import Counter

from refops_conformance.evaluate.pins import Pin, is_worse, is_worse_than_all
from refops_conformance.evaluate.trial import pin_of
from refops_conformance.triage.causes import Failure
from refops_conformance.triage.confirm import Example, Guard, Rerunner
from refops_conformance.triage.shrink import EvaluatedCase

# If the builds are alike, one fails this often before the other does once in 2^12 tries.
_FAILURES, _COSTLY_FAILURES = 12, 3
_MOST_TURNS, _RESTARTS = 3000, 3
# For the further turns that a rare fault needs: of one failure, and of a whole run.
_SECONDS, _SECONDS_IN_ALL = 6.0, 24.0


class TwoBuilds:
    def __init__(self, here: Rerunner, there: Rerunner, is_patient: bool = True) -> None:
        self._here, self._there = here, there
        self._seconds = _SECONDS_IN_ALL * is_patient

    def fails_only_here(self, failure: Failure) -> bool | None:
        """Run the case on both in turn, alone and after those before it. None if neither fails."""
        case, found = failure.case, None
        tries = [(case.earlier, False), (failure.earlier_cases, False), (case.earlier, True)]
        for earlier, is_long in dict.fromkeys(tries):
            if found is None:
                found = self._in_turn(
                    EvaluatedCase.of(case._replace(earlier=earlier)), failure, is_long
                )
        return found

    def _in_turn(self, evaluated: EvaluatedCase, failure: Failure, is_long: bool) -> bool | None:
        """A long try keeps its processes, so that what builds up in one can show."""
        mode, first = failure.judged.modes[0], pin_of(evaluated.expectation, failure.judged)
        is_costly = self._here.cost_of(failure.judged.outcome) >= 1
        needed, started = _COSTLY_FAILURES if is_costly else _FAILURES, time.monotonic()
        nows: Counter[Pin] = Counter()
        thens: set[Pin] = set()
        found = None
        for turn in range(1, _MOST_TURNS):
            if is_long and time.monotonic() - started > min(_SECONDS, self._seconds):
                break
            for rerunner in () if is_long else (self._here, self._there):
                rerunner.renew_if_cheap()
            nows[_pin(self._here, evaluated, mode)] += 1
            thens.add(_pin(self._there, evaluated, mode))
            worse = sum(count for now, count in nows.items() if is_worse_than_all(now, thens))
            if worse >= needed or not is_worse_than_all(first, thens):
                found = worse >= needed and self._holds_when_restarted(
                    evaluated, mode, first, thens
                )
                break
            if not is_long and turn >= needed + 6 * worse:
                break
        self._seconds -= (time.monotonic() - started) * is_long
        return found

    def _holds_when_restarted(
        self, evaluated: EvaluatedCase, mode: str, now: Pin, thens: set[Pin]
    ) -> bool:
        """Forks share their addresses, so what reads one looks steady until a new start."""
        for _ in range(_RESTARTS):
            self._there.restart()
            thens.add(_pin(self._there, evaluated, mode))
            if not is_worse_than_all(now, thens):
                return False
        return True


def is_worse_than(other: Rerunner | None) -> Guard:
    def guard(_start: Example, candidate: Example) -> bool:
        evaluated, judged = candidate
        now = pin_of(evaluated.expectation, judged)
        return other is None or is_worse(now, _pin(other, evaluated, judged.modes[0]))

    return guard


def _pin(rerunner: Rerunner, evaluated: EvaluatedCase, mode: str) -> Pin:
    return pin_of(evaluated.expectation, rerunner.run(evaluated, (rerunner.mode_like(mode),)))
