"""--profile hunt."""

from contextlib import closing

import pytest

from command import check, refops
from refops_conformance.evaluate.trial import declared
from refops_conformance.isolation.supervisor import Limits, Supervisor
from refops_conformance.isolation.wire import LaunchSpec
from refops_conformance.run.alone import run_alone
from refops_conformance.run.plan import Unit
from refops_conformance.run.prepared import prepared_cases
from refops_conformance.search.hunt import Hunt
from refops_conformance.spec.random import Random
from runtimes import installed

HUNT = ("--profile", "hunt")


def test_it_ends_at_its_time_limit_and_saves_what_it_finds_as_cases(tmp_path):
    fault = ("-o", "fault=slice_chain_joined_on_two_names_of_one_axis")
    ran = check(tmp_path, "planted", *fault, *HUNT, "--op", "onnx.Slice", "--time-limit", "6")
    assert (ran.status, ran.report["stopped"]) == (1, "")
    replay = ("--cases", "report/findings")
    assert check(tmp_path, "planted", *fault, *replay, report=None).status == 1
    assert check(tmp_path, "planted", *replay, report=None).status == 0
    assert refops(tmp_path, "report", "report", report="again").status == 1


@pytest.mark.parametrize(
    "backend", ["onnxruntime", pytest.param("onnxoptimizer", marks=installed("onnxoptimizer"))]
)
def test_a_worker_tells_how_the_optimiser_changed_each_graph(backend):
    prepared = list(prepared_cases(Unit("onnx.Transpose", "grown", 0), 0))
    with closing(Supervisor(LaunchSpec(backend, watches=True), Limits())) as supervisor:
        run_alone(prepared, supervisor, float("inf"), 9)
    changed = dict(supervisor.changes)
    assert 5 < len(changed) < len({each.case.graph for each in prepared})
    assert changed.keys() <= {declared(*each) for each in prepared}
    assert any(word.startswith("Transpose@0 Transpose") for own in changed.values() for word in own)


def test_only_a_graph_with_a_new_change_is_varied():
    cases = [each.case for each in prepared_cases(Unit("onnx.Pad", "grown", 0), 0)]
    first, second = [
        c for c in cases if c.feeds and not c.graph.defaults and len(c.feeds[0].data) > 99
    ][::9][:2]
    hunt = Hunt()
    hunt.learn(first, {"a change"})
    hunt.learn(second, {"a change"})
    feeds = [feed for case in hunt.cases("onnx.Pad", Random.seeded("")) for feed in case.feeds]
    assert feeds.count(first.feeds[0]) > 10
    assert feeds.count(second.feeds[0]) < 2


@pytest.mark.parametrize(
    ("backend", "words", "said"),
    [
        ("onnxruntime", (), "--time-limit"),
        ("onnxruntime", ("--time-limit", "1", "--model", "m.onnx"), "does not apply to a model"),
        ("onnxruntime", ("--time-limit", "1", "--op", "getitem"), "an operator of ONNX"),
    ],
)
def test_a_hunt_that_cannot_be_is_refused(tmp_path, backend, words, said):
    ran = check(tmp_path, backend, *HUNT, *words)
    assert ran.status == 2
    assert said in ran.output
