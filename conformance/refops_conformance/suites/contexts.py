"""The families that put any operator among other nodes, where optimisers meet it."""

from collections.abc import Callable
from functools import partial

from refops_conformance.model import Case
from refops_conformance.suites import neighbours
from refops_conformance.suites.data import Shape, small_shape
from refops_conformance.suites.dice import Dice
from refops_conformance.suites.family import Family, Subject, repeated
from refops_conformance.suites.forms import Misfit, Scene, until_valid
from refops_conformance.tensors import ONNX_TYPE

PER_UNIT = 20
_DTYPES = ("float32",) * 8 + ("int64", "int64", "int32", "int32", "float64", "float16", "uint8")
_LOSSY_CASTS = (
    *[("int64", "int32")] * 3,
    *(("int32", "uint8"), ("uint64", "int64"), ("int32", "bool"), ("float32", "bool")),
)
_MOST_ELEMENTS = 3000


def start(subject: Subject, dice: Dice, shape: Shape | None = None) -> tuple[Scene, str]:
    """Return a new scene, and the name of its data."""
    scene = Scene.for_optimisers(dice, subject)
    if shape is None:
        shape = small_shape(dice, max(dice.pick((2, 2, 3, 3, 1, 4)), subject.least_rank))
    return scene, scene.data(dice.pick(_DTYPES), shape)


def maybe_inner(scene: Scene, value: str, percent: int = 40) -> str:
    """At times pass a value through a node: many rules spare a graph's inputs and outputs."""
    return neighbours.elementwise(scene, value) if scene.dice.chance(percent) else value


def finish(scene: Scene, *values: str) -> Case:
    """End the graph. At times an inner value is also an output, or has a second consumer."""
    dice, outputs = scene.dice, list(values)
    if dice.chance(25):
        shared = dice.pick([node.inputs[0] for node in scene.nodes])
        if shared in scene.sources or dice.chance(50):
            shared = neighbours.elementwise(scene, shared)
        outputs.insert(dice.below(len(outputs) + 1), shared)
    if any(scene.value(name).size > _MOST_ELEMENTS for name in outputs):
        raise Misfit
    return scene.case(*outputs)


def _surrounded(subject: Subject, dice: Dice) -> Case:
    scene, value = start(subject, dice)
    before, after = dice.pick(((1, 0), (0, 1)) * 3 + ((1, 1), (1, 1), (2, 0), (0, 2), (2, 1)))
    for _ in range(before):
        value = dice.pick(neighbours.NEIGHBOURS)(scene, value)
    value = scene.apply(subject, value)
    for _ in range(after):
        value = dice.pick(neighbours.NEIGHBOURS)(scene, value)
    return finish(scene, value)


def _sandwiched(subject: Subject, dice: Dice) -> Case:
    """Between a node and its inverse, which optimisers cancel by moving the operator."""
    scene, data = start(subject, dice)
    rank, style = len(scene.shape(data)), dice.below(5)
    if style < 3:
        perm = dice.shuffled(range(rank))
        inverse = [perm.index(axis) for axis in range(rank)] if dice.chance(80) else perm
        value = scene.apply(subject, scene.add("onnx.Transpose", data, perm=tuple(perm)))
        return finish(scene, scene.add("onnx.Transpose", value, perm=tuple(inverse)))
    if style == 3:
        value = scene.apply(subject, neighbours.cast(scene, data))
        return finish(scene, scene.add("onnx.Cast", value, to=ONNX_TYPE[scene.dtype(data)]))
    axes = scene.integers("axes", [scene.axis(dice.below(rank + 1), rank + 1)])
    value = scene.apply(subject, scene.add("onnx.Unsqueeze", data, axes))
    return finish(scene, scene.add("onnx.Squeeze", value, axes))


def _lossy_cast(subject: Subject, dice: Dice) -> Case:
    """Beside a Cast that changes values in a way the text defines, so that the order matters."""
    scene = Scene.for_optimisers(dice, subject)
    scene.flavour = "special"
    source, target = dice.pick(_LOSSY_CASTS)
    value = scene.data(source, small_shape(dice, max(dice.between(1, 2), subject.least_rank)))
    if dice.chance(25):
        return scene.case(scene.apply(subject, scene.add("onnx.Cast", value, to=ONNX_TYPE[target])))
    return scene.case(scene.add("onnx.Cast", scene.apply(subject, value), to=ONNX_TYPE[target]))


