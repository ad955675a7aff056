"""The units of a run, in order."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import refops_cases
from refops_conformance.backends.interface import BackendSpec
from refops_conformance.evaluate.expectation import Returns, expect
from refops_conformance.evaluate.lowering import reaches_onnx
from refops_conformance.evaluate.pins import Place
from refops_conformance.formats.cases import read_cases
from refops_conformance.graph import HUGE, HUNT, PROFILES, Case, Graph, UsageError
from refops_conformance.operators import SPELLINGS, WRITTEN_CASES
from refops_conformance.run.memory import require_memory
from refops_conformance.run.settings import Selection
from refops_conformance.search.catalogue import AS_ONNX, SEARCHED, native_families, operators_named
from refops_conformance.spec.family import Family
from refops_conformance.triage.signature import Signature

_WRITTEN_PER_UNIT = 20
_LEAST_GRAPHS = 2
WRITTEN, NOT_VALID = "written", "invalid_and_unspecified"


class Unit(NamedTuple):
    op: str
    family: str
    number: int
    cases: tuple[Case, ...] | None = None  # those that its family does not generate
    most_graphs: int | None = None
    most_cases: int | None = None
    place: Place | None = None  # of its cases, if they are what is left of a unit
    is_grown: bool = False

    @property
    def is_huge(self) -> bool:
        return self.family == HUGE


def selected_ops(selection: Selection) -> list[str]:
    """Return those that were asked for, and that the backend can be given."""
    backend = selection.spec
    possible = [
        op for op in SEARCHED if op in backend.native or (backend.takes_onnx and op in AS_ONNX)
    ]
    named: set[str] = set()
    for name in selection.ops:
        if not (found := {*operators_named(name)} & {*possible}):
            raise UsageError(f"{name!r} cannot be checked here; use one of {', '.join(possible)}")
        named |= found
    return [op for op in possible if op in named or not named]


def families_of(op: str, backend: BackendSpec) -> dict[str, Family]:
    if op in backend.native:
        return native_families(op, bool(backend.layouts))
    return AS_ONNX.get(op, SEARCHED[op])


def plan(selection: Selection) -> list[Unit]:
    """Of a hunt, this is the first round."""
    ops, backend = selected_ops(selection), selection.spec
    if selection.is_hunt:
        units = _hunt_units(ops, backend)
    else:
        # A user's case that the backend cannot be given is counted, as unsupported.
        written = [
            case
            for case in read_cases(map(Path, selection.cases or _shipped_cases(selection.profile)))
            if selection.cases or can_take(backend, case.graph)
        ]
        units = _written_units(written, ops if selection.ops else None, backend)
    if not selection.cases and selection.profile in PROFILES:
        units += _generated_units(ops, PROFILES.index(selection.profile), backend)
    if selection.opset:  # a grown graph may lack its operator, and would then run at any opset
        units = [unit for unit in units if not unit.is_grown or _exists(unit.op, selection.opset)]
    if any(unit.is_huge for unit in units):
        require_memory()
    shard, shards = selection.shard or (1, 1)
    return units[shard - 1 :: shards]


def _exists(op: str, opset: int) -> bool:
    spelling = SPELLINGS[op]
    return not spelling.is_onnx or spelling.exists_at(opset)


def _shipped_cases(profile: str) -> list[Path]:
    return [refops_cases.HUGE] if profile == HUGE else [refops_cases.WRITTEN, *WRITTEN_CASES]


def _generated_units(ops: list[str], level: int, backend: BackendSpec) -> list[Unit]:
    """Each family's units are spread evenly over the run, and its first comes before any second."""
    placed = []
    for op in ops:
        for position, family in enumerate(families_of(op, backend).values()):
            count, most = _extent(family, level, backend)
            brief = None if level else family.smoke_cases
            for n in range(count):
                share = 1 + n / count if n and family.comes_last else n / count
                unit = Unit(op, family.name, n, None, most, brief, is_grown=family.is_grown)
                placed.append(((share, position), unit))
    return [unit for _, unit in sorted(placed, key=lambda pair: (pair[0], pair[1][:3]))]


def _hunt_units(ops: list[str], backend: BackendSpec) -> list[Unit]:
    """Each operator has the share that it has of `standard`'s grown graphs."""
    grown = [u for u in _generated_units(ops, 1, BackendSpec()) if u.family == "grown"]
    grown = [unit for unit in grown if SPELLINGS[unit.op].is_onnx]
    if not (backend.takes_onnx and grown):
        raise UsageError("--profile hunt needs a backend that runs ONNX, and an operator of ONNX")
    return [Unit(unit.op, HUNT, n, is_grown=True) for n, unit in enumerate(grown)]


def _extent(family: Family, level: int, backend: BackendSpec) -> tuple[int, int | None]:
    """Return how many units a family has, and the most graphs in each."""
    if PROFILES[level] == "exhaustive":
        return family.units[level], None
    due = family.units[level] * backend.case_fractions[family.is_bulk]
    count, most = math.ceil(due), backend.most_graphs
    return count, most and max(round(most * due / max(count, 1)), _LEAST_GRAPHS)


def can_take(backend: BackendSpec, graph: Graph) -> bool:
    as_onnx = backend.takes_onnx and all(reaches_onnx(node.op) for node in graph.nodes)
    return (as_onnx and not graph.layout) or backend.runs_natively(graph)


def other_operator(unit: Unit, cause: Sequence[Signature], failure: Signature) -> str | None:
    """Return the operator at fault, if it was only a neighbour of the one that the unit tests."""
    own = {unit.op, *SPELLINGS[unit.op].lowers_to}
    present = [each for each in cause if each.op in failure.traits] or cause
    return None if any(own & each.traits for each in present) else present[0].op


def _written_units(
    cases: Iterable[Case], ops: list[str] | None, backend: BackendSpec
) -> list[Unit]:
    groups: dict[tuple[str, str], list[Case]] = {}
    for case in cases:
        spellings = [SPELLINGS[node.op] for node in case.graph.nodes]
        own = min(spellings, key=lambda each: SPELLINGS[each.runs_with or each.name].precedence)
        op = own.name if own.name in backend.native else own.runs_with or own.name
        # Apart, since input that is not valid may corrupt the process that runs it.
        family = (
            HUGE
            if case.graph.is_huge
            else WRITTEN
            if isinstance(expect(case), Returns)
            else NOT_VALID
        )
        if ops is None or op in ops:
            groups.setdefault((op, family), []).append(case)
    return [
        Unit(op, family, number, tuple(group[first : first + size]))
        for (op, family), group in groups.items()
        for size in [1 if family == HUGE else _WRITTEN_PER_UNIT]
        for number, first in enumerate(range(0, len(group), size))
    ]
