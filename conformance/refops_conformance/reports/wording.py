"""The phrases that every format uses."""

import math
import textwrap
from collections import Counter

from refops_conformance.evaluate.notation import nested, typed
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.graph import GROWN_FAMILIES
from refops_conformance.operators import SPELLINGS
from refops_conformance.reports.coverage import caveats, node_lines
from refops_conformance.reports.text import counted, shortened
from refops_conformance.results import (
    SHIPPED,
    BackendInfo,
    BaselineEntry,
    Finding,
    Note,
    Report,
    Shown,
)
from refops_conformance.triage.titles import entry_title

_MOST_INLINE = 24


def rule_of(op: str) -> str:
    return SPELLINGS[op].rule if op in SPELLINGS else ""


def verdict_title(verdict: Verdict) -> str:
    return "refused" if verdict is Verdict.UNSUPPORTED else verdict.replace("_", " ")


def backend_title(report: Report) -> str:
    return build_title(report.backend)


def build_title(backend: BackendInfo) -> str:
    version = [] if backend.version == "unknown" else [backend.version]
    return " ".join([backend.name, *version, *(f"{k}={v}" for k, v in backend.options.items())])


def run_title(report: Report) -> str:
    parts = [f"{report.profile} profile, seed {report.seed}"]
    parts = ["the given case files"] if report.case_files else parts
    parts = [report.model, *parts] if report.model else parts
    parts += [f"opset {report.opset}"] if report.opset else []
    parts += [f"shard {report.shard[0]}/{report.shard[1]}"] if report.shard else []
    parts += ["strict"] if report.strict else []
    parts += [f"against {build_title(report.against)}"] if report.against else []
    return ", ".join(parts)


def finding_title(finding: Finding) -> str:
    """A report of release 0.1 has none."""
    return finding.title or entry_title(finding.cause)


def status(finding: Finding) -> str:
    return "not yet reviewed" if finding.unreviewed else "known" if finding.known else "new"


def excuse(finding: Finding) -> str:
    """Say why a finding does not fail the run."""
    return f"{status(finding)}: {finding.cause.reason or finding_title(finding)}"


def extent(finding: Finding) -> str:
    dtypes = finding.cause.dtypes
    parts = [counted(finding.cases, "case"), " ".join(dtypes) if dtypes else "any dtype"]
    parts += [" and ".join(finding.modes)] if finding.modes else []
    parts += ["only in some runs"] if finding.intermittent else []
    return ", ".join(parts)


def tensor_line(tensor: Shown, differing: list[int]) -> str:
    size, label = math.prod(tensor.shape), typed(tensor.dtype, tensor.shape)
    if not tensor.values:
        return label
    if len(tensor.values) == size <= _MOST_INLINE:
        return f"{label}  {nested(tensor.values, tensor.shape)}"
    skip = max(0, differing[0] - tensor.first - 2) if differing else 0
    part = ", ".join(tensor.values[skip : skip + 8])
    return f"{label}  from element {tensor.first + skip}: {part}, ..."


def passes_text(finding: Finding) -> str:
    return " and ".join(finding.passes)


def detail_lines(finding: Finding) -> list[str]:
    """Return the call, what was expected, what happened, and what is known about it."""
    lines = list(finding.call)
    name = f"{finding.output}: " if finding.output else ""
    for label, tensor in (("expected", finding.expected), ("actual", finding.actual)):
        if tensor is not None:
            lines.append(f"{label:9} {name}{tensor_line(tensor, finding.differing)}")
    lines += [f"{'' if i else 'as in':9} {line}" for i, line in enumerate(finding.subscript)]
    lines += [f"{label:9} {text}" for label, text in node_lines(finding)]
    lines += [f"{'pass':9} {passes_text(finding)}"] * bool(finding.passes)
    lines += [f"{'' if i else 'avoid by':9} {line}" for i, line in enumerate(finding.setting)]
    message = [shortened(line) for line in finding.message.splitlines()[:6]]
    lines += [f"{'' if i else 'message':9} {line}" for i, line in enumerate(message)]
    notes = {"before": finding.before, "reason": finding.cause.reason, "link": finding.cause.link}
    for label, text in notes.items():
        wrapped = textwrap.wrap(text, 86, break_long_words=False, break_on_hyphens=False)
        lines += [f"{'' if i else label:9} {line}" for i, line in enumerate(wrapped)]
    return lines


def note_line(note: Note) -> str:
    did = {
        Verdict.PASS: "ran, and was not judged",
        Verdict.DISPUTED: "gave NumPy's answer, not the specification's",
        Verdict.ACCEPTED_INVALID: "returned a result",
        Verdict.CRASH: "crashed",
        Verdict.TIMEOUT: "timed out",
    }[note.verdict]
    return (
        f"on {note.about} input ({note.rule}), the backend {did} in {counted(note.cases, 'case')}"
    )


def stale_line(entry: BaselineEntry) -> str:
    return f"the baseline lists a fault that did not show: {entry_title(entry)}"


def counts_line(report: Report) -> str:
    counts = report.counts
    word = (
        "known or not yet reviewed"
        if any(finding.unreviewed for finding in report.findings)
        else "known"
    )
    known = f" ({counts.known:,} {word})" if counts.known else ""
    judged = f"{counts.passed:,} passed, {counts.failed:,} failed{known}"
    return f"{counted(counts.checked, 'case')} checked in {report.seconds:.1f} s: {judged}"


