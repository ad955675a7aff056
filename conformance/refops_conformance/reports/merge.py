"""Join the shards of a run into the report that the whole run would have given."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import asdict, replace

from refops_conformance.graph import Case, UsageError
from refops_conformance.graph.tensors import ALL_DTYPES
from refops_conformance.reports.wording import backend_title, run_title
from refops_conformance.results import INTERRUPTED, Cell, Counts, Finding, Note, Report, Result
from refops_conformance.triage.findings import identify
from refops_conformance.triage.signature import same_cause, signatures_of, summarise


def merge_shards(results: Sequence[Result]) -> list[Result]:
    """Return a result per run, in the order given. A report that is no shard stands alone."""
    runs: dict[object, list[Result]] = {}
    for position, result in enumerate(results):
        report = result.report
        runs.setdefault(backend_title(report) if report.shard else position, []).append(result)
    return [_merge(shards) if shards[0].report.shard else shards[0] for shards in runs.values()]


def _run_of(report: Report) -> str:
    assert report.shard is not None
    parts = [run_title(replace(report, shard=None)), *report.ops, *report.case_files]
    return ", ".join([*parts, f"{report.shard[1]} shards", f"refops {report.refops}"])


def _merge(shards: Sequence[Result]) -> Result:
    reports = [shard.report for shard in shards]
    first = reports[0]
    if other := next((r for r in reports if _run_of(r) != _run_of(first)), None):
        raise UsageError(f"these shards are of different runs: {_run_of(first)}; {_run_of(other)}")
    given = Counter(report.shard[0] for report in reports if report.shard)
    if twice := [number for number, count in given.items() if count > 1]:
        raise UsageError(f"shard {twice[0]} of {backend_title(first)} is given twice")
    assert first.shard is not None
    missing = [number for number in range(1, min(first.shard[1], 10**4) + 1) if number not in given]

    findings, merged_id = _merge_findings([f for report in reports for f in report.findings])
    examples: dict[str, Case] = {}
    cells: list[Cell] = []
    for report, cases, _ in shards:
        now = {finding.id: merged_id[id(finding)] for finding in report.findings}
        leads = [f for f in report.findings if any(f.call is lead.call for lead in findings)]
        examples |= {now[finding.id]: cases[finding.id] for finding in leads}
        cells += [_renamed(cell, now) for cell in report.cells]

    counts: Counter[str] = Counter()
    notes: Counter[Note] = Counter()
    for report in reports:
        counts.update(asdict(report.counts))
        notes.update({replace(note, cases=0): note.cases for note in report.notes})
    stops = sorted({r.stopped for r in reports}, key=lambda why: (why == INTERRUPTED, why))
    merged = replace(
        first,
        shard=None,
        missing_shards=missing,
        stopped=stops[-1],
        seconds=round(sum(report.seconds for report in reports), 2),
        counts=Counts(**counts),
        findings=findings,
        fixed=_merge_findings([finding for report in reports for finding in report.fixed])[0],
        stale=[] if missing else [e for e in first.unmet if all(e in r.unmet for r in reports)],
        unmet=[],
        notes=[replace(note, cases=count) for note, count in notes.items()],
        supported=_merge_supported(reports),
        refusal=next((report.refusal for report in reports if report.refusal), ""),
        adapter_error=max(report.adapter_error for report in reports),
        cells=_merge_cells(cells),
    )
    return Result(merged, examples)


def _merge_supported(reports: Sequence[Report]) -> dict[str, list[str]]:
    ran = {(name, d) for r in reports for name, dtypes in r.supported.items() for d in dtypes}
    names = dict.fromkeys(name for report in reports for name in report.supported)
    return {name: [dtype for dtype in ALL_DTYPES if (name, dtype) in ran] for name in names}


def _merge_findings(every: list[Finding]) -> tuple[list[Finding], dict[int, str]]:
    """Return them, and for each that was given, by its `id()`, the id of the one that has it."""
    findings: list[Finding] = []
    merged_id = {}
    for finding in sorted(every, key=lambda f: (f.known, len(f.call), len(f.traits))):
        at = next((i for i, lead in enumerate(findings) if _is_same(lead, finding)), len(findings))
        if findings[at:]:
            findings[at] = _joined(findings[at], finding)
        else:  # one shard may give to a new finding the id that another gives to a known one
            identity = identify(finding.cause, {other.id for other in findings}, finding.id)
            reproducer = finding.reproducer.replace(finding.id, identity)
            findings.append(replace(finding, id=identity, reproducer=reproducer))
        merged_id[id(finding)] = findings[at].id
    return findings, merged_id


def _is_same(a: Finding, b: Finding) -> bool:
    if (a.known, a.verdict.is_silent) != (b.known, b.verdict.is_silent):
        return False
    is_entry = a.known and (a.cause.id or a.cause.seen_in or b.cause.id or b.cause.seen_in)
    return a.id == b.id or a.cause == b.cause or (not is_entry and same_cause(a.cause, b.cause))


def _joined(lead: Finding, other: Finding) -> Finding:
    cause = lead.cause
    if identify(cause) != identify(other.cause) and lead.id != other.id:
        signatures = signatures_of(cause) + signatures_of(other.cause)
        cause = summarise(signatures, cause.verdicts + other.cause.verdicts)
    intermittent = lead.intermittent or other.intermittent
    return replace(
        lead,
        cases=lead.cases + other.cases,
        families=list(dict.fromkeys(lead.families + other.families)),
        dtypes=[dtype for dtype in ALL_DTYPES if dtype in lead.dtypes + other.dtypes],
        unreviewed=lead.unreviewed or other.unreviewed,
        before=lead.before or other.before,
        intermittent=intermittent,
        cause=replace(cause, intermittent=intermittent),
    )


def _renamed(cell: Cell, ids: dict[str, str]) -> Cell:
    findings: Counter[str] = Counter()
    for identity, count in cell.findings.items():
        findings[ids.get(identity, identity)] += count
    return replace(cell, findings=dict(findings))


def _merge_cells(cells: Sequence[Cell]) -> list[Cell]:
    merged: dict[tuple[str, str, str], Cell] = {}
    for cell in cells:
        key = (cell.op, cell.family, cell.dtype)
        old = merged.get(key, Cell(*key))
        merged[key] = Cell(
            *key,
            old.passed + cell.passed,
            old.unsupported + cell.unsupported,
            old.apart + cell.apart,
            old.skipped + cell.skipped,
            dict(Counter(old.findings) + Counter(cell.findings)),
        )
    return [merged[key] for key in sorted(merged)]
