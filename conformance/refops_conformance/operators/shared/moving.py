"""What the operators that only move data have in common, so that each says just what is its own."""

from collections.abc import Callable, Iterable
from typing import Any

from refops_conformance.graph import PROBES
from refops_conformance.operators.shared.axes import argument_traits
from refops_conformance.operators.shared.coincidences import coincidence_families
from refops_conformance.operators.shared.corners import Corner, corner_families
from refops_conformance.operators.shared.short_cuts import short_cut_families
from refops_conformance.spec.call import Call
from refops_conformance.spec.family import Family
from refops_conformance.spec.operator import Search, native
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import Precedence, Result, Spelling
from refops_conformance.spec.request import ArgumentGenerator

_IN_SMOKE = (PROBES, "corners", "arguments", "forms", "grown")


def moving(
    name: str,
    evaluate: Callable[..., Result],
    *fields: Any,
    traits: Callable[[Call], set[str]] = lambda _call: set(),
    **more: Any,
) -> Spelling:
    """Return a spelling that has the traits of its axes and mode, and these."""
    return Spelling(
        name,
        evaluate,
        *fields,
        precedence=Precedence.LAYOUT,
        traits=lambda call: argument_traits(call) | traits(call),
        **more,
    )


def searched(
    spelling: Spelling,
    plain: Family,
    corners: Callable[[], Iterable[Corner]],
    *own: Family,
    is_merged: bool = False,
    graphs: int = 3,
) -> Search:
    """`plain` are its probes. It `is_merged` if a rule could make one node of two."""
    families = [plain, *corner_families(spelling, corners), *own]
    families += coincidence_families(spelling) * is_merged + short_cut_families(spelling)
    return Search(
        spelling,
        families,
        0.05,
        0.03,
        graphs,
        in_smoke=_IN_SMOKE,
        without=["hypothesis"],
        feed_divisor=2,
    )


def searched_natively(
    spelling: Spelling, plain: Family, corners: Callable[[], Iterable[Corner]]
) -> Search:
    search = native(spelling, plain, *corner_families(spelling, corners))
    return search._replace(in_smoke=(PROBES, "corners"))


def attributes_only(**attributes: Any) -> ArgumentGenerator:
    return ArgumentGenerator(attributes, lambda _random, _shape, _value_kind: {})


def draw_growth(random: Random, size: int) -> int:
    """Return by how much a result may be larger than data of this size: at times by very much."""
    most = 2**17 if random.chance(2) else 6000 if random.chance(12) else 400
    return max(most // max(size, 1), 3)


def draw_count(random: Random, most: int) -> int:
    """A length or a number of copies: mostly small, and at times around a block size."""
    if most > 400 or (most > 8 and random.chance(15)):
        near_a_block = 2 ** random.between(3, most.bit_length()) + random.between(-1, 1)
        return min(random.pick((near_a_block, random.between(1, most))), most)
    return min(random.pick((2, 3, 2, 4, 5, 1)), most)
