"""Evidence: what each case did, in a form that a later run can be held to.

A case is known by its *key*, a hash of its content. The cases of one unit are a *batch*, known by
a hash of their keys. A batch names only the cases that did not pass, which keeps a baseline small.
"""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from functools import cached_property
from typing import NamedTuple, TypeAlias

import msgspec

from refops_conformance.evaluate.verdict import FATAL, Verdict
from refops_conformance.graph import Case, Graph

VARIES = "*"  # in place of an answer that is not the same in every run
GIVEN = "given cases"  # the one batch that has no hash, and names the cases that passed too

_encode = msgspec.msgpack.Encoder(enc_hook=int).encode


class Pin(NamedTuple):
    """What one case did in one mode."""

    verdict: Verdict | None  # None if there is no evidence
    answer: str = ""  # a hash of a wrong one, or why there is no evidence
    cause: str = ""  # the id of the baseline entry that accepts it

    @property
    def failed(self) -> bool:
        return self.verdict not in (None, Verdict.PASS, Verdict.UNSUPPORTED)


PASSED, REFUSED = Pin(Verdict.PASS), Pin(Verdict.UNSUPPORTED)
NOT_RUN = Pin(None, "not_run")  # the run ended first
SKIPPED = Pin(None, "skipped")  # after crashes or hangs
UNJUDGED = Pin(None, "unjudged")  # unspecified, or a failure that could not be confirmed
ADDED = Pin(None, "added")  # by an upgrade of refops or of a library


# A case's position among those at hand, and a mode.
Run: TypeAlias = tuple[int, str]


class Standing(IntEnum):
    """How a failure or refusal compares with the past, in order of severity."""

    AS_BEFORE = auto()
    UNREVIEWED = auto()  # the past could not have seen the case, so it fails no one
    UNSEEN = auto()  # the past did not see the case, so the baseline's causes decide
    UNSTEADY = auto()  # worse in this run, and not alike in two more
    WORSE = auto()  # alike in three runs, in two processes


class Comparison(NamedTuple):
    standing: Standing
    then: Pin | None = None


UNSEEN = Comparison(Standing.UNSEEN)


def is_worse(now: Pin, then: Pin) -> bool:
    """To fail in another way is worse, but for a refusal, or an error in place of a death."""
    if now.verdict is None or then.verdict is None or now == PASSED:
        return False
    if now == REFUSED:
        return then.verdict in (Verdict.PASS, Verdict.DISPUTED)
    if then.verdict in FATAL:  # a runaway case meets the time limit or the memory limit first
        return now.verdict not in (*FATAL, Verdict.REJECTED_VALID)
    if then.answer == VARIES:
        return now.verdict.kind is not then.verdict.kind
    return (now.verdict, now.answer) != (then.verdict, then.answer)


def is_worse_than_all(now: Pin, thens: Collection[Pin]) -> bool:
    """Where the runs of a build differ, only their verdicts count."""
    if len(thens) > 1:
        thens = [then._replace(answer=VARIES) if then.failed else then for then in thens]
    return all(is_worse(now, then) for then in thens)


def digest(content: object, length: int = 12) -> str:
    return hashlib.sha256(_encode(content)).hexdigest()[:length]


def case_keys(cases: Iterable[Case]) -> list[str]:
    """Baselines hold these, so what is hashed must never change."""
    keys, last, of_graph = [], None, ""
    for graph, feeds, runs, earlier, _, _ in cases:
        if graph is not last:
            last, of_graph = graph, _graph_digest(graph)
        content = (of_graph, feeds, runs, earlier and case_keys(earlier))
        keys.append(hashlib.sha256(_encode(content)).hexdigest()[:12])  # `digest`, without a call
    return keys


def _graph_digest(graph: Graph) -> str:
    nodes = [(node.op, node.inputs, node.outputs, node.attributes) for node in graph.nodes]
    outputs = [port.name for port in graph.outputs]
    content = (nodes, graph.inputs, graph.constants, outputs, graph.opset, graph.defaults)
    return digest((*content, graph.layout) if graph.layout else content, 24)


class Batch(NamedTuple):
    digest: str
    size: int
    # Refused, or without evidence. By position, as these come in long runs.
    others: Mapping[int, Pin] = {}
    keys: tuple[str, ...] = ()  # of the cases that have a pin of their own

    @property
    def seen(self) -> int:
        return self.size - sum(pin in (NOT_RUN, SKIPPED, ADDED) for pin in self.others.values())


class Place(NamedTuple):
    """Where the cases at hand stand: they may be what is left of a batch after a crash."""

    name: str
    digest: str
    size: int
    positions: Sequence[int]


@dataclass(frozen=True)
class ModePins:
    """What a baseline saw in one mode of the backend."""

    batches: dict[str, Batch] = field(default_factory=dict)  # by name
    cases: dict[str, Pin] = field(default_factory=dict)  # by key

    @cached_property
    def _by_digest(self) -> dict[str, Batch]:
        return {batch.digest: batch for name, batch in self.batches.items() if name != GIVEN}

    def recall(self, place: Place, keys: Sequence[str]) -> list[Pin | None]:
        """Return what each case did, or None for one that the baseline never saw."""
        own, batch = self.cases.get, self._by_digest.get(place.digest)
        if batch is None:
            # The same name with other cases: refops or a library of its has changed, not the run.
            is_redrawn = place.name in self.batches and place.name != GIVEN
            pins = [own(key, ADDED if is_redrawn else NOT_RUN) for key in keys]
        elif not batch.others and self.cases.keys().isdisjoint(keys):
            return [PASSED] * len(keys)
        else:
            pairs = zip(keys, place.positions, strict=True)
            pins = [own(key) or batch.others.get(position, PASSED) for key, position in pairs]
        return [None if pin == NOT_RUN else pin for pin in pins]


@dataclass(frozen=True)
class Pins:
    modes: dict[str, ModePins] = field(default_factory=dict)
    # For each "operator/family" of the release that wrote them, its units in each profile.
    families: dict[str, list[int]] = field(default_factory=dict)
    default_opset: int | None = None
    version: str = ""  # of the backend
    platform: str = ""
    from_format_1: bool = False  # it was upgraded, and no whole run has been pinned since

    @property
    def seen(self) -> int:
        """Count the cases that were run."""
        return max(
            (
                sum(batch.seen for batch in own._by_digest.values())
                + (own.batches[GIVEN].size if GIVEN in own.batches else 0)
                for own in self.modes.values()
            ),
            default=0,
        )

    @cached_property
    def causes(self) -> dict[str, bool]:
        """The entries that pins name, and whether any answer of theirs varies."""
        every = [pin for own in self.modes.values() for pin in own.cases.values() if pin.cause]
        varying = {pin.cause for pin in every if pin.answer == VARIES}
        return {pin.cause: pin.cause in varying for pin in every}

    def is_steadily_bad(self, pin: Pin | None) -> bool:
        is_bad = pin is not None and (pin.failed or pin == REFUSED)
        return is_bad and not (pin and self.causes.get(pin.cause))

    def over(self, other: "Pins") -> "Pins":
        """Return these, with the batches of `other` that they lack."""
        modes = {
            mode: ModePins(theirs.batches | ours.batches, theirs.cases | ours.cases)
            for mode in other.modes | self.modes
            for ours, theirs in [
                (self.modes.get(mode, ModePins()), other.modes.get(mode, ModePins()))
            ]
        }
        return replace(self if self.modes else other, modes=modes)
