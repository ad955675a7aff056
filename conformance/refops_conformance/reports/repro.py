"""A script that shows a finding without refops: what drives the backend, and a comparison."""

import ast
import importlib
import inspect
from types import ModuleType

import numpy as np

from refops_conformance.backends import interface, telemetry
from refops_conformance.expectation.graph import Returns, expect
from refops_conformance.model import Case
from refops_conformance.reports.templating import templates
from refops_conformance.reports.wording import printable, verdict_title
from refops_conformance.results import Finding, Report

_RUNS_FOR_A_RACE = 200


def render(report: Report, finding: Finding, case: Case) -> str | None:
    backend = report.backend
    if backend.target:
        module = importlib.import_module("refops_conformance.backends.user_calls")  # needs onnx
    elif built_in := interface.built_in_module(backend.name):
        module = built_in
    else:
        return None
    facts = interface.about(backend.name)
    expectation = expect(case)
    slacks = expectation.slack if isinstance(expectation, Returns) else ()
    bounds = [float(np.max(s, initial=0, where=np.isfinite(s))) for s in slacks if s is not None]
    # Text from outside goes only into comments, a line each, and through repr.
    lines = [f"{finding.op}: {verdict_title(finding.verdict)}", *finding.call]
    sources = _standalone(telemetry) | _standalone(module)
    return (
        templates()
        .get_template("repro.py.jinja")
        .render(
            package=facts.package or "your backend",
            target=backend.target and ascii(backend.target),
            only_shapes=facts.only_shapes,
            comments=[" ".join(printable(line).split()) for line in lines],
            driver="\n\n\n".join(sources.values()),
            options=ascii(report.backend.options),
            mode=ascii(next(iter(finding.modes), "")),
            is_parallel=case.runs > 1,
            runs=_RUNS_FOR_A_RACE if finding.intermittent else case.runs,
            is_valid=isinstance(expectation, Returns),
            tolerance=max(bounds, default=0),
        )
    )


def _standalone(module: ModuleType) -> dict[str, str]:
    """Return its source without `ABOUT` and our imports, after that of the modules it needs."""
    source = inspect.getsource(module)
    lines = source.splitlines()
    needed: dict[str, str] = {}
    for statement in reversed(ast.parse(source).body):
        match statement:
            case ast.ImportFrom(str(name)) if name.startswith(("refops", "__future__")):
                if name not in (interface.__name__, "__future__"):
                    needed |= _standalone(importlib.import_module(name))
            case ast.Assign([ast.Name("ABOUT")]) | ast.Expr(ast.Constant()):
                pass
            case _:
                continue
        del lines[statement.lineno - 1 : statement.end_lineno]
    return needed | {module.__name__: "\n".join(lines).strip()}
