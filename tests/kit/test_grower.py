"""Grown graphs are valid and varied, survive files and scripts, and find faults of graphs."""

import base64
import zlib
from collections import Counter, defaultdict

import ml_dtypes
import numpy as np
import onnx
import pytest

import planted
from command import check
from refops_conformance.backends.onnx_model import to_model
from refops_conformance.evaluate.trial import declared
from refops_conformance.evaluate.verdict import Verdict, judge
from refops_conformance.formats.cases import read_cases
from refops_conformance.formats.reproducers import render_cases
from refops_conformance.graph.bodies import bodies_of, every_node
from refops_conformance.graph.tensors import to_array, to_tensor
from refops_conformance.operators import SPELLINGS
from refops_conformance.reports.repro.model_text import model_lines
from refops_conformance.run.plan import Unit
from refops_conformance.run.prepared import prepared_cases
from refops_conformance.search.catalogue import AS_ONNX
from refops_conformance.spec.builder import inputs_of
from refops_conformance.spec.cases import open_case
from refops_conformance.spec.record import Role
from refops_conformance.triage.shrink import EvaluatedCase, shrink
from refops_conformance.triage.vocabulary import TRAITS

FAMILIES = ("grown", "motifs", "subgraphs", "quantised")
OPS = [op for op in AS_ONNX if op.startswith("onnx.")]


@pytest.fixture(scope="module")
def grown():
    units = [Unit(op, f, 0, most_cases=25) for f in FAMILIES for op in OPS if f in AS_ONNX[op]]
    found = defaultdict(list)
    for unit in units:
        found[unit.family] += prepared_cases(unit, seed=11)
    return found


def graphs(prepared):
    return list({each.case.graph: each for each in prepared}.values())


@pytest.mark.parametrize("family", FAMILIES)
def test_an_independent_runtime_gives_the_oracles_answer(grown, family):
    assert len(graphs(grown[family])) > 300
    for case, expectation in grown[family]:
        assert 2 <= len([*every_node(case.graph.nodes)]) <= 20
        model = to_model(declared(case, expectation))
        onnx.checker.check_model(model)
        ports = zip(case.graph.inputs, case.feeds, strict=True)
        outputs = planted.prepare(model).run({p.name: to_array(feed).copy() for p, feed in ports})
        verdict = judge(expectation, tuple(map(to_tensor, outputs)))
        assert verdict is Verdict.PASS, onnx.printer.to_text(model)


def test_graphs_share_values_compute_arguments_and_run_at_several_sizes(grown):
    seen, sizes = Counter(), defaultdict(set)
    for case, _ in grown["grown"]:
        sizes[case.graph].add(tuple(feed.shape for feed in case.feeds))
    for graph, shapes in sizes.items():
        made = {name for node in graph.nodes for name in node.outputs}
        taken = Counter(name for node in graph.nodes for name in {*node.inputs} & made)
        seen["shared"] += max(taken.values(), default=0) > 1
        seen["inner output"] += any(port.name in taken for port in graph.outputs)
        seen["computed"] += any(made & {*inputs_of(node, Role.LIST)} for node in graph.nodes)
        seen["sizes"] += len(shapes) > 1
        seen["large"] += len(graph.nodes) > 12
    assert min(seen.values()) > len(sizes) / 40, seen
    assert {node.op for graph in sizes for node in graph.nodes} >= {*OPS}


def test_motifs_try_each_coincidence_in_several_ways(grown):
    seen = Counter()
    for case, _ in graphs(grown["motifs"]):
        nodes = case.graph.nodes
        makers = {name: node for node in nodes for name in node.outputs}
        pairs = {(makers[n].op, node.op) for node in nodes for n in node.inputs if n in makers}
        seen["readers"] += max(Counter(a for a, _ in pairs).values(), default=0) > 4
        seen["makers"] += max(Counter(b for _, b in pairs).values(), default=0) > 3
        seen["twins"] += max(Counter((node.op, node.inputs[0]) for node in nodes).values()) > 5
        seen["bodies"] += any(map(bodies_of, nodes))
    assert min(seen.values()) > len(graphs(grown["motifs"])) / 25, seen


def test_each_size_of_element_meets_two_wide_axes():
    cases = prepared_cases(Unit("onnx.Transpose", "element_sizes", 0), seed=11)
    data = [to_array(case.feeds[0]) for case, _ in cases]
    assert {a.itemsize for a in data if a.ndim > 1 and min(a.shape[-2:]) > 16} == {1, 2, 4, 8}


