"""Decide which failures are new. Evidence does; traits only group them, or stand in for it."""

from refops_conformance.evaluate.pins import SKIPPED, Pin, Standing
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.formats.baseline import Baseline
from refops_conformance.graph import Case
from refops_conformance.graph.bodies import every_node
from refops_conformance.run.chance import KnownToVary
from refops_conformance.run.format_1 import Oversights
from refops_conformance.run.plan import Unit
from refops_conformance.triage.causes import Cause, Causes, Failure, signature_of
from refops_conformance.triage.confirm import Example, Rerunner
from refops_conformance.triage.growth import leak_of
from refops_conformance.triage.inquiry import Guess, Triage, essential_traits
from refops_conformance.triage.two_builds import TwoBuilds, is_worse_than

_LOOKS_FOR_A_LEAK = 3


class Gate:
    def __init__(
        self,
        rerunner: Rerunner | None,
        baseline: Baseline,
        previous: Rerunner | None = None,
        oversights: Oversights | None = None,
        guess: Guess = essential_traits,
    ) -> None:
        """Without a `rerunner` nothing is run again, and `guess` gives a failure's signature."""
        self._rerunner, self._previous, self._baseline = rerunner, previous, baseline
        self._entries = {entry.id: entry for entry in reversed(baseline.known) if entry.id}
        self._by_traits = Causes(baseline.known)
        self._varying = KnownToVary(baseline)
        self._is_against = previous is not None
        self._now_and_then = rerunner and previous and TwoBuilds(rerunner, previous)
        self._then_and_now = (
            rerunner and previous and TwoBuilds(previous, rerunner, is_patient=False)
        )
        # What got worse is grouped by itself, so that no accepted cause can take it in.
        strict = rerunner and rerunner.guarded(self._is_still_worse)
        self._accepted = Triage(rerunner, Causes(baseline.known), guess)
        varying = Causes([] if previous else self._varying.entries, True)
        self._unsteady = Triage(strict, varying, guess, [self._accepted])
        self._worse = Triage(strict, Causes([]), guess, [self._accepted])
        self._fixed = Triage(previous and previous.guarded(is_worse_than(rerunner)), Causes([]))
        self._leaks: list[Cause] = []
        self._looks = 0
        is_format_1 = baseline.format == 1 or baseline.pins.from_format_1
        self._oversights = oversights if is_format_1 else None
        self._in_skipped: list[Cause] = []
        self._surely_worse: set[Cause] = set()

    @property
    def causes(self) -> list[Cause]:
        return [*self._accepted.causes, *self._unsteady.causes, *self._worse.causes, *self._leaks]

    @property
    def fixed(self) -> list[Cause]:
        return self._fixed.causes

    def stop_experiments(self) -> None:
        self._rerunner = self._previous = self._now_and_then = self._then_and_now = None
        for triage in (self._accepted, self._unsteady, self._worse, self._fixed):
            triage.stop_experiments()

    def explain(self, unit: Unit, failure: Failure) -> Cause | None:
        """Return the cause, or None for a failure that does not happen again and may be chance."""
        standing, then = self._standing(failure), failure.comparison.then
        entry = self._entries.get(then.cause) if then else None
        if standing is None:
            return None
        if standing is Standing.AS_BEFORE and entry:
            return self._accepted.explain_as(entry, failure)
        triages = {Standing.WORSE: self._worse, Standing.UNSTEADY: self._unsteady}
        cause = triages.get(standing, self._accepted).explain(failure)
        if cause is None or standing is Standing.AS_BEFORE:
            return cause
        if cause.known:
            cause.loosely += failure.counted
        elif standing is Standing.UNREVIEWED or (
            standing is Standing.UNSEEN and self._was_overlooked(unit, failure, cause)
        ):
            cause.is_unreviewed = True
            self._in_skipped += [cause] if then == SKIPPED else []
        else:
            cause.is_new = True
            if then and standing in triages:
                cause.before.add(_in_words(then))
            if not self._may_follow_from_a_fix(failure, cause):
                self._surely_worse.add(cause)
        return cause

    def _may_follow_from_a_fix(self, failure: Failure, cause: Cause) -> bool:
        """A graph that met two faults fails in another way once one of them is fixed."""
        then = failure.comparison.then
        if not (then and then.verdict and len([*every_node(failure.case.graph.nodes)]) > 1):
            return False
        if self._is_against:
            return then.verdict.is_silent and failure.judged.verdict.is_silent
        return bool(then.cause in self._entries and self._by_traits.match(cause.signatures[0]))

    def conclude(self, has_improved: bool) -> None:
        """Settle what depends on the whole run."""
        for cause in self._worse.causes if has_improved else ():
            if cause.is_new and cause not in self._surely_worse:
                cause.is_new, cause.is_unreviewed = False, True
        # Cases that the baseline skipped are excused only while there is reason to skip them.
        if not (self._is_against or any(cause.cost and cause.known for cause in self.causes)):
            for cause in self._in_skipped:
                cause.is_new = True

    def explain_fixed(self, failure: Failure) -> Cause | None:
        builds, is_new = self._then_and_now, not self._fixed.covers(failure.signature)
        if builds and is_new and not builds.fails_only_here(failure):
            return None
        return self._fixed.explain(failure)

    def explain_growth(self, cases: list[Case]) -> Cause | None:
        """Return the run's one cause for a worker that fills up, when it is first found."""
        self._looks += 1
        if self._leaks or not self._rerunner or self._looks > _LOOKS_FOR_A_LEAK:
            return None
        if not (cause := leak_of(self._rerunner, cases)):
            return None
        entries = (entry for entry in self._baseline.known if Verdict.LEAK in entry.verdicts)
        cause.known = next(entries, None)
        was_so = leak_of(self._previous, cases) if self._previous else cause.known
        cause.is_unreviewed = not was_so and self._oversights is not None
        cause.is_new = not (was_so or cause.is_unreviewed)
        self._leaks.append(cause)
        return cause

    def _standing(self, failure: Failure) -> Standing | None:
        """Return the standing that its job gave it, once chance is ruled out. None if it is not."""
        standing, then = failure.comparison
        entry = self._entries.get(then.cause) if then else None
        if standing is Standing.AS_BEFORE and not (entry or self._is_against):
            return Standing.UNSEEN  # it was seen, but no entry accepts it
        if standing < Standing.UNSTEADY:
            return standing
        triage = self._worse if standing is Standing.WORSE else self._unsteady
        if not self._is_against:
            is_shown = standing is Standing.WORSE and triage.covers(failure.signature)
            return standing if is_shown else self._varying.standing(failure, entry, self._rerunner)
        if triage.covers(failure.signature) or not self._now_and_then:
            return standing
        is_worse = self._now_and_then.fails_only_here(failure)
        return None if is_worse is None else standing if is_worse else Standing.AS_BEFORE

    def _is_still_worse(self, start: Example, candidate: Example) -> bool:
        """A shrinker must not slide from what got worse into what was always wrong."""
        if self._previous:
            return is_worse_than(self._previous)(start, candidate)
        was_known, is_known = (
            self._by_traits.match(signature_of(evaluated.case, evaluated.traits, judged))
            for evaluated, judged in (start, candidate)
        )
        return bool(was_known or not is_known)

    def _was_overlooked(self, unit: Unit, failure: Failure, cause: Cause) -> bool:
        met = self._accepted.causes
        return self._oversights is not None and self._oversights.include(unit, failure, cause, met)


def _in_words(then: Pin) -> str:
    assert then.verdict is not None
    if then.verdict.is_silent:
        return "gave another wrong answer"
    said = {
        Verdict.PASS: "passed",
        Verdict.UNSUPPORTED: "was refused as unsupported",
        Verdict.REJECTED_VALID: "raised an error",
        Verdict.DISPUTED: "gave the disputed answer",
    }
    return said.get(then.verdict, f"had the verdict {then.verdict}")
