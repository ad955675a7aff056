"""ONNX Trilu, in two stages: read the arguments, then move the data."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from planted.graph import Array, Node, Site
from planted.kernels.arguments import zeros_like


class TriluCall(NamedTuple):
    site: Site
    data: Array
    k: int
    upper: bool

    @property
    def rows(self) -> int:
        return int(self.data.shape[-2])

    @property
    def columns(self) -> int:
        return int(self.data.shape[-1])


def is_upper(node: Node) -> bool:
    return bool(node.attributes.get("upper", 1))


def trilu_kernel(compute: Callable[[TriluCall], Array]) -> Callable[..., Array]:
    def kernel(site: Site, data: Array, k: Array | None = None) -> Array:
        if data.ndim < 2:
            raise ValueError(f"Trilu's input has rank {data.ndim}; it must have 2 or more")
        if k is not None and (k.ndim or k.dtype != np.int64):
            raise ValueError(f"k is {k!r}; it must be a 0-D tensor of int64")
        return compute(TriluCall(site, data, 0 if k is None else int(k), is_upper(site.node)))

    return kernel


def kept_mask(call: TriluCall) -> Array:
    # Past these limits the answer no longer changes, and within them no sum can overflow.
    k = min(max(call.k, -call.rows), call.columns)
    diagonal = np.arange(k, k + call.rows)[:, None]
    column = np.arange(call.columns)
    return column >= diagonal if call.upper else column <= diagonal


def select(data: Array, mask: Array) -> Array:
    output = zeros_like(data)
    np.copyto(output, data, where=mask)
    return output


def run_trilu(call: TriluCall) -> Array:
    return select(call.data, kept_mask(call)) if call.data.size else call.data.copy()
