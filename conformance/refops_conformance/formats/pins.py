"""The table `[pins]` of a baseline. A batch is one line, so that a diff shows which changed."""

import itertools
import re
from collections import defaultdict
from typing import Annotated, Any

from msgspec import Meta, Struct

from refops_conformance.evaluate.pins import (
    ADDED,
    NOT_RUN,
    REFUSED,
    SKIPPED,
    UNJUDGED,
    Batch,
    ModePins,
    Pin,
    Pins,
)
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.formats.document import convert, toml_value
from refops_conformance.graph import NEWEST_OPSET, PROFILES, UsageError

_NO_MODE, _NO_CAUSE, _NO_HASH = "default", "-", "-"
_BY_LABEL = {"refused": REFUSED} | {pin.answer: pin for pin in (NOT_RUN, SKIPPED, UNJUDGED, ADDED)}
_LABEL = {pin: label for label, pin in _BY_LABEL.items()}
_HEAD = re.compile(r"([0-9a-f]{12}|-) of (\d{1,7})")
_RANGE = re.compile(r"(\d{1,6})(?:-(\d{1,6}))?")
_CASE = re.compile(r"([0-9a-f]{12})(?::([0-9a-f]{6}|\*))?")
_NOTE = """\
# What each case did. --write-baseline keeps all that follows up to date; do not edit it.
[pins]"""


class _PinsSpec(Struct, forbid_unknown_fields=True):
    seen: int = 0  # for people
    version: str = ""
    platform: str = ""
    default_opset: Annotated[int, Meta(ge=1, le=NEWEST_OPSET)] | None = None
    from_format_1: bool = False
    families: dict[str, str] = {}
    batches: dict[str, dict[str, str]] = {}


def read_pins(table: Any, where: str) -> Pins:
    spec, families, modes = convert(table, _PinsSpec, where), {}, {}
    try:
        for name, line in spec.families.items():
            for family, *counts in (word.split(":") for word in line.split()):
                if len(counts) != len(PROFILES):
                    raise ValueError(family)
                families[f"{name}/{family}".lower()] = list(map(int, counts))
        for mode, lines in spec.batches.items():
            own = modes["" if mode.lower() == _NO_MODE else mode.lower()] = ModePins()
            for name, line in lines.items():
                own.batches[name.lower()] = _read_batch(line.lower(), own.cases)
    except ValueError:
        raise UsageError(
            f"{where}: the line for {name!r} is damaged. Restore the file, or delete all from "
            "[pins] on and run --write-baseline again"
        ) from None
    return Pins(
        modes, families, spec.default_opset, spec.version, spec.platform, spec.from_format_1
    )


def _read_batch(line: str, cases: dict[str, Pin]) -> Batch:
    head, *groups = (part.strip() for part in line.split(";"))
    digest, size = _fields(_HEAD, head)
    others: dict[int, Pin] = {}
    keys = []
    for label, first_word, *words in map(str.split, groups):
        if label in _BY_LABEL and first_word != _NO_CAUSE:
            for first, last in (_fields(_RANGE, word) for word in (first_word, *words)):
                positions = range(int(first), min(int(last or first), int(size)) + 1)
                others |= dict.fromkeys(positions, _BY_LABEL[label])
            continue
        cause = "" if first_word == _NO_CAUSE else first_word
        for key, answer in (_fields(_CASE, word) for word in words):
            cases[key] = _BY_LABEL.get(label) or Pin(Verdict(label), answer, cause)
            keys.append(key)
    return Batch("" if digest == _NO_HASH else digest, int(size), others, (*sorted(keys),))


def _fields(pattern: re.Pattern[str], word: str) -> tuple[str, ...]:
    if not (match := pattern.fullmatch(word)):
        raise ValueError(word)
    return match.groups("")


def render_pins(pins: Pins) -> list[str]:
    """Return blocks of TOML."""
    facts = {
        name: getattr(pins, name)
        for name in ("seen", "version", "platform", "default_opset", "from_format_1")
    }
    families = defaultdict(list)
    for name, counts in sorted(pins.families.items()):
        op, _, family = name.partition("/")
        families[op].append(":".join(map(str, [family, *counts])))
    tables: dict[str, dict[str, Any]] = {
        _NOTE: {name: value for name, value in facts.items() if value},
        "[pins.families]": {toml_value(op): " ".join(words) for op, words in families.items()},
    }
    for mode, own in sorted(pins.modes.items()):
        tables[f"[pins.batches.{toml_value(mode or _NO_MODE)}]"] = {
            toml_value(name): _batch_line(batch, own.cases)
            for name, batch in sorted(own.batches.items())
        }
    return [
        "".join([f"{head}\n", *(f"{key} = {toml_value(value)}\n" for key, value in rows.items())])
        for head, rows in tables.items()
    ]


def _batch_line(batch: Batch, cases: dict[str, Pin]) -> str:
    groups = defaultdict(list)
    by_position = enumerate(sorted(batch.others.items()))
    for (_, pin), run in itertools.groupby(by_position, lambda at: (at[1][0] - at[0], at[1][1])):
        first, *rest = (position for _, (position, _) in run)
        groups[_LABEL[pin]].append(f"{first}-{rest[-1]}" if rest else str(first))
    for key in batch.keys:
        pin = cases[key]
        label = f"{_LABEL.get(pin, pin.verdict)} {pin.cause or _NO_CAUSE}"
        groups[label].append(f"{key}:{pin.answer}" if pin.failed and pin.answer else key)
    parts = [" ".join([label, *words]) for label, words in sorted(groups.items())]
    return "; ".join([f"{batch.digest or _NO_HASH} of {batch.size}", *parts])
