"""Run the kit, and ONNX's own node tests, against each planted fault.

    python benchmarks/kill_table.py [--seed N] [--causes] [--baselines] [SET, KIND OR FAULT ...]

A fault meets the part of `standard` that belongs to its operator, as in `refops-check --backend
planted -o fault=NAME --op OP`. If that misses a fault of several nodes, it also meets the graphs
that `standard` has for the other operators. The cases are generated once for all faults.
"""

import argparse
import gc
import math
import multiprocessing
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

import planted
from node_tests import node_tests
from refops_conformance.evaluate.pins import Pins
from refops_conformance.formats.baseline import Baseline
from refops_conformance.isolation.supervisor import Limits, Supervisor
from refops_conformance.isolation.wire import LaunchSpec
from refops_conformance.results import BackendInfo, BaselineEntry, Report
from refops_conformance.run.build import Build
from refops_conformance.run.checking import WorkItem, check_unit
from refops_conformance.run.gate import Gate
from refops_conformance.run.plan import Unit, plan
from refops_conformance.run.prepared import PreparedCase, prepared_cases
from refops_conformance.run.settings import Selection, cores
from refops_conformance.run.tally import Rules
from refops_conformance.run.totals import RunTotals
from refops_conformance.search.catalogue import AS_ONNX
from refops_conformance.triage.confirm import Rerunner

COLUMNS = ("faults", "node tests", "refops", "1 or 2 findings")
Units: TypeAlias = Sequence[tuple[Unit, list[PreparedCase]]]


class Row(NamedTuple):
    by_node_tests: bool
    report: Report
    baseline_holds: bool | None  # under the next seed


def node_tests_catch(fault: str, op: str) -> bool:
    """Compare as ONNX's runner does: dtype, shape, and values within its tolerance."""
    for test in node_tests(op.removeprefix("onnx.")):
        assert test.model is not None
        for inputs, expected in test.data_sets or ():
            try:
                actual = planted.prepare(test.model, fault=fault).run([np.array(x) for x in inputs])
                for got, wanted in zip(actual, map(np.asarray, expected), strict=True):
                    np.testing.assert_allclose(got, wanted, test.rtol, test.atol, strict=True)
            except Exception:  # a test that raises has failed
                return True
    return False


@cache
def standard(op: str, seed: int) -> Units:
    units = plan(Selection(ops=[op], seed=seed))
    return [(unit, list(prepared_cases(unit, seed))) for unit in units]


@cache
def graphs(seed: int) -> Units:
    generated = (unit for unit in plan(Selection(seed=seed)) if unit.cases is None)
    units = [unit for unit in generated if AS_ONNX[unit.op][unit.family].is_context]
    return [(unit, list(prepared_cases(unit, seed))) for unit in units]


def check(
    fault: str, op: str, seed: int, baseline: Sequence[BaselineEntry] = (), units: Units = ()
) -> Report:
    backend = LaunchSpec("planted", (("fault", fault),), (str(Path(__file__).parent),))
    with (
        closing(Build(backend, Limits())) as build,
        closing(Supervisor(backend, Limits())) as rerunner,
    ):
        gate = Gate(Rerunner(rerunner, math.inf), Baseline([*baseline]))
        totals = RunTotals(Selection(ops=[op], seed=seed), gate)
        for unit, cases in units or standard(op, seed):
            totals.enter(unit, check_unit(WorkItem(unit, seed, Rules()), cases, build, Pins()))
    return totals.result([], backend=BackendInfo("planted", "")).report


def score(op: str, seed: int, baselines: bool, fault: str) -> Row:
    report, holds = check(fault, op, seed), None
    if fault and not report.findings and planted.FAULTS[fault].kind == "context":
        report = check(fault, op, seed, units=graphs(seed))
    elif baselines and report.findings:
        holds = not check(fault, op, seed + 1, [f.cause for f in report.findings]).new_findings
    return Row(node_tests_catch(fault, op), report, holds)


def print_row(name: str, row: Row, causes: bool) -> None:
    kind = planted.FAULTS[name].kind if name else ""
    findings = len(row.report.findings) or ("MISSED" if name else 0)
    print(
        f"{name or '(no fault)':50} {kind:8} {'killed' if row.by_node_tests else '-':10} "
        f"{findings:>8} {row.report.counts.failed:12,}",
        {None: "", True: "baseline holds", False: "BASELINE FAILS"}[row.baseline_holds],
        flush=True,
    )
    for finding in row.report.findings if causes else ():
        print(f"    {finding.title}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--causes", action="store_true", help="list the findings of each fault")
    parser.add_argument("--baselines", action="store_true", help="try them under the next seed")
    asked = parser.parse_args()
    faults = [
        fault
        for fault in planted.FAULTS.values()
        if not asked.only or {fault.name, fault.kind, fault.set_name} & set(asked.only)
    ]
    sums: Counter[tuple[str, str]] = Counter()
    false_alarms = 0
    if any(fault.kind == "context" for fault in faults):
        graphs(asked.seed)
    print(f"{'fault':50} {'kind':8} {'node tests':10} {'findings':>8} {'failed cases':>12}")
    for op in sorted({fault.op for fault in faults}, reverse=True):
        standard.cache_clear()
        for seed in range(asked.seed, asked.seed + 1 + asked.baselines):
            standard(op, seed)
        gc.freeze()
        names = ["", *(fault.name for fault in faults if fault.op == op)]
        with multiprocessing.get_context("fork").Pool(cores()) as pool:
            rows = pool.imap(partial(score, op, asked.seed, asked.baselines), names)
            for name, row in zip(names, rows, strict=True):
                print_row(name, row, asked.causes)
                found = len(row.report.findings)
                if not name:
                    false_alarms += found
                    continue
                for group in (planted.FAULTS[name].kind, planted.FAULTS[name].set_name, "all"):
                    scores = (True, row.by_node_tests, found > 0, 1 <= found <= 2)
                    sums.update((group, c) for c, won in zip(COLUMNS, scores, strict=True) if won)

    print(f"\n{'':12}" + "".join(f"{column:>17}" for column in COLUMNS))
    for group in sorted({group for group, _ in sums}, key=lambda name: (name == "all", name)):
        print(f"{group:12}" + "".join(f"{sums[group, column]:17}" for column in COLUMNS))
    print(f"findings without a fault: {false_alarms}")
    return int(bool(false_alarms) or sums["all", "refops"] < len(faults))


if __name__ == "__main__":
    sys.exit(main())