def other_count_lines(report: Report) -> list[str]:
    """Account for the cases that neither passed nor failed."""
    counts = report.counts
    not_failing = {
        "with invalid input that was rejected": counts.invalid_rejected,
        "with invalid input that led to an answer, a crash or a hang": counts.invalid_mishandled,
        "that got NumPy's answer where ONNX's differs": counts.disputed,
    }
    not_judged = {
        "that the backend does not support": counts.unsupported,
        "that have no one right answer": counts.unspecified,
        "that failed once and never again": counts.unconfirmed,
        "that failed in an operator that --op left out": counts.failed_in_neighbour,
        "skipped after crashes or hangs": counts.skipped,
        "not run because of an error in refops": counts.not_asked,
    }
    rest, others = (
        "; ".join(f"{count:,} {label}" for label, count in each.items() if count)
        for each in (not_failing, not_judged)
    )
    strict = ". Only --strict fails on that" * bool(counts.invalid_mishandled or counts.disputed)
    return [f"Among them: {rest}{strict}"] * bool(rest) + [f"Left out: {others}"] * bool(others)


def gate_lines(report: Report) -> list[str]:
    """Say how far the verdict rests on evidence, and what has got better."""
    counts, lines = report.counts, []
    if counts.loosely_known:
        lines.append(
            f"{counted(counts.loosely_known, 'failed case')} accepted loosely: the baseline has no "
            "record of their failing, but they look like a fault that it lists"
        )
    if unreviewed := sum(finding.unreviewed for finding in report.findings):
        lines.append(
            f"{counted(unreviewed, 'finding')} not yet reviewed: the cases are new to the "
            "baseline, or they failed before too and a fix has changed how"
        )
    if counts.added:
        lines.append(
            f"{counted(counts.added, 'case')} came with an upgrade of refops or its libraries, and "
            "cannot fail the run until --write-baseline has seen them"
        )
    if counts.better:
        better = f"{'at least ' * bool(report.against)}{counted(counts.better, 'case')} better than"
        hint = "in the baseline; run --write-baseline to keep it so"
        lines.append(f"{better} {'in the previous build' if report.against else hint}")
    return lines


def next_step(report: Report, is_verbose: bool, has_folder: bool) -> str:
    more = " --verbose prints every finding." * (not is_verbose and len(report.findings) > 1)
    if new := report.new_findings:
        files = "" if has_folder else " --report DIR writes a script and an issue for each."
        if not report.counts.passed and ":" in report.backend.name and not report.backend.kernels:
            return (
                "no case passed. Your function is called with an ONNX model and a dict of inputs; "
                "if it is a kernel, write --backend OPERATOR=module:function."
            )
        if report.model:
            avoid = "use the setting at `avoid by`" if any(f.setting for f in new) else ""
            return f"{avoid or 'change the nodes that are named, or the backend'}.{files}{more}"
        accept = "" if report.against else ", or accept it with --write-baseline FILE"
        return f"fix what is new{accept}.{files}{more}"
    if report.whole_model and report.whole_model.wrong_exports:
        return "export inner values as outputs too, to see where the model first differs."
    if report.exit_status:
        return ""
    if any(finding.unreviewed for finding in report.findings) and not report.against:
        return f"fix what is not yet reviewed, or accept it with --write-baseline FILE.{more}"
    if report.stale and report.baseline != SHIPPED:
        return "if the stale faults are fixed, --write-baseline keeps them from coming back."
    if report.profile == "smoke" and not report.case_files:
        return f"smoke is a small sample; leave out --profile for the full search.{more}"
    return f"nothing needs doing.{more}" if report.findings else ""


def _unsupported_operators(report: Report) -> list[str]:
    """A grown graph says nothing of this: it may end up without the operator that it is for."""
    cells = [cell for cell in report.cells if cell.family not in GROWN_FAMILIES]
    ran = {cell.op for cell in cells if cell.ran}
    return sorted({cell.op for cell in cells if cell.unsupported} - ran)


def outcome_line(report: Report) -> str:
    new = len(report.new_findings)
    others = Counter(status(finding) for finding in report.findings if finding.known)
    known = "".join(f", {count} {word}" for word, count in sorted(others.items()))
    stopped = f" Stopped early: {report.stopped}." if report.stopped else ""
    if report.counts.not_asked:
        stopped += f" refops cannot drive this release of the backend: {report.adapter_error}."
    if report.missing_shards:
        stopped += f" Missing: shard {', '.join(map(str, report.missing_shards))}."
    stopped += "".join(f" {caveat}" for caveat in caveats(report))
    if report.counts.checked and (lacking := _unsupported_operators(report)):
        stopped += f" Not supported at all: {', '.join(lacking)}."
    if new:
        return f"FAILED: {counted(new, 'new finding')}{known}.{stopped}"
    if report.whole_model and report.whole_model.wrong_exports:
        return f"FAILED: the export is at fault, and not the backend.{stopped}"
    if not report.has_checked:
        refusal = f" The backend said: {report.refusal}" if report.refusal else ""
        return f"NOTHING WAS CHECKED.{stopped}{refusal}"
    is_finished = report.exit_status == 0 and not (report.model and report.stopped)
    return f"{'OK' if is_finished else 'UNFINISHED'}: no new findings{known}.{stopped}"
