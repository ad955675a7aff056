"""Which planted faults `standard` finds under several seeds, and which families find the rare ones.

    python benchmarks/payoff.py [--seeds N] [--json FILE]

The kill table runs the kit once for each fault, which takes hours. Here one process generates a
seed's cases once, and judges each against the faults that it could wake. Nothing is shrunk or
confirmed, and a fault is dropped once enough cases have shown it.
"""

import argparse
import contextlib
import itertools
import json
import multiprocessing
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import onnx

from planted import FAULTS, CompiledModel, Fault
from planted.functions import bind_attributes
from planted.graph import Graph, Node
from planted.inference import FULLER_RULES
from planted.runtime import Hooks
from refops_conformance.backends.onnx_model import to_model
from refops_conformance.evaluate.expectation import Returns
from refops_conformance.evaluate.trial import declared
from refops_conformance.evaluate.verdict import Verdict, judge
from refops_conformance.graph.bodies import every_node
from refops_conformance.graph.tensors import to_array, to_tensor
from refops_conformance.run.plan import plan
from refops_conformance.run.prepared import PreparedCase, prepared_cases
from refops_conformance.run.settings import Selection, cores

ENOUGH = 6  # graphs that show a fault; with fewer it is rare


class Score(NamedTuple):
    """Of one seed. A unit is named "operator/family/number"."""

    shown_by: dict[str, list[str]]  # by fault, the unit of each graph that showed it
    seconds: dict[str, float]  # by unit, to generate its cases and their answers


def is_only_a_rewrite(hooks: Hooks) -> bool:
    return hooks in (Hooks(rewrites=hooks.rewrites), Hooks({}, FULLER_RULES, hooks.rewrites))


def _operators(hooks: Hooks) -> set[str]:
    """Return those without which the fault does nothing."""
    rules = (op for op, rule in hooks.shape_rules.items() if rule is not FULLER_RULES.get(op))
    calls = ["Function"] * (hooks.bind_attributes is not bind_attributes)
    return {f"onnx.{op}" for op in (*hooks.kernels, *hooks.rewrites, *rules, *calls)}


def _state(graph: Graph) -> list[object]:
    """Return what a rewrite could change."""
    nodes = [
        (node.op, [*node.inputs], node.outputs, node.captures, [*node.attributes])
        for node in graph.nodes
    ]
    attributes = [value for node in graph.nodes for value in node.attributes.values()]
    values = [_state(each) if type(each) is Graph else repr(each) for each in attributes]
    constants = [(name, array.tobytes()) for name, array in graph.constants.items()]
    return [nodes, values, constants, [*graph.outputs], [*graph.defaults], {**graph.shapes}]


class _Fired(Exception):
    pass


def firing(model: onnx.ModelProto, faults: Sequence[Fault]) -> list[Fault]:
    """Return the rewrites that change the model. It is loaded once for all that do not."""
    found: list[Fault] = []
    for has_rules, group in itertools.groupby(faults, lambda fault: bool(fault.hooks.shape_rules)):
        waiting = list(group)

        def watch(graph: Graph, node: Node, waiting: list[Fault] = waiting) -> None:
            offered = [fault for fault in waiting if node.op in fault.hooks.rewrites]
            before = _state(graph) if offered else None
            for fault in offered:
                found.append(fault)  # should it raise
                fault.hooks.rewrites[node.op](graph, node)
                if _state(graph) != before:
                    raise _Fired
                found.pop()

        watching = {op: watch for fault in waiting for op in fault.hooks.rewrites}
        while waiting:
            count = len(found)
            with contextlib.suppress(Exception):  # a fault's own, or the runtime's refusal
                CompiledModel(model, Hooks({}, FULLER_RULES if has_rules else {}, watching))
            if len(found) == count:
                break
            waiting.remove(found[-1])
    return found


def fails(hooks: Hooks, model: onnx.ModelProto, cases: Iterable[PreparedCase]) -> bool:
    try:
        compiled = CompiledModel(model, hooks)
        for case, expectation in cases:
            for _ in range(case.runs):
                feeds = [to_array(feed).copy() for feed in case.feeds]
                outputs = tuple(map(to_tensor, compiled.run(feeds)))
                is_wrong = judge(expectation, outputs) not in (Verdict.PASS, Verdict.DISPUTED)
                if is_wrong or tuple(map(to_tensor, feeds)) != case.feeds:
                    return True
    except NotImplementedError:
        return False
    except Exception:  # it rejects a valid case
        return True
    return False


def score(seed: int) -> Score:
    result = Score({name: [] for name in FAULTS}, {})
    ordered = sorted(FAULTS.values(), key=lambda fault: bool(fault.hooks.shape_rules))
    left = {f.name: (f, _operators(f.hooks), is_only_a_rewrite(f.hooks)) for f in ordered}
    for unit in plan(Selection(seed=seed)):
        name, started = "/".join(map(str, unit[:3])), time.process_time()
        cases = [each for each in prepared_cases(unit, seed) if type(each.expectation) is Returns]
        result.seconds[name] = time.process_time() - started
        for _, group in itertools.groupby(cases, _compiled_as):
            alike = list(group)
            ops = {node.op for node in every_node(alike[0].case.graph.nodes)}
            met = [(f, is_rewrite) for f, own, is_rewrite in left.values() if own & ops]
            model = to_model(declared(*alike[0]))
            others = [fault for fault, is_rewrite in met if not is_rewrite]
            for fault in others + firing(model, [f for f, is_rewrite in met if is_rewrite]):
                if fails(fault.hooks, model, alike):
                    if fails(Hooks(), model, alike):
                        raise SystemError(f"seed {seed}: {name} fails without any fault")
                    result.shown_by[fault.name].append(name)
                    if len(result.shown_by[fault.name]) == ENOUGH:
                        del left[fault.name]
    return result


def _compiled_as(each: PreparedCase) -> Any:
    assert isinstance(each.expectation, Returns)
    return id(each.case.graph), [len(output.shape) for output in each.expectation.outputs]


def print_scores(scores: Sequence[Score]) -> None:
    credit: defaultdict[str, float] = defaultdict(float)
    seconds: defaultdict[str, float] = defaultdict(float)
    misses: Counter[str] = Counter()
    for seed, (shown_by, took) in enumerate(scores):
        missed = [name for name, units in shown_by.items() if not units]
        rare = [units for units in shown_by.values() if 0 < len(units) < ENOUGH]
        found = len(shown_by) - len(missed)
        share = found / len(shown_by)
        print(f"seed {seed}: {found} of {len(shown_by)} found ({share:.1%}), {len(rare)} rarely")
        misses.update(missed)
        for units in rare:
            for unit in units:
                credit[unit.split("/")[1]] += 1 / len(units) / len(scores)
        for unit, each in took.items():
            seconds[unit.split("/")[1]] += each / len(scores)
    print(f"\n{'family':24}{'rare faults':>12}{'seconds to generate':>21}")
    for family in sorted(seconds, key=lambda family: (-credit[family], -seconds[family]))[:20]:
        print(f"{family:24}{credit[family]:12.1f}{seconds[family]:21.1f}")
    print("\nseeds  that miss")
    for name, count in misses.most_common():
        print(f"{count:5}  {name}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--json", type=Path, help="keep which units showed each fault")
    asked = parser.parse_args()
    with multiprocessing.Pool(cores()) as pool:
        scores = pool.map(score, range(asked.seeds), chunksize=1)
    if asked.json:
        asked.json.write_text(json.dumps([each._asdict() for each in scores]))
    print_scores(scores)
