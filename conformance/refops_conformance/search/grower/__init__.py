"""Grow whole graphs around an operator, in which shapes and numbers coincide.

That is when an optimiser rewrites a graph. No step here knows of any rule: each only makes a kind
of coincidence common, and the oracle says whether the result is valid.
"""

import contextlib
from collections.abc import Callable, Iterator
from functools import cache, partial

from refops_conformance.graph import DEFAULT_OPSET, Case
from refops_conformance.graph.bodies import every_node
from refops_conformance.search.grower.growth import MOST_NODES, NOT_VALID, Growth
from refops_conformance.search.grower.quantised import grow_quantised
from refops_conformance.search.grower.scopes import SCOPES
from refops_conformance.search.grower.sizes import at_other_sizes
from refops_conformance.search.grower.steps import STEPS, grow, operate
from refops_conformance.spec.builder import Form
from refops_conformance.spec.family import Family
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.record import Spelling
from refops_conformance.spec.table import spelling_of
from refops_conformance.spec.values import Shape, small_shape

# A fixed list, so that a new operator does not change the cases of the others. Those for which
# optimisers have the most rules come most often.
_PARTNERS = {
    6: "Slice Transpose Reshape Concat",
    4: "Gather Unsqueeze Squeeze",
    3: "Pad Expand Split",
    2: "Tile Flatten Where ScatterND GatherND",
    1: "GatherElements ScatterElements Trilu Shape Size Range NonZero Compress CenterCropPad "
    "DepthToSpace SpaceToDepth ReverseSequence OneHot EyeLike",
}
_DTYPES = ("float32",) * 10 + ("int64", "int64", "int32", "int32", "float64", "float16", "uint8")
# Most rewrite rules wait for constant arguments.
_FORMS: tuple[Form | None, ...] = (*("initializer",) * 8, "node", "node", "input", None, None)
_SIZES = (2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 7, 9, 13, MOST_NODES)
_ATTEMPTS = 30
_WITH_BODIES_SINCE = 13


@cache
def partners(opset: int) -> list[Spelling]:
    every = [
        spelling_of(f"onnx.{name}") for n, names in _PARTNERS.items() for name in names.split() * n
    ]
    return [each for each in every if each.since <= opset <= each.last_opset]


def begin(subject: Spelling, random: Random, opset: int) -> Growth:
    others = [random.pick(partners(opset)) for _ in range(random.pick((1, 2, 2, 3, 5)))]
    return Growth(random, random.pick(_FORMS), opset, [subject, *others])


def _first_shape(subject: Spelling, random: Random) -> Shape:
    """Its axes are mostly of one length, or of few."""
    rank, length = subject.near_rank(random.pick((2, 2, 2, 3, 3, 3, 1, 4))), random.between(2, 4)
    lengths = random.pick(((length,), (length, length, 1), (length, 2, 3, 1), (2, 4, 6), ()))
    shape = (
        tuple(random.pick(lengths) for _ in range(rank)) if lengths else small_shape(random, rank)
    )
    return subject.generator_for(random, rank, "float32", subject.usual_opsets[0]).fit(
        random, shape
    )


def _with_data(subject: Spelling, random: Random, opset: int) -> Growth:
    growth, dtype = begin(subject, random, opset), random.pick(_DTYPES)
    growth.value_kind = random.pick(("plain",) * 8 + ("signed", "special"))
    growth.keep(growth.more_data(dtype, _first_shape(subject, random), constant=10))
    return growth


def _flat(subject: Spelling, random: Random) -> Growth:
    growth, size = _with_data(subject, random, subject.draw_opset(random, 25)), random.pick(_SIZES)
    for _ in range(random.between(0, min(size - 1, 3))):
        grow(growth)
    grow(growth, (partial(operate, spelling=subject),))
    with contextlib.suppress(Redraw):
        while len(growth.nodes) < size:
            grow(growth)
    return growth


def _newer_opset(subject: Spelling, random: Random) -> int:
    return max(subject.draw_opset(random, 40), random.pick((_WITH_BODIES_SINCE, DEFAULT_OPSET)))


def _with_bodies(subject: Spelling, random: Random) -> Growth:
    growth = _with_data(subject, random, _newer_opset(subject, random))
    if random.chance(40):
        grow(growth)
    grow(growth, (random.pick(SCOPES),))
    for _ in range(random.pick((0, 0, 1, 1, 2))):
        grow(growth, SCOPES if random.chance(20) else STEPS)
    return growth


def _quantised(subject: Spelling, random: Random) -> Growth:
    growth = begin(subject, random, _newer_opset(subject, random))
    grow_quantised(growth, _first_shape(subject, random))
    return growth


def grown_cases(build: Callable[[Random], Growth], random: Random) -> Iterator[Case]:
    """Yield one graph, with feeds of several sizes if it has open dims."""
    for _ in range(_ATTEMPTS):
        try:
            case = build(random).finished()
        except NOT_VALID:
            continue
        if 2 <= len([*every_node(case.graph.nodes)]) <= MOST_NODES:
            yield case
            yield from at_other_sizes(random, case)
            return


def _family(name: str, build: Callable[[Random], Growth], graphs: int, units: int) -> Family:
    def unit(random: Random, _number: int) -> Iterator[Case]:
        for _ in range(graphs):
            yield from grown_cases(build, random)

    return Family(name, unit, (1, units, 2 * units), is_bulk=False, is_context=True, is_grown=True)


def builders(subject: Spelling) -> dict[str, Callable[[Random], Growth]]:
    """By family. Another dialect's operator is lowered, which cannot be done inside a body."""
    found = {"grown": _flat}
    if subject.is_onnx and subject.last_opset >= DEFAULT_OPSET:
        found["subgraphs"] = _with_bodies
        if not subject.changes_dtype and subject.takes("int8", subject.last_opset):
            found["quantised"] = _quantised
    return {name: partial(build, subject) for name, build in found.items()}


def grown_families(subject: Spelling, units: int) -> list[Family]:
    sizes = {"grown": units}
    return [_family(name, each, 30, sizes.get(name, 1)) for name, each in builders(subject).items()]
