"""Subscripts in PyTorch, JAX and the array API."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import refops
from refops.dialects import array_api, jax, torch
from refops.dialects.jax.modes import MODES
from refops.dialects.jax.subscripts import REDUCTIONS, at_writes, positions_in
from refops.dialects.torch.subscripts import index_put_writes, subscript_in
from refops.strided_slice import Span
from refops_conformance.graph.subscript_text import subscript_of
from refops_conformance.graph.tensors import COMPLEX, NUMBERS, Array, tensor_of
from refops_conformance.operators.shared.index_traits import outside_traits
from refops_conformance.operators.shared.items import axes_of, item_traits
from refops_conformance.operators.shared.libraries import (
    ARRAY_API_DTYPES,
    FILL_VALUE,
    FILL_VALUES,
    MODE,
    NO_STRINGS,
    mode_traits,
)
from refops_conformance.operators.shared.spans import draw_forward_span
from refops_conformance.operators.shared.tolerance import reduced
from refops_conformance.operators.shared.updates import reduction_of_bool
from refops_conformance.operators.shared.wrapping import writing
from refops_conformance.operators.subscript import draw, traits
from refops_conformance.operators.subscript.families import slice_family, subscript_families
from refops_conformance.operators.subscript.spellings import GETITEM, SETITEM
from refops_conformance.spec.call import Call, Edit
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Search, native
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import (
    DATA,
    Input,
    Kind,
    Result,
    Role,
    Spelling,
    require_size,
    without_opset,
)
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import names_where_true
from refops_conformance.spec.values import Shape, ValueKind, distinct


def _standard_kinds(random: Random, rank: int) -> list[str]:
    """The array API defines a mask alone, arrays beside integers, and the rest on every axis."""
    if rank and random.chance(12):
        return [random.pick(("mask", "matrix mask")[:rank])]
    if 0 < rank <= 6 and random.chance(20):
        return [random.pick(("array", "array", "integer")) for _ in range(rank)]
    taken = rank if random.chance(60) else random.between(0, rank)
    kinds = [random.pick(("slice", "slice", "slice", "integer")) for _ in range(taken)]
    for kind in ["..."] * (taken < rank or not rank or random.chance(15)) + [
        "None"
    ] * random.chance(20):
        kinds.insert(random.below(len(kinds) + 1), kind)
    return kinds


def _unclipped_span(random: Random, length: int) -> Span:
    low, high = random.pick((0, 1, -2)), random.pick((-1, -1, 2, length - 1))
    step = random.pick((1, 1, 1, 2, 3, -1, -1, -2))
    return Span(low, high, step) if step > 0 else Span(high - (high > 0), low, step)


def _jax_shape(shape: Shape, index: Any, mode: str | None = None, **_: Any) -> Shape:
    return positions_in("", shape, index, mode).shape


TORCH = draw.Dialect(lambda *given: subscript_in("", *given).shape, span=draw_forward_span)
JAX = draw.Dialect(_jax_shape)
JAX_WRITING = JAX._replace(attributes={"mode": (None, *MODES)}, outside_in=MODES[1:])
JAX_READING = JAX_WRITING._replace(attributes={"mode": (None, *MODES), "fill_value": FILL_VALUES})
ARRAY_API = draw.Dialect(
    lambda *given: array_api.subscript_in("", *given).shape,
    _standard_kinds,
    _unclipped_span,
    ("int64",),
)


def _as_called(op: str, data: Array, items: tuple[Any, ...]) -> Any:
    """Return the subscript as the library gets it, where one item is no tuple."""
    if any(isinstance(item, list) and _holds_a_tensor(item) for item in items):
        raise refops.UnspecifiedResult(f"{op}/list", "the spec has no tensor inside a list", None)
    _require_limits(data, items)
    return items[0] if len(items) == 1 else items


def _holds_a_tensor(item: Any) -> bool:
    return (
        any(map(_holds_a_tensor, item)) if isinstance(item, list) else isinstance(item, np.ndarray)
    )


def _require_limits(data: Array, items: tuple[Any, ...]) -> None:
    """Whether an index may be out of range is for the dialect to say."""
    inside = tuple(item * 0 if _is_index(item) else item for item in items)
    with contextlib.suppress(refops.InvalidArgument):
        require_size("what the subscript selects", refops.result_shape(data.shape, inside))


def _is_index(item: Any) -> bool:
    return type(item) is int or (isinstance(item, np.ndarray) and item.dtype.kind in "iu")


def _traits(call: Call) -> set[str]:
    items, shape = traits.items_of(call), call.data.shape
    return traits.traits(call).union(
        mode_traits(call),
        *(
            outside_traits(np.asarray(item), shape[axes[0]])
            for item, axes in zip(items, axes_of(items, len(shape)), strict=False)
            if _is_index(item)
        ),
    )


def _edits(call: Call, owns_data: bool) -> Iterator[Edit]:
    yield from (Edit({}, {name: None}) for name, _ in call.node.attributes if name != "index")
    yield from traits.edits(call, owns_data)


def _reading(
    name: str, function: Callable[..., Result], dialect: draw.Dialect, **fields: Any
) -> Search:
    def evaluate(data: Array, *arrays: Array, index: str = "...", **how: Any) -> Result:
        return function(data, _as_called(name, data, subscript_of(index, *arrays)), **how)

    return _search(name, evaluate, GETITEM, dialect, traits=_traits, edits=_edits, **fields)


def _writing(
    name: str, function: Callable[..., Result], dialect: draw.Dialect, reader: Search, **fields: Any
) -> Search:
    def evaluate(
        data: Array, value: Array, *arrays: Array, index: str = "...", **how: Any
    ) -> Result:
        return function(data, _as_called(name, data, subscript_of(index, *arrays)), value, **how)

    return _search(name, evaluate, SETITEM, dialect, **writing(reader.spelling, "value"), **fields)


def _search(
    name: str,
    evaluate: Callable[..., Result],
    like: Spelling,
    dialect: draw.Dialect,
    dtypes: tuple[str, ...] = NO_STRINGS,
    **fields: Any,
) -> Search:
    kinds = {key: (MODE | FILL_VALUE)[key] for key in dialect.attributes}
    spelling = Spelling(
        name,
        without_opset(evaluate),
        like.inputs,
        {**like.attributes, **kinds},
        words=MODES if kinds else (),
        generator=partial(draw.generator, like is SETITEM, dialect=dialect),
        dtypes=dtypes,
        title=like.title if name.endswith("item") else f"at[].{name.partition('_')[2]}",
        **fields,
    )
    is_main = not name.startswith("jax.at_") or name == "jax.at_set"  # the others share its code
    families = subscript_families(spelling, 1 if is_main else 4, dialect)
    return native(spelling, *families, *[slice_family(spelling)] * is_main)


def _at(how: str, reader: Search) -> Search:
    name = f"jax.at_{how}"

    def update(*given: Any, mode: str | None = None) -> Result:
        data, index, value = given
        return reduced(
            lambda: getattr(jax, f"at_{how}")(*given, mode),
            lambda: at_writes(name, data, index, value, mode),
            REDUCTIONS[how],
        )

    numbers = NUMBERS if how in ("min", "max") else (*NUMBERS, *COMPLEX)
    return _writing(
        name,
        update,
        JAX_WRITING,
        reader,
        exempt=partial(reduction_of_bool, reduction=REDUCTIONS[how]),
        dtypes=NO_STRINGS if how == "set" else numbers,
    )


def _index_put(data: Array, values: Array, *indices: Array, accumulate: int = 0) -> Result:
    _require_limits(data, indices)
    return reduced(
        lambda: torch.index_put(data, indices, values, bool(accumulate)),
        lambda: index_put_writes(data, indices, values),
        "add" if accumulate else "none",
    )


def _put_generator(random: Random, request: Request) -> ArgumentGenerator:
    count = random.between(1, min(request.rank, 4))
    kinds = [random.pick(("array",) * 5 + ("mask",)) for _ in range(count)]
    accumulate = random.pick((1, 1, 0, None)) if request.dtype != "bool" else None

    def rename(_random: Random, _shape: Shape, _kind: ValueKind, drawn: Arguments) -> Arguments:
        return {INDEX_PUT.key(position): each for position, each in enumerate(drawn.values(), 1)}

    generator = draw.generator_of(random, kinds, request.rank, request.dtype, True, TORCH)
    return generator.then(rename)._replace(attributes={"accumulate": accumulate})


def _put_traits(call: Call) -> set[str]:
    data, values, *indices = call.inputs.values()
    broadcasts = values.shape != subscript_in("", data.shape, tuple(indices)).shape
    return item_traits(indices, data.shape) | names_where_true(
        accumulate=call.attribute("accumulate"),
        broadcast_value=broadcasts,
        scalar_value=broadcasts and not values.shape,
    )


INDEX_PUT = Spelling(
    "torch.index_put",
    without_opset(_index_put),
    (DATA, Input("values"), Input("indices", Role.INDEX, "many")),
    {"accumulate": Kind.INTEGER},
    generator=_put_generator,
    least_rank=1,
    dtypes=NO_STRINGS,
    traits=_put_traits,
    phrases={"accumulate": "accumulate=True"},
)


def _second_row(dtype: str) -> Arguments:
    return {"values": distinct(dtype, (1, 3), 9), "indices": tensor_of([1], "int64")}


_TORCH = _reading("torch.getitem", torch.getitem, TORCH)
_AT_GET = _reading("jax.at_get", jax.at_get, JAX_READING)
_ARRAY_API = _reading("array_api.getitem", array_api.getitem, ARRAY_API, dtypes=ARRAY_API_DTYPES)
SEARCHES = [
    _TORCH,
    _writing("torch.setitem", torch.setitem, TORCH, _TORCH),
    native(INDEX_PUT, probes(INDEX_PUT, _second_row)),
    _reading("jax.getitem", jax.getitem, JAX),
    _AT_GET,
    *(_at(how, _AT_GET) for how in REDUCTIONS),
    _ARRAY_API,
    _writing(
        "array_api.setitem", array_api.setitem, ARRAY_API, _ARRAY_API, dtypes=ARRAY_API_DTYPES
    ),
]
