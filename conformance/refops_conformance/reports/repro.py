"""A script that shows a finding with the runtime alone, from a template per built-in backend."""

import numpy as np

from refops_conformance.backends.interface import BUILT_IN
from refops_conformance.expectation.graph import Returns, expect
from refops_conformance.model import Case
from refops_conformance.reports.templating import templates
from refops_conformance.reports.wording import printable, verdict_title
from refops_conformance.results import Finding, Report

_RUNS_FOR_A_RACE = 200


def render(report: Report, finding: Finding, case: Case) -> str | None:
    backend = report.backend.name.lower()
    if backend not in BUILT_IN:
        return None
    expectation = expect(case)
    slacks = expectation.slack if isinstance(expectation, Returns) else ()
    tensors = (*case.feeds, *(constant.tensor for constant in case.graph.constants))
    # Text from outside goes only into comments, a line each, and through repr.
    lines = [f"{finding.op}: {verdict_title(finding.verdict)}", *finding.call]
    return (
        templates()
        .get_template(f"repro_{backend}.py.jinja")
        .render(
            comments=[" ".join(printable(line).split()) for line in lines],
            mode=next(iter(finding.modes), ""),
            threads=4 if case.runs > 1 else 1,
            runs=_RUNS_FOR_A_RACE if finding.intermittent else case.runs,
            is_valid=isinstance(expectation, Returns),
            has_bfloat16=any(tensor.dtype == "bfloat16" for tensor in tensors),
            tolerance=max(
                (
                    float(np.max(s, initial=0, where=np.isfinite(s)))
                    for s in slacks
                    if s is not None
                ),
                default=0,
            ),
        )
    )
