"""What a command that judges does before it starts, and with its result."""

import shlex
import tempfile
from collections.abc import Sequence
from pathlib import Path

from refops_conformance.cli.accepting import BaselineWriter
from refops_conformance.cli.output import ignore_signals, say
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.reports import terminal
from refops_conformance.reports.folder import (
    claim_folder,
    write_folder,
    write_reproducer,
    write_scoreboard,
)
from refops_conformance.reports.scoreboard import build_scoreboard
from refops_conformance.results import MODEL, Finding, Result


class Conclusion:
    def __init__(
        self, report: str | None, baseline: str | None, write_baseline: str | None, verbose: bool
    ) -> None:
        """Refuse now what could not be written later."""
        self._is_verbose = verbose
        self._folder = None if report is None else Path(report)
        self._writer = None if write_baseline is None else BaselineWriter(write_baseline, baseline)
        self.baseline = self._writer.in_force if self._writer else baseline
        self.recorder = self._writer.recorder if self._writer else None
        if self._folder is not None:
            claim_folder(self._folder)

    def conclude(self, result: Result, rerun: Sequence[str] = ()) -> int:
        """Write the files, then print the result, and return the exit status."""
        report, folder, writer = result.report, self._folder, self._writer
        if folder is not None or writer:
            ignore_signals()
        if folder is not None:
            write_folder(folder, result)
        elif report.new_findings and rerun and not writer:
            folder = Path(tempfile.mkdtemp(prefix="refops-"))
            for finding in report.new_findings:
                write_reproducer(folder, result, finding)
        status, remarks = writer.write(report) if writer else (report.exit_status, [])

        def command(finding: Finding) -> str:
            if folder is None or not rerun or not (folder / finding.reproducer).exists():
                return ""
            if finding.verdict is Verdict.LEAK:  # one case does not show it
                return ""
            if finding.op == MODEL:
                model = folder / finding.reproducer
                arrays = (f"--{a}={model.with_name(a)}.npz" for a in ("inputs", "expected"))
                return shlex.join([*rerun, "--model", str(model), *arrays])
            # A shrunk case has no pin, so a shipped entry could take it for its own.
            strict = ["--strict"] if finding.before and "--strict" not in rerun else []
            return shlex.join([*rerun, *strict, "--cases", str(folder / finding.reproducer)])

        say(terminal.render(report, command, not writer, self._is_verbose, bool(self._folder)))
        if self._folder is not None:
            say(f"report: {self._folder / 'index.html'}")
        for remark in remarks:
            say(remark)
        return status


def conclude_side_by_side(results: list[Result], out: str | Path | None) -> int:
    """Write and print the scoreboard, and return the most severe exit status."""
    folder = None if out is None else Path(out)
    reports = [result.report for result in results]
    scoreboard = build_scoreboard(reports)
    if folder is not None:
        ignore_signals()
        write_scoreboard(folder, scoreboard, results)
    say(terminal.render_scoreboard(scoreboard))
    if folder is not None:
        say(f"report: {folder / 'index.html'}")
    return scoreboard.exit_status
