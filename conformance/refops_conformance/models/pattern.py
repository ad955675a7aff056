"""One way in which a model uses an operator. It holds no weights: data is only a dtype and dims."""

import math
from typing import Any, Literal, NamedTuple

from refops_conformance.evaluate.notation import literal, typed
from refops_conformance.graph import Dims, Tensor
from refops_conformance.graph.tensors import NUMBERS
from refops_conformance.operators import SPELLINGS
from refops_conformance.operators.shared.stand_ins import STAND_IN
from refops_conformance.spec.builder import Form
from refops_conformance.spec.record import OUTPUTS, Role, Spelling


class Operand(NamedTuple):
    dtype: str = ""  # none if the model does not say
    dims: Dims | None = None  # None if even the rank is unknown
    value: Tensor | None = None  # of an index argument that the model fixes
    form: Form = "input"  # as which the runtime sees it; what other nodes compute is an input

    @property
    def is_one_constant(self) -> bool:
        """Such as a value to fill with. It is never drawn as NaN, -0.0 or the like."""
        return self.form != "input" and self.dims is not None and {*self.dims} <= {1}

    @property
    def is_static(self) -> bool:
        return self.dims is not None and all(isinstance(dim, int) for dim in self.dims)


class ModelNode(NamedTuple):
    op: str
    opset: int
    operands: tuple[Operand | None, ...]  # None where an input is skipped
    attributes: tuple[tuple[str, Any], ...]
    outputs: int = 1

    @property
    def spelling(self) -> Spelling:
        return SPELLINGS[self.op]

    @property
    def by_name(self) -> dict[str, Operand]:
        key = self.spelling.key
        return {key(position): each for position, each in enumerate(self.operands) if each}

    @property
    def data(self) -> Operand:
        return self.by_name[self.spelling.data]

    @property
    def all_attributes(self) -> dict[str, Any]:
        """As a builder takes them."""
        count = {OUTPUTS: self.outputs} if self.spelling.has_many_outputs else {}
        return dict(self.attributes) | count

    def role(self, name: str) -> Role:
        return self.spelling.role(name)

    @property
    def has_fixed_arguments(self) -> bool:
        return all(each.value or self.role(n) is Role.DATA for n, each in self.by_name.items())

    def without_weights(self, most_kept: int = 0) -> "ModelNode":
        """Drop the values of data that has more elements than this."""
        operands = list(self.operands)
        for position, each in enumerate(operands):
            taken_as = self.spelling.input(position)
            is_data = taken_as.role is Role.DATA and self.opset >= taken_as.attribute_before
            if is_data and each and each.value and max(math.prod(each.value.shape), 1) > most_kept:
                operands[position] = each._replace(value=None)
        return self._replace(operands=tuple(operands))

    def __str__(self) -> str:
        parts = [f"{name}={_shown(operand)}" for name, operand in self.by_name.items()]
        parts += [f"{name}={value}" for name, value in self.attributes]
        return f"{self.op.removeprefix('onnx.')}({', '.join(parts)})"


class Neighbour(NamedTuple):
    call: ModelNode
    position: int  # of the input through which the value flows


class OtherUses(NamedTuple):
    """What else becomes of a value, which decides what an optimiser may do with it."""

    is_output: bool = False
    is_shared: bool = False


class ArgumentProducer(NamedTuple):
    """A node that computes an index argument, or a part of one."""

    call: ModelNode
    # Per input, how it is made in turn, or that it is the indexing node's data.
    inputs: tuple["ArgumentProducer | Literal['data'] | None", ...]
    other_uses: OtherUses


class Context(NamedTuple):
    """What makes a node's data and arguments, and what takes its result."""

    before: Neighbour | None = None
    after: Neighbour | None = None
    producers: tuple[tuple[str, ArgumentProducer], ...] = ()  # by parameter
    data: OtherUses = OtherUses()
    result: OtherUses = OtherUses()


ALONE = Context()


def stand_in(call: ModelNode) -> Neighbour | None:
    """Return the node that takes the place of a neighbour which the kit cannot evaluate."""
    data = call.data
    return (
        Neighbour(ModelNode(STAND_IN, call.opset, (data,), ()), 0)
        if data.dtype in ("", *NUMBERS)
        else None
    )


class Observed(NamedTuple):
    """What a node was given in a real run: the data's dtype and shape, and the indices."""

    dtype: str
    shape: tuple[int, ...]
    arguments: tuple[tuple[str, Tensor], ...]
    shapes: tuple[tuple[str, tuple[int, ...]], ...] = ()  # of its other data


class Use(NamedTuple):
    """One indexing node."""

    name: str
    call: ModelNode
    context: Context = ALONE
    inputs: tuple[str, ...] = ()  # its names for them, if it is in the main graph
    obstacle: str = ""  # why it cannot be checked
    near: tuple[tuple[str, str], ...] = ()  # the name and operator of each node of its context


def _shown(operand: Operand) -> str:
    if operand.value is not None:
        return literal(operand.value)
    return typed(operand.dtype or "?", ["..."] if operand.dims is None else operand.dims)
