"""ONNX's own node tests for these operators, loaded from the onnx package."""

import numpy as np
import pytest
from onnx.helper import get_attribute_value

from node_tests import node_tests
from oracle.arrays import assert_same
from oracle.onnx_calls import OPERATORS, Call, evaluate
from refops.dialects import onnx

FUNCTIONS = {
    "Slice": (onnx.slice, 5),
    "ScatterND": (onnx.scatter_nd, 5),
    "Trilu": (onnx.trilu, 5),
    "Gather": (onnx.gather, 4),
    "GatherND": (onnx.gather_nd, 3),
    "GatherElements": (onnx.gather_elements, 3),
    "ScatterElements": (onnx.scatter_elements, 5),
}


def attributes_of(node):
    attributes = {a.name: get_attribute_value(a) for a in node.attribute}
    return {k: v.decode() if isinstance(v, bytes) else v for k, v in attributes.items()}


@pytest.mark.parametrize("op", FUNCTIONS)
def test_node_tests(op):
    tests, (function, least) = node_tests(op), FUNCTIONS[op]
    assert len(tests) >= least
    for test in tests:
        (node,) = test.model.graph.node
        attributes = attributes_of(node)
        for inputs, (expected,) in test.data_sets:
            result = function(*inputs, **attributes, opset=test.model.opset_import[0].version)
            np.testing.assert_array_equal(result, expected, err_msg=test.name, strict=True)


@pytest.mark.parametrize("op", OPERATORS)
def test_node_tests_of_data_movement(op):
    tests = node_tests(op)
    assert tests
    for test in tests:
        (node,) = test.model.graph.node
        opset = test.model.opset_import[0].version
        for inputs, expected in test.data_sets:
            given = iter(inputs)
            arrays = [np.asarray(next(given)) if name else None for name in node.input]
            results = evaluate(Call(op, opset, arrays, attributes_of(node), len(node.output)))
            for result, due in zip(results, expected, strict=True):
                assert_same(result, np.asarray(due))
