"""Put each failure down to a cause: a known one, one met before, or a new one."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from refops_conformance.model import Case, Trouble
from refops_conformance.results import Known
from refops_conformance.triage.confirm import Bench, Example
from refops_conformance.triage.notation import is_subscript
from refops_conformance.triage.shrink import Studied, size_in_bytes
from refops_conformance.triage.signature import Signature, essential, related, signatures_of
from refops_conformance.triage.traits import (
    AFTER_EARLIER_RUNS,
    WAS_SUPPORTED,
    blamed_op,
    case_dtype,
)
from refops_conformance.trial import Judged
from refops_conformance.verdict import FATAL, Verdict

_MOST_SHRINKS = 250
_SMALL_BYTES = 2000
# The traits that a race needs. The others of a large case are chance, and cannot be shrunk away.
_OF_A_RACE = frozenset({"duplicates", "reduction", "several_threads"})


class Failure(NamedTuple):
    """Failed cases of one unit that have the same signature, and the smallest of them."""

    signature: Signature
    case: Case
    judged: Judged
    cases: int
    company: tuple[Case, ...] = ()  # what the same process ran just before, and got right
    follows_a_failure: bool = False  # which may have written out of bounds


@dataclass(eq=False)
class Cause:
    signatures: list[Signature]
    example: Example
    known: Known | None = None
    intermittent: bool = False
    seen: Counter[tuple[str, str, str]] = field(default_factory=Counter)  # by op, family, dtype
    verdicts: set[Verdict] = field(default_factory=set)
    # Failures that were found to shrink to this cause, though it does not cover them.
    leads_here: list[Signature] = field(default_factory=list)

    cost: float = 0  # of the deaths that it caused
    subscript: Case | None = None  # a getitem or setitem that runs into it, before lowering

    def covers(self, signature: Signature) -> bool:
        return any(own.covers(signature) for own in (*self.signatures, *self.leads_here))


def signature_of(case: Case, traits: frozenset[str], judged: Judged) -> Signature:
    graph, kind = case.graph, judged.verdict.kind
    if kind is Verdict.UNSUPPORTED:
        traits = frozenset({blamed_op(graph), WAS_SUPPORTED})
    dtypes = frozenset({case_dtype(graph)})
    return Signature(blamed_op(graph), kind, traits, dtypes, frozenset(judged.modes))


class Triage:
    def __init__(
        self,
        bench: Bench | None,
        baseline: Sequence[Known],
        guess: Callable[[Signature], Signature] = lambda s: s._replace(traits=essential(s.traits)),
    ) -> None:
        """`guess` gives the signature of a failure that cannot be run again, or not in time."""
        self._guess = guess
        self.causes: list[Cause] = []
        self._bench = bench
        self._baseline = [(known, signatures_of(known)) for known in baseline]
        self._shrinks = 0

    def stop_experiments(self) -> None:
        self._bench = None

    def explain(self, failure: Failure) -> Cause | None:
        """Return the cause, or None for a failure that does not happen again and may be chance."""
        seen = failure.signature
        cause = self._cause_of(failure)
        if cause is not None and any(own.kind is seen.kind for own in cause.signatures):
            cause.verdicts.add(failure.judged.verdict)
        if cause and self._bench:
            cause.cost += failure.cases * self._bench.cost_of(failure.judged.outcome)
        origin = failure.case.origin
        if cause and origin and any(map(is_subscript, origin.graph.nodes)):
            self._illustrate(cause, origin, failure.judged)
        return cause

    def _cause_of(self, failure: Failure) -> Cause | None:
        bench, cause = self._bench, self._met_before(failure.signature)
        if cause is not None and not cause.intermittent:
            return cause
        example = Example(Studied.of(failure.case), failure.judged)
        cause = cause or self._seemingly_known(failure, example)
        if cause is None:
            return self._investigate(failure, example)
        if bench and self._shrinks < _MOST_SHRINKS and _would_hide(cause, example, bench):
            return self._steady(bench, failure.signature, example) or cause
        return cause

    def _illustrate(self, cause: Cause, origin: Case, judged: Judged) -> None:
        """Give the cause's finding one subscript. That of a new finding is shrunk."""
        own = cause.signatures[0]
        if not any(c.subscript and related(c.signatures[0], own) for c in self.causes):
            if self._bench and not cause.known and not cause.intermittent:
                origin = self._bench.shrunk_before_lowering(origin, judged)
            cause.subscript = origin

    def _met_before(self, signature: Signature) -> Cause | None:
        causes = (cause for cause in self.causes if cause.covers(signature))
        return min(causes, key=lambda cause: cause.intermittent, default=None)

    def _add(self, cause: Cause) -> Cause:
        cause.verdicts.add(cause.example.judged.verdict)
        self.causes.insert(0 if cause.known else len(self.causes), cause)
        return cause

    def _entry(self, signature: Signature) -> tuple[Known, list[Signature]] | None:
        entries = (e for e in self._baseline if any(each.covers(signature) for each in e[1]))
        return min(entries, key=lambda entry: entry[0].intermittent, default=None)

    def _known(self, signature: Signature, example: Example) -> Cause | None:
        if (entry := self._entry(signature)) is None:
            return None
        return self._add(Cause(entry[1], example, entry[0], entry[0].intermittent))

    def _seemingly_known(self, failure: Failure, example: Example) -> Cause | None:
        """A case can have an entry's traits by chance, so the first to match is shrunk to see."""
        entry, seen = self._entry(failure.signature), failure.signature
        if entry is None or entry[0].intermittent or self._bench is None:
            return self._known(seen, example)
        small = self._bench.shrunk(example, briefly=True)
        signature = _signature_of_example(small)
        if any(each.covers(signature) or related(each, signature) for each in entry[1]):
            return self._known(seen, small)
        return None

    def _investigate(self, failure: Failure, example: Example) -> Cause | None:
        bench, seen = self._bench, failure.signature
        if bench is None or self._shrinks >= _MOST_SHRINKS or example.studied.case.earlier:
            return self._add(Cause([self._guess(seen)], example))
        times = 1 if seen.kind in FATAL else 3
        again = [] if failure.judged.varied else bench.repeat(example, times)
        if len(again) == times and not any(run.varied for run in again):
            cause = self._steady(bench, seen, example)
            if cause is not None:
                return cause
        return self._unsteady(bench, failure, example)

    def _steady(self, bench: Bench, seen: Signature, example: Example) -> Cause | None:
        """Return None if it turns out that the case does not fail alone, every time."""
        self._shrinks += 1
        small = bench.shrunk(example)
        lead = seen._replace(traits=small.studied.traits | _context_of(seen))
        if "computed:data" in lead.traits:
            small = bench.alone_with_open_dims(small) or small
        signature = _signature_of_example(small)
        cause = self._met_before(signature) or self._known(signature, small)
        if cause is not None and not _would_hide(cause, small, bench):
            cause.leads_here.append(lead)
            return cause
        steady = (other.signatures[0] for other in self.causes if not other.intermittent)
        if not any(related(signature, other) for other in steady):
            # The bench has run many cases by now, and a new finding must not rest on that.
            if not bench.repeat(small, 1, new_process=True):
                return None
            times = 2 if bench.is_slow else 8
            if seen.kind not in FATAL and len(bench.repeat(small, times)) < times:
                return None
        modes = bench.failing_modes(small)
        small = Example(small.studied, small.judged._replace(modes=modes))
        dtypes = signature.dtypes
        if seen.kind is not Verdict.UNSUPPORTED:
            dtypes = bench.failing_dtypes(small)
        cause = Cause([signature._replace(dtypes=dtypes, modes=frozenset(modes))], small)
        cause.leads_here.append(lead)
        return self._add(cause)

    def _unsteady(self, bench: Bench, failure: Failure, example: Example) -> Cause | None:
        """The case passes at times, or needs earlier runs. An operator gets one such cause."""
        seen = failure.signature
        anything = Signature(seen.op, seen.kind, frozenset({seen.op}))
        in_company = anything._replace(traits=frozenset({seen.op, AFTER_EARLIER_RUNS}))
        for other in self.causes:
            own = other.signatures[0]
            if own == in_company or (
                other.intermittent and not other.known and own[:2] == anything[:2]
            ):
                return other
        if cause := self._met_before(in_company) or self._known(in_company, example):
            return cause

        bench.forget()
        tries = bench.patience(example)
        fails = len(bench.repeat(example, tries))
        if not failure.judged.varied and fails in (0, tries):
            if found := bench.in_company(example, failure.company):
                small = bench.shrunk(found, keep=in_company.traits)
                confirmed = small if bench.repeat(small, 1, new_process=True) else found
                return self._add(Cause([in_company], confirmed))
            if not fails and (
                _could_be_the_machine(failure.judged) or self._could_be_damage(failure)
            ):
                return None
            unsteady = Cause([self._guess(seen)], example, intermittent=True)
            return self._known_to_vary(anything, example) or self._add(unsteady)
        if cause := self._known_to_vary(anything, example):
            return cause
        small = bench.shrunk(example, tries)
        traits = small.studied.traits
        if size_in_bytes(small.studied.case) > _SMALL_BYTES:
            traits = anything.traits | traits & _OF_A_RACE
        return self._add(Cause([anything._replace(traits=traits)], small, intermittent=True))

    def _known_to_vary(self, anything: Signature, example: Example) -> Cause | None:
        for known, signatures in self._baseline:
            if known.intermittent and any(each[:2] == anything[:2] for each in signatures):
                return self._add(Cause(signatures, example, known, intermittent=True))
        return None

    def _could_be_damage(self, failure: Failure) -> bool:
        """A runtime that writes out of bounds on one case can fail on any later one."""
        crashes = any(Verdict.CRASH in cause.verdicts for cause in self.causes)
        return failure.follows_a_failure or (crashes and failure.signature.kind is Verdict.CRASH)


def _would_hide(cause: Cause, example: Example, bench: Bench) -> bool:
    """A fault that comes and goes does not explain one that is the same every time."""
    return cause.intermittent and bench.never_varies(example)


def _signature_of_example(example: Example) -> Signature:
    return signature_of(example.studied.case, example.studied.traits, example.judged)


def _context_of(seen: Signature) -> frozenset[str]:
    """A refusal that was a wrong inner value is one only where the node has a consumer."""
    return seen.traits & {"not_last"} if seen.kind is Verdict.REJECTED_VALID else frozenset()


def _could_be_the_machine(judged: Judged) -> bool:
    killed = isinstance(judged.outcome, Trouble) and "SIGKILL" in judged.outcome.message
    return killed or judged.verdict is Verdict.TIMEOUT
