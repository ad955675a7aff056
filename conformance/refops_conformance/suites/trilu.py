"""The suite of onnx.Trilu."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from refops_conformance.model import Case, Tensor
from refops_conformance.suites import neighbours
from refops_conformance.suites.contexts import context_family, finish, maybe_inner, start
from refops_conformance.suites.data import Flavour, Shape, distinct
from refops_conformance.suites.dice import Dice
from refops_conformance.suites.family import Arguments, Family, Recipe, Subject, enumerated
from refops_conformance.suites.forms import FORMS, Scene, run_again
from refops_conformance.suites.single import open_graph, probes
from refops_conformance.suites.spans import limits
from refops_conformance.tensors import DTYPES, ONNX_TYPE, tensor_of, to_tensor

OP = "onnx.Trilu"
_DTYPES = tuple(dtype for dtype in DTYPES if dtype != "string")  # strings have no zero
_BATCHES: tuple[Shape, ...] = ((), (2,), (2, 1, 3))


@lru_cache(maxsize=1024)
def _scalar(k: int) -> Tensor:
    return tensor_of(k, "int64")


def draw_k(dice: Dice, rows: int, columns: int) -> Tensor:
    return _scalar(_draw_k(dice, rows, columns))


def _draw_k(dice: Dice, rows: int, columns: int) -> int:
    style = dice.below(20)
    if style < 6:
        return dice.pick((0, 1, -1, 2, -2))
    if style < 15:
        return dice.between(min(2 - rows, 0), max(columns - 2, 0))
    if style < 19:  # where the result is about to be everything or nothing
        return dice.pick((columns, -rows, rows, -columns, columns - rows)) + dice.between(-2, 1)
    return dice.pick(limits("int64"))


def _recipe(dice: Dice, _rank: int, _dtype: str, _opset: int) -> Recipe:
    upper, style = dice.pick((0, 1, 0, None)), dice.below(10)

    def draw(dice: Dice, shape: Shape, _flavour: Flavour) -> Arguments:
        if style < 8:
            return {"k": draw_k(dice, *shape[-2:])}
        return {} if style == 8 else {"k": None}

    return Recipe({"upper": upper}, draw)


SUBJECT = Subject(OP, 2, _DTYPES, (14,), _recipe)


def _every_offset(_dice: Dice, number: int) -> Iterator[Case]:
    """Every matrix up to 6 x 6 with every k: alone in `standard`, in batches too beyond it."""
    rows, upper, batch = (number + 3) % 7, number // 7 % 2, _BATCHES[number // 14]
    arguments: Arguments = {"k": _scalar(0)}
    graph = open_graph(OP, distinct("float32", (*batch, 1, 1)), arguments, {"upper": upper})
    for columns in range(7):
        data = distinct("float32", (*batch, rows, columns), 40)
        for k in (*range(-rows - 2, columns + 3), *limits("int64")):
            yield Case(graph, (data, _scalar(k)))


def _constant_rows() -> list[tuple[Shape, int, int]]:
    shapes: tuple[Shape, ...] = ((3, 3), (2, 5), (5, 2), (1, 3), (3, 1), (2, 3, 4))
    rows = [(s, k, upper) for s in shapes for k in range(-s[-2] - 1, s[-1] + 2) for upper in (0, 1)]
    return rows + [((3, 4), k, upper) for k in limits("int64") for upper in (0, 1)]


def _constant_offsets(dice: Dice, rows: Sequence[tuple[Shape, int, int]]) -> Iterator[Case]:
    """A constant k, alone and between nodes, where a rule may take it for a no-op or for zeros."""
    for shape, k, upper in rows:
        for inner in (0, 100):
            scene = Scene(dice, dice.pick((*FORMS[1:], "initializer")))
            data = maybe_inner(scene, scene.data("float32", shape, open_dims=15), inner // 2)
            value = scene.node(OP, data, {"k": _scalar(k)}, upper=upper)
            case = scene.case(maybe_inner(scene, value, inner))
            yield case
            yield from run_again(dice, case)


def _masks(dice: Dice) -> Case:
    """The causal mask of attention: a triangle of ones, at times with k from the shape."""
    scene, data = start(SUBJECT, dice)
    shape, dtype = scene.shape(data), dice.pick((scene.dtype(data), "bool"))
    if dice.chance(50):
        ones = scene.constant("ones", to_tensor(np.ones(shape[-2:], dtype)))
    else:
        one = scene.constant("one", to_tensor(np.ones((), dtype)))
        ones = scene.add("onnx.Expand", one, scene.add("onnx.Shape", data))
    if dice.chance(40):
        dims = scene.add("onnx.Shape", data)
        picks = [scene.constant("indices", _scalar(axis)) for axis in (-1, -2)]
        k = scene.add("onnx.Sub", *(scene.add("onnx.Gather", dims, pick) for pick in picks))
        mask = scene.add(OP, dice.pick((ones, data)), k, upper=dice.below(2))
    else:
        mask = scene.apply(SUBJECT, ones)
    if scene.dtype(mask) != "bool" and dice.chance(60):
        return finish(scene, scene.add(dice.pick(("onnx.Mul", "onnx.Add")), data, mask))
    if scene.dtype(mask) != "bool":
        mask = scene.add("onnx.Cast", mask, to=ONNX_TYPE["bool"])
    return finish(scene, scene.add("onnx.Where", mask, data, neighbours.companion(scene, data, ())))


def _halves(dice: Dice) -> Case:
    """Two triangles of one matrix, which a rule may add up to the whole, or chain to a band."""
    scene, data = start(SUBJECT, dice)
    k, upper = dice.between(-1, 1), dice.below(2)
    first = scene.node(OP, data, {"k": _scalar(k)}, upper=upper)
    source = dice.pick((data, data, first))
    second = scene.node(OP, source, {"k": _scalar(k + dice.between(-1, 1))}, upper=1 - upper)
    return finish(scene, scene.add("onnx.Add", first, second) if source == data else second)


FAMILIES = [
    probes(OP, {"k": _scalar(0)}, _DTYPES),
    Family("offsets", _every_offset, (1, 14, 14 * len(_BATCHES))),
    enumerated("constant_offsets", _constant_rows, _constant_offsets, 12, is_bulk=False),
    context_family("masks", _masks, 6),
    context_family("halves", _halves, 3),
]
