"""Shift along axes, and bring what falls off round to the other end."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from refops.dialects import openvino, torch
from refops_conformance.graph.tensors import index_list, tensor_of
from refops_conformance.operators.shared.corners import Corner
from refops_conformance.operators.shared.indices import INDEX_TYPES
from refops_conformance.operators.shared.libraries import NO_STRINGS
from refops_conformance.operators.shared.moving import moving, searched_natively
from refops_conformance.operators.shared.spans import limits
from refops_conformance.operators.shared.wrapping import with_arguments
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import DATA, Input, Role, without_opset
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import names_where_true
from refops_conformance.spec.values import Shape, ValueKind


def _shift(random: Random, length: int, index: str) -> int:
    if random.chance(5):
        return random.pick(limits(index))
    reach = random.pick((2, length, length, 3 * length))
    return random.between(-reach, reach)


def _generator(random: Random, request: Request) -> ArgumentGenerator:
    rank, listed = request.rank, (random.between(1, request.rank + 1),)
    shift_dims, axes_dims = random.pick(((listed, listed),) * 6 + (((), ()), ((), listed)))
    shift_type, axes_type = random.pick(INDEX_TYPES), random.pick(INDEX_TYPES)

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        axes = [random.between(-rank, rank - 1) for _ in range(*listed)]
        shifts = [_shift(random, shape[axis], shift_type) for axis in axes]
        return {
            "shift": tensor_of(shifts if shift_dims else shifts[0], shift_type),
            "axes": tensor_of(axes if axes_dims else axes[0], axes_type),
        }

    return ArgumentGenerator({}, draw)


def _torch_generator(random: Random, request: Request) -> ArgumentGenerator:
    count, is_flat = random.between(1, request.rank + 1), random.chance(20)

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        if is_flat:
            return {"shifts": index_list((_shift(random, math.prod(shape), "int64"),))}
        axes = tuple(random.between(-len(shape), len(shape) - 1) for _ in range(count))
        shifts = tuple(_shift(random, shape[axis], "int64") for axis in axes)
        return {"shifts": index_list(shifts), "dims": index_list(axes)}

    return ArgumentGenerator({}, draw)


def _torch_corners() -> Iterator[Corner]:
    for shape, given, *_ in _corners():
        yield Corner(shape, {"shifts": given["shift"], "dims": given["axes"]})
        yield Corner(shape, {"shifts": given["shift"]})


def _corners() -> Iterator[Corner]:
    """Every shift up to twice round a short axis, and each limit; then every pair of axes."""
    for length in range(5):
        for shift in (*range(-2 * length - 1, 2 * length + 2), *limits("int64")):
            for shape, axis in (((length,), 0), ((2, length), -1), ((2, length, 2), 1)):
                yield Corner(shape, {"shift": index_list((shift,)), "axes": index_list((axis,))})
    yield Corner((3,), {"shift": index_list(()), "axes": index_list(())})
    for axes in itertools.product(range(-2, 2), repeat=2):
        for shifts in itertools.product((1, -2, 4), repeat=2):
            yield Corner((3, 5), {"shift": index_list(shifts), "axes": index_list(axes)})
        yield Corner((3, 5), {"shift": tensor_of(1, "int64"), "axes": index_list(axes)})


def _traits(call: Call) -> set[str]:
    """The plainest shifts the first axis by one."""
    shifts, shape = call.values("shift"), call.data.shape
    axes = [axis % len(shape) for axis in call.values("axes")]
    pairs = zip(itertools.cycle(shifts), axes)
    return names_where_true(
        shift_beyond_int32=any(not -(2**31) <= shift < 2**31 for shift in shifts),
        huge_shift=any(abs(shift) >= 2**30 for shift in shifts),
        shift_past_axis=any(abs(shift) >= shape[axis] for shift, axis in pairs),
        negative_shift=min(shifts, default=0) < 0,
        no_axes=not axes,
        zero_shift=0 in shifts,
        repeated_axis=len(set(axes)) < len(axes),
        scalar_shift=not call.inputs["shift"].ndim,
        scalar_axes=not call.inputs["axes"].ndim,
    )


def _torch_traits(call: Call) -> set[str]:
    is_flat = not call.values("dims")
    data, axes = (call.data.ravel(), np.array([0])) if is_flat else (call.data, call.inputs["dims"])
    inputs = {"data": data, "shift": call.inputs["shifts"], "axes": axes}
    return _traits(with_arguments(call, inputs, {}))


ROLL = moving(
    "openvino.Roll",
    without_opset(openvino.roll),
    (DATA, Input("shift", Role.LIST), Input("axes", Role.AXES)),
    rule="Shift each listed axis toward the back, and bring what falls off round to the front. A "
    "scalar shift holds for each axis, and the shifts of a repeated axis add up. (OpenVINO Roll-7)",
    generator=_generator,
    least_rank=1,
    traits=_traits,
    phrases={
        "shift_beyond_int32": "a shift beyond int32",
        "huge_shift": "a huge shift",
        "shift_past_axis": "a shift of the whole axis or more",
        "negative_shift": "a negative shift",
        "no_axes": "an empty list of axes",
        "zero_shift": "a shift of 0",
        "repeated_axis": "a repeated axis",
        "scalar_shift": "a scalar shift",
        "scalar_axes": "a scalar for axes",
    },
)
_BY_ONE: Arguments = {"shift": index_list((1,)), "axes": index_list((1,))}
TORCH = moving(
    "torch.roll",
    without_opset(torch.roll),
    (DATA, Input("shifts", Role.LIST), Input("dims", Role.AXES, "optional")),
    generator=_torch_generator,
    least_rank=1,
    dtypes=NO_STRINGS,
    traits=_torch_traits,
)
OPERATOR = Operator(
    [
        searched_natively(ROLL, probes(ROLL, _BY_ONE), _corners),
        searched_natively(TORCH, probes(TORCH, {"shifts": index_list((1,))}), _torch_corners),
    ]
)
