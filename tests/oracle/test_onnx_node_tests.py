"""ONNX's own node tests for these operators, loaded from the onnx package."""

import numpy as np
import pytest
from onnx.helper import get_attribute_value

from node_tests import node_tests
from refops.dialects import onnx

FUNCTIONS = {"Slice": onnx.slice, "ScatterND": onnx.scatter_nd, "Trilu": onnx.trilu}


@pytest.mark.parametrize("op", FUNCTIONS)
def test_node_tests(op):
    tests = node_tests(op)
    assert len(tests) >= 5
    for test in tests:
        (node,) = test.model.graph.node
        attributes = {a.name: get_attribute_value(a) for a in node.attribute}
        attributes = {k: v.decode() if isinstance(v, bytes) else v for k, v in attributes.items()}
        for inputs, (expected,) in test.data_sets:
            result = FUNCTIONS[op](*inputs, **attributes, opset=test.model.opset_import[0].version)
            np.testing.assert_array_equal(result, expected, err_msg=test.name, strict=True)
