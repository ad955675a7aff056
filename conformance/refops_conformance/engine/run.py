"""The coordinator: the one place that joins the stages of a run."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import refops_cases
from refops_conformance.engine.job import Order
from refops_conformance.engine.ledger import Ledger
from refops_conformance.engine.opsets import probe_opsets
from refops_conformance.engine.plan import Unit, plan, selected_ops
from refops_conformance.engine.pool import Pool
from refops_conformance.engine.settings import Selection, Settings
from refops_conformance.engine.tally import Rules, Tally
from refops_conformance.files.baseline import Baseline, read_baseline
from refops_conformance.isolation.supervisor import Limits, Supervisor
from refops_conformance.isolation.wire import BackendSpec
from refops_conformance.results import INTERRUPTED, BackendInfo, Known, Result
from refops_conformance.triage.causes import Triage
from refops_conformance.triage.confirm import Bench
from refops_conformance.triage.signature import Signature
from refops_conformance.verdict import FATAL

# Each crash or hang costs a new process. After this many, cases are skipped and counted.
_DEATHS_PER_CAUSE = 4
_DEATHS_PER_FAMILY = 6
_UNITS_AHEAD_PER_JOB = 24


class Progress(NamedTuple):
    units_done: int
    units: int
    checked: int
    has_new: bool


def load_baseline(settings: Settings) -> tuple[str, Baseline]:
    """Return the baseline in force, with its name for the report."""
    if settings.baseline is not None:
        return str(settings.baseline), read_baseline(Path(settings.baseline))
    shipped = None if settings.strict else refops_cases.baseline_for(settings.backend)
    return ("shipped", read_baseline(shipped)) if shipped else ("", Baseline())


def run(
    settings: Settings,
    on_progress: Callable[[Progress], None] = lambda _: None,
    units: list[Unit] | None = None,
) -> Result:
    """Check a backend on the planned units. On Ctrl-C, return what was found so far."""
    started = time.time()
    deadline = started + (settings.time_limit or math.inf)
    baseline_name, baseline = load_baseline(settings)
    is_whole = units is None
    units = plan(settings) if units is None else units
    backend = BackendSpec(settings.backend, tuple(settings.options.items()))
    limits = Limits(settings.timeout, settings.memory_limit)
    version = "unknown"
    with Supervisor(backend, limits) as supervisor, Pool() as pool:
        ledger = Ledger(Triage(Bench(supervisor, deadline), baseline.known))
        try:
            supervisor.start()
            pool.start(min(settings.jobs, len(units)), backend, limits)
            version = supervisor.hello.version
            opsets = probe_opsets(supervisor)
            rules = Rules(settings.strict, baseline.supported)
            order = Order(Unit("", "", 0), settings.seed, rules, settings.opset, deadline=deadline)
            order = order._replace(default_opset=opsets.default, refused_opsets=opsets.refused)
            stopped = _Coordinator(settings, pool, ledger, order, on_progress).work_through(units)
        except KeyboardInterrupt:
            stopped = INTERRUPTED
    return ledger.result(
        settings,
        stale_candidates(settings, baseline) if is_whole and not stopped else [],
        backend=BackendInfo(settings.backend, version, dict(settings.options)),
        strict=settings.strict,
        baseline=baseline_name,
        stopped=stopped,
        seconds=round(time.time() - started, 2),
    )


def stale_candidates(selection: Selection, baseline: Baseline) -> list[Known]:
    """Return the entries that this selection is wide enough to have met."""
    if selection.cases or selection.opset or selection.profile == "smoke":
        return []
    ops = selected_ops(selection)
    return [known for known in baseline.known if known.op in ops and not known.intermittent]


class _Coordinator:
    """Results are entered in the order of the plan, so that findings do not depend on the jobs."""

    def __init__(
        self,
        settings: Settings,
        pool: Pool,
        ledger: Ledger,
        order: Order,
        on_progress: Callable[[Progress], None],
    ) -> None:
        self._settings, self._pool, self._ledger = settings, pool, ledger
        self._order, self._on_progress = order, on_progress
        self._deaths: Counter[tuple[str, str]] = Counter()

    def work_through(self, units: list[Unit]) -> str:
        """Return why the run stopped early, or nothing."""
        waiting, total, done = deque(units), len(units), 0
        running: deque[tuple[int, Unit]] = deque()
        finished: dict[int, Tally] = {}
        while running or (waiting and time.time() < self._order.deadline):
            # A death that is not yet explained would be met again by any unit that starts now.
            while (
                waiting
                and self._pool.has_idle
                and len(running) < _UNITS_AHEAD_PER_JOB * self._settings.jobs
                and not any(tally.deaths for tally in finished.values())
                and time.time() < self._order.deadline
            ):
                running.append((done + len(running), waiting.popleft()))
                self._pool.submit(running[-1][0], self._order_for(running[-1][1]))
            if done not in finished:
                finished |= self._pool.collect(0.25)
            else:
                unit, tally = running.popleft()[1], finished.pop(done)
                done += 1
                self._ledger.enter(unit, tally)
                self._deaths[unit[:2]] += tally.deaths
                if tally.unfinished:
                    waiting.appendleft(unit._replace(cases=tuple(tally.unfinished)))
                    total += 1
                if self._settings.fail_fast and self._ledger.has_new:
                    return "first new finding" if waiting or running else ""
            self._on_progress(Progress(done, total, self._ledger.checked, self._ledger.has_new))
        return "time limit" if waiting else ""

    def _order_for(self, unit: Unit) -> Order:
        avoid: list[Signature] = []
        for cause in self._ledger.triage.causes:
            if cause.seen.total() >= _DEATHS_PER_CAUSE and not cause.intermittent:
                avoid += [signature for signature in cause.signatures if signature.kind in FATAL]
        skip = self._deaths[unit[:2]] >= _DEATHS_PER_FAMILY
        return self._order._replace(unit=unit, avoid=tuple(avoid), skip=skip)
