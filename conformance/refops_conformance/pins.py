"""Evidence: what each case did, in a form that a later run can be held to.

A case is known by its *key*, a hash of its content. The cases of one unit are a *batch*, known by
a hash of their keys. A batch names only the cases that did not pass, which keeps a baseline small.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import cached_property
from typing import NamedTuple, TypeAlias

import msgspec

from refops_conformance.model import Case, Graph
from refops_conformance.verdict import FATAL, Verdict

VARIES = "*"  # in place of an answer that is not the same in every run
GIVEN = "given cases"  # the one batch that has no hash, and names the cases that passed too

_encode = msgspec.msgpack.Encoder(enc_hook=int).encode


class Pin(NamedTuple):
    """What one case did in one mode."""

    verdict: Verdict | None  # None if it was not run, or not judged
    answer: str = ""  # a hash of a wrong one
    cause: str = ""  # the id of the baseline entry that accepts it

    @property
    def failed(self) -> bool:
        return self.verdict not in (None, Verdict.PASS, Verdict.UNSUPPORTED)


PASSED, REFUSED, NOT_RUN = Pin(Verdict.PASS), Pin(Verdict.UNSUPPORTED), Pin(None)


# A case's position among those at hand, and a mode.
Run: TypeAlias = tuple[int, str]


class Standing(IntEnum):
    """How a failure or refusal compares with the past, in order of gravity."""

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
    """To fail in another way is worse, unless a clean error or refusal takes the fault's place."""
    if now.verdict is None or then.verdict is None or now == PASSED:
        return False
    if now == REFUSED:
        return then.verdict in (Verdict.PASS, Verdict.DISPUTED)
    if then.verdict in FATAL:  # a runaway case meets the time limit or the memory limit first
        return now.verdict not in (*FATAL, Verdict.REJECTED_VALID)
    if then.answer == VARIES:
        return now.verdict.kind is not then.verdict.kind
    return (now.verdict, now.answer) != (then.verdict, then.answer)


def digest(content: object, length: int = 12) -> str:
    return hashlib.sha256(_encode(content)).hexdigest()[:length]


def case_keys(cases: Iterable[Case]) -> list[str]:
    """Baselines hold these, so what is hashed must never change."""
    keys, graph, of_graph = [], None, ""
    for case in cases:
        if case.graph is not graph:
            graph, of_graph = case.graph, _graph_digest(case.graph)
        keys.append(
            digest((of_graph, case.feeds, case.runs, case.earlier and case_keys(case.earlier)))
        )
    return keys


def _graph_digest(graph: Graph) -> str:
    nodes = [(node.op, node.inputs, [node.output], node.attributes) for node in graph.nodes]
    outputs = [port.name for port in graph.outputs]
    return digest((nodes, graph.inputs, graph.constants, outputs, graph.opset, graph.defaults), 24)


class Batch(NamedTuple):
    digest: str
    size: int
    refused: frozenset[int] = frozenset()  # by position, as refusals come in long runs
    not_run: frozenset[int] = frozenset()
    keys: tuple[str, ...] = ()  # of the cases that have a pin of their own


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
            return [own(key, NOT_RUN if is_redrawn else None) for key in keys]
        others = dict.fromkeys(batch.refused, REFUSED) | dict.fromkeys(batch.not_run, NOT_RUN)
        pairs = zip(keys, place.positions, strict=True)
        return [own(key) or others.get(position, PASSED) for key, position in pairs]


@dataclass(frozen=True)
class Pins:
    modes: dict[str, ModePins] = field(default_factory=dict)
    # For each "operator/family" of the release that wrote them, its units in each profile.
    families: dict[str, list[int]] = field(default_factory=dict)
    default_opset: int | None = None
    version: str = ""  # of the backend
    platform: str = ""

    @property
    def seen(self) -> int:
        """Count the cases that were run."""
        return max(
            (
                sum(batch.size - len(batch.not_run) for batch in own._by_digest.values())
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
        return pin is not None and pin not in (PASSED, NOT_RUN) and not self.causes.get(pin.cause)
