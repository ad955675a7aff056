"""--write-baseline."""

import tempfile
from pathlib import Path

from refops_conformance.formats.baseline import read_baseline, render_baseline
from refops_conformance.graph import UsageError
from refops_conformance.reports.text import counted, printable
from refops_conformance.results import INTERRUPTED, OUTPUTS_MISSING, Report
from refops_conformance.run.recorder import Recorder
from refops_conformance.triage.titles import entry_title


class BaselineWriter:
    def __init__(self, target: str, baseline: str | None) -> None:
        """Refuse now what could not be written later."""
        self._target = path = Path(target)
        self.recorder = Recorder()
        is_written = path.is_file() and path.stat().st_size > 0
        self._old = read_baseline(path) if is_written else None
        # The baseline that is rewritten is also the one in force, so its entries stay as they are.
        self.in_force = baseline
        if baseline is None or Path(baseline).resolve() == path.resolve():
            self.in_force = str(path) if is_written else None
        if path.is_dir() or path.suffix.lower() == ".json":
            raise UsageError(f"cannot write the baseline {path}: name a TOML file")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path.parent).close()
        except OSError as error:
            raise UsageError(f"cannot write the baseline {path}: {error.strerror}") from None

    def write(self, report: Report) -> tuple[int, list[str]]:
        """Return the exit status, and lines that say what was done."""
        target, counts = self._target, report.counts
        left = f"{target} was left as it was"
        if (
            report.stopped in (INTERRUPTED, OUTPUTS_MISSING)
            or not counts.checked
            or counts.not_asked
        ):
            return max(report.exit_status, 2), [left]
        if not (counts.passed or report.case_files or report.model):
            return 2, [f"error: no case passed, so the backend seems not to work; {left}"]
        baseline = self.recorder.baseline(report, self._old)
        partial = target.with_name(f"{target.name}.partial")
        partial.write_text(render_baseline(baseline), encoding="utf-8")
        partial.replace(target.resolve())
        kept = {(entry.op, *entry.traits, entry.reason) for entry in baseline.known}
        lines = [
            f"dropped: {entry_title(entry)}{f' ({entry.reason})' if entry.reason else ''}"
            for entry in report.stale
            if (entry.op, *entry.traits, entry.reason) not in kept
        ]
        lines.append(
            f"wrote {target}: {counted(len(baseline.known), 'known finding')}, "
            f"and what {counted(baseline.pins.seen, 'case')} did"
        )
        if report.stopped:
            lines.append(
                f"The run stopped early ({report.stopped}), so the baseline is partial: "
                "a case that it has not seen passes if it resembles a listed fault."
            )
        return 0, list(map(printable, lines))
