"""The coordinator: the one place that joins the stages of a run."""

import math
import sys
import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from refops_conformance.backends.interface import about
from refops_conformance.backends.loading import target_of
from refops_conformance.engine.abilities import Abilities, probe
from refops_conformance.engine.baselines import baseline_in_force, stale_candidates
from refops_conformance.engine.job import Order
from refops_conformance.engine.ledger import Ledger
from refops_conformance.engine.plan import Unit, plan
from refops_conformance.engine.pool import Pool
from refops_conformance.engine.settings import Settings
from refops_conformance.engine.tally import Rules, Tally
from refops_conformance.isolation.supervisor import Limits, Supervisor
from refops_conformance.isolation.wire import BackendSpec
from refops_conformance.model import DEFAULT_OPSET
from refops_conformance.results import INTERRUPTED, BackendInfo, Known, Result
from refops_conformance.triage.confirm import Bench
from refops_conformance.triage.inquiry import Triage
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


class Session:
    """A backend in its worker processes, ready to check any units of one run."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._baseline_name, self.baseline = baseline_in_force(settings)
        # The worker sees what this process can import, as under pytest with a rootdir on the path.
        path, python = () if settings.python else (*sys.path,), settings.python or ""
        self._backend = BackendSpec(settings.backend, (*settings.options.items(),), path, python)
        self._limits = Limits(settings.timeout, settings.memory_limit)
        self._supervisor, self._pool = Supervisor(self._backend, self._limits), Pool()
        self._abilities: Abilities | None = None

    def close(self) -> None:
        self._supervisor.close()
        self._pool.close()

    def check(
        self,
        units: list[Unit],
        on_progress: Callable[[Progress], None] = lambda _: None,
        may_be_stale: Sequence[Known] = (),
    ) -> Result:
        """On Ctrl-C, return what was found so far."""
        settings, supervisor, started = self._settings, self._supervisor, time.time()
        deadline, version = started + (settings.time_limit or math.inf), "unknown"
        bench = Bench(supervisor, deadline, about(settings.backend).is_slow)
        ledger = Ledger(settings, Triage(bench, self.baseline.known))
        try:
            supervisor.start()
            self._pool.grow_to(min(settings.jobs, len(units)), self._backend, self._limits)
            version = supervisor.hello.version
            modes = set(supervisor.hello.modes)
            may_be_stale = [entry for entry in may_be_stale if modes.issuperset(entry.modes)]
            self._abilities = self._abilities or probe(supervisor, about(settings.backend))
            if settings.model is not None:  # whose opset is its own
                self._abilities = self._abilities._replace(default_opset=DEFAULT_OPSET)
            rules = Rules(settings.strict, self.baseline.supported)
            order = Order(Unit("", "", 0), settings.seed, rules, settings.opset, self._abilities)
            order = order._replace(deadline=deadline, backend=settings.backend)
            coordinator = _Coordinator(settings, self._pool, ledger, order, on_progress)
            stopped = coordinator.work_through(units)
        except KeyboardInterrupt:
            stopped = INTERRUPTED
        return ledger.result(
            () if stopped else may_be_stale,
            backend=BackendInfo(
                settings.backend, version, dict(settings.options), target_of(settings.backend)
            ),
            strict=settings.strict,
            limits=self._abilities.limits if self._abilities else [],
            baseline=self._baseline_name,
            stopped=stopped,
            seconds=round(time.time() - started, 2),
        )


def run(settings: Settings, on_progress: Callable[[Progress], None] = lambda _: None) -> Result:
    if settings.model is not None:
        from refops_conformance.engine import model_check  # late, as it imports onnx

        path = Path(settings.model)
        entries = model_check.model_entries(settings, path)
        with closing(Session(settings)) as session:
            report, examples = session.check(model_check.model_units(entries), on_progress)
        return Result(model_check.about_the_model(report, path, entries), examples)
    units = plan(settings)
    with closing(Session(settings)) as session:
        return session.check(units, on_progress, stale_candidates(settings, session.baseline))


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
        self._deaths: defaultdict[tuple[str, str], float] = defaultdict(float)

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
                and not any(tally.deaths >= 1 for tally in finished.values())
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
        # Of a model, every pattern that fails has to be named.
        for cause in self._ledger.triage.causes if self._settings.model is None else ():
            if cause.cost >= (1 if cause.known else _DEATHS_PER_CAUSE) and not cause.intermittent:
                avoid += [signature for signature in cause.signatures if signature.kind in FATAL]
        skip = self._deaths[unit[:2]] >= _DEATHS_PER_FAMILY
        return self._order._replace(unit=unit, avoid=tuple(avoid), skip=skip)
