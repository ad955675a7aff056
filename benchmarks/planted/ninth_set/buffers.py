"""Faults of a memory planner that lets values share a buffer."""

import numpy as np

from planted.graph import Array, Site
from planted.graph_faults import RESHAPES, is_spare
from planted.kernels import KERNELS, Kernel
from planted.kernels.arguments import zeros_like
from planted.kernels.call import Call, call_kernel
from planted.kernels.pieces import concat
from planted.ninth_set.planting import plant
from planted.runtime import Hooks
from planted.witness import fed_ramp, op

_NEGATED = op("Neg", fed_ramp(2, 2))


def _view(site: Site, data: Array, *others: Array | None) -> Array:
    """Reshape an intermediate value without a copy, on its way to a ScatterElements."""
    result = np.asarray(KERNELS[site.node.op](site, data, *others))
    readers = {each.op for each in site.graph.consumers(site.node.output)}
    shares = site.source(0) == "computed" and readers == {"ScatterElements"}
    return data.reshape(result.shape) if shares else result


def _with_views(scatter: Kernel) -> Hooks:
    return Hooks({**dict.fromkeys(RESHAPES, _view), "ScatterElements": scatter})


@plant(
    "ScatterElements",
    _with_views,
    op("ScatterElements", op("Reshape", _NEGATED, [4]), [1], fed_ramp(1, first=20)),
    op("Abs", _NEGATED),
)
def scatter_elements_overwrites_view_of_value_still_needed(
    site: Site, data: Array, indices: Array, updates: Array
) -> Array:
    """Data with no other reader is updated in place, though it may be a view of a live value."""
    result = np.asarray(KERNELS["ScatterElements"](site, data, indices, updates))
    if is_spare(site):
        data[...] = result
    return result


@plant(
    "Concat",
    lambda compute: Hooks({"Concat": call_kernel(compute)}),
    op("Concat", _NEGATED, fed_ramp(1, 2), _NEGATED, axis=0),
)
def concat_planned_in_place_gives_repeated_input_one_slot(call: Call) -> Array:
    """Producers write straight into a contiguous result, so a repeated input fills one place."""
    site, parts = call.site, call.tensors()
    if all(size == 1 for size in call.data.shape[: call.axis(1)]):
        for position, name in enumerate(site.node.inputs):
            if site.source(position) == "computed" and name in site.node.inputs[:position]:
                call = call.with_input(position, zeros_like(parts[position]))
    return concat(call)
