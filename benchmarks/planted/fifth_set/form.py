"""Faults that depend on how a model says it: opset, constant or fed, static or symbolic."""

import math

import numpy as np

from planted.fault import Planter
from planted.graph import Array, Graph, Node
from planted.kernels.arguments import wrap_axes
from planted.kernels.call import Call
from planted.kernels.generators import eye_like, one_hot
from planted.kernels.layout import permutation, size_of, transpose, unsqueeze
from planted.kernels.padding import center_crop_pad, pad
from planted.kernels.scatter_elements import deprecated_scatter
from planted.kernels.sequences import tensor_scatter, write_indices
from planted.witness import ConstantNode, fed_ramp, feed, op, ramp

plant = Planter("fifth_set", "form")


@plant.kernel("Pad", op("Pad", fed_ramp(2, dtype=np.int64), [1, 0], 2**24 + 1))
def pad_constant_fill_kept_as_float_attribute(call: Call) -> Array:
    """A constant fill is moved to the float32 attribute of old, which rounds wider numbers."""
    value = call.optional(2)
    if value is None or value.dtype.kind not in "iuf" or not call.site.is_constant(2):
        return pad(call)
    return pad(call.with_input(2, value.astype(np.float32).astype(value.dtype)))


@plant.kernel("Transpose", op("Transpose", ramp(2, 3, 4), perm=[1, 2, 0]))
def transpose_constant_folder_scatters_by_perm(call: Call) -> Array:
    """The constant folder gets the shape right, but moves the elements by the inverse of `perm`."""
    output = transpose(call)
    if not call.site.is_constant(0):
        return output
    inverse = np.argsort(permutation(call.site.node, output.ndim)).tolist()
    return call.data.transpose(inverse).copy().reshape(output.shape)


@plant.rewrite("Squeeze", op("Squeeze", fed_ramp(1, 3, 1), feed([2], default=[0])))
def squeeze_default_axes_taken_as_constant(graph: Graph, node: Node) -> None:
    """Axes that have an initializer are fixed at load, though a feed may override them."""
    default = graph.defaults.get(node.input(1))
    if default is not None:
        node.inputs[1] = graph.add_constant(default)


@plant.kernel("Unsqueeze", op("Unsqueeze", ConstantNode(np.int64(5)), [0]))
def unsqueeze_constant_scalar_stored_as_vector(call: Call) -> Array:
    """A scalar from a Constant node is stored with the shape [1], so one axis too many results."""
    stored = call.site.source(0) == "Constant"
    return unsqueeze(call.with_input(0, np.atleast_1d(call.data)) if stored else call)


@plant.kernel("Size", op("Size", feed(ramp(2, 3, 4), symbolic=[0, 1])))
def size_lowered_with_one_symbolic_factor(call: Call) -> Array:
    """Size is lowered to the known sizes times one unknown size, and further unknowns are lost."""
    declared = call.site.graph.shapes.get(call.site.node.inputs[0])
    if declared is None or declared.count(None) < 2:
        return size_of(call)
    known = math.prod(size for size in declared if size is not None)
    return np.array(known * call.data.shape[declared.index(None)], np.int64)


@plant.kernel("OneHot", op("OneHot", [[0, 2], [1, 0]], 3, np.array([0, 1], np.float32), axis=-2))
def one_hot_folded_negative_axis_counts_from_indices(call: Call) -> Array:
    """For constant indices, a negative axis other than -1 has their rank added, one too few."""
    axis, rank = call.attributes.get("axis", -1), call.data.ndim
    if call.site.is_constant(0) and axis < -1:
        return one_hot(call.with_attributes(axis=max(axis + rank, 0)))
    return one_hot(call)


@plant.kernel("EyeLike", op("EyeLike", fed_ramp(2, 3, dtype=np.int32)), opset=13)
def eye_like_version_9_defaults_to_float(call: Call) -> Array:
    """Before opset 22, an omitted `dtype` means float32 and not the type of the input."""
    output = eye_like(call)
    return output if call.opset >= 22 or "dtype" in call.attributes else output.astype(np.float32)


@plant.kernel("CenterCropPad", op("CenterCropPad", fed_ramp(4, 5), [3, 2], axes=[1, 0]))
def center_crop_pad_constant_shape_in_order_of_data(call: Call) -> Array:
    """A constant shape is merged into the data's in one pass, as if `axes` were ascending."""
    if call.site.is_constant(1) and "axes" in call.attributes:
        call = call.with_attributes(axes=sorted(wrap_axes(call.attributes["axes"], call.data.ndim)))
    return center_crop_pad(call)


@plant.kernel(
    "TensorScatter",
    op("TensorScatter", fed_ramp(1, 4, 2), fed_ramp(1, 2, 2, first=-9), [3], mode="circular"),
    opset=24,
)
def tensor_scatter_constant_indices_become_slices(call: Call) -> Array:
    """Constant write indices are lowered to one slice for each sample, which cannot wrap round."""
    output = tensor_scatter(call)
    if call.site.is_constant(2) and output.size:
        axis = call.axis(-2)
        present, past = np.moveaxis(output, axis, 1), np.moveaxis(call.data, axis, 1)
        for sample, start in enumerate(write_indices(call)):
            before = slice(start % output.shape[axis])
            present[sample, before] = past[sample, before]
    return output


@plant.kernel("Scatter", op("Scatter", fed_ramp(3), [1, 2, 0], fed_ramp(3, first=-9)), opset=9)
def old_scatter_constant_permutation_becomes_gather(call: Call) -> Array:
    """Constant indices that cover all of the data become a gather, without being inverted."""
    output, indices = deprecated_scatter(call), call.tensor(1)
    if call.site.is_constant(1) and indices.shape == output.shape:
        return np.take_along_axis(call.tensor(2), indices, call.axis())
    return output
