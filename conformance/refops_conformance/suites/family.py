"""How the cases of an operator are organised: suites of families, each cut into units."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias, TypeVar

from refops_conformance.model import DEFAULT_OPSET, NEWEST_OPSET, Case, Tensor
from refops_conformance.suites.data import Flavour, Shape
from refops_conformance.suites.dice import Dice

_T = TypeVar("_T")

# The inputs after `data`, by name and in order. None skips one with an empty name.
Arguments: TypeAlias = dict[str, Tensor | None]


class Recipe(NamedTuple):
    """One node's attributes, and a way to draw valid arguments for it.

    All draws have the same names, dtypes and ranks, so they can feed one compiled graph.
    A draw is None if data of that shape has no valid arguments.
    """

    attributes: Mapping[str, Any]
    draw: Callable[[Dice, Shape, Flavour], Arguments | None]

    def then(self, change: Callable[[Dice, Shape, Flavour, Arguments], Arguments]) -> "Recipe":
        """Return the recipe that passes each draw through `change`."""

        def draw(dice: Dice, shape: Shape, flavour: Flavour) -> Arguments | None:
            drawn = self.draw(dice, shape, flavour)
            return None if drawn is None else change(dice, shape, flavour, drawn)

        return self._replace(draw=draw)


class Subject(NamedTuple):
    """What the shared families need to know of an operator."""

    op: str
    least_rank: int
    dtypes: tuple[str, ...]
    opsets: tuple[int, ...]  # at which it changed
    recipe: Callable[[Dice, int, str, int], Recipe]  # for a rank, a dtype and an opset
    # Above 1, a compiled graph gets so many times fewer feeds, as each is dear to lower.
    thrift: int = 1

    def draw_opset(self, dice: Dice, percent: int) -> int:
        """Leave the default this often. Converters also go wrong where nothing changed.

        The newest is left to the family `opsets`: to draw it here would change the cases that
        baselines have seen.
        """
        if not dice.chance(percent):
            return DEFAULT_OPSET
        return dice.pick(self.opsets if dice.chance(65) else range(self.opsets[0], NEWEST_OPSET))


class Family(NamedTuple):
    """Cases of one kind. A unit is the part that a job takes at a time, made from its number."""

    name: str
    unit: Callable[[Dice, int], Iterable[Case]]
    units: tuple[int, int, int]  # how many in each profile
    # Many cases of few kinds, which a slow backend under a time limit can best do without.
    comes_last: bool = False
    is_bulk: bool = True  # many of its cases share one graph
    smoke_cases: int | None = None  # the most in `smoke`, if that is less than a unit


def repeated(
    name: str,
    draw: Callable[[Dice], Iterable[Case]],
    per_unit: int,
    units: tuple[int, int, int],
) -> Family:
    """Return the family in which each unit calls `draw` a number of times."""

    def unit(dice: Dice, _number: int) -> Iterator[Case]:
        for _ in range(per_unit):
            yield from draw(dice)

    return Family(name, unit, units)


def enumerated(
    name: str,
    table: Callable[[], Sequence[_T]],
    cases: Callable[[Dice, Sequence[_T]], Iterable[Case]],
    units: int,
    is_bulk: bool = True,
) -> Family:
    """Return the family whose units share out the rows of a table. `standard` has them all."""

    @cache
    def rows() -> Sequence[_T]:
        # A fixed shuffle, so that each unit has rows from all over the table.
        ordered = table()
        return [ordered[i] for i in Dice.seeded(name).bulk.permutation(len(ordered)).tolist()]

    return Family(
        name,
        lambda dice, number: cases(dice, rows()[number::units]),
        (1, units, units),
        is_bulk=is_bulk,
    )
