"""Index tensors: how many indices, which places they address, and how they are spelled."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from refops_conformance.graph import Case, Tensor
from refops_conformance.graph.tensors import Array, tensor_of, to_array, to_tensor
from refops_conformance.operators.shared.spans import limits
from refops_conformance.spec.cases import open_graph
from refops_conformance.spec.family import Family
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import RandomGraphBuilder, Redraw
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.values import Shape, ValueKind, distinct

INDEX_TYPES = ("int64", "int32")
_LONGEST_AXIS = 2**22
# The lengths of the axes before and after the indexed one.
_PLACES: tuple[tuple[Shape, Shape], ...] = (((2,), (2,)), ((), ()), ((), (2,)), ((2,), ()))


def draw_axis(random: Random, rank: int) -> tuple[int, int | None]:
    """Return an axis, and its spelling: from the front, from the back, or left out."""
    axis = random.pick((0, rank - 1, random.below(rank), random.below(rank)))
    if random.chance(30):
        return axis, axis - rank
    return axis, None if not axis and random.chance(40) else axis


def draw_given_axis(random: Random, rank: int) -> tuple[int, int]:
    """For a dialect in which the axis has no default."""
    axis, spelled = draw_axis(random, rank)
    return axis, spelled or 0


def with_room(shape: Shape, reach: Mapping[int, int]) -> Shape:
    """Lengthen the axes on which a model's own indices reach past the end."""
    longer = list(shape)
    for axis, last in reach.items():
        longer[axis] += last if longer[axis] <= last < _LONGEST_AXIS else 0
    return tuple(longer)


def room_for_indices(
    request: Request, first: int, are_tuples: bool = False
) -> Callable[[Random, Shape], Shape]:
    """Return a generator's `fit`. `first` is the first axis that is indexed."""
    indices, reach = request.literal("indices"), {}
    if indices is not None and indices.size:
        rows = np.maximum(indices, -1 - indices).reshape(-1, indices.shape[-1] if are_tuples else 1)
        reach = dict(enumerate(rows.max(axis=0).tolist(), first))
    return lambda _random, shape: with_room(shape, reach)


def from_the_front(
    generator: ArgumentGenerator, lengths: Callable[[Shape], Any]
) -> ArgumentGenerator:
    def unwrap(_random: Random, shape: Shape, _value_kind: ValueKind, drawn: Any) -> Arguments:
        indices = to_array(drawn["indices"])
        sizes = np.maximum(lengths(shape), 1).astype(indices.dtype)
        return {**drawn, "indices": to_tensor(np.asarray(indices % sizes))}

    return generator.then(unwrap)


