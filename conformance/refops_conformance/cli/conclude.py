"""What a command that judges does before it starts, and with its result."""

import shlex
import signal
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click

import refops_cases
from refops_conformance.files.baseline import read_baseline
from refops_conformance.files.reproducers import render_cases
from refops_conformance.model import UsageError
from refops_conformance.reports import terminal, wording
from refops_conformance.reports.baseline import accepted, render_baseline
from refops_conformance.reports.folder import claim_folder, write_folder, write_scoreboard
from refops_conformance.reports.scoreboard import build_scoreboard
from refops_conformance.results import INTERRUPTED, OUTPUTS_MISSING, Finding, Report, Result
from refops_conformance.verdict import Verdict


def _ignore_interrupts() -> None:
    """A second Ctrl-C would leave half a report."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)


class Conclusion:
    def __init__(
        self, report: str | None, baseline: str | None, write_baseline: str | None
    ) -> None:
        """Refuse now what could not be written later."""
        self._folder = None if report is None else Path(report)
        self._target = target = None if write_baseline is None else Path(write_baseline)
        # The baseline that is rewritten is also the one in force, so its entries stay as they are.
        self.baseline = baseline
        if target is not None:
            is_written = target.is_file() and target.stat().st_size > 0
            if is_written:
                read_baseline(target)
            if baseline is None or Path(baseline).resolve() == target.resolve():
                self.baseline = str(target) if is_written else None
            if target.is_dir() or target.suffix.lower() == ".json":
                raise UsageError(f"cannot write the baseline {target}: name a TOML file")
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=target.parent).close()
            except OSError as error:
                raise UsageError(f"cannot write the baseline {target}: {error.strerror}") from None
        if self._folder is not None:
            claim_folder(self._folder)

    def conclude(self, result: Result, rerun: Sequence[str] = ()) -> int:
        """Write and print the result, and return the exit status."""
        report, folder = result.report, self._folder
        if folder is not None:
            _ignore_interrupts()
            write_folder(folder, result)
        elif report.new_findings and rerun and self._target is None:
            folder = Path(tempfile.mkdtemp(prefix="refops-"))
            for finding in report.new_findings:
                (folder / finding.reproducer).parent.mkdir(parents=True)
                (folder / finding.reproducer).write_text(
                    render_cases([result.examples[finding.id]])
                )

        def command(finding: Finding) -> str:
            if folder is None or not rerun or not (folder / finding.reproducer).exists():
                return ""
            needs_baseline = finding.verdict is Verdict.UNSUPPORTED and self.baseline
            baseline = ["--baseline", str(self.baseline)] if needs_baseline else []
            return shlex.join([*rerun, *baseline, "--cases", str(folder / finding.reproducer)])

        click.echo(terminal.render(report, command, gates=self._target is None))
        if self._folder is not None:
            click.echo(f"report: {self._folder / 'index.html'}")
        if self._target is None:
            return report.exit_status
        if report.stopped in (INTERRUPTED, OUTPUTS_MISSING) or not report.counts.checked:
            click.echo(f"{self._target} was left as it was")
            return max(report.exit_status, 2)
        if not (report.counts.passed or report.case_files or report.model):
            why = "no case passed, so the backend seems not to work"
            raise UsageError(f"{why}; {self._target} was left as it was")
        self._accept(report, self._target)
        return 0

    def _accept(self, report: Report, target: Path) -> None:
        # A model's baseline gets only those of the shipped entries that the model meets.
        is_shipped = report.baseline == "shipped" and self.baseline is None and not report.model
        in_force = refops_cases.baseline_for(report.backend.name) if is_shipped else self.baseline
        files = [target] if target.is_file() and target.stat().st_size else []
        files += [Path(in_force)] if in_force else []
        baseline = accepted(report, map(read_baseline, files))
        partial = target.with_name(f"{target.name}.partial")
        partial.write_text(render_baseline(baseline), encoding="utf-8")
        partial.replace(target.resolve())
        for entry in report.stale:
            reason = f" ({entry.reason})" if entry.reason else ""
            click.echo(
                wording.printable(f"dropped: {entry.op} {wording.cause_title(entry)}{reason}")
            )
        click.echo(f"wrote {target}: {wording.counted(len(baseline.known), 'known finding')}")


def conclude_side_by_side(results: list[Result], out: str | Path | None) -> int:
    """Write and print the scoreboard, and return the gravest exit status."""
    folder = None if out is None else Path(out)
    scoreboard = build_scoreboard([result.report for result in results])
    if folder is not None:
        _ignore_interrupts()
        write_scoreboard(folder, scoreboard, results)
    click.echo(terminal.render_scoreboard(scoreboard))
    if folder is not None:
        click.echo(f"report: {folder / 'index.html'}")
    return max(result.report.exit_status for result in results)
