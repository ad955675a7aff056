"""The family that breaks one rule of a valid case at a time, by every margin."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from refops_conformance.evaluate.expectation import Invalid, Returns, expect
from refops_conformance.graph import Case, Port, Tensor, UsageError
from refops_conformance.graph.tensors import Array, to_array, to_tensor
from refops_conformance.spec.builder import GraphBuilder, Source, data_sources
from refops_conformance.spec.call import resized, without_axis
from refops_conformance.spec.cases import stream
from refops_conformance.spec.family import Family
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import Kind, Spelling
from refops_conformance.spec.values import Shape

INVALID_FAMILY = "invalid"
_LIMITS = (2**31 - 1, -(2**31), 2**31, 2**32 + 1, 2**63 - 1, -(2**63))
_VALID_CASES = 4
# Of each rule in a unit. One that needs a model of its own costs fifty times as much.
_MOST_FEEDS, _MOST_MODELS = 120, 8


def _numbers(number: int, shape: Shape) -> Iterator[int]:
    """Just past each length and the rank, twice as far, and at the integer limits."""
    edges = (*shape, len(shape))
    near = (at for n in edges for at in (n, n + 1, -n - 1, -n - 2, 2 * n + 1, -2 * n - 1))
    return iter(dict.fromkeys((number + 1, number - 1, 0, -1, -2, *near, 1000, -1000, *_LIMITS)))


def _with_other_numbers(random: Random, array: Array, shape: Shape) -> Iterator[Array]:
    """Change the first, the last and one other. One may also repeat another."""
    if array.dtype.kind not in "if" or not array.size:
        return
    for at in {0, array.size - 1, random.below(array.size)}:
        for number in (*_numbers(int(array.flat[at]), shape), array.flat[at - 1]):
            changed = array.copy()
            with contextlib.suppress(OverflowError), np.errstate(over="ignore"):
                changed.reshape(-1)[at] = number
                yield changed


def _with_other_shapes(array: Array) -> Iterator[Array]:
    for axis, length in enumerate(array.shape):
        yield from (
            resized(array, axis, n) for n in {0, 1, max(length - 1, 0), length + 1, 2 * length}
        )
        yield without_axis(array, axis)
    yield from (array[None], array[..., None])


def _with_feed(case: Case, position: int, tensor: Tensor) -> Case:
    """It keeps its compiled graph, unless the rank changes."""
    graph, feeds = case.graph, (*case.feeds[:position], tensor, *case.feeds[position + 1 :])
    if not (port := graph.inputs[position]).admits(tensor):
        new = Port(port.name, port.dtype, (None,) * len(tensor.shape))
        graph = graph._replace(inputs=tuple(new if p is port else p for p in graph.inputs))
    return Case(graph, feeds)


def _changed(subject: Spelling, random: Random, case: Case) -> Iterator[Case]:
    (node,), shape, data = (
        case.graph.nodes,
        case.feeds[0].shape,
        data_sources(GraphBuilder.of(case)),
    )
    for position, (port, feed) in enumerate(zip(case.graph.inputs, case.feeds, strict=True)):
        array = to_array(feed)
        numbers = (
            () if port.name in data and feed.shape else _with_other_numbers(random, array, shape)
        )
        for other in itertools.chain(numbers, _with_other_shapes(array)):
            yield _with_feed(case, position, to_tensor(other))
    for name, kind in subject.attributes.items():
        given, others = dict(node.attributes).get(name), list[object]()
        if kind in (Kind.INTEGER, Kind.AXIS):
            others += _numbers(given or 0, shape)
        elif kind is Kind.WORD:
            others.append("unknown")
        elif given:
            lists = _with_other_numbers(random, np.array(given), shape)
            others += [*(tuple(each.tolist()) for each in lists), given[1:], (*given, given[0])]
        for value in others:
            attributes = tuple(sorted((dict(node.attributes) | {name: value}).items()))
            graph = case.graph._replace(nodes=(node._replace(attributes=attributes),))
            yield case._replace(graph=graph)


def _as_constants(case: Case) -> Case:
    """With fixed dims too, so that inference and constant folding meet the mistake."""
    builder = GraphBuilder.of(case)
    for position, (name, source) in enumerate(builder.sources.items()):
        builder.sources[name] = Source(source.tensor, "initializer" if position else "input")
    return builder.case()


def _plain_shape(random: Random, rank: int) -> Shape:
    return tuple(random.between(2, 4) for _ in range(rank))


def _unit(subject: Spelling, random: Random, _number: int) -> Iterator[Case]:
    taken: Counter[tuple[str, str]] = Counter()

    def has_room(rule: str, form: str, most: int, turn: int) -> bool:
        if taken[rule, form] * _VALID_CASES >= most * turn:
            return False
        taken[rule, form] += 1
        return True

    for turn in range(1, _VALID_CASES + 1):
        rank = subject.near_rank(random.pick((1, 2, 2, 3)))
        for valid in stream(subject, random, "float32", rank, _plain_shape, ("plain",), 1):
            changes = list(_changed(subject, random, valid))
            fed, own = [], []
            for case in random.shuffled(changes) if isinstance(expect(valid), Returns) else ():
                with contextlib.suppress(UsageError):  # past the size limit
                    if not isinstance(broken := expect(case), Invalid):
                        continue
                    if case.graph is valid.graph:
                        fed += [case] * has_room(broken.rule, "fed", _MOST_FEEDS, turn)
                    elif has_room(broken.rule, "open", _MOST_MODELS, turn):
                        own.append(case)
                    if has_room(broken.rule, "constant", _MOST_MODELS, turn):
                        own.append(_as_constants(case))
            yield from (*fed, *own)


def invalid_family(subject: Spelling) -> Family:
    return Family(INVALID_FAMILY, partial(_unit, subject), (0, 1, 12), is_valid=False)
