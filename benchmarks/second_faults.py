"""Accept one planted fault in a baseline, plant a second, and see whether the gate lets it pass.

    python benchmarks/second_faults.py [--profile P] [--seed N] [--per-operator N] [OPERATOR ...]

The pairs are drawn from the planted faults of one operator. Each trial is three real commands:
write the baseline, check the same build, and check the build with the second fault.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import fault_pairs
import planted
from refops_conformance.backends.onnx_model import to_model
from refops_conformance.evaluate.expectation import Returns
from refops_conformance.evaluate.trial import declared
from refops_conformance.evaluate.verdict import Verdict, judge
from refops_conformance.graph import BackendError, ErrorKind, Outcome
from refops_conformance.graph.tensors import to_array, to_tensor
from refops_conformance.run.plan import plan
from refops_conformance.run.prepared import prepared_cases
from refops_conformance.run.settings import Selection

RESULTS = ("caught", "changes no case", "MISSED", "FALSE ALARM")


def status(op: str, profile: str, options: dict[str, str], *words: str) -> int:
    command = [sys.executable, "-m", "refops_conformance", "check", "--backend", "fault_pairs"]
    command += [f"-o{key}={value}" for key, value in options.items()]
    command += ["--op", op, "--profile", profile, *words]
    return subprocess.run(command, cwd=Path(__file__).parent, capture_output=True).returncode


def outcome_of(model: fault_pairs.Paired, feeds: dict[str, planted.graph.Array]) -> Outcome:
    try:
        return tuple(map(to_tensor, map(np.asarray, model.run(feeds))))
    except Exception as error:
        is_refusal = isinstance(error, NotImplementedError)
        return BackendError(ErrorKind.UNSUPPORTED if is_refusal else ErrorKind.RAISED, "")


def changes_a_case(op: str, profile: str, first: str, kind: str, second: str) -> bool:
    """Ask without the gate: does a case give something else now, which is not the right answer?"""
    for unit in plan(Selection(ops=[op], profile=profile)):
        graph, builds = None, []
        for case, expectation in prepared_cases(unit, seed=0):
            if not isinstance(expectation, Returns):
                continue
            if case.graph is not graph:
                graph, model = case.graph, to_model(declared(case, expectation))
                builds = [fault_pairs.prepare(model, first, kind, each) for each in ("", second)]
            feeds = {p.name: to_array(t) for p, t in zip(graph.inputs, case.feeds, strict=True)}
            then, now = (outcome_of(build, feeds) for build in builds)
            if now != then and judge(expectation, now) is not Verdict.PASS:
                return True
    return False


def trial(op: str, profile: str, first: str, kind: str, second: str) -> str:
    options = {"first": first, "kind": kind}
    with tempfile.TemporaryDirectory() as folder:
        file, report = f"{folder}/baseline.toml", ("--report", f"{folder}/report")
        if status(op, profile, options, "--write-baseline", file):
            raise SystemExit(f"no baseline could be written for {options}")
        if status(op, profile, options, "--baseline", file, *report):
            return "FALSE ALARM"
        options["second"] = second
        if status(op, profile, options, "--baseline", file, "--fail-fast", *report) == 1:
            return "caught"
    return "MISSED" if changes_a_case(op, profile, first, kind, second) else "changes no case"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops", nargs="*", default=sorted({f.op for f in planted.FAULTS.values()}))
    parser.add_argument("--profile", default="standard")
    parser.add_argument("--seed", type=int, default=0, help="of the choice of pairs")
    parser.add_argument("--per-operator", type=int, default=1, help="pairs of each kind")
    asked = parser.parse_args()
    choice, totals = random.Random(asked.seed), Counter[tuple[str, str]]()
    for op in asked.ops:
        names = [fault.name for fault in planted.FAULTS.values() if fault.op == op]
        for kind in [*fault_pairs.KINDS] * asked.per_operator:
            first, second = choice.sample(names, 2)
            result = trial(op, asked.profile, first, kind, second)
            totals[kind, result] += 1
            print(f"{result:16} {kind:21} {first} + {second}", flush=True)
    print(f"\n{'':21}" + "".join(f"{result:>17}" for result in RESULTS))
    for kind in fault_pairs.KINDS:
        print(f"{kind:21}" + "".join(f"{totals[kind, result]:17}" for result in RESULTS))
    return int(any(count for (_, result), count in totals.items() if result.isupper()))


if __name__ == "__main__":
    sys.exit(main())
