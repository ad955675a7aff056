"""Hand the units of a run to its jobs, and enter their results."""

import time
from collections import defaultdict, deque
from collections.abc import Callable
from typing import NamedTuple

from refops_conformance.formats.baseline import Baseline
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


class Progress(NamedTuple):
    units_done: int
    units: int
    checked: int
    has_new: bool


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

    def work_through(self, units: list[Unit]) -> str:
        """Return why the run stopped early, or nothing."""
        waiting, total, done = deque(units), len(units), 0
        running: deque[tuple[int, Unit]] = deque()
        finished: dict[int, Tally] = {}
        while running or (waiting and time.time() < self._work.deadline):
            # A death that is not yet explained would be met again by any unit that starts now.
            while (
                waiting
                and self._pool.has_idle
                and len(running) < _UNITS_AHEAD_PER_JOB * self._settings.jobs
                and not any(tally.restart_cost >= 1 for tally in finished.values())
                and time.time() < self._work.deadline
            ):
                running.append((done + len(running), waiting.popleft()))
                self._pool.submit(running[-1][0], self._order_for(running[-1][1]))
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
            self._on_progress(Progress(done, total, self._totals.checked, self._totals.has_new))
        return "time limit" if waiting else ""

    def _order_for(self, unit: Unit) -> WorkItem:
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
