"""Faults that depend on how a model says it: opset, constant or fed, static or symbolic."""

import math
from dataclasses import replace

import numpy as np

from planted.fault import Planter
from planted.graph import Array, Graph, Node
from planted.kernels.blocks import depth_to_space, space_to_depth
from planted.kernels.call import Call
from planted.kernels.generators import one_hot, range_of
from planted.kernels.layout import flatten, reshape, shape_window, squeeze, unsqueeze
from planted.kernels.padding import center_amounts, pad_constant
from planted.kernels.pieces import expand, split_by, split_sizes
from planted.kernels.scatter_elements import deprecated_scatter
from planted.kernels.selection import compress
from planted.kernels.sequences import reverse_sequence, time_axis_of
from planted.witness import fed_ramp, feed, op, ramp, split

plant = Planter("fourth_set", "form")


@plant.kernel("Split", *split(3, fed_ramp(6), [2, 1, 3]))
def split_constant_sizes_judged_equal_by_first(call: Call) -> list[Array]:
    """Sizes known in advance become an equal split if the first times their count is the axis."""
    sizes = split_sizes(call)
    known = "split" in call.attributes or call.site.is_constant(1)
    if known and sizes[0] * len(sizes) == sum(sizes):
        sizes = [sizes[0]] * len(sizes)
    return split_by(call, sizes)


@plant.kernel("Expand", op("Expand", fed_ramp(2, 3), [1, 2, 3]))
def expand_constant_shape_that_adds_only_rank_removed(call: Call) -> Array:
    """With a constant shape, an Expand that repeats nothing is removed, with its new axes."""
    output, site = expand(call), call.site
    static = site.is_constant(1) and site.graph.static_shape(site.node.inputs[0]) is not None
    return call.data.copy() if static and output.size == call.data.size > 0 else output


@plant.kernel("Reshape", op("Reshape", fed_ramp(2, 0), [0, 0], allowzero=1), opset=19)
def reshape_version_19_forgets_allowzero(call: Call) -> Array:
    """The kernel of opsets 19 and 20 was copied from one that predates `allowzero`."""
    return reshape(call.with_attributes(allowzero=0) if call.opset in (19, 20) else call)


@plant.kernel("Flatten", op("Flatten", feed(ramp(2, 3, 4), symbolic=[0, 2]), axis=2))
def flatten_symbolic_on_both_sides_keeps_batch(call: Call) -> Array:
    """With an unknown size on each side of the axis, Flatten is lowered to a Reshape to [0, -1]."""
    axis = call.attributes.get("axis", 1)
    unknown = [call.site.is_dynamic(0, each) for each in range(call.data.ndim)]
    both_sides = any(unknown[:axis]) and any(unknown[axis:])
    return flatten(call.with_attributes(axis=1) if both_sides else call)


@plant.kernel("Squeeze", op("Squeeze", feed(ramp(1, 3, 1), symbolic=[0])))
def squeeze_omitted_axes_resolved_at_load(call: Call) -> Array:
    """Omitted axes are filled in from the declared shape, so a symbolic axis of 1 stays."""
    declared = call.site.graph.shapes.get(call.site.node.inputs[0])
    if call.has("axes", 1) or declared is None:
        return squeeze(call)
    axes = [axis for axis, size in enumerate(declared) if size == 1]
    return squeeze(call.with_attributes(axes=axes))


@plant.kernel("Unsqueeze", op("Unsqueeze", fed_ramp(2, 3), axes=[2, 0]), opset=11)
def unsqueeze_attribute_axes_inserted_as_listed(call: Call) -> Array:
    """Axes given as an attribute are inserted one by one without being sorted first."""
    output = unsqueeze(call)
    if "axes" not in call.attributes:
        return output
    shape = list(call.data.shape)
    for axis in call.attributes["axes"]:
        shape.insert(axis % output.ndim, 1)
    return output.reshape(shape)


@plant.rewrite("Shape", op("Shape", feed(ramp(4, 3), symbolic=[0], default=ramp(2, 3))))
def shape_folded_from_overridable_initializer(graph: Graph, node: Node) -> None:
    """The Shape of an input with a default is folded, though a feed may have another shape."""
    default = graph.defaults.get(node.inputs[0])
    if default is not None:
        node.become("Identity", graph.add_constant(shape_window(node, default.shape)))


