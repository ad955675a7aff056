"""Run the kit, and ONNX's own node tests, against each planted fault.

    python benchmarks/kill_table.py [--whole] [--seed N] [SET, KIND OR FAULT ...]

A fault meets the part of `standard` that belongs to its operator, or with --whole all of it.
"""

import argparse
import os
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

import planted
from node_tests import node_tests
from refops_conformance.engine.run import run
from refops_conformance.engine.settings import Settings, cores
from refops_conformance.reports.wording import cause_title
from refops_conformance.results import Report


class Row(NamedTuple):
    fault: str
    by_node_tests: bool
    report: Report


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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*")
    parser.add_argument("--whole", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--causes", action="store_true", help="list the findings of each fault")
    asked = parser.parse_args()
    os.chdir(Path(__file__).parent)  # where the workers find `planted`
    faults = [
        fault
        for fault in planted.FAULTS.values()
        if not asked.only or {fault.name, fault.kind, fault.set_name} & set(asked.only)
    ]
    by_node_tests = {fault.name: node_tests_catch(fault.name, fault.op) for fault in faults}

    def check(name: str) -> Row:
        ops = [] if asked.whole or not name else [planted.FAULTS[name].op]
        settings = Settings(
            backend="planted", options={"fault": name}, ops=ops, seed=asked.seed, jobs=1
        )
        return Row(name, by_node_tests.get(name, False), run(settings).report)

    totals: Counter[tuple[str, str]] = Counter()
    with ThreadPoolExecutor(cores()) as threads:
        control = threads.submit(check, "") if not asked.only else None
        print(f"{'fault':58} {'kind':8} {'node tests':10} {'findings':>8} {'failed cases':>12}")
        for fault, row in zip(faults, threads.map(check, by_node_tests), strict=True):
            findings = row.report.findings
            print(
                f"{fault.name:58} {fault.kind:8} {'killed' if row.by_node_tests else '-':10} "
                f"{len(findings) or 'MISSED':>8} {row.report.counts.failed:12,}",
                flush=True,
            )
            for finding in findings if asked.causes else ():
                cause = finding.cause
                print(f"    {finding.verdict} {cause_title(cause)} {cause.any_of} {cause.dtypes}")
            for group in (fault.kind, fault.set_name, "all"):
                totals[group, "faults"] += 1
                totals[group, "node tests"] += row.by_node_tests
                totals[group, "refops"] += bool(findings)
                totals[group, "1 or 2 findings"] += 1 <= len(findings) <= 2

    columns = ("faults", "node tests", "refops", "1 or 2 findings")
    print(f"\n{'':12}" + "".join(f"{column:>17}" for column in columns))
    for group in sorted({group for group, _ in totals}, key=lambda name: (name == "all", name)):
        print(f"{group:12}" + "".join(f"{totals[group, column]:17}" for column in columns))
    false_alarms = len(control.result().report.findings) if control else 0
    if control:
        print(f"findings without a fault: {false_alarms}")
    return int(bool(false_alarms) or totals["all", "refops"] < len(faults))


if __name__ == "__main__":
    sys.exit(main())
