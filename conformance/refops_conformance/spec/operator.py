"""The record of one operator: its spellings, and how each is searched."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from refops_conformance.spec.family import Family
from refops_conformance.spec.record import Spelling


class Search(NamedTuple):
    """A spelling's own families, and how much it gets of those that every operator has."""

    spelling: Spelling
    families: Sequence[Family]
    single: float = 0.3  # scales the families of one node; Slice has 1
    contexts: float = 0  # scales the family `casts`
    graphs: int = 0  # units of grown graphs, of which it needs more the more rules it has
    drawn: int = 1  # units in which Hypothesis chooses
    is_brief: bool = True  # few cases per family in `smoke`
    in_smoke: Collection[str] = ()  # if `smoke` has only these families
    without: Collection[str] = ()  # shared families that have nothing to offer it
    # Only for a backend that has the operator itself, or for one that gets it as ONNX nodes.
    route: Literal["onnx", "native"] = "onnx"
    # Above 1, a compiled graph gets so many times fewer feeds.
    feed_divisor: int = 1


class Operator(NamedTuple):
    """One meaning, in one folder."""

    searches: Sequence[Search]
    unsearched: Sequence[Spelling] = ()  # met only in written cases, or beside other operators

    @property
    def spellings(self) -> list[Spelling]:
        return [*(search.spelling for search in self.searches), *self.unsearched]


def native(spelling: Spelling, *families: Family) -> Search:
    return Search(spelling, families, route="native")
