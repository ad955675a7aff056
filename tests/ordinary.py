"""Ordinary one-node cases of each operator, on which a planted fault is mostly right."""

import functools
import math

import numpy as np

from planted.witness import ConstantNode, fed_ramp, feed, op, ramp, split

INT64_MIN = -(2**63)


def ordinary_operand(rng, values):
    return [np.asarray, np.asarray, feed, feed, ConstantNode][rng.integers(5)](values)


def ordinary_data(rng, lowest_rank):
    shape = rng.integers(2, 7, rng.integers(lowest_rank, 5)).tolist()
    data = ramp(*shape, dtype=rng.choice(["float32", "float32", "float16", "int32", "int64"]))
    return data, feed(data, symbolic=[0] if rng.random() < 0.25 else [])


def ordinary_slice(rng):
    data, fed = ordinary_data(rng, 1)
    cuts = []
    for axis in rng.permutation(data.ndim)[: rng.integers(1, 3)]:
        size = data.shape[axis]
        start, end = sorted(rng.choice(size + 1, 2, replace=False))
        step = rng.choice([1, 1, 1, 2, -1])
        if step < 0:
            start, end = end - 1, start - 1 if start else INT64_MIN
        elif end < size and rng.random() < 0.3:
            end -= size
        cuts.append((start, end, axis - data.ndim * (rng.random() < 0.2), step))
    return op("Slice", fed, *(ordinary_operand(rng, column) for column in np.array(cuts).T))


def ordinary_scatter(rng):
    data, fed = ordinary_data(rng, 1)
    depth = rng.integers(1, data.ndim + 1)
    addressed = data.shape[:depth]
    numbers = rng.permutation(math.prod(addressed))[: rng.integers(1, 4)]
    indices = np.stack(np.unravel_index(numbers, addressed), axis=-1)
    if rng.random() < 0.2:
        indices[0] -= addressed
    updates = fed_ramp(len(indices), *data.shape[depth:], dtype=data.dtype, first=-20)
    reduction = [None, None, None, "none", "add", "mul", "max", "min"][rng.integers(8)]
    return op("ScatterND", fed, ordinary_operand(rng, indices), updates, reduction=reduction)


def ordinary_trilu(rng):
    _, fed = ordinary_data(rng, 2)
    k = [ordinary_operand(rng, rng.integers(-2, 3))] if rng.random() < 0.75 else []
    return op("Trilu", fed, *k, upper=[None, 0, 1][rng.integers(3)])


def ordinary_axis(rng, data):
    return int(rng.integers(data.ndim) - data.ndim * (rng.random() < 0.2))


def ordinary_indices(rng, positions, sizes, dtypes=("int64", "int64", "int32")):
    if rng.random() < 0.2:
        positions = positions - sizes * rng.integers(2, size=positions.shape)
    return ordinary_operand(rng, np.asarray(positions, rng.choice(dtypes)))


def ordinary_gather(rng):
    data, fed = ordinary_data(rng, 1)
    axis = ordinary_axis(rng, data)
    positions = rng.integers(data.shape[axis], size=rng.integers(1, 5, rng.integers(3)))
    return op("Gather", fed, ordinary_indices(rng, positions, data.shape[axis]), axis=axis)


def ordinary_gather_nd(rng):
    data, fed = ordinary_data(rng, 1)
    batch_dims = int(rng.integers(data.ndim)) if rng.random() < 0.5 else 0
    sizes = np.array(data.shape[batch_dims : rng.integers(batch_dims, data.ndim) + 1])
    shape = (*data.shape[:batch_dims], *rng.integers(1, 4, rng.integers(3)), len(sizes))
    indices = ordinary_indices(rng, rng.integers(sizes, size=shape), sizes, ["int64"])
    return op("GatherND", fed, indices, batch_dims=batch_dims or None)


def ordinary_elements(rng):
    """Return data, an axis, and positions that address no element twice."""
    data, fed = ordinary_data(rng, 1)
    axis = ordinary_axis(rng, data)
    kept = [slice(rng.integers(1, size + 1) if rng.random() < 0.2 else size) for size in data.shape]
    kept[axis] = slice(rng.integers(1, data.shape[axis] + 1))
    return data, fed, axis, rng.random(data.shape).argsort(axis)[tuple(kept)]


def ordinary_gather_elements(rng):
    data, fed, axis, positions = ordinary_elements(rng)
    indices = ordinary_indices(rng, positions, data.shape[axis])
    return op("GatherElements", fed, indices, axis=axis or None)