def draw_batch(
    random: Random, rank: int, places: int, block: int, may_repeat: bool
) -> Shape | None:
    """Return the leading dims of `indices`, with no more tuples than there is room for."""
    if rank == 0:
        return () if places else None
    batch = [random.pick((2, 3, 1, 2, 4) if rank < 3 else (2, 1, 3, 1)) for _ in range(rank)]
    room = max(4 * places, 70) if may_repeat else places
    room = min(room, max(places, 2, 4000 // max(block, 1)))
    if random.chance(60 if places > 20 else 12):  # many tuples
        batch[random.below(rank)] = random.pick((random.between(1, room or 1), room or 1))
    while math.prod(batch) > max(room, 1):
        longest = batch.index(max(batch))
        batch[longest] = max(1, batch[longest] * room // math.prod(batch))
    if not places or random.chance(2):
        batch[random.below(rank)] = 0
    return tuple(batch)


def draw_places(random: Random, places: int, count: int, may_repeat: bool) -> Array:
    """Return flat positions: scattered, ordered or in a run, and with repeats where allowed."""
    if not count:
        return np.arange(0)
    style = random.below(6)
    if may_repeat and (count > places or style > 1):
        pool = places if style % 2 else min(places, max(1, count // 3))
        first = random.below(places - pool + 1)
        chosen = first + random.bulk.integers(0, pool, count)
    elif style == 1:
        chosen = random.below(places - count + 1) + np.arange(count)
    elif places <= 16:
        chosen = np.array(random.sample(range(places), count), np.int64)
    else:
        chosen = random.bulk.choice(places, count, replace=False)
    order = random.below(8)
    return chosen if order < 6 else np.sort(chosen)[:: 1 if order == 6 else -1]


def to_tuples(
    random: Random, places: Array, axes: Shape, batch: Shape, dtype: str = "int64"
) -> Tensor:
    """Spell flat positions as index tuples, at times from the back."""
    tuples = np.empty((len(places), len(axes)), dtype)
    for axis in reversed(range(len(axes))):
        places, tuples[:, axis] = np.divmod(places, axes[axis] or 1)
    share = random.pick((0, 0, 0, 0.5, 0.5, 1))
    if share and axes:
        tuples -= (random.bulk.random(tuples.shape) < share) * np.array(axes, dtype)
    return to_tensor(tuples.reshape(*batch, len(axes)))


def to_indices(
    random: Random, places: Array, length: int, dtype: str, may_wrap: bool = True
) -> Tensor:
    """Spell places on one axis, at times from the back."""
    share = random.pick((0, 0, 0, 0.5, 0.5, 1)) if may_wrap else 0
    if share:
        places = places - (random.bulk.random(places.shape) < share) * length
    return to_tensor(np.asarray(places, dtype))


def at_times_outside(random: Random, indices: Array, length: int, percent: int) -> Array:
    """Return a copy in which one index may be just past the axis, or at an integer limit."""
    indices = indices.copy()
    if indices.size and random.chance(percent):
        outside = (length, -length - 1, random.pick(limits(indices.dtype.name)))
        indices.flat[random.below(indices.size)] = random.pick(outside)
    return indices


def regular_places(random: Random, length: int) -> Array:
    """Every place in order, or what a rule could mistake for that or for a range."""
    every = list(range(length))
    if not every:
        raise Redraw
    inside = [*every[:1], *random.shuffled(every[1:-1]), *every[1:][-1:]]
    near = [every[::-1], random.shuffled(every), inside, every[:-1], every[1:], every[::2]]
    near += [
        every[1:] + every[:1],
        [*every[:-1], 0],
        [*every, 0],
        every[:1] + every[2:],
        every[-1:],
    ]
    return np.array(every if random.chance(30) else random.pick(near) or every, np.int64)


def counted(builder: RandomGraphBuilder, length: int) -> str:
    """Add a Range of valid indices: forward or backward, at times from the back or through 0."""
    random = builder.random
    if not length:
        raise Redraw
    low = random.pick((0, 0, -length))
    first, last = (random.between(low, length - 1) for _ in range(2))
    delta = random.pick((1, 1, 2)) * (1 if last >= first else -1)
    scalars = (first, last + (1 if delta > 0 else -1), delta)
    return builder.add(
        "onnx.Range", *(builder.argument("bound", tensor_of(n, "int64")) for n in scalars)
    )


def index_sweep(
    op: str,
    spell: Callable[[Array, Shape, Shape], tuple[Arguments, Mapping[str, Any]]],
    index_types: tuple[str, ...] = ("int64", "int32"),
    may_repeat: bool = True,
) -> Family:
    """Every list of one or two indices on an axis of length 1 to 6, and of three up to length 5."""
    rows = list(itertools.product((4, 3, 5, 6, 2, 1), _PLACES, index_types))

    def unit(_random: Random, number: int) -> Iterator[Case]:
        (length, (before, after), dtype), graph = rows[number], None
        data = distinct("float32", (*before, length, *after), 30)
        for count in (1, 2, 3) if length <= 5 else (1, 2):
            for indices in itertools.product(range(-length, length), repeat=count):
                if not may_repeat and len({index % length for index in indices}) < count:
                    continue
                arguments, attributes = spell(np.array(indices, dtype), before, after)
                graph = graph or open_graph(op, data, arguments, attributes)
                yield Case(graph, (data, *filter(None, arguments.values())))

    return Family("every_index", unit, (1, len(rows), len(rows)), comes_last=True)
