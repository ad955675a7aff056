"""Run one grown graph at other sizes."""

from collections.abc import Iterator

import numpy as np

from refops_conformance.graph import Case, Tensor
from refops_conformance.graph.tensors import to_array, to_tensor
from refops_conformance.spec.random import Random


def at_other_sizes(random: Random, case: Case) -> Iterator[Case]:
    """Change all the open dims of its data, then single ones, also to 1 or 0. Or only the values.

    The graph may not be valid at another size; such cases are left out later.
    """
    ports = case.graph.inputs
    # An unknown dim is a symbol of its own.
    dims = {
        at: [
            dim or (at, axis) if not isinstance(dim, int) else dim
            for axis, dim in enumerate(p.dims)
        ]
        for at, p in enumerate(ports)
        if p.name.startswith("data")
    }
    symbols = [*dict.fromkeys(d for own in dims.values() for d in own if not isinstance(d, int))]
    changes: list[dict[object, int]] = [{}] if dims and random.chance(20) else []
    if symbols:
        changes = [dict.fromkeys(symbols, random.pick((1, 2, 3)))]
        changes += [{symbol: -99} for symbol in random.shuffled(symbols)[:2]]
        changes.append({random.pick(symbols): random.pick((1, -1, -1))})
    for number, change in enumerate(changes):
        least = 0 if number == 2 and random.chance(30) else 1
        feeds = list(case.feeds)
        for at, own in dims.items():
            pairs = zip(own, feeds[at].shape, strict=True)
            shape = tuple(max(n + change[dim], least) if dim in change else n for dim, n in pairs)
            feeds[at] = _resized(feeds[at], shape)
        yield case._replace(feeds=tuple(feeds))


def _resized(tensor: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Its own values in another order, since the graph may be exact only for such."""
    return to_tensor(np.resize(to_array(tensor).ravel()[::-1], shape))
