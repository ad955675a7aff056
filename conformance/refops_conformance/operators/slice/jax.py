"""JAX's dynamic_slice and dynamic_update_slice."""

import itertools
from collections.abc import Iterator
from functools import partial

from refops.dialects import jax
from refops_conformance.graph.tensors import index_list
from refops_conformance.operators.shared.corners import Corner, other_data
from refops_conformance.operators.shared.indices import INDEX_TYPES
from refops_conformance.operators.shared.libraries import NO_STRINGS
from refops_conformance.operators.shared.moving import searched_natively
from refops_conformance.operators.shared.spans import around, limits
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import DATA, Input, Role, Spelling, without_opset
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import limit_traits, names_where_true
from refops_conformance.spec.values import Shape, ValueKind, distinct, fill


def _start(random: Random, length: int, size: int, index: str) -> int:
    if random.chance(25):
        return random.pick(limits(index) if random.chance(25) else around(length))
    return random.between(0, length - size) - length * random.chance(25)


def _generator(writes: bool, random: Random, request: Request) -> ArgumentGenerator:
    index = random.pick(INDEX_TYPES)

    def draw(random: Random, shape: Shape, value_kind: ValueKind) -> Arguments:
        sizes = tuple(random.pick((n, *[random.between(min(n, 1), n)] * 2)) for n in shape)
        drawn = (_start(random, *pair, index) for pair in zip(shape, sizes, strict=True))
        starts = index_list(tuple(drawn), index)
        if not writes:
            return {"start_indices": starts, "slice_sizes": index_list(sizes)}
        update = fill(random, request.dtype, sizes, value_kind, after=100)
        return {"update": update, "start_indices": starts}

    return ArgumentGenerator({}, draw)


def _corners(writes: bool) -> Iterator[Corner]:
    for length in range(5):
        for start, size in itertools.product(
            (*around(length), *limits("int64")), range(length + 1)
        ):
            starts = {"start_indices": index_list((start,))}
            if writes:
                yield Corner((length,), {"update": other_data((size,)), **starts})
            else:
                yield Corner((length,), {**starts, "slice_sizes": index_list((size,))})


def _traits(call: Call) -> set[str]:
    """The plainest block starts at the front, and fits there."""
    starts = call.values("start_indices")
    sizes = call.inputs["update"].shape if "update" in call.inputs else call.values("slice_sizes")
    found = names_where_true(
        offset=any(starts),
        empty_result=0 in sizes,
        int32_indices=call.inputs["start_indices"].itemsize == 4,
    )
    for length, start, size in zip(call.data.shape, starts, sizes, strict=True):
        found |= limit_traits("start", start) | names_where_true(
            start_negative=start < 0,
            start_before_front=start < -length,
            moved_start=not 0 <= start + length * (start < 0) <= length - size,
        )
    return found


_STARTS = Input("start_indices", Role.LIST)
_dynamic = partial(Spelling, least_rank=1, dtypes=NO_STRINGS, traits=_traits)

SLICE = _dynamic(
    "jax.dynamic_slice",
    without_opset(jax.dynamic_slice),
    (DATA, _STARTS, Input("slice_sizes", Role.LIST)),
    generator=partial(_generator, False),
    phrases={"moved_start": "a block that does not fit at its start"},
)
UPDATE = _dynamic(
    "jax.dynamic_update_slice",
    without_opset(jax.dynamic_update_slice),
    (DATA, Input("update"), _STARTS),
    generator=partial(_generator, True),
)

_AT: Arguments = {"start_indices": index_list((1, 0))}
SEARCHES = [
    searched_natively(
        SLICE, probes(SLICE, _AT | {"slice_sizes": index_list((1, 2))}), partial(_corners, False)
    ),
    searched_natively(
        UPDATE,
        probes(UPDATE, lambda dtype: {"update": distinct(dtype, (1, 2), 9), **_AT}),
        partial(_corners, True),
    ),
]
