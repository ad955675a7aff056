"""The sweep of start, end and step that every dialect's slice gets."""

import itertools
from collections.abc import Iterator, Sequence

from refops_conformance.graph import Case
from refops_conformance.graph.tensors import index_list
from refops_conformance.operators.shared.indices import INDEX_TYPES
from refops_conformance.operators.shared.spans import around, limits
from refops_conformance.spec.cases import open_graph
from refops_conformance.spec.family import Family, enumerated
from refops_conformance.spec.random import Random
from refops_conformance.spec.request import Arguments
from refops_conformance.spec.values import distinct

LENGTHS = range(7)


def bound_rows() -> list[tuple[int, int, int, int]]:
    """All that lies near the axis; each limit with each class of the other two; all limit pairs."""
    rows: set[tuple[int, int, int, int]] = set()
    every_limit = limits("int64")
    for length in LENGTHS:
        near = around(length)
        rows.update(itertools.product([length], near, near, filter(None, near)))
    for length in (0, 1, 5):
        bounds, steps = {-length - 1, -length, -1, 0, 2, length}, (1, -1, 2, -2)
        rows.update(itertools.product([length], every_limit, bounds, steps))
        rows.update(itertools.product([length], bounds, every_limit, steps))
        rows.update(itertools.product([length], (0, -1, 2), (-length - 1, 1, length), every_limit))
    rows.update(itertools.product([4], every_limit, every_limit, (1, -1, 2, -3)))
    rows.update(itertools.product([4], (1, -1), every_limit, every_limit))
    rows.update(itertools.product([4], every_limit, (2, 4, -5), every_limit))
    return sorted(rows)


def bound_family(op: str, *names: str) -> Family:
    """The bounds of ONNX's Slice, on the only axis."""

    def cases(random: Random, rows: Sequence[tuple[int, int, int, int]]) -> Iterator[Case]:
        for index in INDEX_TYPES:
            arguments: Arguments = dict.fromkeys(names, index_list((1,), index))
            graph = open_graph(op, distinct("float32", (1,)), arguments, {})
            for length, *span in rows:
                fits = all(-(2**31) <= value < 2**31 for value in span)
                if index == ("int32" if fits else "int64"):
                    bounds = (index_list((value,), index) for value in span)
                    yield Case(graph, (distinct("float32", (length,), 50), *bounds))

    return enumerated("bounds", bound_rows, cases, 80)
