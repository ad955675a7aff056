"""Memory plans that misjudge how a buffer is laid out, or what it holds."""

from collections.abc import Callable

import numpy as np

from planted.graph import Array, Graph, Node, Site
from planted.graph_faults import MOVERS, is_private, is_spare, producer_among
from planted.kernels import KERNELS, Kernel
from planted.kernels.call import Call, call_kernel
from planted.kernels.pieces import concat
from planted.kernels.trilu import TriluCall, kept_mask, run_trilu, trilu_kernel
from planted.runtime import Hooks
from planted.seventh_set.planting import plant
from planted.witness import fed_ramp, feed, op, ramp

_SCATTERS = ("ScatterND", "ScatterElements")
_BATCH = feed(ramp(2, 3), symbolic=[0])


@plant(
    "Concat",
    lambda compute: Hooks({"Concat": call_kernel(compute)}),
    op("Concat", op("Neg", _BATCH), op("Abs", _BATCH), axis=1),
)
def concat_in_place_takes_symbolic_batch_as_one(call: Call) -> Array:
    """Producers write end to end into the output if no earlier axis is known to exceed 1."""
    graph, node, output = call.site.graph, call.site.node, concat(call)
    shape = graph.shapes.get(node.output)
    movable = all(
        call.site.source(position) == "computed" and is_private(graph, name)
        for position, name in enumerate(node.inputs)
    )
    if not movable or shape is None or not set(shape[: call.axis(1)]) <= {1, None}:
        return output
    return np.concatenate([piece.reshape(-1) for piece in call.tensors()]).reshape(output.shape)


def _expand_as_view(site: Site, data: Array, shape: Array) -> Array:
    """Repeat by strides of zero. Only a scatter could tell, so others get the usual copy."""
    output, name = np.asarray(KERNELS["Expand"](site, data, shape)), site.node.output
    readers = [(node.op, node.input(0)) for node in site.graph.consumers(name)]
    if not is_private(site.graph, name) or readers[0] not in [(each, name) for each in _SCATTERS]:
        return output
    view = np.broadcast_to(data.copy(), output.shape)
    view.flags.writeable = True
    return view


def _with_expanded_views(scatter: Kernel) -> Hooks:
    return Hooks({"Expand": _expand_as_view, **dict.fromkeys(_SCATTERS, scatter)})


@plant(
    "Expand",
    _with_expanded_views,
    op("ScatterND", op("Expand", fed_ramp(3), [2, 3]), [[0, 1]], fed_ramp(1, first=10)),
)
def expand_view_scattered_into_in_place(site: Site, data: Array, *others: Array) -> Array:
    """A scatter writes into a spare input, even an Expand whose copies share their memory."""
    result = np.asarray(KERNELS[site.node.op](site, data, *others))
    if not is_spare(site) or 0 not in data.strides:
        return result
    changed = result != data
    data[changed] = result[changed]
    return np.where(changed, result, data)


def _offer_freed_buffer(graph: Graph, node: Node) -> None:
    """Hand a node the buffer that was freed when its input had been computed."""
    step = producer_among(graph, node.inputs[0], (*MOVERS, "Neg", "Abs", "Relu", "Add", "Mul"))
    if step and graph.source(step, 0) == "computed" and is_private(graph, step.inputs[0]):
        node.captures = (step.inputs[0],)


def _with_recycling(compute: Callable[[TriluCall, Array], Array]) -> Hooks:
    def kernel(site: Site, *reads: Array) -> Array:
        if not site.node.captures:
            return trilu_kernel(run_trilu)(site, *reads)
        return trilu_kernel(lambda call: compute(call, reads[-1]))(site, *reads[:-1])

    return Hooks({"Trilu": kernel}, rewrites={"Trilu": _offer_freed_buffer})


@plant("Trilu", _with_recycling, op("Trilu", op("Transpose", op("Neg", fed_ramp(3, 3)))))
def trilu_leaves_recycled_buffer_uncleared(call: TriluCall, freed: Array) -> Array:
    """Only the kept part is written, which is enough for new memory but not for a freed buffer."""
    if not 0 < call.data.size == freed.size:
        return run_trilu(call)
    return np.where(kept_mask(call), call.data, freed.reshape(call.data.shape))
