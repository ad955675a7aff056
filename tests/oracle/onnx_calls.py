"""Seeded calls of the ONNX operators that move data, and the one-node model of each."""

import re
from typing import NamedTuple

import numpy as np
from onnx import helper

from refops.dialects import onnx
from refops.dialects.onnx_schemas import NEWEST_OPSET, SCHEMAS


class Call(NamedTuple):
    op: str
    opset: int
    inputs: list
    attributes: dict
    outputs: int = 1


def function_of(op):
    return getattr(onnx, re.sub(r"(?<=[a-z])(?=[A-Z])", "_", op).lower())


def evaluate(call):
    """Return the oracle's outputs, calling it as the kit does."""
    function, keywords = function_of(call.op), {**call.attributes, "opset": call.opset}
    if call.op == "Split":
        return list(function(*call.inputs, **keywords, outputs=call.outputs))
    if call.op == "Concat":
        return [function(call.inputs, **keywords)]
    return [function(*call.inputs, **keywords)]


def model_and_feeds(call):
    inputs, attributes = list(call.inputs), dict(call.attributes)
    since, names = _ATTRIBUTES_BEFORE.get(call.op, (0, ()))
    if call.opset < since:
        given = zip(names, inputs[1:], strict=False)
        attributes |= {name: value.tolist() for name, value in given if value is not None}
        del inputs[1:]
    while inputs[-1] is None:
        inputs.pop()
    names = ["" if value is None else f"x{i}" for i, value in enumerate(inputs)]
    feeds = {name: value for name, value in zip(names, inputs, strict=True) if name}
    node = helper.make_node(call.op, names, [f"y{i}" for i in range(call.outputs)])
    for name, value in attributes.items():
        node.attribute.append(
            helper.make_attribute(name, value, attr_type=_INTS if value == [] else None)
        )
    ports = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in feeds.items()
    ]
    results = [helper.make_empty_tensor_value_info(name) for name in node.output]
    graph = helper.make_graph([node], "g", ports, results)
    opsets = [helper.make_opsetid("", call.opset)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10), feeds


def draw(op, rng, dtype=np.float32, opset=None):
    """Return a call that is most often valid, at opset 7 or later unless one is given."""
    if opset is None:
        schema = SCHEMAS[op]
        opsets = [max(v, 7) for v in schema.versions if v < (schema.until or NEWEST_OPSET + 1)]
        opset = rng.choice(opsets)

    def data(shape, first=1):
        return np.arange(first, first + np.prod(shape, dtype=int)).reshape(shape).astype(dtype)

    return Call(op, opset, *_DRAWS[op](rng, data, opset))


def _shape(rng, least=0, most=3):
    return [rng.choice([0, 1, 1, 2, 2, 3, 3, 4, 5]) for _ in range(rng.randint(least, most))]


def _ints(values):
    return np.array(values, np.int64)


def _axis(rng, rank):
    return rng.randrange(-rank, rank)


def _axes(rng, rank):
    return [a - rng.choice([0, rank]) for a in rng.sample(range(rank), rng.randint(0, rank))]


def _flags(rng, shape):
    return np.array([rng.random() < 0.5 for _ in np.ndindex(*shape)], bool).reshape(shape)


def _narrowed(rng, shape):
    return [rng.choice([1, size, size]) for size in shape[rng.randint(0, len(shape)) :]]


def _split(rng, data, opset):
    shape, count = _shape(rng, 1), rng.randint(1, 4)
    axis, lengths = _axis(rng, len(shape)), [rng.randint(0, 3) for _ in range(count)]
    if rng.random() < 0.5:
        shape[axis] = sum(lengths)
        return [data(shape), _ints(lengths)], {"axis": axis}, count
    shape[axis] = rng.randint(0, 12) if opset >= 18 else count * lengths[0]
    return [data(shape)], {"axis": axis} | ({"num_outputs": count} if opset >= 18 else {}), count


