"""The causes that a run has met or its baseline knows, and which of them a failure matches."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from refops_conformance.model import Case
from refops_conformance.results import Known
from refops_conformance.triage.confirm import Example
from refops_conformance.triage.signature import Signature, signatures_of
from refops_conformance.triage.traits import WAS_SUPPORTED, blamed_op, case_dtype
from refops_conformance.trial import Judged
from refops_conformance.verdict import Verdict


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


class Entry(NamedTuple):
    """One of the baseline, which becomes a cause when a failure is put down to it."""

    known: Known
    signatures: list[Signature]

    @property
    def intermittent(self) -> bool:
        return self.known.intermittent

    def covers(self, signature: Signature) -> bool:
        return any(own.covers(signature) for own in self.signatures)


class Causes:
    def __init__(self, baseline: Sequence[Known]) -> None:
        self.met: list[Cause] = []
        self._entries = [Entry(known, signatures_of(known)) for known in baseline]

    def match(self, signature: Signature) -> Cause | Entry | None:
        """A steady one comes before an intermittent one, and then one that was met before."""
        every: list[Cause | Entry] = [*self.met, *self._entries]
        matches = (each for each in every if each.covers(signature))
        return min(matches, key=lambda each: each.intermittent, default=None)

    def known_to_vary(self, signature: Signature) -> Entry | None:
        """Return an intermittent entry of that operator and verdict, whatever its traits."""
        for entry in self._entries:
            if entry.intermittent and any(own[:2] == signature[:2] for own in entry.signatures):
                return entry
        return None

    def adopt(self, match: Cause | Entry, example: Example) -> Cause:
        if isinstance(match, Cause):
            return match
        return self.add(Cause(match.signatures, example, match.known, match.intermittent))

    def add(self, cause: Cause) -> Cause:
        cause.verdicts.add(cause.example.judged.verdict)
        self.met.insert(0 if cause.known else len(self.met), cause)
        return cause


def signature_of(case: Case, traits: frozenset[str], judged: Judged) -> Signature:
    graph, kind = case.graph, judged.verdict.kind
    if kind is Verdict.UNSUPPORTED:
        traits = frozenset({blamed_op(graph), WAS_SUPPORTED})
    dtypes = frozenset({case_dtype(graph)})
    return Signature(blamed_op(graph), kind, traits, dtypes, frozenset(judged.modes))
