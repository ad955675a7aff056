"""The sets that hold graph faults only. `test_planted_witnesses.py` checks each one as well."""

import numpy as np
import onnx
import pytest

import planted
from planted.inference import FULLER_RULES
from planted.loader import load
from planted.shapes import SHAPE_RULES, propagate_shapes

SET_SIZES = {
    "sixth_set": 44,
    "seventh_set": 40,
    "eighth_set": 36,
    "ninth_set": 36,
    "tenth_set": 40,
    "eleventh_set": 40,
    "twelfth_set": 30,
}
GRAPH_FAULTS = {name: f for name, f in planted.FAULTS.items() if f.set_name in SET_SIZES}


def node_count(nodes):
    bodies = [a.g for node in nodes for a in node.attribute if a.HasField("g")]
    return len(nodes) + sum(node_count(body.node) for body in bodies)


@pytest.mark.parametrize(("set_name", "size"), SET_SIZES.items())
def test_set_is_complete(set_name, size):
    kinds = [fault.kind for fault in GRAPH_FAULTS.values() if fault.set_name == set_name]
    assert kinds == ["context"] * size


@pytest.mark.parametrize("name", GRAPH_FAULTS)
def test_witness_is_a_small_graph(name):
    model = GRAPH_FAULTS[name].witness().model
    nodes = [*model.graph.node, *(node for each in model.functions for node in each.node)]
    assert 2 <= node_count(nodes) <= 6


def test_fuller_shape_rules_are_sound_on_every_witness():
    for fault in planted.FAULTS.values():
        model, feeds = fault.witness()
        graph = load(model)
        propagate_shapes(graph, SHAPE_RULES | FULLER_RULES)
        names = [n for node in model.graph.node for n in node.output if n in graph.shapes]
        del model.graph.output[:]
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
        for name, result in zip(names, planted.prepare(model).run(feeds[0]), strict=True):
            sizes = zip(graph.shapes[name], np.shape(result), strict=True)
            assert all(inferred in (None, actual) for inferred, actual in sizes), fault.name
