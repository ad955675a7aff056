"""Add up the units of a run, and turn the total into a report."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

import refops
from refops_conformance.engine.plan import WRITTEN, Unit, selected_ops
from refops_conformance.engine.settings import Selection
from refops_conformance.engine.tally import Tally
from refops_conformance.lowering.graph import LOWERINGS
from refops_conformance.results import Cell, Counts, Known, Note, Report, Result
from refops_conformance.tensors import DTYPES
from refops_conformance.triage.causes import Cause, Failure
from refops_conformance.triage.findings import tell
from refops_conformance.triage.inquiry import Triage
from refops_conformance.verdict import Verdict

_JUDGED = ("passed", "failed", "disputed", "invalid_rejected", "invalid_mishandled")
_CELL_FIELD = {"passed": "passed", "invalid_rejected": "passed", "unsupported": "unsupported"}
_CELL_FIELD |= {"skipped": "skipped"}


class Ledger:
    def __init__(self, selection: Selection, triage: Triage) -> None:
        self._selection = selection
        self.triage = triage
        self._totals: Counter[str] = Counter()
        self._cells: defaultdict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
        self._notes: Counter[tuple[str, str, Verdict]] = Counter()
        self._supported: defaultdict[str, set[str]] = defaultdict(set)
        self._refusal = ""

    @property
    def checked(self) -> int:
        return sum(self._totals[column] for column in _JUDGED)

    @property
    def has_new(self) -> bool:
        return any(cause.known is None and cause.seen for cause in self.triage.causes)

    def enter(self, unit: Unit, tally: Tally) -> None:
        for (dtype, column), count in tally.counts.items():
            self._count((unit.op, unit.family, dtype), column, count)
        self._totals["trivial"] += tally.trivial
        self._notes += tally.notes
        self._refusal = self._refusal or tally.refusal
        for feature, dtype in tally.supported:
            self._supported[feature].add(dtype)
        # The plainest first: its signature is likely to cover the others.
        failures = deque(sorted(tally.failures.values(), key=lambda f: len(f.signature.traits)))
        try:
            while failures:
                self._enter_failure(unit, failures[0])
                failures.popleft()
        except KeyboardInterrupt:  # the partial report still tells of them, as they were seen
            self.triage.stop_experiments()
            for failure in failures:
                self._enter_failure(unit, failure)
            raise

    def _enter_failure(self, unit: Unit, failure: Failure) -> None:
        (dtype,) = failure.signature.dtypes
        cell, cause = (unit.op, unit.family, dtype), self.triage.explain(failure)
        # What a user wrote counts whole, whichever of its nodes is at fault.
        other = cause and unit.family != WRITTEN and _other_operator(unit, cause)
        if cause is None:
            self._count(cell, "unconfirmed", failure.cases)
        elif other and other not in selected_ops(self._selection):
            self._count(cell, "failed_in_neighbour", failure.cases)
        else:
            if other and self._selection.model is None:  # whose families lead to its nodes
                cell = (other, "as_a_neighbour", dtype)
            cause.seen[cell] += failure.cases
            self._totals["failed"] += failure.cases

    def _count(self, cell: tuple[str, str, str], column: str, count: int) -> None:
        self._totals[column] += count
        self._cells[cell][_CELL_FIELD.get(column, "apart")] += count

    def result(self, may_be_stale: Sequence[Known], **fields: Any) -> Result:
        """`fields` are those of the report that only the caller knows."""
        selection = self._selection
        told = tell([cause for cause in self.triage.causes if cause.seen])
        failed: defaultdict[tuple[str, str, str], dict[str, int]] = defaultdict(dict)
        for finding, _, seen in told:
            for cell, count in seen.items():
                failed[cell][finding.id] = count
        findings = [each.finding for each in told]
        met = [cause.known for cause in self.triage.causes]
        # Where nothing passes, a fault that did not show is hidden and not fixed.
        unmet = [entry for entry in may_be_stale if entry not in met and self._totals["passed"]]
        known = sum(finding.cases for finding in findings if finding.known)
        report = Report(
            refops=refops.__version__,
            seed=selection.seed,
            profile=selection.profile,
            ops=selected_ops(selection),
            opset=selection.opset,
            case_files=list(selection.cases),
            shard=selection.shard,
            counts=Counts(checked=self.checked, known=known, **self._totals),
            findings=findings,
            stale=[] if selection.shard else unmet,
            unmet=unmet if selection.shard else [],
            notes=[Note(*key, count) for key, count in sorted(self._notes.items())],
            supported={k: sorted(v, key=DTYPES.index) for k, v in sorted(self._supported.items())},
            refusal=self._refusal,
            cells=[
                replace(Cell(*cell), findings=failed[cell], **self._cells[cell])
                for cell in sorted({*self._cells, *failed})
            ],
            **fields,
        )
        return Result(report, {each.finding.id: each.case for each in told})


def _other_operator(unit: Unit, cause: Cause) -> str | None:
    """Return the operator at fault, if it was only a neighbour of the one that the unit tests."""
    own = {unit.op, *(LOWERINGS[unit.op][1] if unit.op in LOWERINGS else ())}
    signature = cause.signatures[0]
    return signature.op if not own & signature.traits else None
