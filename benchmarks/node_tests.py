"""ONNX's own node tests, which the onnx package builds when their modules are imported."""

import importlib

from onnx.backend.test.case import node
from onnx.backend.test.case.test_case import TestCase

_MODULES = {"CenterCropPad": "center_crop_pad", "Range": "rangeop"}


def node_tests(op_type: str) -> list[TestCase]:
    """Return the one-node tests of an operator. `collect_testcases` would build them all."""
    importlib.import_module(f"{node.__name__}.{_MODULES.get(op_type, op_type.lower())}")
    return [
        test
        for test in node._NodeTestCases
        if test.model is not None and [n.op_type for n in test.model.graph.node] == [op_type]
    ]
