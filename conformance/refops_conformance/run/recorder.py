"""Gather a run's evidence, and make of it the baseline that accepts the run."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from refops_conformance.evaluate.pins import (
    GIVEN,
    NOT_RUN,
    PASSED,
    UNJUDGED,
    VARIES,
    Batch,
    ModePins,
    Pin,
    Pins,
    Run,
    is_worse,
)
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.formats.baseline import Baseline
from refops_conformance.graph import NARROW_PROBES, PROBES
from refops_conformance.graph.tensors import ALL_DTYPES, DTYPES
from refops_conformance.reports.text import printable
from refops_conformance.reports.wording import backend_title
from refops_conformance.results import MODEL, SHIPPED, BaselineEntry, Finding, Report
from refops_conformance.run.baselines import families_after, this_platform
from refops_conformance.run.plan import Unit, selected_ops
from refops_conformance.run.settings import Selection
from refops_conformance.run.tally import Record
from refops_conformance.triage.causes import Cause
from refops_conformance.triage.findings import RARE, identify
from refops_conformance.triage.signature import same_cause
from refops_conformance.triage.titles import entry_title


@dataclass
class _Seen:
    """One batch in one mode."""

    digest: str
    size: int
    by_position: dict[int, Pin] = field(default_factory=dict)  # refused, or not run
    by_key: dict[str, tuple[Pin, Cause | None]] = field(default_factory=dict)
    lucky: set[str] = field(default_factory=set)  # passed, but known to fail in other runs


class Recorder:
    def __init__(self) -> None:
        self._seen: defaultdict[str, dict[str, _Seen]] = defaultdict(dict)  # by mode and name
        self._families: set[str] = set()  # that the run looked at
        self._whole, self._default_opset, self._in_force = Selection(), 0, Baseline()
        self._intermittent: set[str] = set()  # ids of entries

    def begin(
        self, in_force: Baseline, run: Selection | None = None, default_opset: int = 0
    ) -> None:
        self._in_force, self._default_opset = in_force, default_opset
        if run:
            self._whole = Selection(backend=run.backend, options=run.options, kernels=run.kernels)
        self._intermittent = {entry.id for entry in in_force.known if entry.intermittent} - {""}

    def enter(self, unit: Unit, record: Record, causes: Mapping[Run, Cause | None]) -> None:
        """`causes` has None for a failure that could not be confirmed."""
        place = record.place
        self._families.add(f"{unit.op}/{unit.family}")
        for mode, pins in record.now.items():
            seen = self._seen[mode].setdefault(place.name, _Seen(place.digest, place.size))
            for at, (position, key) in enumerate(zip(place.positions, record.keys, strict=True)):
                now, then, cause = pins[at], record.then[mode][at], causes.get((at, mode))
                if then and then.cause in self._intermittent:
                    then = then._replace(answer=VARIES)
                pin = _to_keep(UNJUDGED if cause is None and (at, mode) in causes else now, then)
                if now == PASSED != pin:
                    seen.lucky.add(key)
                seen.by_position.pop(position, None)
                seen.by_key.pop(key, None)
                # A pin of its own also corrects the other batches that have the case.
                if pin.failed or place.name == GIVEN or (then is not None and then.failed):
                    seen.by_key[key] = (pin, cause)
                elif pin != PASSED:
                    seen.by_position[position] = pin

    def baseline(self, report: Report, target: Baseline | None) -> Baseline:
        """Keep what this run did not see, of the file it replaces and of the baseline in force."""
        in_force = self._in_force
        # A model's baseline gets only those of the shipped entries that the model meets.
        olds = [target] if target else []
        olds += [] if report.model and report.baseline == SHIPPED else [in_force]
        entries, own = _Entries(olds, report), target or in_force
        old = own.pins.over(in_force.pins)
        modes = {
            mode: self._merged(old.modes.get(mode, ModePins()), mode, entries)
            for mode in old.modes | self._seen
        }
        is_format_1 = own.format == 1 or old.from_format_1
        pins = Pins(
            modes,
            families_after(replace(own, pins=old), self._whole, self._families),
            self._default_opset or old.default_opset,
            printable(report.backend.version),
            this_platform(),
            is_format_1 and not _is_whole(report, self._whole),
        )
        known = [e for e in entries.all if e.id not in entries.stale or e.id in pins.causes]
        return Baseline(known, _supported(olds, report), pins)

    def _merged(self, old: ModePins, mode: str, entries: "_Entries") -> ModePins:
        batches, cases = dict(old.batches), dict(old.cases)
        for name, seen in self._seen[mode].items():
            for key, (pin, cause) in seen.by_key.items():
                if cause is not None and pin.failed:
                    pin = pin._replace(cause=entries.id_of(cause))
                cases[key] = PASSED if key in seen.lucky and pin.cause in entries.stale else pin
            keys = {key for key in seen.by_key if name == GIVEN or cases[key] != PASSED}
            keys.update(batches[GIVEN].keys if name == GIVEN and GIVEN in batches else ())
            size = len(keys) if name == GIVEN else seen.size
            batches[name] = Batch(seen.digest, size, seen.by_position, (*sorted(keys),))
        latest = {batches[name].digest: batches[name] for name in self._seen[mode]}
        batches = {name: latest.get(batch.digest, batch) for name, batch in batches.items()}
        return ModePins(batches, {key: cases[key] for b in batches.values() for key in b.keys})


def _is_whole(report: Report, whole: Selection) -> bool:
    is_narrow = report.shard or report.stopped or report.opset or report.case_files or report.model
    return not is_narrow and report.ops == selected_ops(whole)


def _to_keep(now: Pin | None, then: Pin | None) -> Pin:
    """`now` is None if the run ended before the case's turn."""
    if now is None:
        return then or NOT_RUN
    if then is None or not then.failed:
        return now
    if now.verdict is None or (then.answer == VARIES and not is_worse(now, then)):
        return then  # a run that happened to go well shows nothing
    if then.answer == VARIES:
        return now._replace(answer=VARIES)
    return then if now[:2] == then[:2] else now


