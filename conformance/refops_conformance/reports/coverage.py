"""How much of a user's model a run has checked, in the words that every format uses."""

from collections import Counter
from collections.abc import Sequence

from refops_conformance.results import Finding, Pattern, Report, WholeModel

_MOST_NAMES = 5
HOLDS_WEIGHTS = "holds weights or inner values of the model, since the fault needs them"


def node_names(names: Sequence[str]) -> str:
    """A name stays on one line, so that it cannot pass for a line of the report."""
    shown = ", ".join(" ".join(name.split())[:200] for name in names[:_MOST_NAMES])
    return shown + (f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else "")


def how_checked(pattern: Pattern) -> str:
    if pattern.unchecked:
        return "not checked"
    if 0 < pattern.exact < len(pattern.nodes):
        return f"{pattern.exact} exact"
    return "exact" if pattern.exact else "sweep"


def result_of(pattern: Pattern, report: Report) -> str:
    findings = [finding for finding in report.findings if _is_in(pattern, finding)]
    if findings:
        return "known" if all(finding.known for finding in findings) else "FAILS"
    return "warning" if pattern.warnings else "-" if pattern.unchecked else "ok"


def _is_in(pattern: Pattern, finding: Finding) -> bool:
    return not set(finding.nodes).isdisjoint(pattern.nodes)


def node_lines(finding: Finding) -> list[tuple[str, str]]:
    """Return labels and texts that say where in the model a finding is, and how surely."""
    exact = set(finding.exact_nodes)
    swept = [name for name in finding.nodes if name not in exact]
    groups = (
        (finding.exact_nodes, "with the model's own shapes and indices"),
        (swept, "with generated shapes or indices, which your data may never produce"),
    )
    lines = [("nodes", f"{node_names(names)}: {how}") for names, how in groups if names]
    lines += [("weights", f"the reproducer {HOLDS_WEIGHTS}")] * finding.holds_weights
    return lines + [("pattern", " ".join(call.split())) for call in finding.patterns[:_MOST_NAMES]]


def caveats(report: Report) -> list[str]:
    """Return what a run without findings still leaves in doubt."""
    warned = sum(len(pattern.nodes) for pattern in report.patterns if pattern.warnings)
    unchecked = sum(len(pattern.nodes) for pattern in report.patterns if pattern.unchecked)
    whole = report.whole_model or WholeModel(nodes=0)
    counts = {
        "Nodes with warnings": warned,
        "Nodes not checked": unchecked,
        "Differences not pinned down": len(whole.not_pinned_down),
    }
    left_out = ["The whole model was not compared."] * bool(whole.left_out)
    return [f"{label}: {count:,}." for label, count in counts.items() if count] + left_out


def whole_lines(report: Report) -> list[str]:
    """Say what came of running all of the model."""
    whole = report.whole_model
    if whole is None:
        return []
    lines = [f"whole model: left out, since {whole.left_out}"] if whole.left_out else []
    if whole.made_inputs:
        lines.append(
            f"inputs: made up, since no --inputs were given: {', '.join(whole.made_inputs)}"
        )
    if whole.differences:
        lines.append(f"whole model: differs from {whole.reference}")
    elif whole.reference and not whole.left_out:
        but = ", but not with --expected" * bool(whole.wrong_exports)
        lines.append(f"whole model: agrees with {whole.reference}{but}")
    lines += [f"difference: {text}" for text in whole.differences[:_MOST_NAMES]]
    lines += [
        f"reduced to {len(n):,} of {whole.nodes:,} nodes: {node_names(n)}" for n in whole.guilty
    ]
    if whole.setting and all(finding.setting != whole.setting for finding in report.findings):
        lines += [
            f"{'the whole model agrees with:' if not i else ' ' * 28} {line}"
            for i, line in enumerate(whole.setting)
        ]
    elif whole.setting:
        lines.append("with the setting that avoids the finding, the whole model agrees")
    lines += [f"not pinned down: {text}" for text in whole.not_pinned_down]
    runtimes = ", ".join(whole.runtimes)
    lines += [
        f"the export is at fault: {text}, on each of {runtimes}" for text in whole.wrong_exports
    ]
    lines += [f"note: {text}" for text in whole.remarks[:_MOST_NAMES]]
    return [line.replace("\n", " ") for line in lines]


def coverage_lines(report: Report) -> list[str]:
    patterns = report.patterns
    if not patterns:
        return []
    by_op: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    for pattern in patterns:
        by_op[pattern.op.removeprefix("onnx.")] += len(pattern.nodes)
        reasons[pattern.unchecked] += len(pattern.nodes)
    exact, checked = sum(pattern.exact for pattern in patterns), reasons.pop("", 0)
    of_all = f" of {report.whole_model.nodes:,}" if report.whole_model else ""
    return [
        f"{by_op.total():,}{of_all} nodes index or move data: "
        f"{', '.join(f'{n:,} {op}' for op, n in by_op.most_common())}; "
        f"patterns: {len(patterns):,}",
        f"{exact:,} checked with the model's own shapes and indices, "
        f"{checked - exact:,} only by a sweep of generated ones, "
        f"{reasons.total():,} not at all",
        *(f"not checked, {count:,}: {reason}" for reason, count in reasons.most_common()),
    ]


def warning_lines(report: Report) -> list[str]:
    return [
        f"{node_names(pattern.nodes)}: {' '.join(warning.split())}"
        for pattern in report.patterns
        for warning in pattern.warnings
    ]
