"""Put each failure down to a cause, with experiments where its signature is not enough."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from refops_conformance.evaluate.notation import is_subscript
from refops_conformance.evaluate.trial import Judged
from refops_conformance.evaluate.verdict import FATAL, Verdict
from refops_conformance.graph import BackendError, Case
from refops_conformance.results import BaselineEntry
from refops_conformance.triage.causes import Cause, Causes, Failure, KnownCause, signature_of
from refops_conformance.triage.confirm import Example, Rerunner
from refops_conformance.triage.shrink import EvaluatedCase, size_in_bytes
from refops_conformance.triage.signature import Signature, essential, related
from refops_conformance.triage.traits import AFTER_EARLIER_RUNS, blamed_op

_MOST_SHRINKS = 250
_SMALL_BYTES = 2000
# The traits that a race needs. The others of a large case are chance, and cannot be shrunk away.
_OF_A_RACE = frozenset({"duplicates", "reduction", "several_threads"})


# Gives the signature of a failure that cannot be run again, or not in time.
Guess: TypeAlias = Callable[[Signature], Signature]


def essential_traits(signature: Signature) -> Signature:
    return signature._replace(traits=essential(signature.traits))


class Triage:
    def __init__(
        self,
        rerunner: Rerunner | None,
        causes: Causes,
        guess: Guess = essential_traits,
        beside: Iterable["Triage"] = (),
    ) -> None:
        """`beside` are those that explain other failures of the same workers."""
        self._beside = [*beside]
        self._guess = guess
        self._rerunner = rerunner
        self._causes = causes
        self._shrinks = 0

    @property
    def causes(self) -> list[Cause]:
        return self._causes.met

    def covers(self, signature: Signature) -> bool:
        return any(cause.covers(signature) for cause in self.causes)

    def stop_experiments(self) -> None:
        self._rerunner = None

    def explain(self, failure: Failure) -> Cause | None:
        """Return the cause, or None for a failure that does not happen again and may be chance."""
        return self._noted(failure, self._cause_of(failure))

    def explain_as(self, known: BaselineEntry, failure: Failure) -> Cause | None:
        """The failure is pinned to this entry. The first such is shrunk, to have an example.

        If it fails without the entry's traits too, that fault may be gone, and another remain.
        """
        seen, rerunner = failure.signature, self._rerunner
        match = self._causes.of_entry(known, seen.kind)
        if isinstance(match, Cause):
            return self._noted(failure, match)
        example = Example(EvaluatedCase.of(failure.case), failure.judged)
        if rerunner and match.intermittent:
            return self._noted(failure, self._adopt_unsteady(rerunner, match, example))
        if rerunner and AFTER_EARLIER_RUNS in known.traits:
            example = rerunner.after_earlier(example, failure.earlier_cases) or example
        elif rerunner:
            small = rerunner.shrunk(example, briefly=True)
            if not _looks_like(match, small) and match.covers(seen):
                return self.explain(failure) or self._causes.adopt(match, example)
            if _looks_like(match, small) and small.judged.verdict.is_silent is seen.kind.is_silent:
                example = small
        return self._noted(failure, self._causes.adopt(match, example))

    def _noted(self, failure: Failure, cause: Cause | None) -> Cause | None:
        seen = failure.signature
        if cause is not None and any(own.kind is seen.kind for own in cause.signatures):
            cause.verdicts.add(failure.judged.verdict)
        if cause and self._rerunner and (cost := self._rerunner.cost_of(failure.judged.outcome)):
            cause.cost += failure.cases * cost
            cause.fatal_traits = seen.traits & (cause.fatal_traits or seen.traits)
        origin = failure.case.origin
        if cause and origin and any(map(is_subscript, origin.graph.nodes)):
            self._illustrate(cause, origin, failure.judged)
        return cause

    def _cause_of(self, failure: Failure) -> Cause | None:
        rerunner, seen = self._rerunner, failure.signature
        match = next((m for m in self._causes.matches(seen) if self._could_be(m, failure)), None)
        if isinstance(match, Cause) and not match.intermittent:
            return match
        example = Example(EvaluatedCase.of(failure.case), failure.judged)
        if match is None:
            return self._investigate(failure, example)
        if rerunner is None:
            return self._causes.adopt(match, example)
        if isinstance(match, KnownCause) and not match.intermittent:
            known = self._if_truly_known(rerunner, match, example)
            return known or self._investigate(failure, example)
        # A race has so few traits that it would hide a fault which is the same every time.
        is_other = (
            _is_race(match) and self._shrinks < _MOST_SHRINKS and rerunner.never_varies(example)
        )
        other = self._steady(rerunner, seen, example, is_no_race=True) if is_other else None
        return other or self._adopt_unsteady(rerunner, match, example)

    def _adopt_unsteady(
        self, rerunner: Rerunner, match: Cause | KnownCause, example: Example
    ) -> Cause:
        """A known race is not worth shrinking, but its large inputs get formulas."""
        if isinstance(match, KnownCause) and size_in_bytes(example.evaluated.case) > _SMALL_BYTES:
            example = rerunner.shrunk(example, rerunner.tries_for(example), budget=0)
        return self._causes.adopt(match, example)

    def _could_be(self, match: Cause | KnownCause, failure: Failure) -> bool:
        """A fault of one node has the traits of every graph with such a node, so ask the node."""
        rerunner = self._rerunner
        if (
            rerunner is None
            or self._shrinks >= _MOST_SHRINKS
            or not _is_of_a_neighbour(match, failure.case)
        ):
            return True
        example = Example(EvaluatedCase.of(failure.case), failure.judged)
        is_costly = rerunner.cost_of(failure.judged.outcome) >= 1
        return is_costly or rerunner.fails_in_one_node(example, match.signatures[0].op)

    def _illustrate(self, cause: Cause, origin: Case, judged: Judged) -> None:
        """Give the cause's finding one subscript. That of a new finding is shrunk."""
        own = cause.signatures[0]
        if not any(c.subscript and related(c.signatures[0], own) for c in self.causes):
            if self._rerunner and not cause.known and not cause.intermittent:
                origin = self._rerunner.shrunk_before_lowering(origin, judged)
            cause.subscript = origin

    def _if_truly_known(
        self, rerunner: Rerunner, entry: KnownCause, example: Example
    ) -> Cause | None:
        """A case can have an entry's traits by chance, so the first to match is shrunk to see."""
        small = rerunner.shrunk(example, briefly=True)
        if not _looks_like(entry, small):
            return None
        is_same = small.judged.verdict.is_silent is example.judged.verdict.is_silent
        return self._causes.adopt(entry, small if is_same else example)

    def _investigate(self, failure: Failure, example: Example) -> Cause | None:
        rerunner, seen = self._rerunner, failure.signature
        if rerunner is None or self._shrinks >= _MOST_SHRINKS or example.evaluated.case.earlier:
            return self._causes.add(Cause([self._guess(seen)], example))
        times = 1 if seen.kind in FATAL or failure.case.graph.is_huge else 3
        again = [] if failure.judged.varied else rerunner.repeat(example, times)
        if len(again) == times and not any(run.varied for run in again):
            cause = self._steady(rerunner, seen, example)
            if cause is not None:
                return cause
        return self._unsteady(rerunner, failure, example)

    def _steady(
        self, rerunner: Rerunner, seen: Signature, example: Example, is_no_race: bool = False
    ) -> Cause | None:
        """Return None if it turns out that the case does not fail alone, every time."""
        self._shrinks += 1
        small = rerunner.shrunk(example)
        if is_no_race and not rerunner.never_varies(small):  # it was shrunk into the race
            small = example
        shared = small.evaluated.traits & seen.traits
        own = shared if shared == small.evaluated.traits else shared | {seen.op}
        lead = seen._replace(traits=own | _context_of(seen))
        if "computed:data" in small.evaluated.traits:
            small = rerunner.alone_with_open_dims(small) or small
        signature = _signature_of_example(small)
        matches = self._causes.matches(signature)
        match = next((m for m in matches if not _is_of_a_neighbour(m, small.evaluated.case)), None)
        if match is not None and not (is_no_race and match.intermittent):
            cause = self._causes.adopt(match, small)
            cause.shrinks_to_this.append(lead)
            return cause
        steady = (other.signatures[0] for other in self.causes if not other.intermittent)
        if not any(related(signature, other) for other in steady):
            # The process has run many cases by now, and a new finding must not rest on that.
            if not rerunner.repeat(small, 1, new_process=True):
                return None
            times = 0 if small.evaluated.case.graph.is_huge else 2 if rerunner.is_slow else 8
            if seen.kind not in FATAL and len(rerunner.repeat(small, times)) < times:
                return None
        modes = rerunner.failing_modes(small)
        small = Example(small.evaluated, small.judged._replace(modes=modes))
        dtypes = rerunner.failing_dtypes(small)
        cause = Cause([signature._replace(dtypes=dtypes, modes=frozenset(modes))], small)
        cause.shrinks_to_this.append(lead)
        return self._causes.add(cause)

    def _unsteady(self, rerunner: Rerunner, failure: Failure, example: Example) -> Cause | None:
        """The case passes at times, or needs earlier runs. An operator gets one such cause."""
        seen = failure.signature
        anything = Signature(seen.op, seen.kind, frozenset({seen.op}))
        after_earlier = anything._replace(traits=frozenset({seen.op, AFTER_EARLIER_RUNS}))
        for other in self.causes:
            own = other.signatures[0]
            if own == after_earlier or (
                other.intermittent and not other.known and own[:2] == anything[:2]
            ):
                return other
        if match := self._causes.match(after_earlier):
            found = rerunner.after_earlier(example, failure.earlier_cases)
            return self._causes.adopt(match, found or example)
        varying = self._causes.known_to_vary(anything)

        rerunner.renew()
        tries = rerunner.tries_for(example)
        fails = len(rerunner.repeat(example, tries))
        if not failure.judged.varied and fails in (0, tries):
            if found := rerunner.after_earlier(example, failure.earlier_cases):
                small = rerunner.shrunk(found, keep=after_earlier.traits)
                confirmed = small if rerunner.repeat(small, 1, new_process=True) else found
                return self._causes.add(Cause([after_earlier], confirmed))
            if not fails and (
                _could_be_the_machine(failure.judged) or self._could_be_damage(failure)
            ):
                return None
            unsteady = Cause([self._guess(seen)], example, intermittent=True)
            return self._causes.adopt(varying, example) if varying else self._causes.add(unsteady)
        if varying:
            return self._adopt_unsteady(rerunner, varying, example)
        small = rerunner.shrunk(example, tries)
        if match := self._causes.match(_signature_of_example(small)):
            return self._causes.adopt(match, small)
        op, traits = blamed_op(small.evaluated.case.graph), small.evaluated.traits
        if size_in_bytes(small.evaluated.case) > _SMALL_BYTES:
            traits = traits & _OF_A_RACE | {op}
        return self._causes.add(Cause([Signature(op, seen.kind, traits)], small, intermittent=True))

    def _could_be_damage(self, failure: Failure) -> bool:
        """A runtime that writes out of bounds on one case can fail on any later one."""
        causes = (cause for triage in (self, *self._beside) for cause in triage.causes)
        crashes = any(Verdict.CRASH in cause.verdicts for cause in causes)
        return failure.follows_a_failure or (crashes and failure.signature.kind is Verdict.CRASH)


