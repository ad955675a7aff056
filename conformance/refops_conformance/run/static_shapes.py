"""Fit a unit to a backend that does its work at compile time, on what the model fixes.

Most of a suite's volume is one graph that leaves everything open. A compiler refuses that, and an
optimiser has nothing to do there. So they get a sample of those cases with everything fixed, and
the rest with at least the lengths of their lists.
"""

import contextlib
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np

from refops_conformance.evaluate.expectation import Invalid, expect
from refops_conformance.graph import Case, Graph, UsageError
from refops_conformance.graph.tensors import growth, to_array, to_tensor
from refops_conformance.spec.builder import GraphBuilder, Source, data_sources, inputs_of
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import Role

_MANY_CASES = 6

_T = TypeVar("_T")


def specialise_probes(cases: Iterable[tuple[Case, _T]], is_slow: bool) -> Iterator[tuple[Case, _T]]:
    """A slow backend meets a reduction or a lowered operator in only two dtypes."""
    for case, answer in cases:
        is_basic = case.origin is None and " " not in case.name
        if is_basic or not is_slow or case.feeds[0].dtype in ("float32", "bool"):
            yield _fixed(case, True), answer


def specialise(
    cases: Iterable[tuple[Case, _T]], random: Random, most_graphs: int | None
) -> Iterator[tuple[Case, _T]]:
    """The second of each pair is the case's answer, which none of this changes."""
    groups = [list(group) for _, group in itertools.groupby(cases, lambda pair: pair[0].graph)]
    bulk = [pair for group in groups if len(group) >= _MANY_CASES for pair in group]
    sample = random.sample(bulk, min(len(bulk), (most_graphs or 48) // 2))
    yield from ((_fixed(case, random.chance(70)), answer) for case, answer in sample)
    if most_graphs is not None and len(groups) > most_graphs - len(sample):
        groups = random.sample(groups, most_graphs - len(sample))
    for group in groups:
        graphs: dict[Graph, Graph] = {}
        for case, answer in group:
            graph = _with_fixed_lists(case)
            yield case._replace(graph=graphs.setdefault(graph, graph)), answer


def sample_shapes(
    cases: Iterable[tuple[Case, _T]], random: Random, most: int | None
) -> Iterator[tuple[Case, _T]]:
    """For a backend that compiles for each shape. Each graph has a case before any has two."""
    groups = [list(group) for _, group in itertools.groupby(cases, lambda pair: pair[0].graph)]
    turns = itertools.zip_longest(*map(random.shuffled, random.shuffled(groups)))
    for case, answer in itertools.islice(filter(None, itertools.chain(*turns)), most):
        fixed = _fixed(case, random.chance(50))
        yield _with_open_dims(fixed) if random.chance(50) else fixed, answer


def largest_tensor(case: Case) -> int:
    return max(math.prod(tensor.shape) for tensor in case.tensors)


def _with_open_dims(case: Case) -> Case:
    """Open those of every input, or else of the data, if the case stays valid as they grow."""
    ports = case.graph.inputs
    for chosen in (ports, ports[:1]):
        opened = [p._replace(dims=(None,) * len(p.dims)) if p in chosen else p for p in ports]
        graph = case.graph._replace(inputs=tuple(opened))
        grown = [
            to_tensor(np.pad(to_array(feed), growth(port, feed), "wrap")) if feed.shape else feed
            for port, feed in zip(opened, case.feeds, strict=True)
        ]
        with contextlib.suppress(UsageError):  # past the size limit
            if not isinstance(expect(Case(graph, tuple(grown))), Invalid):
                return case._replace(graph=graph)
    return case


def _fixed(case: Case, as_constants: bool) -> Case:
    builder = GraphBuilder.of(case)
    data = data_sources(builder)
    for name, source in builder.sources.items():
        if source.form == "input":
            is_stored = as_constants and name not in data
            builder.sources[name] = Source(source.tensor, "initializer" if is_stored else "input")
    return builder.case()._replace(name=case.name, origin=case.origin)


def _with_fixed_lists(case: Case) -> Graph:
    """Fix what decides a result's rank: the length of a list of bounds, and of an index tuple."""
    graph = case.graph
    lists = {
        name for node in graph.nodes for name in inputs_of(node, Role.LIST, Role.AXES, Role.TUPLES)
    }
    ports = [
        port._replace(dims=port.dims[:-1] + feed.shape[-1:]) if port.name in lists else port
        for port, feed in zip(graph.inputs, case.feeds, strict=True)
    ]
    return graph._replace(inputs=tuple(ports))
