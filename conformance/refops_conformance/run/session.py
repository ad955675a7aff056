"""A run from its settings to its result."""

import contextlib
import math
import operator
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import msgspec

from refops_conformance.backends.loading import may_have_kernels, target_of
from refops_conformance.formats.baseline import Baseline
from refops_conformance.graph import DEFAULT_OPSET, UsageError
from refops_conformance.isolation.supervisor import Limits, Supervisor
from refops_conformance.isolation.wire import Hello, LaunchSpec
from refops_conformance.results import INTERRUPTED, BackendInfo, BaselineEntry, Result
from refops_conformance.run.abilities import Abilities, probe
from refops_conformance.run.baselines import (
    as_far_as_it_holds,
    baseline_in_force,
)
from refops_conformance.run.checking import WorkItem
from refops_conformance.run.coordinator import Coordinator, Progress
from refops_conformance.run.format_1 import Oversights
from refops_conformance.run.gate import Gate
from refops_conformance.run.job import Setup
from refops_conformance.run.passes import with_passes
from refops_conformance.run.plan import Unit, selected_ops
from refops_conformance.run.pool import Pool
from refops_conformance.run.recorder import Recorder
from refops_conformance.run.settings import Settings
from refops_conformance.run.tally import Rules
from refops_conformance.run.totals import RunTotals
from refops_conformance.search.signatures import signatures
from refops_conformance.triage.confirm import Rerunner


class Session:
    """A backend in its worker processes, ready to check any units of one run."""

    def __init__(self, settings: Settings) -> None:
        self.baseline_name, self.baseline = baseline_in_force(settings)
        self.limits = Limits(settings.timeout, settings.memory_limit)
        self.supervisor, self._pool = Supervisor(_spec(settings), self.limits), Pool()
        self.previous = None
        if settings.has_previous:
            self.previous = Supervisor(_spec(settings.previous), self.limits)
        self._hellos = [Hello("unknown", (), False)] * 2  # of the present and previous builds
        self._abilities: Abilities | None = None
        try:
            self.settings = self._before = _with_kernels(settings, self.supervisor)
            if self.previous:
                self._before = _with_kernels(settings.previous, self.previous)
                _require_comparable(self.settings, self._before)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.supervisor.close()
        if self.previous:
            self.previous.close()
        self._pool.close()

    def check(
        self,
        units: Iterable[Unit],
        on_progress: Callable[[Progress], None] = lambda _: None,
        may_be_stale: Sequence[BaselineEntry] = (),
        recorder: Recorder | None = None,
        started: float | None = None,
        count: int | None = None,
    ) -> Result:
        """On Ctrl-C, return what was found so far. `count` is of units that are not in a list."""
        settings, started = self.settings, started or time.time()
        count = operator.length_hint(units) if count is None else count
        deadline, totals = started + (settings.time_limit or math.inf), None
        try:
            baseline, abilities = self._start(count)
            modes = set(self._hellos[0].modes)
            may_be_stale = [entry for entry in may_be_stale if modes.issuperset(entry.modes)]
            totals = RunTotals(settings, self._gate(baseline, abilities, deadline), recorder)
            if recorder:
                recorder.begin(baseline, settings, 0 if settings.model else abilities.default_opset)
            work = WorkItem(
                Unit("", "", 0),
                settings.seed,
                Rules(settings.strict, baseline.supported),
                settings.opset,
                abilities,
                deadline=deadline,
                backend=settings.spec,
                records=recorder is not None and not settings.is_hunt,  # which no run repeats
            )
            coordinator = Coordinator(settings, baseline, self._pool, totals, work, on_progress)
            stopped = coordinator.work_through(units, count)
        except KeyboardInterrupt:
            stopped = INTERRUPTED
        totals = totals or RunTotals(settings, Gate(None, Baseline()))
        result = totals.result(
            () if stopped else may_be_stale,
            backend=_info(settings, self._hellos[0]),
            against=_info(settings.previous, self._hellos[1]) if self.previous else None,
            strict=settings.strict,
            limits=self._abilities.limits if self._abilities else [],
            baseline=self.baseline_name,
            stopped=stopped,
        )
        with contextlib.suppress(KeyboardInterrupt):  # the findings stand without their passes
            if stopped != INTERRUPTED:
                result = with_passes(result, self.supervisor, settings.spec)
        seconds = round(time.time() - started, 2)
        return result._replace(report=msgspec.structs.replace(result.report, seconds=seconds))

    def _start(self, units: int) -> tuple[Baseline, Abilities]:
        """Load the builds and set up the jobs. Return what of the baseline applies."""
        settings, builds = self.settings, [self.supervisor, *filter(None, [self.previous])]
        for build in builds:
            build.start()
        self._pool.grow_to(min(settings.jobs, units))
        self._hellos = [build.hello for build in builds]
        version = self._hellos[0].version
        baseline = as_far_as_it_holds(self.baseline_name, self.baseline, settings, version)
        previous = _spec(settings.previous) if self.previous else None
        present = _spec(settings)._replace(watches=settings.is_hunt)
        self._pool.set_up(Setup(present, self.limits, baseline.pins, previous))
        self._abilities = self._abilities or self._probe(baseline)
        return baseline, self._abilities

    def _gate(self, baseline: Baseline, abilities: Abilities, deadline: float) -> Gate:
        settings, is_slow = self.settings, self.settings.spec.is_slow
        return Gate(
            Rerunner(self.supervisor, deadline, is_slow),
            baseline,
            Rerunner(self.previous, deadline, is_slow) if self.previous else None,
            Oversights(selected_ops(settings), settings.backend, abilities.ignores_feeds),
        )

    def _probe(self, baseline: Baseline) -> Abilities:
        """The default opset decides the cases, so it stays that of the past."""
        settings, opset = self.settings, baseline.pins.default_opset
        abilities = probe(self.supervisor, settings.spec)
        if settings.model is not None:  # whose opset is its own
            opset = DEFAULT_OPSET
        elif self.previous:
            opset = probe(self.previous, self._before.spec).default_opset
        return abilities._replace(default_opset=opset or abilities.default_opset)


def _with_kernels(settings: Settings, supervisor: Supervisor) -> Settings:
    """Bare kernels decide the plan, so a backend that may have some is loaded before it."""
    kernels = supervisor.hello.kernels if may_have_kernels(settings.backend) else ()
    return replace(settings, kernels=(*kernels,))


def _require_comparable(present: Settings, previous: Settings) -> None:
    ours, theirs = present.spec, previous.spec
    if theirs.is_bare and not {*ours.native}.isdisjoint(theirs.native):
        return  # a kernel that is new was unsupported before
    if (ours.takes_onnx and not theirs.takes_onnx) or not {*ours.native} <= {*theirs.native}:
        raise UsageError(
            f"{previous.backend} cannot be given the cases of {present.backend}, "
            "so it cannot stand for its previous build"
        )


def _spec(settings: Settings) -> LaunchSpec:
    # The worker sees what this process can import, as under pytest with a rootdir on the path.
    name, path = settings.backend, () if settings.python else (*sys.path,)
    spec = LaunchSpec(name, (*settings.options.items(),), path, settings.python or "")
    return spec._replace(signatures=signatures()) if may_have_kernels(name) else spec


def _info(settings: Settings, hello: Hello) -> BackendInfo:
    name, options, kernels = settings.backend, dict(settings.options), dict(hello.kernels)
    return BackendInfo(name, hello.version, options, target_of(name), hello.prepares, kernels)
