"""How the cases of an operator are organised: in families, each cut into units."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

from refops_conformance.graph import Case
from refops_conformance.spec.random import Random

_T = TypeVar("_T")


class Family(NamedTuple):
    """Cases of one kind. A unit is the part that a job takes at a time, made from its number."""

    name: str
    unit: Callable[[Random, int], Iterable[Case]]
    units: tuple[int, int, int]  # how many in each profile
    # Many cases of few kinds, which a slow backend under a time limit can best do without.
    comes_last: bool = False
    is_bulk: bool = True  # many of its cases share one graph
    is_context: bool = False  # it may put other operators around the one that it tests
    is_valid: bool = True  # or else its cases are meant to be invalid
    is_grown: bool = False  # its graphs are large, so a failure is cut down before it is described
    smoke_cases: int | None = None  # the most in `smoke`, if that is less than a unit


def repeated(
    name: str,
    draw: Callable[[Random], Iterable[Case]],
    per_unit: int,
    units: tuple[int, int, int],
) -> Family:
    """Return the family in which each unit calls `draw` a number of times."""

    def unit(random: Random, _number: int) -> Iterator[Case]:
        for _ in range(per_unit):
            yield from draw(random)

    return Family(name, unit, units)


def enumerated(
    name: str,
    table: Callable[[], Sequence[_T]],
    cases: Callable[[Random, Sequence[_T]], Iterable[Case]],
    units: int,
    is_bulk: bool = True,
) -> Family:
    """Return the family whose units share out the rows of a table. `standard` has them all."""

    @cache
    def rows() -> Sequence[_T]:
        # A fixed shuffle, so that each unit has rows from all over the table.
        ordered = table()
        return [ordered[i] for i in Random.seeded(name).bulk.permutation(len(ordered)).tolist()]

    return Family(
        name,
        lambda random, number: cases(random, rows()[number::units]),
        (1, units, units),
        is_bulk=is_bulk,
    )
