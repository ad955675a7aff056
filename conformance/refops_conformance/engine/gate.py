"""Decide which failures are new. Evidence does; traits only group them, or stand in for it."""

from refops_conformance.engine.format_1 import Oversights
from refops_conformance.engine.plan import Unit
from refops_conformance.files.baseline import Baseline
from refops_conformance.model import Case
from refops_conformance.pins import VARIES, Pin, Standing
from refops_conformance.triage.causes import Cause, Causes, Failure, signature_of
from refops_conformance.triage.confirm import Bench, Example
from refops_conformance.triage.growth import leak_of
from refops_conformance.triage.inquiry import Guess, Triage, essential_traits
from refops_conformance.triage.shrink import Studied
from refops_conformance.triage.two_builds import fails_only_here, is_worse_than
from refops_conformance.verdict import Verdict

_LOOKS_FOR_A_LEAK = 3


class Gate:
    def __init__(
        self,
        bench: Bench | None,
        baseline: Baseline,
        previous: Bench | None = None,
        oversights: Oversights | None = None,
        guess: Guess = essential_traits,
    ) -> None:
        """Without a `bench` nothing can be run again, and `guess` gives a failure's signature."""
        self._bench, self._previous, self._baseline = bench, previous, baseline
        self._entries = {entry.id: entry for entry in reversed(baseline.known) if entry.id}
        self._by_traits = Causes(baseline.known)
        self._varying = [
            entry
            for entry in baseline.known
            if entry.intermittent or baseline.pins.causes.get(entry.id)
        ]
        self._by_varying_traits = Causes(self._varying)
        # What got worse is kept apart, so that no accepted cause can take it in.
        strict = bench and bench.guarded(self._is_still_worse)
        self._accepted = Triage(bench, Causes(baseline.known), guess)
        self._unsteady = Triage(strict, Causes([] if previous else self._varying, True), guess)
        self._worse = Triage(strict, Causes([]), guess)
        self._fixed = Triage(previous and previous.guarded(is_worse_than(bench)), Causes([]))
        self._leaks: list[Cause] = []
        self._looks = 0
        self._oversights = oversights if baseline.format == 1 else None

    @property
    def causes(self) -> list[Cause]:
        return [*self._accepted.causes, *self._unsteady.causes, *self._worse.causes, *self._leaks]

    @property
    def fixed(self) -> list[Cause]:
        return self._fixed.causes

    def stop_experiments(self) -> None:
        self._bench = self._previous = None
        for triage in (self._accepted, self._unsteady, self._worse, self._fixed):
            triage.stop_experiments()

    def explain(self, unit: Unit, failure: Failure) -> Cause | None:
        """Return the cause, or None for a failure that does not happen again and may be chance."""
        standing, then = self._standing(failure), failure.comparison.then
        entry = self._entries.get(then.cause) if then else None
        if standing is Standing.AS_BEFORE and entry:
            return self._accepted.explain_as(entry, failure)
        triages = {Standing.WORSE: self._worse, Standing.UNSTEADY: self._unsteady}
        cause = triages.get(standing, self._accepted).explain(failure)
        if cause is None or standing is Standing.AS_BEFORE:
            return cause
        if cause.known:
            cause.loosely += failure.counted
        elif standing is Standing.UNREVIEWED or self._was_overlooked(unit, failure, cause):
            cause.is_unreviewed = True
        else:
            cause.is_new = True
            if then and standing in triages:
                cause.before.add(_in_words(then))
        return cause

    def explain_fixed(self, failure: Failure) -> Cause | None:
        now, then, is_new = self._bench, self._previous, not self._fixed.covers(failure.signature)
        if now and then and is_new and not fails_only_here(failure, then, now):
            return None
        return self._fixed.explain(failure)

    def explain_growth(self, cases: list[Case]) -> Cause | None:
        """Return the run's one cause for a worker that fills up, when it is first found."""
        self._looks += 1
        if self._leaks or not self._bench or self._looks > _LOOKS_FOR_A_LEAK:
            return None
        if not (cause := leak_of(self._bench, cases)):
            return None
        entries = (entry for entry in self._baseline.known if Verdict.LEAK in entry.verdicts)
        cause.known = next(entries, None)
        was_so = leak_of(self._previous, cases) if self._previous else cause.known
        cause.is_new = not was_so
        self._leaks.append(cause)
        return cause

    def _standing(self, failure: Failure) -> Standing:
        """Weigh what the job saw against what is known to vary."""
        (standing, then), seen = failure.comparison, failure.signature
        if then is None:
            return standing
        if self._previous or not self._baseline.pins.modes:
            return self._against_previous(failure)
        entry = self._entries.get(then.cause)
        if standing is Standing.AS_BEFORE:
            return standing if entry else Standing.UNSEEN  # it was seen, but is not accepted
        if entry in self._varying and entry:
            is_listed = then.answer == VARIES and seen.kind in {v.kind for v in entry.verdicts}
            if is_listed or (standing is Standing.UNSTEADY and seen.kind.is_silent):
                return Standing.AS_BEFORE
        if standing is Standing.WORSE and not self._repeats(failure):
            return Standing.UNSTEADY
        return standing

    def _repeats(self, failure: Failure) -> bool:
        """A failure that looks like a cause which varies may have come three times by chance."""
        seen, bench = failure.signature, self._bench
        if not self._by_varying_traits.match(seen) or self._worse.covers(seen):
            return True
        # Whether threads collide depends on how busy the machine is, for longer than we can ask.
        if bench is None or (failure.case.runs > 1 and not seen.kind.is_silent):
            return False
        return bench.always_alike(Example(Studied.of(failure.case), failure.judged))

    def _against_previous(self, failure: Failure) -> Standing:
        """A fault that comes and goes must not fail the run for having spared the other build."""
        standing = failure.comparison.standing
        triage = self._worse if standing is Standing.WORSE else self._unsteady
        if standing is Standing.AS_BEFORE or triage.covers(failure.signature):
            return standing
        if not (self._bench and self._previous):
            return standing
        is_worse = fails_only_here(failure, self._bench, self._previous)
        return standing if is_worse else Standing.AS_BEFORE

    def _is_still_worse(self, start: Example, candidate: Example) -> bool:
        """A shrinker must not slide from what got worse into what was always wrong."""
        if self._previous:
            return is_worse_than(self._previous)(start, candidate)
        was_known, is_known = (
            self._by_traits.match(signature_of(studied.case, studied.traits, judged))
            for studied, judged in (start, candidate)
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