def _concat(rng, data, opset):
    shape, inputs = _shape(rng, 1), []
    axis = _axis(rng, len(shape))
    for i in range(rng.randint(1, 3)):
        shape[axis] = rng.randint(0, 3)
        inputs.append(data(shape, 1 + 200 * i))
    return inputs, {"axis": axis}


def _pad(rng, data, opset):
    shape = _shape(rng, 1)
    axes = _ints(_axes(rng, len(shape))) if opset >= 18 and rng.random() < 0.4 else None
    count = len(shape if axes is None else axes)
    pads = _ints([rng.choice([-2, -1, 0, 0, 0, 1, 1, 2, 7]) for _ in range(2 * count)])
    mode = rng.choice(["constant", "reflect", "edge", "wrap"][: 4 if opset >= 19 else 3])
    return [data(shape), pads, rng.choice([None, data([], 999)]), axes], {"mode": mode}


def _center_crop_pad(rng, data, opset):
    shape = _shape(rng, 1)
    attributes = {"axes": axes} if (axes := _axes(rng, len(shape))) else {}
    return [data(shape), _ints([rng.randint(0, 7) for _ in axes or shape])], attributes


def _tile(rng, data, opset):
    shape = _shape(rng)
    return [data(shape), _ints([rng.choice([0, 1, 1, 2, 2, 3]) for _ in shape])], {}


def _expand(rng, data, opset):
    shape = _shape(rng)
    return [data(_narrowed(rng, shape)), _ints(_narrowed(rng, shape))], {}


def _where(rng, data, opset):
    shape = _shape(rng)
    condition, x, y = (_narrowed(rng, shape) for _ in range(3))
    return [_flags(rng, condition), data(x), data(y, 200)], {}


def _transpose(rng, data, opset):
    shape = _shape(rng, 0, 4)
    perm = rng.sample(range(len(shape)), len(shape))
    return [data(shape)], {"perm": perm} if perm and rng.random() < 0.8 else {}


def _reshape(rng, data, opset):
    shape = _shape(rng)
    new = rng.sample(shape, len(shape)) + [1] * rng.randint(0, 1)
    for special in (0, -1):
        if new and rng.random() < 0.4:
            new[rng.randrange(len(new))] = special
    return [data(shape), _ints(new)], {"allowzero": rng.randint(0, 1)} if opset >= 14 else {}


def _flatten(rng, data, opset):
    shape = _shape(rng, 0, 4)
    return [data(shape)], {"axis": rng.randint(-len(shape), len(shape))}


def _squeeze(rng, data, opset):
    shape = _shape(rng, 0, 4)
    axes = _axes(rng, len(shape))
    for axis in axes:
        shape[axis] = 1
    return [data(shape), rng.choice([None, _ints(axes), _ints(axes)])], {}


def _unsqueeze(rng, data, opset):
    shape = _shape(rng, 0, 4)
    axes = _axes(rng, len(shape))
    return [data(shape[len(axes) :]), _ints(axes)], {}


def _shape_of(rng, data, opset):
    names = [name for name in ("start", "end") if opset >= 15 and rng.random() < 0.7]
    return [data(_shape(rng, 0, 4))], {name: rng.randint(-6, 6) for name in names}


def _range(rng, data, opset):
    dtype = data([]).dtype
    unit = 1 if dtype.kind == "i" else rng.choice([1, 0.25, 0.1])
    numbers = rng.randint(-9, 9), rng.randint(-9, 9), rng.randint(-4, 4)
    return [np.array(number * unit).astype(dtype) for number in numbers], {}


def _non_zero(rng, data, opset):
    x = data(shape := _shape(rng))
    x[_flags(rng, shape)] = 0
    if x.size and x.dtype.kind == "f":
        x.flat[rng.randrange(x.size)] = rng.choice([np.nan, -0.0, np.inf])
    return [x], {}


def _compress(rng, data, opset):
    x = data(_shape(rng, 1))
    attributes = {"axis": _axis(rng, x.ndim)} if rng.random() < 0.7 else {}
    size = x.shape[attributes["axis"]] if attributes else x.size
    return [x, _flags(rng, [rng.choice([size, rng.randint(0, size + 1)])])], attributes


