"""The OpenVINO and TensorFlow dialects against the real engines, on seeded valid inputs.

The draws keep clear of the faults of OpenVINO's CPU plugin, some of which would end the process.
Those are in PLUGIN_FAULTS of test_openvino.py.
"""

import numpy as np
import pytest

from oracle.arrays import assert_same, numbered
from refops import UnspecifiedResult
from refops.dialects import openvino, tensorflow
from refops_conformance.backends.telemetry import switch_off_telemetry
from runtimes import installed


def draw_shape(rng, least_rank=1, most_rank=4):
    return tuple(rng.integers(1, 5, rng.integers(least_rank, most_rank + 1)).tolist())


def draw_data(rng):
    return numbered(draw_shape(rng), 1).astype(rng.choice(["int32", "float32"]))


def draw_axis(rng, data):
    return int(rng.integers(-data.ndim, data.ndim))


def resized(shape, axis, *lengths):
    axis %= len(shape)
    return (*shape[:axis], *lengths, *shape[axis + 1 :])


def gather(rng):
    data = draw_data(rng)
    axis = draw_axis(rng, data)
    batch, size = int(rng.integers(axis % data.ndim + 1)), data.shape[axis]
    if batch and len(data) == 1:
        return gather(rng)
    indices = rng.integers(-size, size, data.shape[:batch] + draw_shape(rng, 0, 2))
    if -data.ndim <= batch - indices.ndim < 0 and rng.integers(2):
        batch -= indices.ndim
    return (data, indices, axis), {"batch_dims": batch}


def gather_nd(rng):
    data = draw_data(rng)
    batch = int(rng.integers(data.ndim))
    sizes = np.array(data.shape[batch : rng.integers(batch, data.ndim) + 1])
    shape = data.shape[:batch] + draw_shape(rng, 0, 2) + sizes.shape
    return (data, rng.integers(-sizes, sizes, shape)), {"batch_dims": batch}


def gather_elements(rng):
    data = draw_data(rng)
    axis = draw_axis(rng, data)
    size, shape = data.shape[axis], resized(data.shape, axis, rng.integers(1, 6))
    return (data, rng.integers(-size, size, shape)), {"axis": axis}


def scatter_update(rng):
    data = draw_data(rng)
    axis = draw_axis(rng, data)
    count = int(rng.integers(data.shape[axis])) + 1
    shape = [(count,), (count, 1), (1, count)][rng.integers(3)]
    indices = rng.choice(data.shape[axis], shape, replace=False)
    updates = numbered(resized(data.shape, axis, *shape), 1000).astype(data.dtype)
    return (data, indices, updates, axis), {}


def scatter_elements_update(rng):
    data = draw_data(rng)
    axis = draw_axis(rng, data)
    reduction = str(rng.choice(["none", "sum", "prod", "min", "max", "mean"]))
    size, shape = data.shape[axis], rng.integers(1, np.add(data.shape, 1))
    shape[axis] = 1 if reduction == "none" else rng.integers(1, 5)
    updates = rng.integers(1 if reduction == "mean" else -9, 10, shape).astype(data.dtype)
    inputs = (data, rng.integers(-size, size, shape), updates, axis)
    return inputs, {"reduction": reduction, "use_init_val": bool(rng.integers(2))}


def roll(rng):
    data = draw_data(rng)
    axes = rng.integers(-data.ndim, data.ndim, draw_shape(rng, 0, 1))
    return (data, rng.integers(-9, 10, axes.shape), axes), {}


def variadic_split(rng):
    data = draw_data(rng)
    axis = draw_axis(rng, data)
    cuts = np.sort(rng.integers(data.shape[axis] + 1, size=rng.integers(4)))
    lengths = np.diff([0, *cuts, data.shape[axis]])
    if rng.integers(2):
        lengths[rng.integers(len(lengths))] = -1
    return (data, axis, lengths), {}


def pad(rng):
    data = draw_data(rng)
    mode, sizes = (
        str(rng.choice(["constant", "edge", "reflect", "symmetric"])),
        np.array(data.shape),
    )
    begins, ends = rng.integers(-((sizes - 1) // 2), sizes + (mode != "reflect"), (2, data.ndim))
    value = [data.dtype.type(-7)] if mode == "constant" and rng.integers(2) else []
    return (data, begins, ends, *value), {"pad_mode": mode}


def on_the_cpu_plugin(name, inputs, attributes):
    switch_off_telemetry()
    import openvino as ov
    from openvino import opset12

    data, *others = map(np.asarray, inputs)
    nodes = [opset12.parameter(data.shape, data.dtype), *map(opset12.constant, others)]
    if name == "pad":  # its builder takes the mode before the value
        node = opset12.pad(*nodes[:3], attributes["pad_mode"], *nodes[3:])
    else:
        node = getattr(opset12, name)(*nodes, **attributes)
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
    compiled = ov.compile_model(ov.Model(node.outputs(), nodes[:1]), "CPU", settings)
    return compiled([data]).to_tuple()


@installed("openvino")
@pytest.mark.parametrize(
    "draw",
    [
        gather,
        gather_nd,
        gather_elements,
        scatter_update,
        scatter_elements_update,
        roll,
        variadic_split,
        pad,
    ],
)
def test_openvino_agrees(draw):
    rng = np.random.default_rng(0)
    for _ in range(16):
        inputs, attributes = draw(rng)
        try:
            expected = getattr(openvino, draw.__name__)(*inputs, **attributes)
        except UnspecifiedResult as unspecified:
            assert unspecified.rule.endswith("/mean-of-many")  # noqa: PT017
            expected = unspecified.result
        actual = on_the_cpu_plugin(draw.__name__, inputs, attributes)
        pieces = expected if isinstance(expected, tuple) else (expected,)
        for piece, due in zip(actual, pieces, strict=True):
            assert_same(piece, due)


@installed("tensorflow")
def test_tensorflow_agrees():
    switch_off_telemetry()
    import tensorflow as tf

    rng = np.random.default_rng(0)
    for _ in range(200):
        (data, indices, axis), attributes = gather(rng)
        indices = np.asarray(indices % data.shape[axis])
        actual = tf.raw_ops.GatherV2(params=data, indices=indices, axis=axis, **attributes)
        assert_same(np.asarray(actual), tensorflow.gather(data, indices, axis, **attributes))
