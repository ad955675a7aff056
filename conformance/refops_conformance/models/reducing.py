"""Reduce a model on which a backend goes wrong to the fewest nodes that still show it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from refops_conformance.graph import BackendError, ErrorKind
from refops_conformance.isolation.supervisor import is_out_of_memory
from refops_conformance.models.cutting import Cutter, Piece, Style
from refops_conformance.models.distance import Difference, differences
from refops_conformance.models.running import Runner
from refops_conformance.triage.fewest import fewest

# What a backend did wrong. It is empty if it did nothing wrong.
Symptom: TypeAlias = list[Difference] | BackendError

GROSS = 0.05  # a relative difference that no approximation of a function comes near
_MOST_TRIES = 200  # of small pieces; a large one counts for more
_RUNS, _LEAST_RUN = 16, 12
_SAYS_NOTHING = (ErrorKind.UNSUPPORTED, ErrorKind.NOT_ASKED, ErrorKind.TIMED_OUT)


class Sides(NamedTuple):
    backend: Runner
    reference: Runner  # whose values stand at the cuts

    def symptom(self, piece: Piece, least: float = 0, without: tuple[str, ...] = ()) -> Symptom:
        got = self.backend.run(piece.model, piece.feeds, without)
        return got if isinstance(got, BackendError) else differences(piece.wanted, got, least)


def is_telling(symptom: Symptom) -> bool:
    """Return whether it could be a fault. A large model may well need more time or memory."""
    if isinstance(symptom, BackendError):
        return symptom.kind not in _SAYS_NOTHING and not is_out_of_memory(symptom)
    return bool(symptom)


class Reduced(NamedTuple):
    kept: tuple[int, ...]
    style: Style
    piece: Piece
    symptom: Symptom
    is_minimal: bool = True


class _TooMany(Exception):
    pass


class Reducer:
    def __init__(
        self, cutter: Cutter, sides: Sides, first: Symptom, on_try: Callable[[str], None]
    ) -> None:
        """`first` is what the backend did with all the nodes."""
        self._cutter, self._sides, self._first, self._on_try = cutter, sides, first, on_try
        self._best: Reduced | None = None
        self._tries = 0

    def nearby(self, start: Sequence[int], after: int = -1) -> Reduced | None:
        """Look for a gross fault in runs of neighbouring nodes, from the front.

        Nearly every fault is in one. They are quick to try, and too short for rounding to add up.
        """
        size = max(len(start) // _RUNS, _LEAST_RUN)
        for first in range(0, max(len(start) - size // 2, 1), size // 2):
            run = tuple(start[first : first + size])
            self._on_try(f"looking at node {first + 1:,} of {len(start):,}")
            if run[-1] > after and self._shows(run, Style(), GROSS):
                return self._fewest(GROSS)
        return None

    def anywhere(self, start: Sequence[int]) -> Reduced | None:
        """Return None if the nodes of `start` do not show it."""
        # What is wrong at its source may be diluted by the time that it reaches an output.
        sizes = [] if isinstance(self._first, BackendError) else [d.size / 4 for d in self._first]
        least = min(max(sizes, default=GROSS), GROSS)
        return self._fewest(least) if self._shows(tuple(start), Style(), least) else None

    def _fewest(self, least: float) -> Reduced:
        self._tries = 0
        try:
            fewest(self._kept, partial(self._still_shows, style=Style(), least=least))
            if self._still_shows(self._kept, folded := Style(is_folded=True), least):
                fewest(self._kept, partial(self._still_shows, style=folded, least=least))
            self._still_shows(self._kept, self._found.style._replace(has_stand_ins=False), least)
        except _TooMany:
            return self._found._replace(is_minimal=False)
        return self._found

    @property
    def _found(self) -> Reduced:
        assert self._best is not None
        return self._best

    @property
    def _kept(self) -> tuple[int, ...]:
        return self._found.kept

    def _still_shows(self, kept: tuple[int, ...], style: Style, least: float) -> bool:
        self._tries += max(len(kept) / _LEAST_RUN, 1) ** 0.5
        if self._tries > _MOST_TRIES:
            raise _TooMany
        self._on_try(f"reducing: {len(self._kept):,} nodes are left")
        return self._shows(kept, style, least)

    def _shows(self, kept: tuple[int, ...], style: Style, least: float) -> bool:
        piece, was_error = self._cutter.piece(kept, style), isinstance(self._first, BackendError)
        symptom = self._sides.symptom(piece, least) if piece.wanted else []
        if not is_telling(symptom) or (isinstance(symptom, BackendError) and not was_error):
            return False
        if was_error and isinstance(
            self._sides.reference.run(piece.model, piece.feeds), BackendError
        ):
            return False  # the cut has made it invalid
        self._best = Reduced(kept, style, piece, symptom)
        return True
