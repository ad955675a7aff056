"""Trilu and Tril, and how their diagonal is drawn."""

from functools import partial

from refops import UnspecifiedResult
from refops.dialects import mindspore, onnx, torch
from refops_conformance.graph.subscript_text import LIMIT_NAMES
from refops_conformance.graph.tensors import Array, index_scalar
from refops_conformance.operators.shared.index_traits import diagonal_traits
from refops_conformance.operators.shared.libraries import NO_STRINGS
from refops_conformance.operators.shared.spans import limits
from refops_conformance.operators.shared.wrapping import renamed
from refops_conformance.spec.call import Call
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import DATA, Input, Kind, Role, Spelling, without_opset
from refops_conformance.spec.request import ArgumentGenerator, Arguments, Request
from refops_conformance.spec.traits import names_where_true
from refops_conformance.spec.values import Shape, ValueKind


def _draw_k(random: Random, rows: int, columns: int) -> int:
    style = random.below(20)
    if style < 6:
        return random.pick((0, 1, -1, 2, -2))
    if style < 15:
        return random.between(min(2 - rows, 0), max(columns - 2, 0))
    if style < 19:  # where the result is about to be everything or nothing
        return random.pick((columns, -rows, rows, -columns, columns - rows)) + random.between(-2, 1)
    return random.pick(limits("int64"))


def _generator(random: Random, request: Request) -> ArgumentGenerator:
    upper, style = random.pick((0, 1, 0, None)), random.below(10)

    def draw(random: Random, shape: Shape, _value_kind: ValueKind) -> Arguments:
        rows, columns = shape[-2:]
        if request.is_for_a_model:  # which computes it from shapes
            return {"k": index_scalar(random.between(-rows - 1, columns + 1))}
        if style < 8:
            return {"k": index_scalar(_draw_k(random, rows, columns))}
        return {} if style == 8 else {"k": None}

    return ArgumentGenerator({"upper": upper}, draw)


def _tril_generator(_random: Random, _request: Request) -> ArgumentGenerator:
    return ArgumentGenerator(
        {}, lambda random, shape, _: {"diagonal": index_scalar(_draw_k(random, *shape[-2:]))}
    )


def _trilu(data: Array, k: Array | None = None, upper: int = 1, *, opset: int) -> Array:
    return onnx.trilu(data, 0 if k is None else k, upper, opset=opset)


def _exempt(op: str, *_inputs: Array, upper: int = 1) -> None:
    if upper not in (0, 1):
        raise UnspecifiedResult(f"{op}/upper", f"upper is {upper}; the spec has a boolean", None)


def _traits(call: Call) -> set[str]:
    """The plainest is the upper triangle of a square matrix, with k = 0."""
    rows, columns = call.inputs["data"].shape[-2:]
    k, upper = int(call.inputs.get("k", 0)), call.attribute("upper")
    return diagonal_traits(rows, columns, k) | names_where_true(
        lower=upper == 0,
        upper_left_out=upper is None and call.node.op == TRILU.name,
        k_left_out="k" not in call.inputs,
    )


def _triangle(_data: Array, k: Array | None = None, upper: int = 1) -> str:
    offset = 0 if k is None else int(k)
    return f"np.{'triu' if upper else 'tril'}(data, {LIMIT_NAMES.get(offset, offset)})"


# Strings have no zero.
_triangular = partial(Spelling, least_rank=2, dtypes=NO_STRINGS, aliases=("tril", "triu", "trilu"))

TRILU: Spelling = _triangular(
    "onnx.Trilu",
    _trilu,
    (DATA, Input("k", Role.INDEX, "optional")),
    {"upper": Kind.INTEGER},
    rule="On the last two axes keep an element if its column minus its row is at least k "
    "(upper, the default) or at most k (lower), and write zero elsewhere. (ONNX Trilu "
    "14)",
    tolerated_rules=("k-rank",),
    exempt=_exempt,
    generator=_generator,
    traits=_traits,
    in_numpy=_triangle,
)
BY_DIAGONAL = [
    _triangular(
        name,
        without_opset(function),
        (DATA, Input("diagonal", Role.INDEX)),
        generator=_tril_generator,
        **renamed(TRILU, diagonal="k"),
    )
    for name, function in (
        ("mindspore.Tril", mindspore.tril),
        ("torch.tril", torch.tril),
        ("torch.triu", torch.triu),
    )
]
