"""Measure the kit and the oracle, each beside its yardstick in the same run.

python benchmarks/speed.py [PART ...]

The parts are standard, memory, phases, grown, exhaustive, failing, distinct and oracle.
"""

import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import hypothesis
import numpy as np
import onnx
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from onnx import helper
from onnx.reference import ReferenceEvaluator

import refops
from phases import print_phases
from refops_conformance.evaluate.pins import Pins
from refops_conformance.graph import PROFILES
from refops_conformance.graph.bodies import every_node
from refops_conformance.isolation.child import LAUNCHER
from refops_conformance.isolation.supervisor import Limits
from refops_conformance.isolation.wire import LaunchSpec
from refops_conformance.run.build import Build
from refops_conformance.run.checking import WorkItem, check_unit
from refops_conformance.run.plan import plan
from refops_conformance.run.prepared import prepared_cases
from refops_conformance.run.settings import Selection
from refops_conformance.run.tally import Rules

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime as ort

SWEPT = ("onnx.Slice", "onnx.ScatterND", "onnx.Trilu", "tensorflow.StridedSlice")


class Measured(NamedTuple):
    cases: int
    trivial: int
    failed: int
    cpu: float
    wall: float
    megabytes: float  # the peak of the largest process
    own_megabytes: float  # the same, without the processes in which the backend runs


def one_node(op: str, feeds: dict[str, Any], **attributes: Any) -> onnx.ModelProto:
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
        for name, a in feeds.items()
    ]
    output = helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)
    node = helper.make_node(op, list(feeds), ["y"], **attributes)
    graph = helper.make_graph([node], "g", inputs, [output])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)


def baseline_rate(cases: int = 600) -> float:
    """Cases per CPU-second with one Hypothesis draw and one default session per case."""
    done = 0

    @hypothesis.settings(max_examples=cases, database=None, deadline=None, derandomize=True)
    @hypothesis.given(hnp.array_shapes(max_dims=4, max_side=6), st.data())
    def check(shape: tuple[int, ...], data: st.DataObject) -> None:
        nonlocal done
        bounds = st.lists(st.integers(-8, 8), min_size=len(shape), max_size=len(shape))
        steps = st.lists(st.sampled_from([1, 2, -1, -2]), min_size=len(shape), max_size=len(shape))
        feeds = {
            "data": np.arange(np.prod(shape), dtype=np.float32).reshape(shape),
            "starts": np.array(data.draw(bounds)),
            "ends": np.array(data.draw(bounds)),
            "axes": np.arange(len(shape)),
            "steps": np.array(data.draw(steps)),
        }
        session = ort.InferenceSession(one_node("Slice", feeds).SerializeToString())
        assert np.array_equal(session.run(None, feeds)[0], refops.slice(*feeds.values()))
        done += 1

    started = time.process_time()
    check()
    return done / (time.process_time() - started)


def floor_seconds(op: str) -> float:
    """A bare `run` on an open session. ONNX Runtime is given a Slice for a StridedSlice."""
    data, one = np.ones((4, 4), np.float32), np.array([1])
    op, feeds = {
        "onnx.ScatterND": ("ScatterND", {"indices": one[None], "updates": data[:1]}),
        "onnx.Trilu": ("Trilu", {"k": np.array(1)}),
    }.get(op, ("Slice", dict.fromkeys(("starts", "ends", "axes", "steps"), one)))
    feeds = {"data": data, **feeds}
    session = ort.InferenceSession(one_node(op, feeds).SerializeToString())
    return seconds(lambda: session.run(None, feeds), number=5000)


def seconds(call: Callable[[], object], number: int = 20, repeat: int = 7) -> float:
    return statistics.median(timeit.repeat(call, number=number, repeat=repeat)) / number


def measure(*options: str, backend: str = "onnxruntime") -> Measured:
    """Run the real command. Every process that it starts is waited for, and so is counted."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "refops_conformance", "check", "--backend", backend]
        started = time.perf_counter()
        process = subprocess.Popen(
            [*command, "--report", folder, *options],
            cwd=Path(__file__).parent,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        own = 0.0
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            own = max(own, own_peak(process.pid))
            time.sleep(0.05)
        usage: resource.struct_rusage = ended[2]
        wall = time.perf_counter() - started
        counts = json.loads(Path(folder, "report.json").read_text())["counts"]
    cpu = usage.ru_utime + usage.ru_stime
    cases = counts["checked"], counts["trivial"], counts["failed"]
    return Measured(*cases, cpu, wall, usage.ru_maxrss / 1024, own)


def own_peak(coordinator: int) -> float:
    """Return the most MB so far of the command's own process or of a job, as Linux counts them."""
    peaks = [0]
    with suppress(OSError):  # one has just ended
        children = Path(f"/proc/{coordinator}/task/{coordinator}/children").read_text().split()
        for folder in (Path(f"/proc/{pid}") for pid in (coordinator, *children)):
            if LAUNCHER.name not in (folder / "cmdline").read_text():
                peaks += map(int, re.findall(r"VmHWM:\s+(\d+)", (folder / "status").read_text()))
    return max(peaks) / 1024


