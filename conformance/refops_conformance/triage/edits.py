"""Make any node plainer, guided only by the roles of its inputs and the kinds of its attributes.

An edit need not be valid. The oracle drops those that are not, so no rule is written twice here.
"""

import itertools
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any, TypeAlias

import numpy as np

from refops_conformance.graph.tensors import Array, dtype_name, to_array
from refops_conformance.operators import SPELLINGS
from refops_conformance.operators.shared.index_traits import on_shorter_axes, respellings
from refops_conformance.spec.call import Call, Edit, other_lengths, resized, without_axis
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import Kind, Role, Spelling
from refops_conformance.spec.traits import PLAIN_LIMITS, limit_traits
from refops_conformance.spec.values import distinct

_TENSORS = (Role.DATA, Role.OPERAND, Role.INDEX, Role.TUPLES)
_MOST_ROWS = 12
_LARGE = 400  # elements, from which a new small call is the boldest step
_SMALL_CALLS = 120

# An axis of each of some inputs. These may have to change together.
_Axes: TypeAlias = dict[str, int]


def edits_by_role(call: Call, owns_data: bool, opset: int) -> Iterator[Edit]:
    spelling = SPELLINGS[call.node.op]
    small = _small_calls(spelling, dtype_name(call.data), opset) if owns_data else []
    # Whatever the new call does not have is removed.
    inputs, attributes = dict.fromkeys(call.inputs), dict.fromkeys(dict(call.node.attributes))
    afresh = (Edit({**inputs, **e.inputs}, {**attributes, **e.attributes}) for e in small)
    groups = [axes for axes in _groups(call, spelling) if owns_data or spelling.data not in axes]
    for axes in groups:
        yield from _without(call, spelling, axes)
    for axes in groups:
        yield from _fewer_rows(call, spelling, axes)
    yield from _plainer_attributes(call, spelling)
    if sum(array.size for array in call.inputs.values()) > _LARGE:
        yield from itertools.islice(afresh, _SMALL_CALLS // 6)
    for axes in groups:
        yield from _resized(call, spelling, axes)
    yield from _equal_lengths(call, spelling) if owns_data else ()
    yield from _plainer_arguments(call, spelling)
    yield from afresh


def _named(call: Call, spelling: Spelling, *roles: Role) -> dict[str, Array]:
    return {key: array for key, array in call.inputs.items() if spelling.role(key) in roles}


def _lists(call: Call, spelling: Spelling, *roles: Role) -> dict[str, Array]:
    """Not a scalar that stands for a list, which has no entry to drop."""
    return {key: array for key, array in _named(call, spelling, *roles).items() if array.ndim}


def _groups(call: Call, spelling: Spelling) -> list[_Axes]:
    """Line the inputs up from the front and from the back, with the data and without it."""
    tensors = _named(call, spelling, *_TENSORS)
    tuples = _named(call, spelling, Role.TUPLES)
    found: list[_Axes] = []
    for position in range(max(array.ndim for array in tensors.values())):
        front = {k: position for k, a in tensors.items() if position < a.ndim - (k in tuples)}
        back = {
            k: a.ndim - 1 - position
            for k, a in tensors.items()
            if position < a.ndim and k not in tuples
        }
        for axes in (front, back):
            others = {key: axis for key, axis in axes.items() if key != spelling.data}
            of_data = {key: axis for key, axis in axes.items() if spelling.role(key) is Role.DATA}
            found += [axes, of_data, others, *({key: axis} for key, axis in axes.items())]
    return [axes for i, axes in enumerate(found) if axes and axes not in found[:i]]


def _changed(call: Call, axes: _Axes, change: Callable[..., Array]) -> dict[str, Array]:
    return {key: np.asarray(change(call.inputs[key], axis=axis)) for key, axis in axes.items()}


def _last_row(array: Array, axis: int) -> Array:
    return without_axis(np.flip(array, axis), axis)


def _without(call: Call, spelling: Spelling, axes: _Axes) -> Iterator[Edit]:
    for keep in (without_axis, _last_row):
        inputs = _changed(call, axes, keep)
        if spelling.data in axes:
            yield from _renumbered(call, spelling, inputs, axes[spelling.data])
        yield Edit(inputs)


def _renumbered(
    call: Call, spelling: Spelling, inputs: dict[str, Array], gone: int
) -> Iterator[Edit]:
    """Fit the axis numbers, the lists and the index tuples to data that has lost an axis."""
    rank = call.data.ndim

    def moved(axis: int) -> int:
        return axis - (axis > gone) if axis >= 0 else axis + (axis + rank < gone)

    def kept(axes: Any) -> tuple[int, ...]:
        return tuple(moved(axis) for axis in axes if axis % rank != gone)

    attributes = {
        name: moved(value) if spelling.attributes[name] is Kind.AXIS else kept(value)
        for name, value in call.node.attributes
        if spelling.attributes[name] in (Kind.AXIS, Kind.AXES)
    }
    yield Edit(inputs, attributes)
    listed, lists = list(range(rank)), {}
    for key, array in _lists(call, spelling, Role.AXES).items():
        listed = [axis % rank for axis in array.tolist()]
        lists[key] = np.array(kept(array.tolist()), array.dtype)
    for key, array in _lists(call, spelling, Role.LIST).items():
        if gone in listed and not len(array) % len(listed):
            lists[key] = np.delete(array.reshape(-1, len(listed)), listed.index(gone), 1).ravel()
    for key, array in _named(call, spelling, Role.TUPLES).items():
        if 0 <= (column := gone - _first_indexed(call, spelling)) < array.shape[-1]:
            lists[key] = np.delete(array, column, -1)
    yield Edit(inputs | lists, attributes)


def _first_indexed(call: Call, spelling: Spelling) -> int:
    axes = (value for name, value in call.node.attributes if spelling.attributes[name] is Kind.AXIS)
    return int(next(axes, 0) % max(call.data.ndim, 1))


def _fewer_rows(call: Call, spelling: Spelling, axes: _Axes) -> Iterator[Edit]:
    """Choose among the indices, and among the updates that go with them."""
    key = next((key for key in axes if spelling.role(key) in (Role.INDEX, Role.TUPLES)), None)
    lengths = {call.inputs[each].shape[axis] for each, axis in axes.items()}
    if key is None or spelling.data in axes or len(lengths) > 1 or not call.inputs[key].size:
        return
    every = np.arange(count := lengths.pop())
    rows = np.moveaxis(call.inputs[key], axes[key], 0).reshape(count, -1)[:, :_MOST_ROWS]
    _, firsts, places = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    places = places.ravel()
    choices = [every[i : i + 1] for i in range(min(count, _MOST_ROWS))]
    choices += [every[places == np.bincount(places).argmax()], np.sort(firsts), every[count // 2 :]]
    choices += [np.delete(every, i) for i in range(count if count <= 2 * _MOST_ROWS else 0)]
    for chosen in (*choices, np.argsort(places, kind="stable")) if count > 1 else ():
        yield Edit(_changed(call, axes, partial(np.take, indices=chosen)))


def _resized(call: Call, spelling: Spelling, axes: _Axes) -> Iterator[Edit]:
    lengths = [call.inputs[key].shape[axis] for key, axis in axes.items()]
    for n in (*other_lengths(max(lengths)), min(lengths), 1):
        yield Edit(_changed(call, axes, partial(resized, length=n)))
    if list(axes) != [spelling.data]:
        return
    axis = axes[spelling.data]
    column = axis - _first_indexed(call, spelling)
    for key, array in _indices(call, spelling).items():
        at: Any = (..., column) if spelling.role(key) is Role.TUPLES else ...
        if 0 <= column < (1 if at is ... else array.shape[-1]):
            for n, fitting in on_shorter_axes(array[at], lengths[0]):
                moved = array.copy()
                moved[at] = fitting
                yield Edit({spelling.data: resized(call.data, axis, n), key: moved})


def _equal_lengths(call: Call, spelling: Spelling) -> Iterator[Edit]:
    """Resize all the data's axes at once, which keeps a square a square."""
    for n in other_lengths(min(call.data.shape, default=0)) if call.data.ndim > 1 else ():
        data = call.data
        for axis in range(data.ndim):
            data = resized(data, axis, min(n, max(data.shape[axis], 3)))
        yield Edit({spelling.data: data})


def _indices(call: Call, spelling: Spelling) -> dict[str, Array]:
    named = _named(call, spelling, Role.INDEX, Role.TUPLES)
    return {key: array for key, array in named.items() if array.dtype.kind == "i"}


def _plainer_attributes(call: Call, spelling: Spelling) -> Iterator[Edit]:
    for name, kind in spelling.attributes.items():
        value, rank = call.attribute(name), max(call.data.ndim, 1)
        others: list[Any] = [None]
        if kind is Kind.WORD:
            others += spelling.words or ("add", "sum")
        elif kind is Kind.AXES:
            others += [tuple(axis % rank for axis in value or ()), tuple(range(rank))[::-1]]
        elif kind in (Kind.AXIS, Kind.INTEGER):
            others += [(value or 0) % rank, *_plainer_numbers(value or 2)]
        yield from (Edit({}, {name: other}) for other in others if other != value)


def _plainer_numbers(value: int) -> list[int]:
    sign = 1 if value > 0 else -1
    near = [0, 1, -1, 2 * sign, 3 * sign, 4 * sign, min(-value, 2**62), value // 2, value - sign]
    return [*near, *(PLAIN_LIMITS if limit_traits("", value) else ())]


def _plainer_arguments(call: Call, spelling: Spelling) -> Iterator[Edit]:
    shape, first = call.data.shape, _first_indexed(call, spelling)
    yield from (Edit({key: None}) for key in call.inputs if key not in spelling.required)
    for key, array in _indices(call, spelling).items():
        is_tuples = spelling.role(key) is Role.TUPLES
        lengths = np.array(shape[first:][: array.shape[-1] if is_tuples else 1] or 1).squeeze()
        yield from (Edit({key: new}) for new in respellings(array, lengths))
        yield from (
            Edit({key: new}) for new in (array[None], np.sort(array, None).reshape(array.shape))
        )
    given = _named(call, spelling, Role.LIST, Role.AXES)
    if any(array.dtype == np.int32 for array in given.values()):
        yield Edit({key: array.astype(np.int64) for key, array in given.items()})
    lists = _lists(call, spelling, Role.LIST, Role.AXES)
    count = min(map(len, lists.values()), default=0)
    for i in range(min(count, _MOST_ROWS)):
        yield Edit({k: np.delete(a, np.s_[i::count]) for k, a in lists.items()})
    for key, array in _lists(call, spelling, Role.AXES).items():
        yield from (Edit({key: new}) for new in (array % max(len(shape), 1), np.sort(array)))
    for key, array in call.inputs.items():
        if spelling.role(key) is not Role.DATA and array.dtype.kind in "ib":
            yield from (Edit({key: new}) for new in _each_entry_plainer(array))


def _each_entry_plainer(array: Array) -> Iterator[Array]:
    for i, value in enumerate(array.ravel().tolist() if array.size <= _MOST_ROWS else ()):
        for other in _plainer_numbers(value) if value else [1]:
            new = array.astype(np.int64)
            new.flat[i] = other
            yield new.astype(array.dtype)


@lru_cache(maxsize=64)
def _small_calls(spelling: Spelling, dtype: str, opset: int) -> list[Edit]:
    """Return calls that are drawn afresh, for where the arguments are too tied to change singly."""
    random, found = Random.seeded(spelling.name), []
    for _ in range(_SMALL_CALLS if spelling.generator and dtype in spelling.all_dtypes else 0):
        rank = spelling.near_rank(random.pick((1, 1, 2, 2, 3)))
        generator = spelling.generator_for(random, rank, dtype, opset)
        shape = generator.fit(random, tuple(random.pick((2, 3, 3, 4, 1)) for _ in range(rank)))
        if (drawn := generator.draw(random, shape, "plain")) is not None:
            tensors = {"data": distinct(dtype, shape), **drawn}
            arrays = {
                spelling.data if k == "data" else k: to_array(t) for k, t in tensors.items() if t
            }
            size = sum(array.size for array in arrays.values())
            found.append((size, Edit(arrays, generator.attributes)))
    return [edit for _, edit in sorted(found, key=lambda pair: pair[0])]