def _is_of_a_neighbour(match: Cause | KnownCause, case: Case) -> bool:
    """Return whether this run found the cause in one node, which is a neighbour in this case."""
    if not isinstance(match, Cause) or match.known or match.intermittent:
        return False
    nodes = match.example.evaluated.case.graph.nodes
    return len(nodes) == 1 and nodes[0].op != blamed_op(case.graph)


def _looks_like(entry: KnownCause, example: Example) -> bool:
    signature = _signature_of_example(example)
    return entry.covers(signature) or any(related(own, signature) for own in entry.signatures)


def _is_race(match: Cause | KnownCause) -> bool:
    own = match.signatures[0]
    return match.intermittent and not own.without and own.traits - {own.op} <= _OF_A_RACE


def _signature_of_example(example: Example) -> Signature:
    return signature_of(example.evaluated.case, example.evaluated.traits, example.judged)


def _context_of(seen: Signature) -> frozenset[str]:
    """A refusal that was a wrong inner value is one only where the node has a consumer."""
    return seen.traits & {"not_last"} if seen.kind is Verdict.REJECTED_VALID else frozenset()


def _could_be_the_machine(judged: Judged) -> bool:
    killed = isinstance(judged.outcome, BackendError) and "SIGKILL" in judged.outcome.message
    return killed or judged.verdict is Verdict.TIMEOUT
