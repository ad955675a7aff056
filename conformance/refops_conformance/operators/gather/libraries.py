"""Read at indices on one axis, in PyTorch, JAX and the array API."""

import math
from collections.abc import Mapping
from typing import Any

from refops.dialects import array_api, jax, torch
from refops_conformance.graph.tensors import Array, tensor_of, to_array, to_tensor
from refops_conformance.operators.gather.draw import batch_gather
from refops_conformance.operators.gather.spellings import GATHER
from refops_conformance.operators.shared.indices import (
    INDEX_TYPES,
    at_times_outside,
    draw_given_axis,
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
from refops_conformance.operators.shared.wrapping import renamed, with_arguments
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import native
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import AXIS, DATA, INDICES, Input, Role, Spelling, require_size
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.values import Shape, ValueKind


def _within_limits(data: Array, indices: Array, axis: int | None) -> Array:
    if data.size and axis is not None and -data.ndim <= axis < data.ndim:
        require_size("the result", [indices.size, data.size // data.shape[axis]])
    return indices


def _taking(
    request: Request,
    name: str,
    attributes: Mapping[str, Any],
    axis: int | None,
    index_rank: int,
    index: str,
    may_wrap: bool = True,
    outside: int = 0,
) -> ArgumentGenerator:
    """With no `axis` the data is flattened. `outside` is how often an index is out of range."""
    inner = batch_gather(request, axis or 0, 0, index_rank, index, may_wrap)

    def draw(random: Random, shape: Shape, value_kind: ValueKind) -> Arguments | None:
        shape = (math.prod(shape),) if axis is None else shape
        drawn: Any = inner.draw(random, shape, value_kind)
        indices = drawn and at_times_outside(
            random, to_array(drawn["indices"]), shape[axis or 0], outside
        )
        return drawn and {name: to_tensor(indices)}

    return ArgumentGenerator(attributes, draw)


def _torch_generator(random: Random, request: Request) -> ArgumentGenerator:
    dim, index_rank = draw_given_axis(random, request.rank)[1], random.pick((1, 1, 1, 1, 0))
    index = random.pick(INDEX_TYPES)
    return _taking(request, "index", {"dim": dim}, dim, index_rank, index, may_wrap=False)


def _jax_generator(random: Random, request: Request) -> ArgumentGenerator:
    axis = None if random.chance(15) else draw_given_axis(random, request.rank)[1]
    mode, index_rank = random.pick((None, "fill", "clip")), random.pick((1, 1, 0, 2, 2, 3))
    attributes = {"axis": axis, "mode": mode, "fill_value": random.pick(FILL_VALUES)}
    index = random.pick(INDEX_TYPES)
    return _taking(request, "indices", attributes, axis, index_rank, index, mode != "clip", 50)


def _array_api_generator(random: Random, request: Request) -> ArgumentGenerator:
    axis = draw_given_axis(random, request.rank)[1]
    spelled = None if request.rank == 1 and random.chance(50) else axis
    return _taking(request, "indices", {"axis": spelled}, axis, 1, "int64")


def _traits(call: Call) -> set[str]:
    assert GATHER.traits is not None
    if call.attribute("axis") is None:
        call = with_arguments(
            call, call.inputs | {"data": call.data.ravel()}, dict(call.node.attributes)
        )
    return GATHER.traits(call) | mode_traits(call)


INDEX_SELECT = Spelling(
    "torch.index_select",
    lambda data, index, dim, opset: torch.index_select(data, dim, _within_limits(data, index, dim)),
    (DATA, Input("index", Role.INDEX)),
    DIM,
    required_attributes=("dim",),
    generator=_torch_generator,
    least_rank=1,
    dtypes=NO_STRINGS,
    **renamed(GATHER, index="indices", dim="axis"),
)
JAX_TAKE = Spelling(
    "jax.take",
    lambda data, indices, opset, axis=None, **how: jax.take(
        data, _within_limits(data, indices, axis), axis, **how
    ),
    (DATA, INDICES),
    AXIS | MODE | FILL_VALUE,
    words=("fill", "clip"),
    generator=_jax_generator,
    least_rank=1,
    dtypes=NO_STRINGS,
    traits=_traits,
    phrases={"fill_value": "a fill_value"},
)
ARRAY_API_TAKE = Spelling(
    "array_api.take",
    lambda data, indices, opset, axis=None: array_api.take(
        data, _within_limits(data, indices, axis), axis=axis
    ),
    (DATA, INDICES),
    AXIS,
    generator=_array_api_generator,
    least_rank=1,
    dtypes=ARRAY_API_DTYPES,
    traits=_traits,
)
_ROWS = tensor_of([1, 0, 1], "int64")
SEARCHES = [
    native(INDEX_SELECT, probes(INDEX_SELECT, {"index": _ROWS}, dim=0)),
    *(
        native(each, probes(each, {"indices": _ROWS}, axis=0))
        for each in (JAX_TAKE, ARRAY_API_TAKE)
    ),
]
