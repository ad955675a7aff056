"""Hand the units of a run to its jobs, and enter their results."""

import itertools
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from refops_conformance.formats.baseline import Baseline
from refops_conformance.results import TIME_LIMIT
from refops_conformance.run.baselines import is_unreviewed
from refops_conformance.run.checking import WorkItem
from refops_conformance.run.plan import Unit
from refops_conformance.run.pool import Pool
from refops_conformance.run.recording import batch_name
from refops_conformance.run.settings import Settings
from refops_conformance.run.tally import Tally
from refops_conformance.run.totals import RunTotals
from refops_conformance.triage.signature import Signature

# Each crash or hang costs a new process. After this many, cases are skipped and counted.
_DEATHS_PER_CAUSE = 4
_DEATHS_PER_FAMILY = 6
_UNITS_AHEAD_PER_JOB = 24
_NUMBERS_PER_ROUND = 10_000  # of a hunt


class Progress(NamedTuple):
    units_done: float  # or the seconds of a hunt
    units: float
    remark: str


class Coordinator:
    """Results are entered in the order of the plan, so that findings do not depend on the jobs."""

    def __init__(
        self,
        settings: Settings,
        baseline: Baseline,
        pool: Pool,
        totals: RunTotals,
        work: WorkItem,
        on_progress: Callable[[Progress], None],
    ) -> None:
        self._settings, self._pool, self._totals = settings, pool, totals
        self._baseline, self._work, self._on_progress = baseline, work, on_progress
        self._restart_cost: defaultdict[tuple[str, str], float] = defaultdict(float)

    def work_through(self, units: Iterable[Unit], total: int) -> str:
        """Return why the run stopped early, or nothing. Units are taken as they are needed."""
        is_hunt, started, done = self._settings.is_hunt, time.time(), 0
        coming = _in_rounds(list(units)) if is_hunt else iter(units)
        waiting = deque(itertools.islice(coming, 1))
        running: deque[tuple[int, Unit]] = deque()
        finished: dict[int, Tally] = {}
        while running or (waiting and time.time() < self._work.deadline):
            # A death that is not yet explained would be met again by any unit that starts now.
            while (
                waiting
                and self._pool.has_idle
                and len(running) < _UNITS_AHEAD_PER_JOB * self._settings.jobs
                and not (running and (waiting[0].is_huge or running[0][1].is_huge))
                and not any(tally.restart_cost >= 1 for tally in finished.values())
                and time.time() < self._work.deadline
            ):
                running.append((done + len(running), waiting.popleft()))
                self._pool.submit(running[-1][0], self._work_for(running[-1][1]))
                waiting += itertools.islice(coming, not waiting)
            if done not in finished:
                finished |= self._pool.collect(0.25)
            else:
                unit, tally = running.popleft()[1], finished.pop(done)
                done += 1
                self._totals.enter(unit, tally)
                self._restart_cost[unit[:2]] += tally.restart_cost
                if tally.unfinished:
                    rest = tuple(tally.unfinished)
                    waiting.appendleft(unit._replace(cases=rest, place=tally.unfinished_place))
                    total += 1
                if self._settings.fail_fast and self._totals.has_new:
                    return "first new finding" if waiting or running else ""
            limit = self._work.deadline - started
            part, whole = (min(time.time() - started, limit), limit) if is_hunt else (done, total)
            new = ", with new findings" if self._totals.has_new else ""
            self._on_progress(Progress(part, whole, f"{self._totals.checked:,} cases checked{new}"))
        return TIME_LIMIT if waiting and not is_hunt else ""

    def _work_for(self, unit: Unit) -> WorkItem:
        avoid: list[Signature] = []
        # Of a model, every pattern that fails has to be named.
        for cause in self._totals.gate.causes if self._settings.model is None else ():
            if cause.cost >= (1 if cause.known else _DEATHS_PER_CAUSE) and not cause.intermittent:
                avoid += cause.fatal
        return self._work._replace(
            unit=unit,
            avoid=tuple(avoid),
            skip=self._restart_cost[unit[:2]] >= _DEATHS_PER_FAMILY,
            has_failed=self._totals.has_new,
            batch=batch_name(self._settings, *unit[:3]),
            is_unreviewed=is_unreviewed(self._baseline, self._settings, unit),
        )


def _in_rounds(units: list[Unit]) -> Iterator[Unit]:
    for offset in itertools.count(0, _NUMBERS_PER_ROUND) if units else ():
        yield from (unit._replace(number=unit.number + offset) for unit in units)
