"""The kit as ordinary pytest items. This is no plugin: nothing happens unless it is imported."""

import atexit
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import cache
from typing import Any, Unpack

import pytest

from refops_conformance.api import (
    BackendLike,
    CheckSettings,
    CommonSettings,
    check,
    kernel_name,
    settings_of,
)
from refops_conformance.reports import terminal, wording
from refops_conformance.reports.text import printable
from refops_conformance.results import INTERRUPTED, Report
from refops_conformance.run.plan import Unit, plan
from refops_conformance.run.session import Session

__all__ = ["check_kernel", "conformance_tests"]

_ANYTHING = ("backend", "supports_something")


def check_kernel(
    function: Callable[..., Any], op: str, **settings: Unpack[CheckSettings]
) -> Report:
    """Search a bare kernel of this operator, and fail the calling test if it has a new fault.

    `function` is defined at the top of a module, and takes what the operator's own takes.
    """
    report = check(kernel_name(function, op), **settings)
    _fail_on_findings(report)
    if not report.counts.checked:
        pytest.fail(wording.outcome_line(report), False)
    return report


def _fail_on_findings(report: Report) -> None:
    if report.new_findings:
        pytest.fail("\n\n".join(map(terminal.render_finding, report.new_findings)), False)
    if report.counts.not_asked:
        pytest.fail(wording.outcome_line(report), False)


def conformance_tests(
    backend: BackendLike, **settings: Unpack[CommonSettings]
) -> Callable[[tuple[str, str]], None]:
    """Return a test function with an item per operator and family. Bind it to a `test_` name.

    An item fails on a new finding, xfails on a known one, and is skipped if all is unsupported.
    One more fails if the backend supports nothing, as a run of skipped items would not.
    """
    complete = replace(settings_of(backend, settings, CommonSettings), jobs=1)
    with closing(Session(complete)) as first:
        complete = first.settings
    units: dict[tuple[str, str], list[Unit]] = {}
    for unit in plan(complete):
        units.setdefault((unit.op, unit.family), []).append(unit)

    @cache
    def session() -> Session:
        opened = Session(complete)
        atexit.register(opened.close)
        return opened

    def run(family: tuple[str, str]) -> Report:
        report = session().check(units[family]).report
        if report.stopped == INTERRUPTED:
            raise KeyboardInterrupt
        return report

    @pytest.mark.parametrize("family", [_ANYTHING, *sorted(units)], ids="-".join)
    def test(family: tuple[str, str]) -> None:
        if family == _ANYTHING:
            if not any(run(each).counts.checked for each in units):
                pytest.fail("nothing was checked: the backend supports none of the cases", False)
            return
        report = run(family)
        _fail_on_findings(report)
        if report.findings:
            pytest.xfail("; ".join(map(wording.excuse, report.findings)))
        if not report.counts.checked:
            pytest.skip(printable(report.refusal) or "no case has one right answer")

    return test
