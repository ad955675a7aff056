"""ONNX ScatterND, in two stages: read the arguments, then move the data."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from planted.graph import Array, Node, Site
from planted.kernels.arguments import require_one_dtype, require_tuple_dtype

_FIRST_OPSET = {"none": 9, "add": 16, "mul": 16, "max": 18, "min": 18, "mean": 29}
# NumPy's dtype kinds on which a reduction has no meaning: bool, complex, string.
_REFUSED_KINDS = {"mul": "O", "max": "cO", "min": "cO", "mean": "bcO"}
_COMBINE: dict[str, np.ufunc] = {
    "add": np.add,
    "mul": np.multiply,
    "max": np.maximum,
    "min": np.minimum,
}


class ScatterCall(NamedTuple):
    site: Site
    data: Array
    # One index tuple per row, negative components not yet wrapped, and one block for each.
    tuples: Array
    blocks: Array
    reduction: str
    # The dimensions of indices before the last, which `tuples` and `blocks` have merged.
    batch_shape: tuple[int, ...]

    @property
    def depth(self) -> int:
        return int(self.tuples.shape[1])

    def only(self, selection: Array | slice) -> "ScatterCall":
        """Return the call with some of its updates."""
        return self._replace(tuples=self.tuples[selection], blocks=self.blocks[selection])


def scatter_kernel(compute: Callable[[ScatterCall], Array]) -> Callable[..., Array]:
    def kernel(site: Site, data: Array, indices: Array, updates: Array) -> Array:
        return compute(_read_call(site, data, indices, updates))

    return kernel


def read_reduction(node: Node, data: Array) -> str:
    opset, reduction = node.opset, node.attributes.get("reduction", "none")
    if reduction not in _FIRST_OPSET or opset < _FIRST_OPSET[reduction]:
        raise ValueError(f"opset {opset} has no reduction {reduction!r}")
    if data.dtype.kind in _REFUSED_KINDS.get(reduction, ""):
        raise ValueError(f"reduction {reduction!r} has no meaning for {data.dtype}")
    return str(reduction)


def _read_call(site: Site, data: Array, indices: Array, updates: Array) -> ScatterCall:
    reduction = read_reduction(site.node, data)
    require_tuple_dtype(site.node, indices)
    if data.ndim == 0 or indices.ndim == 0 or indices.shape[-1] > data.ndim:
        raise ValueError(f"indices of shape {indices.shape} cannot address data {data.shape}")
    require_one_dtype(data, updates)
    batch_shape, depth = indices.shape[:-1], indices.shape[-1]
    block_shape = data.shape[depth:]
    if updates.shape != batch_shape + block_shape:
        raise ValueError(f"updates have shape {updates.shape}, not {batch_shape + block_shape}")
    count = math.prod(batch_shape)
    tuples, blocks = indices.reshape(count, depth), updates.reshape(count, *block_shape)
    return ScatterCall(site, data, tuples, blocks, reduction, batch_shape)


def block_numbers(call: ScatterCall) -> Array:
    """Return the row-major number of the block that each tuple addresses."""
    numbers = np.zeros(len(call.tuples), np.int64)
    for column, size in zip(call.tuples.T, call.data.shape[: call.depth], strict=True):
        if ((column < -size) | (column >= size)).any():
            raise ValueError(f"an index is outside [{-size}, {size - 1}]")
        numbers = numbers * size + np.where(column < 0, column + size, column)
    return numbers


def scatter_numbered(call: ScatterCall, numbers: Array) -> Array:
    """Scatter to blocks given by row-major number in place of the call's tuples."""
    shape = call.data.shape
    rows = call.data.reshape(math.prod(shape[: call.depth]), math.prod(shape[call.depth :]))
    blocks = call.blocks.reshape(len(numbers), rows.shape[1])
    flat = call._replace(data=rows, tuples=numbers[:, None], blocks=blocks)
    return run_scatter(flat).reshape(shape)


def run_scatter(call: ScatterCall) -> Array:
    # NumPy cannot index with empty tuples, and `ufunc.at` crashes past 32 dimensions.
    if call.depth == 0 or call.data.ndim >= 32:
        return scatter_numbered(call, block_numbers(call))
    if call.reduction == "mean":
        return _scatter_mean(call)
    output = call.data.copy()
    # NumPy wraps and checks each component just as ONNX asks.
    index = tuple(call.tuples.T)
    try:
        if call.reduction == "none":
            output[index] = call.blocks
        else:
            _COMBINE[call.reduction].at(output, index, call.blocks)
    except IndexError as error:
        raise ValueError(str(error)) from None
    return output


def _scatter_mean(call: ScatterCall) -> Array:
    shape, depth = call.data.shape, call.depth
    output = call.data.copy()
    rows = output.reshape(math.prod(shape[:depth]), math.prod(shape[depth:]))
    touched, group, counts = np.unique(block_numbers(call), return_inverse=True, return_counts=True)
    # The sum may leave the element type's range although the mean cannot.
    is_integer = output.dtype.kind in "iu"
    wide: type
    if is_integer:
        wide = object if output.itemsize == 8 else np.int64
    else:
        wide = np.longdouble if output.itemsize == 8 else np.float64
    sums = rows[touched].astype(wide)
    np.add.at(sums, group, call.blocks.reshape(len(group), rows.shape[1]).astype(wide))
    divisors = (counts[:, None] + 1).astype(wide)
    rows[touched] = (sums // divisors if is_integer else sums / divisors).astype(output.dtype)
    return output
