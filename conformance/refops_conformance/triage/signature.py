"""What identifies a cause, and when several signatures make one finding."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.graph.tensors import ALL_DTYPES
from refops_conformance.operators.shared.stand_ins import ARITHMETIC
from refops_conformance.results import BaselineEntry
from refops_conformance.triage.vocabulary import ABSENT

# Traits that differ only in where one slip shows: in the start or the end, under add or mul.
_TOPICS = [
    (re.compile(pattern), topic)
    for pattern, topic in (
        (r"(start|end|step|k)_(huge|beyond_int32|near_int64_limit|at_max|at_min)", "limit"),
        (r"(start|end)_(negative|minus_one|minus_length)", "negative_bound"),
        (r"(start|end)_(before_front|past_back)", "outside"),
        (r"(length|elements|tuples)>=(\d\d+|[5-9])", "long"),
        (r"rank>=[4-9]", "high_rank"),
        (r"k_(nonzero|negative|beyond_one|outside)", "k"),
        ("|".join(ARITHMETIC), "arithmetic"),
        (r"(axes|steps)_left_out", "left_out"),
        (r"tall", "not_square"),
        (r"(\w+)(?::|>=).*", r"\1"),
    )
]
# What a shrunk case often keeps only because the fault needs room to show.
_IGNORED_WHEN_GROUPING = frozenset(
    {
        *("offset", "reaches_edge", "whole_axis", "single_element", "uneven_stride", "unit_axis"),
        *("empty_result", "crossed_bounds", "step_past_length", "inner_axis", "last_axis"),
        *("partial_axes", "axes", "rank", "length", "tuples", "blocks", "index_zero", "covers_all"),
        *("unsorted_indices", "several_outputs", "not_square", "lower"),
        *("open_start", "open_end", "indices_rank"),
    }
)
_ANSWERS = frozenset({Verdict.WRONG_VALUES, Verdict.WRONG_DTYPE, Verdict.REJECTED_VALID})


class Signature(NamedTuple):
    op: str
    kind: Verdict
    traits: frozenset[str]  # `op` is among them
    dtypes: frozenset[str] = frozenset()  # none: every dtype
    modes: frozenset[str] = frozenset()  # none: every mode
    without: frozenset[str] = frozenset()

    def covers(self, other: "Signature") -> bool:
        return (
            self.kind is other.kind
            and self.is_met_by(other.traits, other.dtypes)
            and (not self.modes or other.modes <= self.modes)
        )

    def is_met_by(self, traits: frozenset[str], dtypes: frozenset[str]) -> bool:
        """Return what can be said of a case before it has run."""
        return (
            self.traits <= traits
            and self.without.isdisjoint(traits)
            and (not self.dtypes or (bool(dtypes) and dtypes <= self.dtypes))
        )


def signatures_of(known: BaselineEntry) -> list[Signature]:
    dtypes, modes = frozenset(known.dtypes), frozenset(known.modes)
    signatures = []
    for op, more in itertools.product((known.op, *known.other_ops), known.any_of or [[]]):
        listed = (op, *known.traits, *more)
        traits = frozenset(trait for trait in listed if not trait.startswith(ABSENT))
        without = frozenset(trait.removeprefix(ABSENT) for trait in listed if trait not in traits)
        signatures += [
            Signature(op, v.kind, traits, dtypes, modes, without) for v in known.verdicts
        ]
    return signatures


def _topic(trait: str) -> str:
    for pattern, topic in _TOPICS:
        if match := pattern.fullmatch(trait):
            return match.expand(topic)
    return trait


def essential(traits: frozenset[str]) -> frozenset[str]:
    return frozenset(trait for trait in traits if _topic(trait) not in _IGNORED_WHEN_GROUPING)


def related(a: Signature, b: Signature) -> bool:
    """Return whether two signatures look like faces of one fault."""
    if a.op != b.op or (a.kind is not b.kind and not {a.kind, b.kind} <= _ANSWERS):
        return False
    if a.dtypes and b.dtypes and a.traits == b.traits:
        return True
    ours, theirs = ({_topic(trait) for trait in s.traits - {s.op}} for s in (a, b))
    if bool(a.dtypes) != bool(b.dtypes) and (a.kind is not b.kind or not ours & theirs):
        return False
    if ours - _IGNORED_WHEN_GROUPING and theirs - _IGNORED_WHEN_GROUPING:
        ours, theirs = ours - _IGNORED_WHEN_GROUPING, theirs - _IGNORED_WHEN_GROUPING
    return ours <= theirs or theirs <= ours or 2 * len(ours & theirs) >= len(ours | theirs)


def is_one_finding(a: Signature, b: Signature) -> bool:
    """A wrong answer is never filed under a refusal or a crash, which would hide the worse."""
    return a.kind.is_silent is b.kind.is_silent and related(a, b)


def summarise(
    signatures: Sequence[Signature], verdicts: Sequence[Verdict], is_rare: bool = False
) -> BaselineEntry:
    """Return a baseline entry that covers all the signatures of one finding.

    It must hold under another seed, whose failures shrink a little differently. So it lists
    variants only where what they share says too little, and of a cause that was rarely met it
    leaves out the traits that may be chance.
    """
    op = signatures[0].op
    common = frozenset.intersection(*(signature.traits for signature in signatures))
    rests = {essential(s.traits - common) or s.traits - common for s in signatures}
    least = sorted(sorted(rest) for rest in rests if not any(other < rest for other in rests))
    telling = len(strongest(essential(common) - {op}))
    is_narrow = telling or all(signature.dtypes for signature in signatures)
    if telling >= 2 or (is_narrow and len(least) > 2) or len(strongest(common - {op})) >= 3:
        least = []
    if is_rare and telling >= 2:
        common = essential(common)

    def union(sets: Sequence[frozenset[str]]) -> set[str]:
        return set().union(*sets) if all(sets) else set()

    return BaselineEntry(
        op=op,
        verdicts=sorted(set(verdicts)),
        traits=strongest(common - {op}),
        any_of=[strongest(frozenset(rest)) for rest in least] if len(least) > 1 else [],
        dtypes=sorted(union([s.dtypes for s in signatures]), key=ALL_DTYPES.index),
        modes=sorted(union([s.modes for s in signatures]) - {""}),
    )


def strongest(traits: frozenset[str]) -> list[str]:
    """Sort traits, and keep only the highest threshold of each quantity."""
    highest: dict[str, int] = {}
    for name, _, threshold in (trait.partition(">=") for trait in traits if ">=" in trait):
        highest[name] = max(highest.get(name, 0), int(threshold))
    plain = [trait for trait in traits if ">=" not in trait]
    return sorted([*plain, *(f"{name}>={threshold}" for name, threshold in highest.items())])


def same_cause(a: BaselineEntry, b: BaselineEntry) -> bool:
    return any(is_one_finding(x, y) for x in signatures_of(a) for y in signatures_of(b))
