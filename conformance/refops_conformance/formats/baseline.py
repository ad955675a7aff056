"""Baselines: the causes that a team has accepted for now, and the evidence for them."""

import difflib
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from refops_conformance.backends.interface import known_modes
from refops_conformance.evaluate.pins import Pins
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.formats.document import (
    convert,
    lower_keys,
    one_of,
    read_versioned,
    toml_value,
)
from refops_conformance.formats.pins import read_pins, render_pins
from refops_conformance.graph import ALL_PROFILES, UsageError
from refops_conformance.graph.tensors import ALL_DTYPES
from refops_conformance.operators import SPELLINGS
from refops_conformance.results import MODEL, BaselineEntry
from refops_conformance.triage.vocabulary import ABSENT, INVALID, TRAITS

FORMAT = 2
_HEADER = """\
# The failures that refops is to accept, an entry for each cause. Say why in `reason`, which
# --write-baseline keeps. To stop accepting a cause, delete its entry.
"""
_SUPPORTED = """\
# The dtypes in which the plainest case ran. To refuse one of these is a new finding.
[supported]"""
_LISTS = ("other_ops", "verdicts", "traits", "dtypes", "modes", "example")


class Baseline(msgspec.Struct, frozen=True):
    known: list[BaselineEntry] = []
    supported: dict[str, list[str]] = {}  # dtypes by operator, or by operator and reduction
    pins: Pins = msgspec.field(default_factory=Pins)
    format: int = FORMAT


class _FileSpec(msgspec.Struct, forbid_unknown_fields=True):
    format: int
    known: list[dict[str, Any]] = []
    supported: dict[str, list[str]] = {}
    pins: dict[str, Any] = {}


def read_baseline(path: Path) -> Baseline:
    spec = convert(read_versioned(path, FORMAT), _FileSpec, str(path))
    known = [_entry(table, f"{path}: entry {n}") for n, table in enumerate(spec.known, 1)]
    supported = {}
    for feature, dtypes in spec.supported.items():
        op, *reduction = feature.split() or [""]
        where = f"{path}: supported"
        name = " ".join([one_of(op, SPELLINGS, "op", where), *map(str.lower, reduction)])
        supported[name] = [one_of(dtype, ALL_DTYPES, "dtype", where) for dtype in dtypes]
    return Baseline(known, supported, read_pins(spec.pins, f"{path}: pins"), spec.format)


@cache
def read_entries(path: Path) -> list[BaselineEntry]:
    """Read only the start of a file that refops wrote, since its pins take far longer."""
    head = path.read_text(encoding="utf-8").partition("\n[pins]")[0]
    return [_entry(table, str(path)) for table in tomllib.loads(head).get("known", [])]


def render_baseline(baseline: Baseline) -> str:
    blocks = [f"{_HEADER}format = {baseline.format}\n"]
    for entry in baseline.known:
        table = msgspec.to_builtins(entry) | {"reason": entry.reason}
        lines = ["[[known]]", *(f"{key} = {toml_value(value)}" for key, value in table.items())]
        blocks.append("\n".join(lines) + "\n")
    if baseline.supported:
        rows = [f"{toml_value(k)} = {toml_value(v)}" for k, v in baseline.supported.items()]
        blocks.append("\n".join([_SUPPORTED, *rows]) + "\n")
    return "\n".join([*blocks, *(render_pins(baseline.pins) if baseline.pins != Pins() else ())])


def _entry(table: dict[str, Any], where: str) -> BaselineEntry:
    table = lower_keys(table, where)
    for key in _LISTS:  # one name needs no brackets
        if isinstance(table.get(key), str):
            table[key] = [table[key]]
    verdicts = convert(table.get("verdicts", []), list[str], f"{where}: verdicts")
    table["verdicts"] = [one_of(name, list(Verdict), "verdict", where) for name in verdicts]
    known = convert(table, BaselineEntry, where)
    if not re.fullmatch(r"\w*", known.id.strip()):
        raise UsageError(
            f"{where}: the id {known.id!r} is not one word; leave it as it was written"
        )
    if not known.verdicts:
        raise UsageError(
            f'{where}: the key `verdicts` is needed, as in verdicts = ["wrong_values"]'
        )
    return msgspec.structs.replace(
        known,
        id=known.id.strip().lower(),
        op=one_of(known.op, (*SPELLINGS, MODEL), "op", where),
        other_ops=[one_of(op, SPELLINGS, "op", where) for op in known.other_ops],
        profile=one_of(known.profile, ALL_PROFILES, "profile", where),
        traits=_traits(known.traits, where),
        any_of=[_traits(traits, where) for traits in known.any_of],
        dtypes=[one_of(dtype, ALL_DTYPES, "dtype", where) for dtype in known.dtypes],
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
