"""Draw a subscript, its index arrays and a value to assign."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import refops
from refops.strided_slice import Span
from refops_conformance.graph.subscript_text import INDEX_NAMES, index_text, subscript_of
from refops_conformance.graph.tensors import Array, to_tensor
from refops_conformance.operators.shared.assignments import VALUE_STYLES, draw_value_shape
from refops_conformance.operators.shared.indices import at_times_outside
from refops_conformance.operators.shared.spans import draw_span
from refops_conformance.spec.random import Random
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.values import Shape, ValueKind, fill

# The kinds of item, and how many axes each takes.
AXES_TAKEN = {"slice": 1, "integer": 1, "array": 1, "mask": 1, "matrix mask": 2}
AXES_TAKEN |= {"...": 0, "None": 0, "bool": 0}


_COMMON = ("slice",) * 5 + ("integer",) * 2 + ("array",) * 4 + ("mask", "matrix mask", "None")


_NOMINAL_LENGTH = 4  # a subscript is written before the shapes that it meets are known


def _draw_kinds(random: Random, rank: int) -> list[str]:
    if rank in (1, 2) and random.chance(8):
        return ["mask" if rank == 1 else "matrix mask"]
    kinds: list[str] = []
    for _ in range(random.between(1, min(rank + 1, len(INDEX_NAMES)))):
        kind = "bool" if random.chance(4) else random.pick(_COMMON)
        if sum(AXES_TAKEN[each] for each in (*kinds, kind)) <= rank:
            kinds.append(kind)
    if not kinds or random.chance(30):
        kinds.insert(random.below(len(kinds) + 1), "...")
    return kinds


def _draw_item(random: Random, kind: str, dialect: "Dialect") -> Any:
    if kind == "slice":
        span = dialect.span(random, _NOMINAL_LENGTH) if random.chance(80) else Span(0, 0, 1)
        is_open = (span.start == span.end == 0 or random.chance(35) for _ in range(2))
        start, end = (None if left_out else at for left_out, at in zip(is_open, span, strict=False))
        return slice(start, end, None if span.step == 1 else span.step)
    choices: dict[str, tuple[Any, ...]] = {"integer": (1, 0, -1, -2, 0, -1, 2)}
    choices |= {"bool": (True, True, False), "...": (...,), "None": (None,)}
    return random.pick(choices[kind])


class Dialect(NamedTuple):
    """How to draw subscripts of which most are valid there. The defaults are NumPy's."""

    # Takes the data's shape, the subscript and the other attributes.
    result_shape: Callable[..., Shape] = refops.result_shape
    kinds: Callable[[Random, int], list[str]] = _draw_kinds
    span: Callable[[Random, int], Span] = lambda random, length: draw_span(random, length, "int64")
    index_types: tuple[str, ...] = ("int64", "int64", "int32")
    attributes: Mapping[str, Sequence[Any]] = {}  # besides the subscript, with their choices
    outside_in: tuple[str, ...] = ()  # the values of `mode` that take an index out of range


NUMPY = Dialect()


def generator_of(
    random: Random, kinds: Sequence[str], rank: int, dtype: str, assigns: bool, dialect: Dialect
) -> ArgumentGenerator:
    names = iter(INDEX_NAMES)
    items = [
        next(names) if k == "array" or "mask" in k else _draw_item(random, k, dialect)
        for k in kinds
    ]
    attributes = {name: random.pick(choices) for name, choices in dialect.attributes.items()}
    text, skipped = index_text(tuple(items)), rank - sum(map(AXES_TAKEN.__getitem__, kinds))
    axes = [0, *itertools.accumulate(skipped if k == "..." else AXES_TAKEN[k] for k in kinds)]
    has_mask = any("mask" in kind for kind in kinds)
    index_ranks = [random.pick((1, 1, 1, 2, 2, 3)) for _ in kinds]
    index_type, style = random.pick(dialect.index_types), random.below(VALUE_STYLES)
    if kinds in (["mask"], ["matrix mask"]) and not skipped:
        style = random.pick((0, 2, 2, 4))  # a mask of everything takes at most rank 1

    def draw(random: Random, shape: Shape, value_kind: ValueKind) -> Arguments | None:
        covered = [shape[a:b] for a, b in itertools.pairwise(axes)]
        room = (
            min(math.prod(c) for k, c in zip(kinds, covered, strict=True) if "mask" in k)
            if (has_mask)
            else 4
        )
        picked = (
            random.between(1, 2),
            random.between(1, 3),
            random.between(min(1, room), min(room, 60)),
        )
        arrays: list[Array] = []
        for kind, lengths, index_rank in zip(kinds, covered, index_ranks, strict=True):
            if "mask" in kind:
                chosen = random.bulk.permutation(math.prod(lengths)) < picked[-1]
                arrays.append(chosen.reshape(lengths))
            elif kind == "array":
                dims = [1 if random.chance(15) else n for n in picked[-index_rank:]]
                low = random.pick((0, -lengths[0]))
                arrays.append(random.bulk.integers(low, lengths[0] or 1, dims, index_type))
                if attributes.get("mode") in dialect.outside_in:
                    arrays[-1] = at_times_outside(random, arrays[-1], lengths[0], 50)
        try:
            due = dialect.result_shape(shape, subscript_of(text, *arrays), **attributes)
        except (refops.InvalidArgument, refops.UnspecifiedResult):
            return None
        arguments: Arguments = dict(zip(INDEX_NAMES, map(to_tensor, arrays), strict=False))
        if not assigns:
            return arguments
        after = math.prod(shape) + 1
        value = fill(random, dtype, draw_value_shape(random, due, style), value_kind, after)
        return {"value": value, **arguments}

    return ArgumentGenerator({"index": text, **attributes}, draw)


def generator(
    assigns: bool, random: Random, request: Request, dialect: Dialect = NUMPY
) -> ArgumentGenerator:
    kinds = dialect.kinds(random, request.rank)
    return generator_of(random, kinds, request.rank, request.dtype, assigns, dialect)
