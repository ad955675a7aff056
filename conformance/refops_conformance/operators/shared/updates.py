"""What the scatters share: reductions, and updates that keep them exact."""

import math

import numpy as np

from refops import UnspecifiedResult
from refops.dialects import onnx
from refops.dialects.onnx import REDUCTION_SINCE
from refops.scatter import Writes
from refops_conformance.graph import Tensor
from refops_conformance.graph.tensors import COMPLEX, NUMPY_DTYPE, Array, to_tensor
from refops_conformance.operators.shared.indices import (
    draw_batch,
    draw_places,
    room_for_indices,
    to_tuples,
)
from refops_conformance.operators.shared.tolerance import reduced
from refops_conformance.spec.call import Call
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import Answer, Kind
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import names_where_true
from refops_conformance.spec.values import Shape, ValueKind, apply_value_kind, cropped, fill

REDUCTION = {"reduction": Kind.WORD}


def reductions(dtype: str, opset: int) -> list[str]:
    """Return the reductions to which the spec gives a meaning."""
    most = 1 if dtype == "string" else 3 if dtype in ("bool", *COMPLEX) else len(REDUCTION_SINCE)
    return [
        name for name in list(REDUCTION_SINCE)[:most] if REDUCTION_SINCE[name] <= max(opset, 11)
    ]


def draw_reduction(random: Random, dtype: str, opset: int) -> str | None:
    reduction = random.pick(["none", *reductions(dtype, opset)])
    return None if reduction == "none" and (opset < 16 or not random.chance(30)) else reduction


def draw_updates(
    random: Random, dtype: str, shape: Shape, reduction: str, value_kind: ValueKind, data_size: int
) -> Tensor:
    if reduction == "none":
        return fill(random, dtype, shape, value_kind, after=data_size + 1)
    # Sums and products stay small, and so exact. Under max and min, either side can win.
    low, high = {"add": (1, 9), "mean": (1, 30), "mul": (2, 3)}.get(reduction, (1, data_size + 25))
    values = random.bulk.integers(low, min(high, 120 if dtype.endswith("8") else 2000) + 1, shape)
    if dtype == "bool":
        values = values % 2
    elif reduction == "mul" and values.size > 64:
        values = np.where(random.bulk.random(shape) < 0.7, 1, values)
    turned = values + 1j * (values % 3) if dtype in COMPLEX else values
    return to_tensor(
        apply_value_kind(random, dtype, np.asarray(turned).astype(NUMPY_DTYPE[dtype]), value_kind)
    )


def tuple_scatter(
    depth: int, batch_rank: int, request: Request, reduction: str | None, index: str
) -> ArgumentGenerator:
    """Return the generator of a scatter by index tuples."""
    how = reduction or "none"

    def draw(random: Random, shape: Shape, value_kind: ValueKind) -> Arguments | None:
        places, block = math.prod(shape[:depth]), math.prod(shape[depth:])
        batch = draw_batch(random, batch_rank, places, block, how != "none")
        if batch is None:
            return None
        if request.is_for_a_model:
            # Exporters write a grid of tuples, one axis for each that they index.
            batch = shape[:depth] if batch_rank == depth and random.chance(50) else batch
            batch = request.shape("indices", request.shape("updates", batch))
            if request.literal("indices") is None:
                batch = cropped(batch, max(places if how == "none" else 2**20 // (block or 1), 1))
        count = math.prod(batch)
        chosen = draw_places(random, places, count, how != "none" or count > places)
        return {
            "indices": to_tuples(random, chosen, shape[:depth], batch, index),
            "updates": draw_updates(
                random, request.dtype, batch + shape[depth:], how, value_kind, places * block
            ),
        }

    return ArgumentGenerator({"reduction": reduction}, draw, room_for_indices(request, 0, True))


def reduce_writes(op: str, writes: Writes, reduction: str) -> Array | Answer:
    return reduced(lambda: onnx.reduce_writes(op, writes, reduction), lambda: writes, reduction)


def reduction_of_bool(
    op: str, data: Array, *_inputs: Array, reduction: str = "none", **_attributes: int
) -> None:
    """The schema allows bool, but defines no sum, product, maximum or minimum of it."""
    if reduction != "none" and data.dtype == bool:
        raise UnspecifiedResult(f"{op}/bool", f"the spec gives bool no {reduction}", None)


def reduction_traits(call: Call) -> set[str]:
    reduction = call.attribute("reduction")
    found = names_where_true(reduction=reduction not in (None, "none"))
    return found | {f"reduction:{reduction}"} if reduction else found
