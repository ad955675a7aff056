"""Small graphs that have one kind of coincidence for certain, and try it in several ways.

A freely grown graph has each kind only by chance, and a rule that needs two at once is then met
by luck.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from refops_conformance.graph import Node
from refops_conformance.graph.tensors import NUMPY_DTYPE, index_scalar, to_tensor
from refops_conformance.search.grower.computed import computed
from refops_conformance.search.grower.drafts import (
    Change,
    Draft,
    drawn,
    emit,
    emit_nearly,
    kinds_of_change,
)
from refops_conformance.search.grower.echoes import relate, relatives
from refops_conformance.search.grower.elementwise import UNARY, combined
from refops_conformance.search.grower.growth import Growth
from refops_conformance.search.grower.loops import add_scan
from refops_conformance.search.grower.neighbours import broadcast_with, moved, moved_from_new_data
from refops_conformance.search.grower.operating import operate, with_updates
from refops_conformance.search.grower.scopes import Scope, add_with_bodies
from refops_conformance.search.grower.steps import Step, grow
from refops_conformance.search.grower.targets import (
    TO_TARGET,
    draft,
    joining,
    reaching,
)
from refops_conformance.spec.builder import data_of
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.record import Role, Spelling

_DTYPES = ("float32",) * 5 + ("int64", "int64", "int32")
_LENGTHS = ((1, 1, 2), (2,), (3,), (1, 3), (2, 3, 4), (2, 4, 6), (2, 3, 5), (4, 6, 8))
_VIEWS = ("onnx.Reshape", "onnx.Unsqueeze", "onnx.Flatten")


def first_node(growth: Growth) -> Node:
    """Add the operator, on data whose lengths are equal, often 1, or have factors."""
    random, subject, dtype = growth.random, growth.palette[0], growth.random.pick(_DTYPES)
    rank = subject.near_rank(random.pick((1, 2, 2, 2, 3, 3, 3, 4, 5)))
    if not subject.takes(dtype, growth.opset):
        raise Redraw
    generator = subject.generator_for(random, rank, dtype, growth.opset)
    lengths = random.pick([each for each in _LENGTHS if max(each) ** rank < 700])
    shape = generator.fit(random, tuple(random.pick(lengths) for _ in range(rank)))
    if "updates" in subject.parameters and random.chance(25):
        data = growth.constant("zeros", to_tensor(np.zeros(shape, NUMPY_DTYPE[dtype])))
    else:
        data = growth.more_data(dtype, shape, constant=3)
    steps: tuple[Step, ...] = (
        lambda *_: emit(growth, data, drawn(growth, subject, data, generator)),
        *_subject_steps(subject),
    )
    return growth.maker(grow(growth, steps, growth.keep(data)))


def _subject_steps(subject: Spelling) -> tuple[Step, ...]:
    own = partial(operate, spelling=subject)
    return (own, partial(moved, op=subject.name)) if subject.name in TO_TARGET else (own,)


def _subject(growth: Growth, value: str, like: Node | None = None) -> str:
    """Add the operator with any arguments, or at times with those of another node."""
    if like and growth.random.chance(40):
        return growth.keep(emit(growth, value, Draft.of(like)))
    return grow(growth, _subject_steps(growth.palette[0]), value)


def readers(growth: Growth, first: Node) -> None:
    """Several nodes read the operator's result."""
    for _ in range(9):
        result = growth.random.pick(first.outputs)
        growth.attempt(grow, (moved,) * 3 + (broadcast_with,) * 2, result)


def makers(growth: Growth, first: Node) -> None:
    """The operator follows several nodes, and is the only reader of each."""
    steps = (moved_from_new_data,) * 5 + (broadcast_with,) * 2
    for _ in range(6):
        growth.attempt(lambda _: _subject(growth, grow(growth, steps, data_of(first)), first))


def _with_each_change(growth: Growth, first: Node, data: str, most: int) -> list[str]:
    """Repeat a node with other changes each time. A change may build on an earlier one."""
    random, drafts = growth.random, [Draft.of(first)]
    results: list[str] = []

    def changed(_growth: Growth, change: Change) -> str:
        return emit(growth, data, change(growth, data, random.pick(drafts)))

    for change in random.shuffled(2 * kinds_of_change(drafts[0].spelling)):
        if len(results) < most and (result := growth.attempt(changed, change)):
            drafts.append(Draft.of(growth.maker(result)))
            results.append(growth.keep(result))
    return results


def twins(growth: Growth, first: Node) -> None:
    """Nodes that differ in one thing stand side by side, and some are combined."""
    for twin in _with_each_change(growth, first, data_of(first), 7):
        if growth.random.chance(30) and (both := growth.attempt(combined, twin, first.output)):
            growth.keep(both)


def repeats(growth: Growth, first: Node) -> None:
    """The operator follows itself: with new arguments, and with nearly the same."""
    for _ in range(3):
        growth.attempt(_subject, first.output)
    _with_each_change(growth, first, first.output, 5)


def relations(growth: Growth, first: Node) -> None:
    """Related operators take the operator's arguments, or its result as their updates."""
    for _ in range(4):
        if result := growth.attempt(partial(relate, node=first), first.output):
            node = growth.maker(growth.keep(result))
            _with_each_change(growth, node, data_of(node), 3)


