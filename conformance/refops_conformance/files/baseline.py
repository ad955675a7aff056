"""Baselines: the causes that a team has accepted for now, and what their backend supported."""

import difflib
from pathlib import Path
from typing import Any

import msgspec

from refops_conformance.backends.interface import known_modes
from refops_conformance.expectation.graph import OPERATORS
from refops_conformance.files.document import convert, lower_keys, one_of, read_versioned
from refops_conformance.model import PROFILES, UsageError
from refops_conformance.results import Known
from refops_conformance.tensors import DTYPES
from refops_conformance.triage.vocabulary import ABSENT, INVALID, TRAITS
from refops_conformance.verdict import Verdict

_LISTS = ("other_ops", "verdicts", "traits", "dtypes", "modes", "example")


class Baseline(msgspec.Struct, frozen=True):
    known: list[Known] = []
    supported: dict[str, list[str]] = {}  # dtypes by operator, or by operator and reduction


class _FileSpec(msgspec.Struct, forbid_unknown_fields=True):
    format: int
    known: list[dict[str, Any]] = []
    supported: dict[str, list[str]] = {}


def read_baseline(path: Path) -> Baseline:
    spec = convert(read_versioned(path), _FileSpec, str(path))
    known = [_entry(table, f"{path}: entry {n}") for n, table in enumerate(spec.known, 1)]
    supported = {}
    for feature, dtypes in spec.supported.items():
        op, *reduction = feature.split() or [""]
        where = f"{path}: supported"
        name = " ".join([one_of(op, OPERATORS, "op", where), *map(str.lower, reduction)])
        supported[name] = [one_of(dtype, DTYPES, "dtype", where) for dtype in dtypes]
    return Baseline(known, supported)


def _entry(table: dict[str, Any], where: str) -> Known:
    table = lower_keys(table, where)
    for key in _LISTS:  # one name needs no brackets
        if isinstance(table.get(key), str):
            table[key] = [table[key]]
    verdicts = convert(table.get("verdicts", []), list[str], f"{where}: verdicts")
    table["verdicts"] = [one_of(name, list(Verdict), "verdict", where) for name in verdicts]
    known = convert(table, Known, where)
    if not known.verdicts:
        raise UsageError(
            f'{where}: the key `verdicts` is needed, as in verdicts = ["wrong_values"]'
        )
    return msgspec.structs.replace(
        known,
        op=one_of(known.op, OPERATORS, "op", where),
        other_ops=[one_of(op, OPERATORS, "op", where) for op in known.other_ops],
        profile=one_of(known.profile, PROFILES, "profile", where),
        traits=_traits(known.traits, where),
        any_of=[_traits(traits, where) for traits in known.any_of],
        dtypes=[one_of(dtype, DTYPES, "dtype", where) for dtype in known.dtypes],
        modes=[one_of(mode, known_modes(), "mode", where) for mode in known.modes],
    )


def _traits(names: list[str], where: str) -> list[str]:
    spelled = {trait.lower(): trait for trait in TRAITS}
    spelled |= {ABSENT + name: ABSENT + trait for name, trait in spelled.items()}
    names = ["".join(name.lower().split()) for name in names]
    for name in names:
        if name not in spelled and not name.startswith(INVALID):
            near = difflib.get_close_matches(name, spelled)
            hint = f"; did you mean {' or '.join(near)}?" if near else ""
            raise UsageError(f"{where}: unknown trait {name!r}{hint}")
    return [spelled.get(name, name) for name in names]
