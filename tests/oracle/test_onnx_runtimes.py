"""The operators that move data against two runtimes, except where the text overrules one."""

import random

import numpy as np
import onnxruntime
import pytest
from onnx import defs
from onnx.reference import ReferenceEvaluator

import refops
from oracle.arrays import assert_same
from oracle.onnx_calls import OPERATORS, draw, evaluate, model_and_feeds


def run_onnxruntime(call):
    model, feeds = model_and_feeds(call)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def run_reference(call):
    if call.op == "Scatter":  # which it lacks, and which ONNX calls the same operator
        call = call._replace(op="ScatterElements", opset=11)
    model, feeds = model_and_feeds(call)
    return ReferenceEvaluator(model).run(None, feeds)


def onnxruntime_departs(call, result):
    match call.op:
        case "NonZero":  # it gives a scalar one row, and the text none
            return call.inputs[0].ndim == 0
        case "Squeeze":  # it takes an empty list of axes for one that is not provided
            return call.inputs[1] is not None and call.inputs[1].size == 0
        case "Pad":  # it refuses some empty results, which need no element to repeat
            return result.size == 0 and call.attributes["mode"] != "constant"
    return False


def reference_departs(call, result):
    match call.op:
        case "Flatten":  # it leaves the second length to NumPy, which cannot find it beside a 0
            return len(result) == 0
        case "OneHot":  # it fails on a depth of shape [1], which the text allows
            return call.inputs[1].ndim == 1
        case "Squeeze" | "Unsqueeze":  # it applies the attribute's axes one after another
            return call.opset < 13 and call.inputs[1] is not None and call.inputs[1].size > 1
        case "Pad":  # it refuses to reflect an empty axis even by 0
            return result.size == 0 and call.attributes["mode"] == "reflect"
    return False


@pytest.mark.parametrize("op", OPERATORS)
@pytest.mark.parametrize(
    ("run", "departs"),
    [(run_onnxruntime, onnxruntime_departs), (run_reference, reference_departs)],
    ids=["onnxruntime", "reference"],
)
def test_agreement(op, run, departs):
    rng, compared = random.Random(op), 0
    for _ in range(400 if op == "Pad" else 100):
        dtype = rng.choice([np.float32, np.int64]) if op == "Range" else np.float32
        call = draw(op, rng, dtype)
        try:
            results = evaluate(call)
        except (refops.InvalidArgument, refops.UnspecifiedResult):
            continue
        if call.opset <= defs.onnx_opset_version() and not departs(call, results[0]):
            for result, theirs in zip(results, run(call), strict=True):
                assert_same(result, np.asarray(theirs))
            compared += 1
    assert compared >= 20
