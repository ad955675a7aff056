"""ONNX's own node tests for these operators, loaded from the onnx package."""

import numpy as np
import pytest
from onnx.helper import get_attribute_value

from node_tests import node_tests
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


@pytest.mark.parametrize("op", FUNCTIONS)
def test_node_tests(op):
    tests, (function, least) = node_tests(op), FUNCTIONS[op]
    assert len(tests) >= least
    for test in tests:
        (node,) = test.model.graph.node
        attributes = {a.name: get_attribute_value(a) for a in node.attribute}
        attributes = {k: v.decode() if isinstance(v, bytes) else v for k, v in attributes.items()}
        for inputs, (expected,) in test.data_sets:
            result = function(*inputs, **attributes, opset=test.model.opset_import[0].version)
            np.testing.assert_array_equal(result, expected, err_msg=test.name, strict=True)