def _one_hot(rng, data, opset):
    shape, kind = _shape(rng, 0, 2), rng.choice([np.int64, np.float32])
    indices = [rng.randint(-6 if opset >= 11 else 0, 6) for _ in np.ndindex(*shape)]
    depth = np.full(rng.choice([(), (1,)]), rng.randint(0, 5), kind)
    inputs = [np.array(indices, kind).reshape(shape), depth, data([2], 3)]
    return inputs, {"axis": _axis(rng, len(shape) + 1)}


def _eye_like(rng, data, opset):
    dtype = {"dtype": rng.choice([1, 6, 7, 11, 13])} if rng.random() < 0.5 else {}
    return [data(_shape(rng, 2, 2))], {"k": rng.randint(-5, 5), **dtype}


def _reverse_sequence(rng, data, opset):
    shape, batch = _shape(rng, 2), rng.randint(0, 1)
    lengths = _ints([rng.randint(0, shape[1 - batch]) for _ in range(shape[batch])])
    return [data(shape), lengths], {"batch_axis": batch, "time_axis": 1 - batch}


def _depth_to_space(rng, data, opset):
    (n, c, h, w), block = _shape(rng, 4, 4), rng.randint(1, 3)
    mode = {"mode": rng.choice(["DCR", "CRD"])} if opset >= 11 else {}
    return [data([n, c * block**2, h, w])], {"blocksize": block, **mode}


def _space_to_depth(rng, data, opset):
    (n, c, h, w), block = _shape(rng, 4, 4), rng.randint(1, 3)
    mode = {"mode": rng.choice(["DCR", "CRD"])} if opset >= 28 else {}
    return [data([n, c, h * block, w * block])], {"blocksize": block, **mode}


def _tensor_scatter(rng, data, opset):
    shape, mode = _shape(rng, 2, 4), rng.choice(["linear", "circular"])
    axis = rng.randrange(1, len(shape))
    count = rng.randint(0, shape[axis])
    last = shape[axis] - count if mode == "linear" else 12
    starts = rng.choice([None, *[_ints([rng.randint(0, last) for _ in range(shape[0])])] * 3])
    update = data([*shape[:axis], count, *shape[axis + 1 :]], 700)
    return [data(shape), update, starts], {"axis": axis - rng.choice([0, len(shape)]), "mode": mode}


def _scatter(rng, data, opset):
    shape = [size + 1 for size in _shape(rng, 1)]
    axis, some = _axis(rng, len(shape)), [rng.randint(1, min(size, 2)) for size in shape]
    indices = _ints([rng.randrange(shape[axis]) for _ in np.ndindex(*some)]).reshape(some)
    return [data(shape), indices, data(some, 700)], {"axis": axis}


_INTS = 7  # AttributeProto.INTS, which an empty list does not show
_ATTRIBUTES_BEFORE = {
    "Pad": (11, ("pads", "value")),
    "Split": (13, ("split",)),
    "Squeeze": (13, ("axes",)),
    "Unsqueeze": (13, ("axes",)),
}
_DRAWS = {
    "CenterCropPad": _center_crop_pad,
    "Compress": _compress,
    "Concat": _concat,
    "DepthToSpace": _depth_to_space,
    "Expand": _expand,
    "EyeLike": _eye_like,
    "Flatten": _flatten,
    "NonZero": _non_zero,
    "OneHot": _one_hot,
    "Pad": _pad,
    "Range": _range,
    "Reshape": _reshape,
    "ReverseSequence": _reverse_sequence,
    "Scatter": _scatter,
    "Shape": _shape_of,
    "Size": lambda rng, data, opset: ([data(_shape(rng))], {}),
    "SpaceToDepth": _space_to_depth,
    "Split": _split,
    "Squeeze": _squeeze,
    "TensorScatter": _tensor_scatter,
    "Tile": _tile,
    "Transpose": _transpose,
    "Unsqueeze": _unsqueeze,
    "Where": _where,
}
OPERATORS = list(_DRAWS)
