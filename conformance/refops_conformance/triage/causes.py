"""The causes that a run has met or its baseline knows, and which of them a failure matches."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from refops_conformance.evaluate.pins import Comparison
from refops_conformance.evaluate.trial import Judged
from refops_conformance.evaluate.verdict import FATAL, Verdict
from refops_conformance.graph import Case
from refops_conformance.results import BaselineEntry
from refops_conformance.triage.confirm import Example
from refops_conformance.triage.signature import Signature, signatures_of
from refops_conformance.triage.traits import WAS_SUPPORTED, blamed_op, case_dtype


class Failure(NamedTuple):
    """Failed cases of one unit that look alike and did alike before, and the smallest of them."""

    signature: Signature
    comparison: Comparison
    case: Case
    judged: Judged
    positions: list[int]  # in the unit
    counted: int  # those of its cases that no graver failure has too
    earlier_cases: tuple[Case, ...] = ()  # what the same process ran just before, and got right
    follows_a_failure: bool = False  # which may have written out of bounds

    @property
    def cases(self) -> int:
        return len(self.positions)


@dataclass(eq=False)
class Cause:
    signatures: list[Signature]
    example: Example
    known: BaselineEntry | None = None
    intermittent: bool = False
    seen: Counter[tuple[str, str, str]] = field(default_factory=Counter)  # by op, family, dtype
    verdicts: set[Verdict] = field(default_factory=set)
    # Failures that were found to shrink to this cause, though it does not cover them.
    shrinks_to_this: list[Signature] = field(default_factory=list)
    cost: float = 0  # of the deaths that it caused
    fatal_traits: frozenset[str] | None = None  # that all of those cases have
    subscript: Case | None = None  # a getitem or setitem that runs into it, before lowering
    counted: int = 0  # its share of the run's failed cases
    loosely: int = 0  # of those, the ones that only their traits put down to a baseline's entry
    is_new: bool = False  # it fails the run
    is_unreviewed: bool = False
    before: set[str] = field(default_factory=set)  # what its cases did then, if they got worse
    finding: str = ""  # the id of the one that tells of it

    def covers(self, signature: Signature) -> bool:
        return any(own.covers(signature) for own in (*self.signatures, *self.shrinks_to_this))

    @property
    def fatal(self) -> list[Signature]:
        """Return what the cases that died look like, which may be less than the cause covers."""
        shared = self.fatal_traits or frozenset()
        return [s._replace(traits=s.traits | shared) for s in self.signatures if s.kind in FATAL]


class KnownCause(NamedTuple):
    """One of the baseline, which becomes a cause when a failure is put down to it.

    Its wrong answers and its other failures are two entries here, as they are two findings.
    """

    known: BaselineEntry
    signatures: list[Signature]
    intermittent: bool

    def covers(self, signature: Signature) -> bool:
        return any(own.covers(signature) for own in self.signatures)


class Causes:
    def __init__(self, baseline: Sequence[BaselineEntry], all_vary: bool = False) -> None:
        self.met: list[Cause] = []
        self._entries = [
            KnownCause(known, signatures, known.intermittent or all_vary)
            for known in baseline
            for is_silent in (True, False)
            if (signatures := [s for s in signatures_of(known) if s.kind.is_silent is is_silent])
        ]

    def matches(self, signature: Signature) -> list[Cause | KnownCause]:
        """A steady one comes before an intermittent one, and then one that was met before."""
        every: list[Cause | KnownCause] = [*self.met, *self._entries]
        matches = (each for each in every if each.covers(signature))
        return sorted(matches, key=lambda each: each.intermittent)

    def match(self, signature: Signature) -> Cause | KnownCause | None:
        return next(iter(self.matches(signature)), None)

    def of_entry(self, known: BaselineEntry, kind: Verdict) -> Cause | KnownCause:
        """Return what stands for the entry's failures of this kind, whatever their traits."""
        signatures = [s._replace(kind=kind) for s in signatures_of(known)]
        every: list[Cause | KnownCause] = [*self.met, *self._entries]
        own = (each for each in every if each.known is known)
        return next(
            (each for each in own if each.signatures[0].kind.is_silent is kind.is_silent),
            KnownCause(known, signatures, known.intermittent),
        )

    def known_to_vary(self, signature: Signature) -> KnownCause | None:
        """Return an intermittent entry of that operator and verdict, whatever its traits."""
        for entry in self._entries:
            if entry.known.intermittent and any(
                own[:2] == signature[:2] for own in entry.signatures
            ):
                return entry
        return None

    def adopt(self, match: Cause | KnownCause, example: Example) -> Cause:
        if isinstance(match, Cause):
            return match
        for cause in self.met:
            if cause.signatures is match.signatures:
                return cause
        return self.add(Cause(match.signatures, example, match.known, match.intermittent))

    def add(self, cause: Cause) -> Cause:
        cause.verdicts.add(cause.example.judged.verdict)
        self.met.insert(0 if cause.known else len(self.met), cause)
        return cause


def signature_of(case: Case, traits: frozenset[str], judged: Judged) -> Signature:
    graph, kind = case.graph, judged.verdict.kind
    if kind is Verdict.UNSUPPORTED:
        traits |= {WAS_SUPPORTED}
    dtypes = frozenset({case_dtype(graph)})
    return Signature(blamed_op(graph), kind, traits, dtypes, frozenset(judged.modes))
