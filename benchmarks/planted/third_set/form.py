"""Faults that depend on how a model spells its arguments, and not on what they mean."""

import numpy as np

from planted.fault import Planter
from planted.graph import Array
from planted.kernels.element_offsets import row_major_strides, strided_offsets
from planted.kernels.gather import GatherCall, run_gather
from planted.kernels.gather_elements import run_gather_elements
from planted.kernels.gather_nd import (
    GatherNDCall,
    gather_numbered,
    numbers_in_batch,
    run_gather_nd,
)
from planted.kernels.scatter_elements import ScatterElementsCall, run_scatter_elements, scatter_at
from planted.witness import fed_ramp, feed, op, ramp

plant = Planter("third_set", "form")


@plant.gather(op("Gather", fed_ramp(3, 2), [[1]]))
def gather_lone_constant_index_keeps_one_axis(call: GatherCall) -> Array:
    """One constant index becomes a Slice, squeezed for a scalar but never unsqueezed."""
    if call.site.is_constant(1) and call.indices.size == 1 and call.indices.ndim > 1:
        call = call._replace(indices=call.indices.ravel())
    return run_gather(call)


@plant.gather(op("Gather", feed(ramp(3, 2), symbolic=[0]), [-2, -1]))
def gather_constant_suffix_of_dynamic_axis_is_empty(call: GatherCall) -> Array:
    """A constant run becomes a Slice to last + 1, which is 0 for -1 on an axis of unknown size."""
    indices, site = call.indices, call.site
    lowered = site.is_constant(1) and site.is_dynamic(0, call.axis) and indices.ndim == 1
    if lowered and np.array_equal(indices, np.arange(-len(indices), 0)):
        call = call._replace(indices=indices[:0])
    return run_gather(call)


@plant.gather(op("Gather", fed_ramp(4), feed([3, 1], default=[0, 2])))
def gather_overridable_indices_prepacked(call: GatherCall) -> Array:
    """Indices with an initializer are packed at load time, although a feed may override them."""
    packed = call.site.graph.defaults.get(call.site.node.inputs[1], call.indices)
    return run_gather(call._replace(indices=packed))


@plant.gather_nd(op("GatherND", fed_ramp(2, 3), [[1], [2]], batch_dims=1), opset=12)
def gather_nd_version_12_has_no_batch_stride(call: GatherNDCall) -> Array:
    """Version 12 checks batch_dims but shares the loop of version 11, which reads one batch."""
    if call.site.node.opset != 12:
        return run_gather_nd(call)
    return gather_numbered(call, numbers_in_batch(call))


@plant.gather_nd(op("GatherND", fed_ramp(3, 4), np.array([[-1, 1]], np.int32)), opset=29)
def gather_nd_int32_pair_packed_with_sign(call: GatherNDCall) -> Array:
    """An int32 pair is packed into one word, where a negative first half overwrites the second."""
    if call.indices.dtype != np.int32 or call.depth != 2:
        return run_gather_nd(call)
    indices = call.indices.copy()
    indices[..., 1] |= indices[..., 0] >> 31
    return run_gather_nd(call._replace(indices=indices))


@plant.gather_nd(op("GatherND", ramp(3, 3), [[[0, 1], [1, 1]], [[2, 0], [2, 2]]]))
def gather_nd_constant_folder_transposes_tuples(call: GatherNDCall) -> Array:
    """The constant folder splits components by a full transpose, which reorders a grid of them."""
    if call.batch_dims or not (call.site.is_constant(0) and call.site.is_constant(1)):
        return run_gather_nd(call)
    reordered = np.moveaxis(call.indices.T, 0, -1).reshape(call.indices.shape)
    return run_gather_nd(call._replace(indices=reordered))


@plant.gather_elements(op("GatherElements", fed_ramp(2, 2), [[1, 0], [0, 0]]))
def gather_elements_omitted_axis_reaches_row_kernel(call: GatherCall) -> Array:
    """With no `axis`, a matrix goes to the row kernel, whose own default is the last axis."""
    if "axis" in call.site.node.attributes or call.data.ndim != 2:
        return run_gather_elements(call)
    offsets = strided_offsets(call.wrapped(), 1, row_major_strides(call.data.shape))
    return call.data.take(offsets, mode="clip")


@plant.gather_elements(op("GatherElements", fed_ramp(200), [3, 130]))
def gather_elements_constant_indices_packed_signed(call: GatherCall) -> Array:
    """Constant indices for an axis of up to 256 are stored in bytes, but read back as signed."""
    if call.site.is_constant(1) and call.size <= 256:
        call = call._replace(indices=call.wrapped().astype(np.int8))
    return run_gather_elements(call)


@plant.scatter_elements(
    op("ScatterElements", fed_ramp(3), [1, 1], np.ones(2, np.float32), reduction="add")
)
def scatter_elements_constant_splat_applied_once(call: ScatterElementsCall) -> Array:
    """Constant updates of one value are applied through a mask, which cannot count repeats."""
    updates = call.updates.ravel()
    if not call.site.is_constant(2) or (updates != updates[:1]).any():
        return run_scatter_elements(call)
    offsets = np.unique(call.offsets())
    return scatter_at(call, offsets, updates[: len(offsets)])


@plant.scatter_elements(
    op("ScatterElements", fed_ramp(2, 2, 2), [[[1]]], fed_ramp(1, 1, 1, first=50), axis=-3),
    opset=11,
)
def scatter_elements_version_11_misreads_most_negative_axis(call: ScatterElementsCall) -> Array:
    """Version 11 wraps an axis only if it is above -rank, and sends the rest to the last axis."""
    node, rank = call.site.node, call.data.ndim
    if node.opset < 13 and node.attributes.get("axis") == -rank:
        call = call._replace(axis=rank - 1)
    return run_scatter_elements(call)