def test_bodies_read_the_iteration_and_functions_refer_to_attributes(grown):
    nodes = [node for each in graphs(grown["subgraphs"]) for node in each.case.graph.nodes]
    counts = Counter(node.op for node in nodes if bodies_of(node))
    assert counts.keys() == {"onnx.If", "onnx.Loop", "onnx.Scan", "onnx.Function"}
    loops = [bodies_of(node)["body"] for node in nodes if node.op == "onnx.Loop"]
    counting = [b for b in loops if any(b.inputs[0].name in node.inputs for node in b.nodes)]
    assert len(counting) > len(loops) / 2
    functions = [f for each in grown["subgraphs"] for f in to_model(declared(*each)).functions]
    assert any(function.attribute for function in functions)
    assert any(function.attribute_proto for function in functions)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_case_file_and_a_script_have_the_very_model(grown, family, tmp_path):
    sample = graphs(grown[family])[::4]
    (tmp_path / "all.json").write_text(render_cases(case for case, _ in sample))
    for read, (case, expectation) in zip(read_cases([tmp_path / "all.json"]), sample, strict=True):
        graph = declared(case, expectation)
        script = {"onnx": onnx, "np": np, "zlib": zlib, "base64": base64, "ml_dtypes": ml_dtypes}
        exec("\n".join(model_lines(graph)), script)
        models = (to_model(graph), to_model(declared(read, expectation)), script["model"])
        assert len(set(map(onnx.printer.to_text, models))) == 1


def test_a_shrinker_can_take_any_body_away(grown):
    for case, _ in graphs(grown["subgraphs"])[::12]:
        start = EvaluatedCase.of(case)
        assert start.traits <= TRAITS
        small = shrink(start, lambda _: True, 60).case
        assert len(small.graph.nodes) == 1
        assert not bodies_of(small.graph.nodes[0])


def test_a_fault_of_a_body_is_shown_with_one_and_replays(tmp_path):
    fault = ("-o", "fault=slice_in_then_branch_sets_shape_of_if")
    ran = check(tmp_path, "planted", *fault, "--op", "onnx.Slice", "--fail-fast")
    finding = ran.report["findings"][0]
    assert "  then_branch():" in finding["call"]
    replay = ("--cases", f"report/{finding['reproducer']}")
    assert check(tmp_path, "planted", *fault, *replay, report=None).status == 1
    assert check(tmp_path, "planted", *replay, report=None).status == 0


def test_a_baseline_may_name_a_family_that_is_gone(tmp_path):
    words = ("--profile", "smoke", "--op", "tile")
    assert check(tmp_path, "planted", *words, "--write-baseline", "b.toml").status == 0
    text = (tmp_path / "b.toml").read_text()
    assert "grown" in text
    (tmp_path / "b.toml").write_text(text.replace("grown", "neighbours"))
    assert check(tmp_path, "planted", *words, "--baseline", "b.toml").status == 0


GROWING = {
    "onnx.Tile": lambda n: (np.zeros(1024, "float32"), [n]),
    "onnx.Gather": lambda n: (np.zeros((1, 1024), "float32"), [0] * n),
    "onnx.GatherND": lambda n: (np.zeros((1, 1024), "float32"), [[0]] * n),
    "onnx.Add": lambda n: (np.zeros(1024, "float32"), np.zeros((n, 1), "float32")),
}


@pytest.mark.parametrize("op", GROWING)
def test_a_size_at_which_a_grown_graph_would_fill_the_memory_is_left_out(monkeypatch, op):
    def with_rows(count):
        data, other = (to_tensor(np.asarray(each)) for each in GROWING[op](count))
        return open_case(op, data, {SPELLINGS[op].parameters[1]: other})

    cases = [with_rows(2), with_rows(1025), with_rows(1024)]
    monkeypatch.setattr("refops_conformance.run.prepared.generated", lambda *_: iter(cases))
    kept = {
        family: [case for case, _ in prepared_cases(Unit("onnx.Tile", family, 0), seed=0)]
        for family in ("grown", "arguments")
    }
    assert kept == {"grown": [cases[0], cases[2]], "arguments": cases}


def test_a_lowering_that_passes_the_size_limit_does_not_end_the_run(monkeypatch):
    unit = Unit("tensorflow.TensorStridedSliceUpdate", "grown", 0)
    monkeypatch.setattr("refops_conformance.run.prepared._MOST_GROWN_ELEMENTS", 20)
    assert len([*prepared_cases(unit, 0, opset=17)]) > 30
