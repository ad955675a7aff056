"""Grow whole graphs around an operator, in which shapes and numbers coincide.

That is when an optimiser rewrites a graph. No step here knows of any rule: each only makes a kind
of coincidence common, and the oracle says whether the result is valid.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

from refops_conformance.graph import DEFAULT_OPSET, Case
from refops_conformance.graph.bodies import every_node
from refops_conformance.search.grower.ending import finished
from refops_conformance.search.grower.growth import MOST_NODES, Growth
from refops_conformance.search.grower.loops import loop, scan
from refops_conformance.search.grower.motifs import first_node, motifs_for
from refops_conformance.search.grower.quantised import quantised_chain
from refops_conformance.search.grower.scopes import again, branches, function
from refops_conformance.search.grower.sizes import at_other_sizes
from refops_conformance.search.grower.start import around_subject, begin, new_data
from refops_conformance.search.grower.steps import STEPS, grow
from refops_conformance.spec.builder import data_of
from refops_conformance.spec.family import Family
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import REDRAW_ERRORS
from refops_conformance.spec.record import Spelling

GRAPHS_PER_UNIT = 60
# At which a graph stops growing. A large one is seldom valid at a second size.
_SIZES, _SIZES_WITH_OPEN_DIMS = (2, 2, 2, 3, 4, 4, 5, 5, 6, 6, 7, 9, 15), (2, 2, 2, 2, 3, 4, 6)
SCOPES = (branches, loop, loop, scan, function)
_ATTEMPTS = 30
_WITH_BODIES_SINCE = 13

Build: TypeAlias = Callable[[Random], Growth]


def _flat(subject: Spelling, random: Random) -> Growth:
    growth = begin(subject, random, subject.draw_opset(random, 25))
    size = random.pick(_SIZES_WITH_OPEN_DIMS if growth.is_dynamic else _SIZES)
    around_subject(growth)
    for _ in range(size):
        if len(growth.nodes) >= size:
            break
        if random.chance(35):
            growth.attempt(grow)
        else:
            growth.attempt(around_subject, growth.some_value() if random.chance(25) else "")
    return growth


def _of_motifs(subject: Spelling, random: Random) -> Growth:
    growth = begin(subject, random, subject.draw_opset(random, 35))
    random.pick(motifs_for(subject, growth.opset))(growth, first_node(growth))
    return growth


def _newer_opset(subject: Spelling, random: Random) -> int:
    return max(subject.draw_opset(random, 40), random.pick((_WITH_BODIES_SINCE, DEFAULT_OPSET)))


def _with_bodies(subject: Spelling, random: Random) -> Growth:
    """The operator is inside the body, and at times before or beside it too."""
    growth = begin(subject, random, _newer_opset(subject, random))
    value = around_subject(growth) if random.chance(40) else new_data(growth)
    read = [data_of(node) for node in growth.nodes if node.op == subject.name]
    value = grow(growth, (random.pick(SCOPES),), random.pick((value, value, *read)))
    if random.chance(30):
        growth.attempt(grow, (again,), value)
    for _ in range(random.pick((0, 0, 0, 1, 1, 2))):
        grow(growth, SCOPES if random.chance(20) else STEPS)
    return growth


def _quantised(subject: Spelling, random: Random) -> Growth:
    growth = begin(subject, random, _newer_opset(subject, random))
    quantised_chain(growth)
    if not growth.is_dynamic:
        growth.attempt(quantised_chain)
    return growth


def grown_cases(build: Build, random: Random) -> Iterator[Case]:
    """Yield one graph, with feeds of several sizes if it has open dims."""
    for _ in range(_ATTEMPTS):
        try:
            case = finished(build(random))
        except REDRAW_ERRORS:
            continue
        if 2 <= len([*every_node(case.graph.nodes)]) <= MOST_NODES:
            yield case
            yield from at_other_sizes(random, case)
            return


def _family(name: str, build: Build, units: int) -> Family:
    def unit(random: Random, _number: int) -> Iterator[Case]:
        for _ in range(GRAPHS_PER_UNIT):
            yield from grown_cases(build, random)

    return Family(name, unit, (1, units, 3 * units), is_bulk=False, is_context=True, is_grown=True)


def builders(subject: Spelling) -> dict[str, Build]:
    """By family. Another dialect's operator is lowered, which cannot be done inside a body."""
    found = {"grown": _flat}
    if subject.is_onnx and subject.last_opset >= DEFAULT_OPSET:
        found["motifs"] = _of_motifs
        found["subgraphs"] = _with_bodies
        if not subject.changes_dtype and subject.takes("int8", subject.last_opset):
            found["quantised"] = _quantised
    return {name: partial(build, subject) for name, build in found.items()}


def grown_families(subject: Spelling, units: int) -> list[Family]:
    # By what each finds of the planted faults in a given time; see benchmarks/payoff.py.
    shares = {
        "grown": (2 * units + 2) // 3,
        "motifs": min(units, 14),
        "subgraphs": 1 + units // 6,
        "quantised": 1 + units // 4,
    }
    return [_family(name, build, shares[name]) for name, build in builders(subject).items()]
