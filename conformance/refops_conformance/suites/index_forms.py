"""The families that all operators with an index tensor share."""

from collections.abc import Iterator
from functools import partial

from refops_conformance.model import Case
from refops_conformance.suites import neighbours
from refops_conformance.suites.contexts import context_family, finish, maybe_inner, start
from refops_conformance.suites.data import small_shape
from refops_conformance.suites.dice import Dice
from refops_conformance.suites.family import Family, Subject
from refops_conformance.suites.forms import FORMS, Misfit, Scene
from refops_conformance.suites.single import stream


def _dtypes_by_rank(subject: Subject, dice: Dice, number: int) -> Iterator[Case]:
    """Each dtype's hardest values at one rank, since vectors and matrices have their own paths."""
    for dtype in subject.dtypes:
        yield from stream(subject, dice, dtype, 1 + number, small_shape, ("special",), 8)


def _index_widths(subject: Subject, dice: Dice) -> Case:
    """Constant indices on an axis for which a compiler could store them in one byte, or two."""
    most = dice.pick((2**8,) * 5 + (2**16,))
    length = dice.between(most // 2 + 1, most + most // 8)
    scene = Scene(dice, dice.pick(FORMS[1:]))
    shape = dice.pick(((length,), (length,), (length, 2), (2, length)))
    return scene.case(scene.apply(subject, scene.data("float32", shape, 0, 0)))


def _twins(subject: Subject, dice: Dice) -> Case:
    """Two nodes that differ only in their attributes, on a cube where both are valid."""
    rank = dice.between(2, 3)
    scene, data = start(subject, dice, (dice.between(2, 3),) * rank)
    first = scene.apply(subject, data)
    node, other = scene.nodes[-1], subject.recipe(dice, rank, scene.dtype(data), scene.opset)
    second = scene.add(node.op, *node.inputs, **other.attributes)
    if scene.nodes[-1].attributes == node.attributes:
        raise Misfit
    return finish(scene, *(maybe_inner(scene, value, 25) for value in (first, second)))


def _cropped(subject: Subject, dice: Dice) -> Case:
    """Beside a Slice that drops an end of one axis, which a rule may move across the node."""
    scene, data = start(subject, dice, small_shape(dice, dice.pick((1, 1, 2))))
    # The arguments are drawn for the cropped data, so that both orders are valid.
    first = scene.apply(subject, neighbours.crop(scene, data))
    crop, node = scene.nodes[-2:]
    if dice.chance(25):
        return finish(scene, first)
    value = scene.add(node.op, data, *node.inputs[1:], **dict(node.attributes))
    return finish(scene, scene.add(crop.op, value, *crop.inputs[1:]))


def index_families(subject: Subject) -> list[Family]:
    return [
        Family("values_by_rank", partial(_dtypes_by_rank, subject), (1, 2, 4)),
        context_family("index_widths", partial(_index_widths, subject), 1),
        context_family("twins", partial(_twins, subject), 1),
        context_family("cropped", partial(_cropped, subject), 3),
    ]