@plant.kernel("Range", op("Range", 2**53 + 1, 2**53 + 9, 2))
def range_constant_folder_computes_in_double(call: Call) -> Array:
    """A Range of three int64 constants is folded in doubles, which lose the low bits."""
    output = range_of(call)
    if output.dtype != np.int64 or not all(map(call.site.is_constant, range(3))):
        return output
    start, _, delta = map(float, call.tensors())
    return (start + np.arange(output.size) * delta).astype(np.int64)


@plant.kernel("Compress", op("Compress", fed_ramp(2, 2), [True] * 4))
def compress_constant_keep_all_skips_flattening(call: Call) -> Array:
    """A constant condition that keeps everything removes the node, also if it should flatten."""
    output = compress(call)
    keeps_all = call.site.is_constant(1) and output.size == call.data.size > 0
    return call.data.copy() if keeps_all else output


@plant.kernel("OneHot", op("OneHot", feed([0, 2]), 3, np.array([-1e9, 1], np.float32)))
def one_hot_constant_values_applied_as_scale_and_bias(call: Call) -> Array:
    """Constant float values are applied as hot * (on - off) + off, which can round `on` away."""
    values = call.tensor(2)
    if values.dtype.kind != "f" or not call.site.is_constant(2):
        return one_hot(call)
    off, on = values
    return one_hot(call.with_input(2, np.array([0, 1], values.dtype) * (on - off) + off))


@plant.kernel("ReverseSequence", op("ReverseSequence", fed_ramp(4, 2), [3, 3]))
def reverse_sequence_equal_constant_lengths_flip_axis(call: Call) -> Array:
    """Constant lengths that are all equal are taken to be full, so the whole axis is flipped."""
    output, lengths = reverse_sequence(call), call.integers("sequence_lens", 1)
    if call.site.is_constant(1) and len(lengths) > 1 and min(lengths) == max(lengths) > 1:
        return np.flip(call.data, time_axis_of(call)).copy()
    return output


@plant.kernel(
    "DepthToSpace", op("DepthToSpace", fed_ramp(1, 8, 1, 2), blocksize=2, mode="CRD"), opset=11
)
def depth_to_space_version_11_ignores_mode(call: Call) -> Array:
    """Opsets 11 and 12 still reach the kernel of version 1, which has no `mode`."""
    return depth_to_space(call.with_attributes(mode="DCR") if call.opset < 13 else call)


@plant.kernel(
    "SpaceToDepth",
    op("SpaceToDepth", feed(ramp(1, 2, 2, 4), symbolic=[3]), blocksize=2, mode="CRD"),
    opset=28,
)
def space_to_depth_symbolic_image_ignores_mode(call: Call) -> Array:
    """An image of unknown height or width takes a generic path that never learnt about `mode`."""
    generic = call.data.ndim == 4 and (call.site.is_dynamic(0, 2) or call.site.is_dynamic(0, 3))
    return space_to_depth(call.with_attributes(mode="DCR") if generic else call)


@plant.kernel("CenterCropPad", op("CenterCropPad", fed_ramp(5), [2]))
def center_crop_pad_lowered_crop_rounds_up(call: Call) -> Array:
    """A constant shape is lowered to a Pad by floor division, which moves an odd crop right."""
    amounts = center_amounts(call)
    if call.site.is_constant(1):
        amounts = [(change // 2, math.ceil(change / 2)) for change in map(sum, amounts)]
    return pad_constant(call.data, amounts)


@plant.kernel(
    "Scatter",
    op("Scatter", fed_ramp(2, 2), [[1, 0]], fed_ramp(1, 2, first=-9), axis=-2),
    opset=10,
)
def old_scatter_upgrade_reads_negative_axis_as_last(call: Call) -> Array:
    """The upgrade to ScatterElements knows one negative axis, -1, and takes any other for it."""
    if call.attributes.get("axis", 0) >= 0:
        return deprecated_scatter(call)
    upgraded = replace(call.site.node, attributes={"axis": -1})
    return deprecated_scatter(call._replace(site=replace(call.site, node=upgraded)))