def _twin(subject: Subject, scene: Scene, first: str, data: str) -> str:
    """Add the node that made `first` again, the same but for one argument or its attributes."""
    dice, shape = scene.dice, scene.shape(data)
    if len(shape) < subject.least_rank:
        raise Misfit
    node = next(node for node in scene.nodes if node.output == first)
    recipe = subject.recipe(dice, len(shape), scene.dtype(data), scene.opset)
    drawn = list((recipe.draw(dice, shape, "plain") or {}).items())
    inputs, attributes = [data, *node.inputs[1:]], dict(node.attributes)
    changed = dice.below(len(inputs))
    if changed == 0:
        attributes = dict(recipe.attributes)
    elif changed <= len(drawn) and (tensor := drawn[changed - 1][1]):
        inputs[changed] = scene.argument(drawn[changed - 1][0], tensor)
    twin = scene.add(node.op, *inputs, **attributes)
    scene.value(twin)
    return twin


def _chained(subject: Subject, dice: Dice) -> Case:
    scene, value = start(subject, dice)
    value = scene.apply(subject, maybe_inner(scene, value, 15))
    for _ in range(dice.pick((1, 1, 1, 2))):
        if dice.chance(35):
            value = _twin(subject, scene, value, value)
        else:
            value = scene.apply(subject, maybe_inner(scene, value, 10))
    return finish(scene, maybe_inner(scene, value, 25))


def _siblings(subject: Subject, dice: Dice) -> Case:
    """One value feeds the operator and something else, so it must not be changed in place."""
    scene, data = start(subject, dice)
    data = maybe_inner(scene, data, 60)
    earlier_user = neighbours.elementwise(scene, data)
    first, style = scene.apply(subject, data), dice.below(7)
    if style < 2:
        second = _twin(subject, scene, first, data)
    elif style == 2:
        second = scene.apply(subject, data)
    elif style == 3:
        second = data if data not in scene.sources else earlier_user
        first = maybe_inner(scene, first, 60)
    elif style == 4:
        second = earlier_user
    else:
        first = maybe_inner(scene, first)
        second = neighbours.elementwise(scene, data)
    if scene.shape(first) == scene.shape(second) and dice.chance(40):
        return finish(scene, scene.add("onnx.Add", first, data if dice.chance(30) else second))
    return finish(scene, *dice.shuffled((first, second)))


def _shared_arguments(subject: Subject, dice: Dice) -> Case:
    """Two nodes share their arguments, so a rule that moves one must not edit them in place."""
    scene, data = start(subject, dice)
    movable = (neighbours.transpose,) * 2 + (
        neighbours.pad,
        neighbours.unsqueeze,
        neighbours.concat,
    )
    neighbour, before = dice.pick((*movable, neighbours.cut)), dice.chance(70)
    moved = scene.apply(subject, neighbour(scene, data) if before else data)
    node = scene.nodes[-1]
    other = neighbours.companion(scene, data, scene.shape(dice.pick((data, node.inputs[0]))))
    stays = scene.add(node.op, other, *node.inputs[1:], **dict(node.attributes))
    return finish(scene, moved if before else neighbour(scene, moved), stays)


def _inferred_shape(subject: Subject, dice: Dice) -> Case:
    """Shape is folded from what shape inference says, not from what the kernel does."""
    scene, data = start(subject, dice)
    value = scene.apply(subject, data)
    shape = neighbours.shape_of(scene, value)
    return scene.case(shape, value) if dice.chance(30) else scene.case(shape)


def context_family(name: str, build: Callable[[Dice], Case], units: int) -> Family:
    return repeated(name, until_valid(build), PER_UNIT, (1, units, units * 5 // 4))._replace(
        is_bulk=False
    )


def context_families(subject: Subject, weight: float = 1) -> list[Family]:
    return [
        context_family(name, partial(build, subject), max(1, round(units * weight)))
        for name, build, units in (
            ("neighbours", _surrounded, 45),
            ("sandwiches", _sandwiched, 8),
            ("casts", _lossy_cast, 8),
            ("chains", _chained, 18),
            ("siblings", _siblings, 14),
            ("shared_arguments", _shared_arguments, 6),
            ("inferred_shape", _inferred_shape, 6),
        )
    ]
