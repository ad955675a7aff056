"""Memory plans that give away a buffer which is still needed, or does not fit."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from planted.graph import Array, Graph, Node, Site
from planted.graph_faults import RESHAPES, insert_on, is_spare
from planted.kernels import KERNELS, Kernel
from planted.kernels.element_offsets import element_offsets
from planted.kernels.gather import GatherCall
from planted.kernels.gather_elements import gather_elements_kernel, run_gather_elements
from planted.runtime import Hooks
from planted.script import Script
from planted.shapes import constant_cuts
from planted.sixth_set.planting import plant, rewrite
from planted.witness import fed_ramp, feed, op

# Says whether a node may write its result over its first input.
Permission: TypeAlias = Callable[[Site], bool]

_NEGATED = op("Neg", fed_ramp(2, 3))


def _in_place(permitted: Permission, *ops: str) -> dict[str, Kernel]:
    def kernel(site: Site, data: Array, *others: Array) -> Array:
        result = np.asarray(KERNELS[site.node.op](site, data, *others))
        if result.shape != data.shape or not permitted(site):
            return result
        data[...] = result
        return data

    return dict.fromkeys(ops, kernel)


def _view(site: Site, data: Array, *others: Array | None) -> Array:
    result = np.asarray(KERNELS[site.node.op](site, data, *others))
    return data.reshape(result.shape) if site.source(0) == "computed" else result


def _with_views(permitted: Permission) -> Hooks:
    elementwise = _in_place(permitted, "Abs", "Neg", "Relu", "Add", "Sub", "Mul")
    return Hooks({**dict.fromkeys(RESHAPES, _view), **elementwise})


@plant("Reshape", _with_views, op("Abs", op("Reshape", _NEGATED, [6])), op("Transpose", _NEGATED))
def reshape_view_overwritten_while_source_lives(site: Site) -> bool:
    """Arithmetic runs in place on a view with one reader, though what it views has others."""
    return is_spare(site)


@plant(
    "ScatterND",
    lambda permitted: Hooks(_in_place(permitted, "ScatterND", "ScatterElements")),
    Script(
        """
        g (float[4] x, float[1] u, bool c) => (float[4] y, float[2] z)
            <int64[1,1] at = {1}, int64[2] front = {0, 1}, int64[2] back = {2, 3}> {
            n = Neg(x)
            y = ScatterND(n, at, u)
            z = If(c) <
                then_branch = a () => (float[2] p) { p = Gather(n, front) },
                else_branch = b () => (float[2] q) { q = Gather(n, back) }>
        }
        """
    ),
)
def scatter_in_place_under_reader_in_body(site: Site) -> bool:
    """Data is updated in place if no other node lists it as an input, though a body may read it."""
    graph, data = site.graph, site.node.inputs[0]
    uses = sum(node.inputs.count(data) for node in graph.nodes) + graph.outputs.count(data)
    return site.source(0) == "computed" and uses == 1


@plant(
    "GatherElements",
    lambda compute: Hooks({"GatherElements": gather_elements_kernel(compute)}),
    op("GatherElements", _NEGATED, [[2, 1, 0], [0, 1, 2]], axis=1),
)
def gather_elements_output_laid_over_its_data(call: GatherCall) -> Array:
    """A result of the data's shape takes over its buffer, as if each element read only itself."""
    if call.indices.shape != call.data.shape or not is_spare(call.site):
        return run_gather_elements(call)
    buffer = call.data.flatten()
    for target, source in enumerate(element_offsets(call.data.shape, call.indices, call.axis).flat):
        buffer[target] = buffer[source]
    return buffer.reshape(call.data.shape)


@rewrite(
    "Slice",
    op("Slice", op("Neg", op("Slice", fed_ramp(6), [0], feed([4]))), [1], feed([3])),
)
def slice_takes_freed_buffer_of_other_unknown_size(graph: Graph, node: Node) -> None:
    """Slices with run-time bounds look alike to the planner, so a later one gets a freed buffer."""

    def is_dynamic_slice(each: Node) -> bool:
        known_rank = each.output in graph.shapes
        return each.op == "Slice" and known_rank and constant_cuts(graph, each) is None

    earlier = graph.nodes[: graph.nodes.index(node)]
    for donor in filter(is_dynamic_slice, earlier if is_dynamic_slice(node) else []):
        freed = all(reader in earlier for reader in graph.consumers(donor.output))
        alike = graph.shapes[donor.output] == graph.shapes[node.output]
        if freed and alike and donor.output not in graph.outputs:
            # The result must fill the buffer exactly, and comes out in its shape.
            result = insert_on(graph, node, node, node.inputs[0])
            sizes = graph.insert_before(node, "Shape", donor.output)
            node.become("Reshape", result, sizes.output, allowzero=1)
            return
