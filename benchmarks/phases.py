"""Where the time of a case goes, on onnxruntime.

The units run one after another, so only one process works at a time and the clock is enough.
"""

import contextlib
import gc
import itertools
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from refops_conformance.backends.interface import BackendSpec
from refops_conformance.backends.loading import load_backend
from refops_conformance.backends.onnx_model import to_model
from refops_conformance.evaluate.pins import Pins
from refops_conformance.evaluate.trial import declared
from refops_conformance.graph import DEFAULT_OPSET
from refops_conformance.graph.tensors import to_array
from refops_conformance.isolation.supervisor import Limits
from refops_conformance.isolation.wire import LaunchSpec
from refops_conformance.run.build import Build
from refops_conformance.run.checking import WorkItem, check_unit
from refops_conformance.run.plan import Unit, plan
from refops_conformance.run.prepared import PreparedCase, generated, prepare
from refops_conformance.run.settings import Selection
from refops_conformance.run.tally import Rules
from refops_conformance.search.invalid import INVALID_FAMILY
from refops_conformance.spec.random import Random

PHASES = ("generating", "oracle", "transport", "runtime", "judging")
_MOST_ROWS = 8


class _Clock:
    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)

    @contextlib.contextmanager
    def timing(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[name] += time.perf_counter() - started


class _TimedBuild(Build):
    clock = _Clock()

    def run(self, *arguments: Any) -> Any:
        with self.clock.timing("worker"):
            return super().run(*arguments)


def _replay(cases: Sequence[PreparedCase], clock: _Clock) -> None:
    """Make the worker's calls to the runtime, with nothing around them."""
    modes = load_backend("onnxruntime", {}).modes.values()
    for _, group in itertools.groupby(cases, lambda each: id(each.case.graph)):
        alike = list(group)
        graph = declared(*alike[0])
        model, names = to_model(graph), [port.name for port in graph.inputs]
        feeds = [dict(zip(names, map(to_array, case.feeds), strict=True)) for case, _ in alike]
        for mode in modes:
            with clock.timing("runtime"), contextlib.suppress(Exception):  # it may refuse
                run = mode(model, False)
                for given in feeds:
                    run(given)


def _phases_of(unit: Unit, build: _TimedBuild) -> tuple[int, dict[str, float]]:
    clock = build.clock = _Clock()
    with clock.timing("generating"):
        drawn = list(generated(unit, Random.seeded(f"0/{unit.op}/{unit.family}/{unit.number}")))
    with clock.timing("oracle"):
        cases = list(prepare(drawn, False, None, DEFAULT_OPSET, BackendSpec()))
    with clock.timing("checked"):
        tally = check_unit(WorkItem(unit, 0, Rules()), cases, build, Pins())
    failed = {position for failure in tally.failures.values() for position in failure.positions}
    _replay([each for n, each in enumerate(cases) if n not in failed], clock)  # those may crash
    took = clock.seconds
    return len(cases), {
        "generating": took["generating"],
        "oracle": took["oracle"],
        "transport": took["worker"] - took["runtime"],
        "runtime": took["runtime"],
        "judging": took["checked"] - took["worker"],
    }


def print_phases(selection: Selection, every: int) -> None:
    """Time one unit in `every`, and print the families that cost most."""
    units = [u for u in plan(selection) if u.cases is None and u.family != INVALID_FAMILY]
    units.sort(key=lambda unit: unit.family)
    cases: Counter[str] = Counter()
    seconds: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    gc.freeze()
    gc.set_threshold(50_000)  # as in a job
    with contextlib.closing(_TimedBuild(LaunchSpec("onnxruntime"), Limits())) as build:
        for unit in {unit.family: unit for unit in units}.values():  # loads what each needs
            _phases_of(unit._replace(most_cases=1), build)
        for unit in units[::every]:
            count, phases = _phases_of(unit, build)
            for name in (unit.family, "all"):
                cases[name] += count
                for phase, took in phases.items():
                    seconds[name][phase] += took
    total = {name: sum(own.values()) for name, own in seconds.items()}
    print(f"  {'us a case':22}{'cases':>7}{'time':>7}" + "".join(f"{p:>12}" for p in PHASES))
    for name in sorted(total, key=total.__getitem__, reverse=True)[:_MOST_ROWS]:
        shares = f"{cases[name] / cases['all']:7.0%}{total[name] / total['all']:7.0%}"
        each = (seconds[name][phase] / max(cases[name], 1) * 1e6 for phase in PHASES)
        print(f"  {name:22}{shares}" + "".join(f"{us:12.0f}" for us in each))