def ordinary_scatter_elements(rng):
    data, fed, axis, positions = ordinary_elements(rng)
    indices = ordinary_indices(rng, positions, data.shape[axis])
    updates = fed_ramp(*positions.shape, dtype=data.dtype, first=-20)
    # onnxruntime has no reductions for float16, and the reference warns when they overflow.
    choices = 4 if data.dtype == np.float16 else 8
    reduction = [None, None, None, "none", "add", "mul", "max", "min"][rng.integers(choices)]
    return op("ScatterElements", fed, indices, updates, axis=axis, reduction=reduction)


def ordinary_split(rng):
    data, fed = ordinary_data(rng, 1)
    axis = ordinary_axis(rng, data)
    size = data.shape[axis]
    if rng.random() < 0.4:
        count = size if rng.random() < 0.3 else 2
        return split(count, fed, axis=axis, num_outputs=count)
    points = sorted({0, size, *rng.integers(1, size, 2)})
    return split(len(points) - 1, fed, ordinary_operand(rng, np.diff(points)), axis=axis)


def ordinary_concat(rng):
    data, fed = ordinary_data(rng, 1)
    axis = ordinary_axis(rng, data)
    others = [-data.take(range(rng.integers(1, 3)), axis) for _ in range(rng.integers(1, 4))]
    return op("Concat", fed, *(ordinary_operand(rng, other) for other in others), axis=axis)


def ordinary_pad(rng):
    data, fed = ordinary_data(rng, 1)
    mode = [None, "constant", "edge", "reflect", "wrap"][rng.integers(5)]
    axes = [[ordinary_axis(rng, data)]] if rng.random() < 0.25 else []
    pads = rng.integers(2 if mode == "reflect" else 3, size=2 * (len(axes) or data.ndim))
    value = ordinary_operand(rng, data.dtype.type(7)) if mode == "constant" else None
    return op("Pad", fed, ordinary_operand(rng, pads), value, *axes, mode=mode)


def ordinary_reshape(rng):
    data, fed = ordinary_data(rng, 2)
    targets = [[-1], [0, -1], [-1, data.shape[-1]], data.shape[::-1], [1, data.size]]
    return op("Reshape", fed, ordinary_operand(rng, targets[rng.integers(5)]))


def ordinary_squeeze(rng):
    data, _ = ordinary_data(rng, 1)
    axis = ordinary_axis(rng, data)
    axes = [ordinary_operand(rng, [axis])] if rng.random() < 0.7 else []
    return op("Squeeze", feed(np.expand_dims(data, axis)), *axes)


def ordinary_expand(rng):
    data, _ = ordinary_data(rng, 1)
    thin = feed(data.take([0], ordinary_axis(rng, data)))
    return op("Expand", thin, ordinary_operand(rng, [2] * rng.integers(2) + list(data.shape)))


def ordinary_range(rng):
    start, delta = rng.integers(-5, 6), rng.choice([1, 1, 2, 3, -1, -2])
    numbers = [start, start + np.sign(delta) * rng.integers(1, 12), delta]
    typed = np.array(numbers, rng.choice(["int64", "int32", "float32"]))
    return op("Range", *(ordinary_operand(rng, number) for number in typed))


def ordinary_where(rng):
    data, fed = ordinary_data(rng, 1)
    condition = rng.random(data.shape[rng.integers(data.ndim) :]) < 0.5
    other = -data if rng.random() < 0.5 else data.dtype.type(0)
    return op("Where", ordinary_operand(rng, condition), fed, ordinary_operand(rng, other))


def ordinary_compress(rng):
    data, fed = ordinary_data(rng, 1)
    axis = ordinary_axis(rng, data) if rng.random() < 0.7 else None
    length = (data.size if axis is None else data.shape[axis]) - (rng.random() < 0.2)
    return op("Compress", fed, ordinary_operand(rng, rng.random(length) < 0.5), axis=axis)


def ordinary_one_hot(rng):
    depth = rng.integers(2, 7)
    positions = rng.integers(depth, size=rng.integers(1, 5, rng.integers(1, 3)))
    values = ordinary_operand(rng, np.float32([0, 1] if rng.random() < 0.7 else [2, 5]))
    indices, axis = ordinary_indices(rng, positions, depth), [None, 0, 1, -1][rng.integers(4)]
    return op("OneHot", indices, ordinary_operand(rng, depth), values, axis=axis)


def ordinary_eye_like(rng):
    k, dtype = [None, None, 0, 1, -1][rng.integers(5)], [None, 1, 7][rng.integers(3)]
    return op("EyeLike", fed_ramp(*rng.integers(2, 7, 2)), k=k, dtype=dtype)


