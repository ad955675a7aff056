"""Read or write with an index for each element, in PyTorch, JAX and the array API."""

import math
import operator
from functools import partial
from typing import Any

import numpy as np

from refops import UnspecifiedResult
from refops.dialects import array_api, jax, torch
from refops.dialects.torch.indexed import REDUCTIONS, scatter_reduce_writes
from refops.elements import broadcast_off_axis
from refops_conformance.graph.tensors import COMPLEX, NUMBERS, Array, tensor_of, to_tensor
from refops_conformance.operators.elements.draw import draw_element_places
from refops_conformance.operators.elements.spellings import GATHER_ELEMENTS
from refops_conformance.operators.shared.index_traits import is_inside, outside_traits
from refops_conformance.operators.shared.indices import (
    INDEX_TYPES,
    at_times_outside,
    draw_axis,
    draw_given_axis,
    to_indices,
)
from refops_conformance.operators.shared.libraries import (
    ARRAY_API_DTYPES,
    DIM,
    FILL_VALUE,
    FILL_VALUES,
    MODE,
    NO_STRINGS,
    mode_traits,
)
from refops_conformance.operators.shared.tolerance import reduced
from refops_conformance.operators.shared.updates import (
    draw_updates,
    reduction_of_bool,
    reduction_traits,
)
from refops_conformance.operators.shared.wrapping import with_arguments
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import native
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import (
    AXIS,
    DATA,
    INDICES,
    Answer,
    Input,
    Kind,
    Role,
    Spelling,
    without_opset,
)
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import names_where_true
from refops_conformance.spec.values import Shape, ValueKind, distinct


def _torch_generator(kind: str, random: Random, request: Request) -> ArgumentGenerator:
    (axis, dim), index = draw_given_axis(random, request.rank), random.pick(("int64", *INDEX_TYPES))
    attributes: dict[str, Any] = {"dim": dim}
    how = "none"
    if kind == "scatter_reduce":
        reduce = random.pick([*REDUCTIONS][: 3 if request.dtype in COMPLEX else None])
        attributes |= {"reduce": reduce, "include_self": random.pick((None, 0, 1, 0))}
        how = REDUCTIONS[reduce]

    def draw(random: Random, shape: Shape, value_kind: ValueKind) -> Arguments:
        places = draw_element_places(random, request, shape, axis, kind != "scatter")
        arguments: Arguments = {"index": to_indices(random, places, shape[axis], index, False)}
        if kind != "gather":
            surplus = random.pick((0, 0, 0, 50))
            dims = tuple(n + random.chance(surplus) for n in places.shape)
            size = math.prod(shape)
            arguments["src"] = draw_updates(random, request.dtype, dims, how, value_kind, size)
        return arguments

    return ArgumentGenerator(attributes, draw)


def _along_generator(is_jax: bool, random: Random, request: Request) -> ArgumentGenerator:
    axis, spelled = draw_axis(random, request.rank)
    attributes: dict[str, Any] = {"axis": (spelled or 0) if axis < request.rank - 1 else spelled}
    index = random.pick(INDEX_TYPES) if is_jax else "int64"
    if is_jax:
        attributes["mode"] = random.pick((None, "fill", "clip"))
        attributes["fill_value"] = random.pick(FILL_VALUES)

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        percent = random.pick((0, 0, 50))  # of the other axes on which one of the two broadcasts
        dims = tuple(
            (2 if n == 1 else 1) if other != axis and random.chance(percent) else n
            for other, n in enumerate(shape)
        )
        places = draw_element_places(random, request, dims, axis, True, may_crop=False)
        indices = places - shape[axis] * (random.bulk.random(places.shape) < random.pick((0, 0.5)))
        indices = at_times_outside(random, indices.astype(index), shape[axis], 50 * is_jax)
        return {"indices": to_tensor(indices)}

    return ArgumentGenerator(attributes, draw)


def _scatter_reduce(
    data: Array, index: Array, src: Array, dim: int, reduce: str, include_self: int = 1
) -> Array | Answer:
    return reduced(
        lambda: torch.scatter_reduce(
            data, dim, index, src, reduce, include_self=bool(include_self)
        ),
        lambda: scatter_reduce_writes(data, dim, index, src, reduce, bool(include_self)),
        REDUCTIONS.get(reduce, reduce),
    )


