"""Add up the units of a run, and turn the total into a report."""

import itertools
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

import refops
from refops_conformance.evaluate.pins import Run
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.graph.tensors import ALL_DTYPES
from refops_conformance.results import BaselineEntry, Cell, Counts, Note, Report, Result
from refops_conformance.run.gate import Gate
from refops_conformance.run.plan import WRITTEN, Unit, other_operator, selected_ops
from refops_conformance.run.recorder import Recorder
from refops_conformance.run.settings import Selection
from refops_conformance.run.tally import Failures, Tally
from refops_conformance.triage.causes import Cause, Failure
from refops_conformance.triage.findings import group_findings
from refops_conformance.triage.traits import case_dtype

_JUDGED = ("passed", "failed", "disputed", "invalid_rejected", "invalid_mishandled")
_CELL_FIELD = {"passed": "passed", "invalid_rejected": "passed", "unsupported": "unsupported"}
_CELL_FIELD |= {"skipped": "skipped"}


class RunTotals:
    def __init__(self, selection: Selection, gate: Gate, recorder: Recorder | None = None) -> None:
        self._selection = selection
        self.gate = gate
        self._recorder = recorder
        self._totals: Counter[str] = Counter()
        self._cells: defaultdict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
        self._notes: Counter[tuple[str, str, Verdict]] = Counter()
        self._supported: defaultdict[str, set[str]] = defaultdict(set)
        self._refusal = self._adapter_error = ""

    @property
    def checked(self) -> int:
        return sum(self._totals[column] for column in _JUDGED)

    @property
    def has_new(self) -> bool:
        return any(cause.is_new for cause in self.gate.causes)

    def enter(self, unit: Unit, tally: Tally) -> None:
        for (dtype, column), count in tally.counts.items():
            self._count((unit.op, unit.family, dtype), column, count)
        self._totals["trivial"] += tally.trivial
        self._notes += tally.notes
        self._refusal = self._refusal or tally.refusal
        self._adapter_error = self._adapter_error or tally.adapter_error
        self._totals.update(better=tally.better, added=tally.added)
        for feature, dtype in tally.supported:
            self._supported[feature].add(dtype)
        failures = deque(_plainest_first(tally.failures))
        causes: dict[Run, Cause | None] = {}
        try:
            while failures:
                causes |= self._enter_failure(unit, failures[0])
                failures.popleft()
        except KeyboardInterrupt:  # the partial report still tells of them, as they were seen
            self.gate.stop_experiments()
            for failure in failures:
                self._enter_failure(unit, failure)
            raise
        for failure in _plainest_first(tally.fixed):
            if cause := self.gate.explain_fixed(failure):
                cause.seen[unit.op, unit.family, case_dtype(failure.case.graph)] += failure.cases
                self._totals["better"] += failure.counted
        if tally.outgrown_by and (cause := self.gate.explain_growth(tally.outgrown_by)):
            cause.seen[unit.op, unit.family, case_dtype(cause.example.evaluated.case.graph)] += 1
        if self._recorder and tally.record:
            self._recorder.enter(unit, tally.record, causes)

    def _enter_failure(self, unit: Unit, failure: Failure) -> dict[Run, Cause | None]:
        (dtype,) = failure.signature.dtypes
        cell, cause = (unit.op, unit.family, dtype), self.gate.explain(unit, failure)
        if cause is None:
            self._count(cell, "unconfirmed", failure.counted)
        else:
            # What a user wrote stays where it is, and a model's families lead to its nodes.
            is_generated = unit.family != WRITTEN and self._selection.model is None
            if is_generated and (
                other := other_operator(unit, cause.signatures, failure.signature)
            ):
                cell = (other, "as_a_neighbour", dtype)
            cause.seen[cell] += failure.cases
            cause.counted += failure.counted
            self._totals["failed"] += failure.counted
        return dict.fromkeys(itertools.product(failure.positions, failure.judged.modes), cause)

    def _count(self, cell: tuple[str, str, str], column: str, count: int) -> None:
        self._totals[column] += count
        self._cells[cell][_CELL_FIELD.get(column, "apart")] += count

    def result(self, may_be_stale: Sequence[BaselineEntry], **fields: Any) -> Result:
        """`fields` are those of the report that only the caller knows."""
        selection = self._selection
        if not fields.get("stopped"):
            self.gate.conclude(has_improved=self._totals["better"] > 0)
        groups = group_findings([cause for cause in self.gate.causes if cause.seen])
        failed: defaultdict[tuple[str, str, str], dict[str, int]] = defaultdict(dict)
        for finding, _, seen, _ in groups:
            for cell, count in seen.items():
                failed[cell][finding.id] = count
        findings = [each.finding for each in groups]
        met = [cause.known for cause in self.gate.causes]
        # Where nothing passes, a fault that did not show is hidden and not fixed.
        unmet = [entry for entry in may_be_stale if entry not in met and self._totals["passed"]]
        # And the few cases of a rare one may have been among those that were skipped.
        skipped = {op for (op, _, _), counts in self._cells.items() if counts["skipped"]}
        unmet = [entry for entry in unmet if entry.seed is None or entry.op not in skipped]
        known = sum(each.counted for each in groups if each.finding.known)
        loosely = sum(cause.loosely for cause in self.gate.causes)
        fixed = group_findings([cause for cause in self.gate.fixed if cause.seen])
        report = Report(
            refops=refops.__version__,
            seed=selection.seed,
            profile=selection.profile,
            ops=selected_ops(selection),
            opset=selection.opset,
            case_files=list(selection.cases),
            shard=selection.shard,
            counts=Counts(checked=self.checked, known=known, loosely_known=loosely, **self._totals),
            findings=findings,
            fixed=[replace(each.finding, reproducer="", before="") for each in fixed],
            stale=[] if selection.shard else unmet,
            unmet=unmet if selection.shard else [],
            notes=[Note(*key, count) for key, count in sorted(self._notes.items())],
            supported={
                k: sorted(v, key=ALL_DTYPES.index) for k, v in sorted(self._supported.items())
            },
            refusal=self._refusal,
            adapter_error=self._adapter_error,
            cells=[
                replace(Cell(*cell), findings=failed[cell], **self._cells[cell])
                for cell in sorted({*self._cells, *failed})
            ],
            **fields,
        )
        return Result(report, {each.finding.id: each.case for each in groups})


def _plainest_first(failures: Failures) -> list[Failure]:
    """Its signature is likely to cover the others."""
    return sorted(failures.values(), key=lambda failure: len(failure.signature.traits))
