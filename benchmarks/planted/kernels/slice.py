"""ONNX Slice, in two stages: read the arguments, then move the data."""

from collections.abc import Callable
from typing import NamedTuple

from planted.graph import Array, Node, Site
from planted.kernels.arguments import integer_list, require_one_dtype, wrap_axes


class Cut(NamedTuple):
    """The bounds for one axis as the model gives them; only the axis is made non-negative."""

    start: int
    end: int
    axis: int
    step: int


class SliceCall(NamedTuple):
    site: Site
    data: Array
    cuts: list[Cut]
    # Starts, ends, axes and steps as they arrived, as far as the node lists them.
    lists: tuple[Array | None, ...]


def slice_kernel(compute: Callable[[SliceCall], Array]) -> Callable[..., Array]:
    def kernel(site: Site, data: Array, *lists: Array | None) -> Array:
        return compute(SliceCall(site, data, read_cuts(site.node, data.ndim, *lists), lists))

    return kernel


def read_cuts(node: Node, rank: int, *lists: Array | None) -> list[Cut]:
    if node.opset < 10:
        starts, ends, axes = map(node.attributes.get, ("starts", "ends", "axes"))
        steps = None
        if lists or starts is None or ends is None:
            raise ValueError("before opset 10, Slice takes starts and ends as attributes")
    else:
        given = (*lists, None, None, None, None)
        starts, ends = integer_list("starts", given[0]), integer_list("ends", given[1])
        axes = None if given[2] is None else integer_list("axes", given[2])
        steps = None if given[3] is None else integer_list("steps", given[3])
        require_one_dtype(*[entry for entry in lists if entry is not None])
    axes = wrap_axes(range(len(starts)) if axes is None else axes, rank)
    steps = [1] * len(starts) if steps is None else steps
    if not len(starts) == len(ends) == len(axes) == len(steps):
        raise ValueError(f"the lists {starts}, {ends}, {axes}, {steps} must be of one length")
    if 0 in steps:
        raise ValueError(f"steps are {steps}; none may be 0")
    return list(map(Cut, starts, ends, axes, steps))


def positions(size: int, cut: Cut) -> range:
    """Return the positions kept along one axis, by the clamp of Slice 13."""
    start, end, _, step = cut
    start += size if start < 0 else 0
    end += size if end < 0 else 0
    if step > 0:
        return range(min(max(start, 0), size), min(max(end, 0), size), step)
    # The upper limit is applied last, so that an empty axis gives -1 to -1.
    return range(min(max(start, 0), size - 1), min(max(end, -1), size - 1), step)


def take_cuts(data: Array, cuts: list[Cut]) -> Array:
    index = [slice(None)] * data.ndim
    for cut in cuts:
        kept = positions(data.shape[cut.axis], cut)
        # NumPy would read a stop of -1 as the last element.
        index[cut.axis] = slice(kept.start, kept.stop if kept.stop >= 0 else None, kept.step)
    return data[tuple(index)].copy() if index else data.copy()


def run_slice(call: SliceCall) -> Array:
    return take_cuts(call.data, call.cuts)