def ordinary_reverse_sequence(rng):
    shape, time = rng.integers(2, 7, rng.choice([2, 2, 3, 3, 3, 4])), int(rng.integers(2))
    lengths = ordinary_operand(rng, rng.integers(1, shape[time] + 1, shape[1 - time]))
    return op("ReverseSequence", fed_ramp(*shape), lengths, time_axis=time, batch_axis=1 - time)


def ordinary_blocks(op_type, rng):
    block, deep = int(rng.integers(2, 4)), op_type == "DepthToSpace"
    shape = rng.integers(1, 4, 4) * ([1, block**2, 1, 1] if deep else [1, 1, block, block])
    fed = feed(ramp(*shape), symbolic=[0] if rng.random() < 0.25 else [])
    mode = [None, "DCR", "CRD"][rng.integers(3)] if deep else None
    return op(op_type, fed, blocksize=block, mode=mode)


def ordinary_center_crop_pad(rng):
    data, fed = ordinary_data(rng, 1)
    axes = rng.permutation(data.ndim)[: rng.integers(1, 3)].tolist()
    return op("CenterCropPad", fed, ordinary_operand(rng, rng.integers(1, 9, len(axes))), axes=axes)


def ordinary_tensor_scatter(rng):
    data, fed = ordinary_data(rng, 3)
    room, mode = data.shape[-2], [None, "linear", "circular"][rng.integers(3)]
    length = rng.integers(1, room + 1)
    starts = rng.integers(2 * room if mode == "circular" else room - length + 1, size=len(data))
    indices = [ordinary_operand(rng, starts)] if rng.random() < 0.8 else []
    return op("TensorScatter", fed, feed(-data[..., :length, :]), *indices, mode=mode)


def ordinary_deprecated_scatter(rng):
    data, fed, axis, positions = ordinary_elements(rng)
    updates = fed_ramp(*positions.shape, dtype=data.dtype, first=-20)
    return op("Scatter", fed, ordinary_operand(rng, positions), updates, axis=axis)


def ordinary_simple(op_type, rng):
    data, fed = ordinary_data(rng, 1)
    axis = ordinary_axis(rng, data)
    operands, attributes = {
        "Tile": ([fed, ordinary_operand(rng, rng.integers(1, 4, data.ndim))], {}),
        "Transpose": ([fed], {"perm": rng.permutation(data.ndim).tolist()}),
        "Flatten": ([fed], {"axis": axis}),
        "Unsqueeze": ([fed, ordinary_operand(rng, [axis])], {}),
        "Shape": ([fed], {"start": axis or None}),
        "Size": ([fed], {}),
        "NonZero": ([feed(data * (rng.random(data.shape) < 0.5))], {}),
    }[op_type]
    return op(op_type, *operands, **attributes)


ORDINARY = {
    "onnx.Slice": ordinary_slice,
    "onnx.ScatterND": ordinary_scatter,
    "onnx.Trilu": ordinary_trilu,
    "onnx.Gather": ordinary_gather,
    "onnx.GatherND": ordinary_gather_nd,
    "onnx.GatherElements": ordinary_gather_elements,
    "onnx.ScatterElements": ordinary_scatter_elements,
    "onnx.Split": ordinary_split,
    "onnx.Concat": ordinary_concat,
    "onnx.Pad": ordinary_pad,
    "onnx.Reshape": ordinary_reshape,
    "onnx.Squeeze": ordinary_squeeze,
    "onnx.Expand": ordinary_expand,
    "onnx.Range": ordinary_range,
    "onnx.Where": ordinary_where,
    "onnx.Compress": ordinary_compress,
    "onnx.OneHot": ordinary_one_hot,
    "onnx.EyeLike": ordinary_eye_like,
    "onnx.ReverseSequence": ordinary_reverse_sequence,
    "onnx.CenterCropPad": ordinary_center_crop_pad,
    "onnx.TensorScatter": ordinary_tensor_scatter,
    "onnx.Scatter": ordinary_deprecated_scatter,
    **{
        f"onnx.{name}": functools.partial(ordinary_blocks, name)
        for name in ("DepthToSpace", "SpaceToDepth")
    },
    **{
        f"onnx.{name}": functools.partial(ordinary_simple, name)
        for name in ("Tile", "Transpose", "Flatten", "Unsqueeze", "Shape", "Size", "NonZero")
    },
}
# From and to, for operators whose ordinary cases are not valid in all of opsets 18 to 24.
ORDINARY_OPSETS = {"onnx.Pad": (19, 25), "onnx.TensorScatter": (24, 25), "onnx.Scatter": (9, 11)}
