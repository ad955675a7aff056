"""Write a baseline that accepts what a run found."""

import json
from collections.abc import Iterable
from typing import Any

import msgspec

from refops_conformance.files.baseline import Baseline
from refops_conformance.files.document import FORMAT
from refops_conformance.model import PROBES
from refops_conformance.reports.wording import backend_title, printable
from refops_conformance.results import Known, Report
from refops_conformance.triage.findings import RARE
from refops_conformance.triage.signature import same_cause
from refops_conformance.verdict import Verdict

_HEADER = f"""\
# The findings that refops is to treat as known. A failure is known if it has an entry's op, one of
# its verdicts and all of its traits. Say why in `reason`: --write-baseline keeps that and `link`.
format = {FORMAT}
"""
_SUPPORTED = """\
# The dtypes in which the plainest case ran. To refuse one of these is a new finding.
[supported]"""


def accepted(report: Report, olds: Iterable[Baseline]) -> Baseline:
    """Return the old entries that are not stale, and one for each new finding."""
    known: list[Known] = []
    supported: dict[str, list[str]] = {}
    for old in olds:
        for entry in old.known:
            if entry not in report.stale and not any(_alike(entry, kept) for kept in known):
                known.append(entry)
        supported = old.supported | supported
    for finding in report.new_findings:
        if finding.verdict is not Verdict.UNSUPPORTED:
            notes = next((e for e in (*known, *report.stale) if same_cause(e, finding.cause)), None)
            entry = msgspec.structs.replace(
                finding.cause,
                example=list(map(printable, finding.call)),
                reason=notes.reason if notes else "",
                link=notes.link if notes else "",
                seen_in=printable(backend_title(report)),
                profile=report.profile,
                seed=report.seed if finding.cases < RARE else None,
            )
            known = [*(other for other in known if not _alike(other, entry)), entry]
    probed = {cell.op for cell in report.cells if cell.family == PROBES}
    supported = {
        name: dtypes for name, dtypes in supported.items() if name.split()[0] not in probed
    }
    return Baseline(known, dict(sorted((supported | report.supported).items())))


def _alike(a: Known, b: Known) -> bool:
    facts = ("op", "other_ops", "verdicts", "traits", "any_of", "dtypes", "modes")
    return all(getattr(a, name) == getattr(b, name) for name in facts)


def render_baseline(baseline: Baseline) -> str:
    blocks = [_HEADER]
    for entry in baseline.known:
        table = msgspec.to_builtins(entry) | {"reason": entry.reason}
        lines = ["[[known]]", *(f"{key} = {_toml(value)}" for key, value in table.items())]
        blocks.append("\n".join(lines) + "\n")
    if baseline.supported:
        rows = [f"{_toml(name)} = {_toml(dtypes)}" for name, dtypes in baseline.supported.items()]
        blocks.append("\n".join([_SUPPORTED, *rows]) + "\n")
    return "\n".join(blocks)


def _toml(value: Any) -> str:
    """JSON's strings, booleans and lists are TOML too, but for a raw DEL."""
    if (
        isinstance(value, list)
        and len(value) > 1
        and (isinstance(value[0], list) or " " in value[0])
    ):
        return "[\n" + "".join(f"    {_toml(row)},\n" for row in value) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