def _torch_exemptions(
    op: str, data: Array, index: Array, src: Array | None = None, *, dim: int, **attributes: Any
) -> None:
    """The spec lets an index be empty, and also asks that every index fit the other tensors."""
    reduction_of_bool(op, data, reduction=attributes.get("reduce", "none"))
    room = list(data.shape)
    room[dim] = max(index.shape, default=0)
    for shape in (room, index.shape if src is None else src.shape):
        if len(shape) != index.ndim or any(map(operator.gt, index.shape, shape)):
            raise UnspecifiedResult(f"{op}/empty-index", "index is empty, and does not fit", None)


def _element_traits(call: Call, data: Array, indices: Array, **attributes: Any) -> set[str]:
    assert GATHER_ELEMENTS.traits is not None
    plain = with_arguments(call, {"data": data, "indices": indices}, attributes)
    return (
        GATHER_ELEMENTS.traits(plain) if indices.size else {"no_tuples", *reduction_traits(plain)}
    )


def _torch_traits(call: Call) -> set[str]:
    index, reduce = call.inputs["index"], call.attribute("reduce", "")
    reduction = reduce.removeprefix("a") or None
    found = _element_traits(call, call.data, index, axis=call.attribute("dim"), reduction=reduction)
    return found | names_where_true(
        no_initial_value=call.attribute("include_self") == 0,
        larger_src=call.inputs.get("src", index).shape != index.shape,
    )


def _along_traits(call: Call) -> set[str]:
    given, axis = call.inputs["indices"], call.attribute("axis", -1)
    length = call.data.shape[axis]
    data, indices = broadcast_off_axis("", call.data, given, axis % call.data.ndim)
    inside = np.where(is_inside(indices, length), indices, length // 2).astype(given.dtype)
    return names_where_true(
        broadcast_data=data.shape != call.data.shape, broadcast_indices=indices.shape != given.shape
    ).union(
        _element_traits(
            call, data, inside, axis=axis if call.attribute("axis") else axis % data.ndim
        ),
        outside_traits(given, length),
        mode_traits(call),
    )


_INDEX, _SRC = Input("index", Role.INDEX), Input("src")
_torch = partial(
    Spelling,
    attributes=DIM,
    required_attributes=("dim",),
    least_rank=1,
    dtypes=NO_STRINGS,
    exempt=_torch_exemptions,
    traits=_torch_traits,
)
_along = partial(Spelling, inputs=(DATA, INDICES), least_rank=1, traits=_along_traits)

GATHER = _torch(
    "torch.gather",
    lambda data, index, dim, opset: torch.gather(data, dim, index),
    (DATA, _INDEX),
    generator=partial(_torch_generator, "gather"),
)
SCATTER = _torch(
    "torch.scatter",
    lambda data, index, src, dim, opset: torch.scatter(data, dim, index, src),
    (DATA, _INDEX, _SRC),
    generator=partial(_torch_generator, "scatter"),
    phrases={
        "larger_src": "a src that is larger than index",
    },
)
SCATTER_REDUCE = _torch(
    "torch.scatter_reduce",
    without_opset(_scatter_reduce),
    (DATA, _INDEX, _SRC),
    attributes=DIM | {"reduce": Kind.WORD, "include_self": Kind.INTEGER},
    required_attributes=("dim", "reduce"),
    generator=partial(_torch_generator, "scatter_reduce"),
    dtypes=(*NUMBERS, *COMPLEX),
)
JAX_ALONG = _along(
    "jax.take_along_axis",
    without_opset(jax.take_along_axis),
    attributes=AXIS | MODE | FILL_VALUE,
    words=("fill", "clip"),
    generator=partial(_along_generator, True),
    dtypes=NO_STRINGS,
    phrases={"broadcast_data": "broadcast data", "broadcast_indices": "broadcast indices"},
)
ARRAY_API_ALONG = _along(
    "array_api.take_along_axis",
    without_opset(array_api.take_along_axis),
    attributes=AXIS,
    generator=partial(_along_generator, False),
    dtypes=ARRAY_API_DTYPES,
)

_ROW = tensor_of([[1, 0, 1]], "int64")


def _one_row(dtype: str) -> Arguments:
    return {"index": _ROW, "src": distinct(dtype, (1, 3))}


SEARCHES = [
    native(GATHER, probes(GATHER, {"index": _ROW}, dim=0)),
    native(SCATTER, probes(SCATTER, _one_row, dim=0)),
    native(SCATTER_REDUCE, probes(SCATTER_REDUCE, _one_row, dim=0, reduce="sum"))._replace(
        single=1
    ),
    *(
        native(each, probes(each, {"indices": _ROW}, axis=0))
        for each in (JAX_ALONG, ARRAY_API_ALONG)
    ),
]
