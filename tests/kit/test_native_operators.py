"""OpenVINO's own operators and TensorFlow's batches, from the table to the runtime and a script."""

import itertools
import sys

import numpy as np
import pytest

import refops_cases
from refops_conformance.backends.interface import backend_spec
from refops_conformance.evaluate.expectation import Returns, expect
from refops_conformance.evaluate.trial import declared
from refops_conformance.formats.cases import read_cases
from refops_conformance.graph.tensors import tensor_of, to_array, to_tensor
from refops_conformance.reports.repro.calls import Task
from refops_conformance.reports.repro.openvino import openvino
from refops_conformance.run.plan import selected_ops
from refops_conformance.run.settings import Selection
from refops_conformance.search.catalogue import SEARCHED
from refops_conformance.spec.cases import open_case
from refops_conformance.spec.random import Random
from refops_conformance.spec.values import distinct
from refops_conformance.triage.traits import traits_of
from refops_conformance.triage.vocabulary import TRAITS
from runtimes import installed, outcome_of

CASES = read_cases([refops_cases.WRITTEN / "openvino.toml"])
OPS = sorted({case.graph.nodes[0].op for case in CASES})
PLUGIN_FAULTS = ("mean_of_integers_is_rounded_down", "negative_length_becomes_zero")
RIGHT_IN_THE_PLUGIN = [case for case in CASES if not case.name.endswith(PLUGIN_FAULTS)]


def feeds_of(case):
    ports = zip(case.graph.inputs, case.feeds, strict=True)
    return {port.name: to_array(feed).copy() for port, feed in ports}


@pytest.mark.parametrize(
    ("op", "family"),
    [
        *((op, family) for op in OPS for family in ("arguments", "constant_corners")),
        ("tensorflow.GatherV2", "batch_dims"),
    ],
)
def test_drawn_cases_are_native_and_valid_and_have_known_traits(op, family):
    backend, valid = backend_spec(op.partition(".")[0]), 0
    cases = list(SEARCHED[op][family].unit(Random.seeded(op), 0))[::3]
    for case in cases:
        assert backend.runs_natively(case.graph)
        values = {}
        if isinstance(expectation := expect(case, values), Returns):
            valid += 1
            assert traits_of(case, expectation, values) <= TRAITS
    assert valid > 0.6 * len(cases)


@pytest.mark.parametrize(("name", "own"), [("gather", "Gather"), ("split", "VariadicSplit")])
def test_a_plain_name_selects_both_dialects(name, own):
    ops = selected_ops(Selection(backend="openvino", ops=(name,)))
    assert ops == [f"onnx.{name.title()}", f"openvino.{own}"]


def assert_right(name, case):
    model = declared(case, due := expect(case))
    assert tuple(map(to_tensor, outcome_of(name, model, feeds_of(case)))) == due.outputs


@installed("openvino")
@pytest.mark.parametrize("case", RIGHT_IN_THE_PLUGIN, ids=lambda case: case.name)
def test_the_backend_and_a_script_build_each(case):
    assert_right("openvino", case)
    due = expect(case)
    task = Task(declared(case, due), {}, [""], False, False)
    names = {"np": np, "ov": sys.modules["openvino"], "feeds": feeds_of(case)}
    exec("\n".join(itertools.chain(*openvino(task))), names)
    assert tuple(to_tensor(names[y]) for y, _ in task.outputs) == due.outputs


@installed("litert")
def test_litert_is_given_batch_dims():
    data, arguments = distinct("float32", (2, 2)), {"indices": tensor_of([[1], [0]], "int32")}
    assert_right("litert", open_case("tensorflow.GatherV2", data, arguments, axis=1, batch_dims=-1))