def pairs(growth: Growth, first: Node) -> None:
    """The operator is applied to two values of related shapes, and the results are combined."""
    random, shape, dtype = growth.random, growth.shape(data_of(first)), growth.dtype(data_of(first))

    def pair(_growth: Growth) -> str:
        unit = tuple(random.pick((n, n, 1)) for n in shape)
        dims = random.pick((shape, shape[1:], shape[:-1], unit, tuple(random.shuffled(shape))))
        other = emit_nearly(growth, growth.more_data(dtype, dims, 10), Draft.of(first), 20)
        return growth.keep(combined(growth, first.output, other))

    for _ in range(7):
        growth.attempt(pair)


def _split(growth: Growth, value: str) -> tuple[list[str], int]:
    axes = [axis for axis, length in enumerate(growth.shape(value)) if length > 1]
    if not axes:
        raise Redraw
    length = growth.shape(value)[axis := growth.random.pick(axes)]
    first = growth.random.pick((length // 2, growth.random.between(1, length - 1)))
    split = draft("Split", {"split": [first, length - first]}, axis=axis, outputs=2)
    return list(growth.maker(emit(growth, value, split)).outputs), axis


def _joined(growth: Growth, values: list[str], usual_axis: int) -> str:
    rank = len(growth.shape(values[0]))
    if not rank:
        raise Redraw
    axis = growth.random.pick((min(usual_axis, rank - 1), growth.random.below(rank)))
    return emit(growth, values[0], joining(values[1:], growth.axis(axis, rank)))


def parts(growth: Growth, first: Node) -> None:
    """One input is split. The operator takes each part, or the parts joined again."""
    random, value, whole = growth.random, data_of(first), Draft.of(first)
    keys = [k for k, n in whole.arguments.items() if n and whole.spelling.role(k) is Role.INDEX]
    key = random.pick([*keys, *keys, ""])
    pieces, axis = _split(growth, str(whole.arguments[key]) if key else value)

    def each_part(_growth: Growth) -> str:
        if key:
            drafts = [with_updates(growth, value, whole.with_argument(key, p)) for p in pieces]
            results = [emit(growth, value, each) for each in drafts]
        else:
            node = growth.maker(_subject(growth, pieces[1]))
            results = [emit_nearly(growth, pieces[0], Draft.of(node), 15), node.output]
        return growth.keep(growth.attempt(_joined, results, axis) or results[0])

    def rejoined(_growth: Growth) -> str:
        return _subject(growth, _joined(growth, random.shuffled(pieces), axis))

    for step in (each_part, each_part, each_part if key else rejoined):
        growth.attempt(step)


def sizes(growth: Growth, first: Node) -> None:
    """The data is a list of dims, on which an optimiser may compute as if all were lengths."""
    random, shape = growth.random, growth.shape(value := data_of(first))
    if not shape or growth.opset < 11:
        raise Redraw
    lists = [random.pick((shape, shape[1:] or shape, shape[:1], shape[-1:])) for _ in range(3)]
    dims, *others = (computed(growth, value, np.array(n)) for n in lists[: random.between(1, 3)])
    dims = emit(growth, dims, joining(others, 0)) if others else dims
    if random.chance(25 if others else 80):
        number = growth.integers("entry", [random.pick((1, 2, 3, 5, 8)) * random.pick((1, -1))])
        op = random.pick(("onnx.Add", "onnx.Sub", "onnx.Mul", "onnx.Div"))
        dims = growth.add(op, *random.pick(((dims, number), (dims, number), (number, dims))))
        for op in dict.fromkeys(UNARY):
            growth.keep(growth.add(op, dims))
    for _ in range(9):
        growth.attempt(_subject, dims)


def carried(growth: Growth, first: Node) -> None:
    """A Loop applies the operator to its state, and also collects both, or a view of either."""
    value = data_of(first)
    trips, scope = growth.argument("trip_count", index_scalar(3)), Scope(growth)
    _, again = scope.input("i", np.int64(0)), scope.input("again", True)
    state = growth.keep(scope.input("carried", growth.value(value)))
    result = _subject(growth, state, first)
    if (shapes := (growth.shape(result), growth.shape(state)))[0] != shapes[1]:
        result = emit(growth, result, reaching(growth, growth.dtype(result), *shapes))
    view = moved(growth, growth.random.pick((state, result)), growth.random.pick(_VIEWS))
    collected = growth.random.sample([result, state, view], growth.random.between(1, 2))
    body = scope.body(again, result, *collected)
    growth.keep(
        add_with_bodies(growth, "onnx.Loop", [trips, "", value], 1 + len(collected), body=body)
    )


def scanned(growth: Growth, first: Node) -> None:
    """A Scan applies the operator to each row. At times it reads one tensor as two inputs."""
    random, shape = growth.random, growth.shape(value := data_of(first))
    axis, steps = random.pick((0, random.below(len(shape) + 1))), random.between(2, 4)
    rows = growth.more_data(growth.dtype(value), (*shape[:axis], steps, *shape[axis:]), constant=3)
    scope, inputs = Scope(growth), [rows] * random.pick((1, 1, 2))
    results = [_subject(growth, scope.input("row", growth.value(n).take(0, axis))) for n in inputs]
    rank = min(len(growth.shape(each)) for each in results) + 1
    growth.keep(add_scan(growth, [], inputs, axis, scope.body(*results), rank))


def motifs_for(subject: Spelling, opset: int) -> list[Callable[[Growth, Node], None]]:
    found = [*(readers, makers) * 4, twins, twins, repeats, repeats, pairs, pairs, parts]
    found += [relations] * 3 * bool(relatives(subject, opset))
    found += [sizes] * (subject.near_rank(1) == 1)
    return found + [carried, scanned] * (opset >= 13)