class _Entries:
    """The old entries, and one for each finding that none of them describes."""

    def __init__(self, olds: Iterable[Baseline], report: Report) -> None:
        self.all: list[BaselineEntry] = []
        for entry in (entry for old in olds for entry in old.known):
            self._add(entry)
        self.stale = {self._add(entry) for entry in report.stale}
        self._of_finding = {
            finding.id: self._add(self._entry_for(finding, report))
            for finding in report.findings
            if finding.verdict is not Verdict.UNSUPPORTED
        }
        self.stale -= {*self._of_finding.values()}

    def id_of(self, cause: Cause) -> str:
        return self._of_finding.get(cause.finding, "")

    def _add(self, entry: BaselineEntry) -> str:
        """Return its id, or that of an entry which says the same."""
        for other in self.all:
            if _alike(entry, other) and (not entry.id or entry.id == other.id):
                return other.id
        identity = identify(entry, {other.id for other in self.all}, entry.id)
        self.all.append(replace(entry, id=identity, title=entry_title(entry)))
        return identity

    def _entry_for(self, finding: Finding, report: Report) -> BaselineEntry:
        cause = finding.cause
        if cause.id or any(_alike(cause, entry) for entry in self.all):
            return next((entry for entry in self.all if _alike(cause, entry)), cause)
        notes = next((entry for entry in self.all if same_cause(entry, cause)), cause)
        return replace(
            cause,
            title=printable(finding.title),
            example=list(map(printable, finding.call)),
            reason=notes.reason,
            link=notes.link,
            seen_in=printable(backend_title(report)),
            profile=report.profile,
            seed=report.seed if finding.cases < RARE else None,
        )


def _alike(a: BaselineEntry, b: BaselineEntry) -> bool:
    facts = ("verdicts", "traits", "any_of", "dtypes", "modes", "intermittent")
    same_ops = {a.op, *a.other_ops} == {b.op, *b.other_ops}
    if a.op == MODEL:  # which only its id describes
        return a.id == b.id
    return same_ops and all(getattr(a, name) == getattr(b, name) for name in facts)


def _supported(olds: Iterable[Baseline], report: Report) -> dict[str, list[str]]:
    """Only a whole run that has tried an operator's plain cases can take a dtype away."""
    supported: dict[str, list[str]] = {}
    for old in olds:
        supported = old.supported | supported
    if report.opset:  # what runs there says nothing of the default one
        return supported
    cells = [] if report.shard or report.stopped else report.cells
    probed = {(cell.op, dtype) for cell in cells if cell.family == PROBES for dtype in DTYPES}
    probed |= {(cell.op, cell.dtype) for cell in cells if cell.family == NARROW_PROBES}
    merged = {
        name: {dtype for dtype in supported.get(name, ()) if (name.split()[0], dtype) not in probed}
        | {*report.supported.get(name, ())}
        for name in sorted(supported | report.supported)
    }
    return {name: sorted(each, key=ALL_DTYPES.index) for name, each in merged.items() if each}