def rate(label: str, *options: str) -> Measured:
    """The baseline runs before and after, since a shared machine drifts."""
    before, run, after = baseline_rate(), measure(*options), baseline_rate()
    baseline, per_second = (before + after) / 2, run.cases / run.cpu
    print(
        f"{label}: {run.cases:,} cases ({run.trivial / run.cases:.0%} trivial) "
        f"in {run.wall:.0f} s, {per_second:,.0f} per CPU-second, {per_second / baseline:.1f} x the "
        f"baseline of {baseline:.0f}"
    )
    return run


def standard() -> None:
    whole, smoke = rate("standard"), measure("--profile", "smoke")
    print(
        f"smoke: {smoke.cases:,} cases in {smoke.wall:.1f} s, {smoke.wall / whole.wall:.2f} of that"
    )


def memory() -> None:
    """Linux starts a child's peak at its parent's, so this runs before the parts that grow ours."""
    for profile in PROFILES:
        run = measure("--profile", profile)
        print(
            f"{profile}: {run.cases:,} cases in {run.wall:.0f} s; peak {run.megabytes:.0f} MB, "
            f"and {run.own_megabytes:.0f} MB without the backend's processes"
        )


def phases() -> None:
    print("standard")
    print_phases(Selection(), every=5)
    for op in SWEPT:
        print(f"exhaustive --op {op}")
        print_phases(Selection(profile="exhaustive", ops=(op,)), every=5 if op == SWEPT[0] else 1)


def grown() -> None:
    """Grow, run in both modes and judge, as a job does. A graph that fails is cut down too."""
    for family in ("grown", "motifs", "subgraphs", "quantised"):
        before, started, graphs, nodes = baseline_rate(), sum(os.times()[:4]), 0, 0
        with closing(Build(LaunchSpec("onnxruntime"), Limits())) as build:
            for unit in (unit for unit in plan(Selection()) if unit.family == family):
                cases = list(prepared_cases(unit, seed=0))
                check_unit(WorkItem(unit, 0, Rules()), cases, build, Pins())
                own = {each.case.graph for each in cases}
                graphs += len(own)
                nodes += sum(len([*every_node(graph.nodes)]) for graph in own)
        per_second = graphs / (sum(os.times()[:4]) - started)
        baseline = (before + baseline_rate()) / 2
        print(
            f"{family}: {graphs:,} graphs of {nodes / graphs:.1f} nodes, {per_second:.0f} per "
            f"CPU-second, {per_second / baseline:.2f} x the baseline of {baseline:.0f}"
        )


def exhaustive() -> None:
    for op in SWEPT:
        before = floor_seconds(op)
        run = rate(f"exhaustive --op {op}", "--profile", "exhaustive", "--op", op)
        floor, each = (before + floor_seconds(op)) / 2 * 1e6, run.cpu / run.cases * 1e6
        print(f"  {each:.0f} us a case, {each / floor:.1f} x a bare run of {floor:.0f} us")


def failing() -> None:
    """Every run has ONNX Runtime's own faults to investigate too."""
    clean = measure(backend="broken_runtime")
    print(f"standard on a backend that fails {clean.failed / clean.cases:.1%}: {clean.wall:.0f} s")
    for broken in ("Slice", "Slice,Gather,Transpose"):
        run = measure("-o", f"broken={broken}", backend="broken_runtime")
        ratio = run.wall / clean.wall
        print(f"  wrong in {broken}, it fails {run.failed / run.cases:.0%}: {ratio:.2f} x the time")


def distinct() -> None:
    """Units do not know of each other, so two can draw the same case."""
    units = plan(Selection())
    hashes = [hash(case[:2]) for unit in units for case, _ in prepared_cases(unit, seed=0)]
    print(f"standard: {len(hashes) - len(set(hashes))} of {len(hashes):,} cases repeat another")


def oracle() -> None:
    x = np.arange(10**6, dtype=np.float32).reshape(1000, 1000)
    pairs: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
        "slice": (lambda: refops.slice(x, [1], [999], [1]), lambda: x[:, 1:999].copy()),
        "strided_slice": (
            lambda: refops.strided_slice(x, [0, 0], [0, 0], [1, -1], 3, 3),
            lambda: x[:, ::-1].copy(),
        ),
        "tril": (lambda: refops.tril(x), lambda: np.tril(x)),
    }
    for name, (ours, numpy) in pairs.items():
        print(f"refops.{name}: {seconds(ours) / seconds(numpy):.2f} x the time of NumPy")
    indices = np.random.default_rng(0).integers(0, 1000, (10**6, 2))
    updates = np.ones(10**6, np.float32)
    feeds = {"data": x, "indices": indices, "updates": updates}
    reference = ReferenceEvaluator(one_node("ScatterND", feeds, reduction="add"))
    theirs = seconds(lambda: reference.run(None, feeds), number=1, repeat=3)
    ours_seconds = seconds(lambda: refops.scatter_nd_update(x, indices, updates, "add"), number=3)
    print(
        f"refops.scatter_nd_update, add: {theirs / ours_seconds:.0f} x the speed of onnx.reference"
    )


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (standard, memory, phases, grown, exhaustive, failing, distinct, oracle)
    }
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
