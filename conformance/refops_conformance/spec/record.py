"""How one framework spells an operator, and all that the kit knows of it."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum, IntEnum, auto
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from refops.arguments import element_limit
from refops.dialects.onnx_schemas import SCHEMAS
from refops_conformance.graph import (
    DEFAULT_OPSET,
    MOST_AXES,
    MOST_ELEMENTS,
    NEWEST_OPSET,
    Tensor,
    UsageError,
)
from refops_conformance.graph.tensors import DTYPES, NARROW, Array
from refops_conformance.spec.random import Random
from refops_conformance.spec.request import ArgumentGenerator, Request

if TYPE_CHECKING:
    from refops_conformance.spec.call import Call, Edit
    from refops_conformance.spec.writer import Writer

OUTPUTS = "outputs"  # among drawn attributes, how many outputs the node has
# Older opsets are met by the family `opsets` alone, as few runtimes load them.
_OLDEST_DRAWN = 9


@dataclass(frozen=True)
class Answer:
    """A result that is not the only acceptable one."""

    result: Array
    # Per element, the allowed distance: 0 asks for the same bytes, infinity allows anything.
    tolerance: Array | None = None
    # The other answer in a disputed corner.
    disputed: Array | None = None


Result: TypeAlias = Array | Answer | tuple[Array, ...]
EvaluateEach: TypeAlias = Callable[
    [Sequence[Tensor], Iterable[Sequence[Tensor]]], Iterable[Tensor | None]
]
Edits: TypeAlias = Callable[["Call", bool], Iterable["Edit"]]


class Role(Enum):
    """What an input is for."""

    DATA = auto()  # is moved or combined; in a user's model it may be a weight
    OPERAND = auto()  # has the operator's dtype, and its values decide the result's shape
    LIST = auto()  # has an entry per axis or per part
    AXES = auto()  # says which axes the lists are for
    TUPLES = auto()  # has an index per axis along its last axis
    INDEX = auto()  # says in any other way what to take


class Kind(Enum):
    """What an attribute holds."""

    INTEGER = auto()
    INTEGERS = auto()
    AXIS = auto()  # of the data
    AXES = auto()
    MASK = auto()  # a bit field, or a list of 0 and 1
    WORD = auto()  # one of a few
    TEXT = auto()
    BODY = auto()


class Precedence(IntEnum):
    """A failed graph is filed under the first of its operators in this order."""

    MAIN = auto()
    LOOKUP = auto()  # beside a main operator it mostly just picks a dim out of a shape
    LAYOUT = auto()  # stands around the others, and then its own traits are left out
    UNCHECKED = auto()
    PLACEHOLDER = auto()  # stands for "some node"


class Input(NamedTuple):
    name: str
    role: Role = Role.DATA
    occurs: Literal["one", "optional", "many"] = "one"
    # A graph always lists it as an input. Before this opset, a model has it as an attribute.
    attribute_before: int = 0
    attribute: str = ""  # its name there, if that is another
    attribute_in_1: str = ""  # if opset 1 has yet another name for it
    since: int = 0  # before this opset a node has no place for it, not even to skip it


def named(role: Role, *names: str, **how: Any) -> tuple[Input, ...]:
    return tuple(Input(name, role, **how) for name in names)


DATA, UPDATES = Input("data"), Input("updates")
INDICES, TUPLES = Input("indices", Role.INDEX), Input("indices", Role.TUPLES)
AXIS = {"axis": Kind.AXIS}


@dataclass(eq=False)
class Spelling:
    """The fields of an ONNX operator that are left empty come from its schema."""

    name: str
    # Takes the inputs (None where skipped), then `opset` and the attributes by name.
    evaluate: Callable[..., Result]
    inputs: tuple[Input, ...] = (DATA,)
    attributes: Mapping[str, Kind] = field(default_factory=dict)
    _: KW_ONLY
    rule: str = ""  # its specification in short, for reports
    function: Callable[..., Any] | None = None  # in its dialect, if that has another name
    # For speed alone, where no input is left out. Takes those of a valid call and of many others,
    # and gives the one right result of each of the others, or None to leave it to `evaluate`. It is
    # told no opset or attribute, and neither `exempt` nor the size limit applies to what it gives.
    evaluate_each: EvaluateEach | None = None
    data: str = ""  # the input whose dtype is the operator's, if that is not the first
    has_many_outputs: bool = False
    attribute_since: Mapping[str, int] = field(default_factory=dict)
    required_attributes: tuple[str, ...] = ()
    words: tuple[str, ...] = ()  # that its `mode` may be
    # Raises UnspecifiedResult for a valid call to whose answer a runtime is not held.
    exempt: Callable[..., None] | None = None
    # Rules that need not be enforced: runtimes take such input, in the only meaning it could have.
    tolerated_rules: tuple[str, ...] = ()
    reads_only_shape: bool = False
    changes_dtype: bool = False  # the result may have another than the data
    in_models: bool = True  # a node of a user's model can be read by this record

    # How it is drawn.
    generator: Callable[[Random, Request], ArgumentGenerator] | None = None
    least_rank: int = 0
    most_rank: int = MOST_AXES
    dtypes: tuple[str, ...] = ()
    opsets: tuple[int, ...] = ()  # at which it changed
    since: int = 0
    usual_opsets: tuple[int, ...] = ()
    # Beside another operator, it is drawn only with inputs of which this holds.
    is_plain: Callable[..., object] | None = None

    # How a failure is described and shrunk.
    precedence: Precedence = Precedence.MAIN
    traits: Callable[["Call"], set[str]] | None = None
    phrases: Mapping[str, str] = field(default_factory=dict)  # for traits that only it has
    # In place of those that the roles give. Also told whether the data's shape may change.
    edits: Edits | None = None
    in_numpy: Callable[..., str] | None = None
    title: str = ""
    aliases: tuple[str, ...] = ()  # for --op

    # How a node of another dialect reaches an ONNX runtime.
    lower: Callable[["Writer"], str] | None = None
    lowers_to: tuple[str, ...] = ()
    runs_with: str = ""  # the operator with which its written cases then run

    def __post_init__(self) -> None:
        dialect, _, short = self.name.partition(".")
        self.is_onnx, self.title = dialect == "onnx", self.title or short
        self.parameters = tuple(each.name for each in self.inputs)
        self.required = tuple(each.name for each in self.inputs if each.occurs != "optional")
        self.is_variadic = self.inputs[-1].occurs == "many"
        self.data = self.data or self.parameters[0]
        self.data_position = self.parameters.index(self.data)
        self.attributes_before = max(each.attribute_before for each in self.inputs)

        schema = SCHEMAS.get(short) if self.is_onnx else None
        self.dtype_since = schema.dtype_since if schema else ANY_DTYPE_SINCE
        self.dtypes = self.dtypes or tuple(d for d in DTYPES if d in self.dtype_since)
        self.narrow_dtypes = tuple(d for d in NARROW if d in self.dtype_since)
        self.all_dtypes = (*self.dtypes, *self.narrow_dtypes)
        self.last_opset = schema.until - 1 if schema and schema.until else NEWEST_OPSET
        if schema and not self.opsets:
            self.since = self.since or schema.versions[0]
            drawn = {max(each, _OLDEST_DRAWN) for each in schema.versions}
            self.opsets = tuple(sorted(each for each in drawn if each <= self.last_opset))
        self.opsets = self.opsets or (DEFAULT_OPSET,)
        self.since = self.since or self.opsets[0]
        usual = min(max(DEFAULT_OPSET, self.since), self.last_opset)
        self.usual_opsets = self.usual_opsets or (usual,)

    def exists_at(self, opset: int) -> bool:
        return self.since <= opset <= self.last_opset

    def input(self, position: int) -> Input:
        return self.inputs[min(position, len(self.inputs) - 1)]

    def key(self, position: int) -> str:
        """Return the input's name. One that repeats is `inputs`, `inputs2` and so on."""
        repeat = position - len(self.inputs) + 2
        return self.input(position).name + (str(repeat) if repeat > 1 else "")

    def role(self, key: str) -> Role:
        return self.inputs[self.parameters.index(key.rstrip("0123456789"))].role

    def with_data(self, data: str, others: Sequence[str]) -> tuple[str, ...]:
        """Return a node's inputs in order."""
        return (*others[: self.data_position], data, *others[self.data_position :])

    def takes(self, dtype: str, opset: int) -> bool:
        return self.dtype_since.get(dtype, NEWEST_OPSET + 1) <= opset

    def opset_for(self, dtype: str) -> int:
        return max(self.usual_opsets[0], self.dtype_since[dtype])

    def near_rank(self, rank: int) -> int:
        return min(max(rank, self.least_rank), self.most_rank)

    def draw_opset(self, random: Random, percent: int) -> int:
        """Leave the usual ones this often. Converters also go wrong where nothing changed.

        The newest is left to the family `opsets`: to draw it here would change the cases that
        baselines have seen.
        """
        if not random.chance(percent):
            usual = self.usual_opsets
            return random.pick(usual) if len(usual) > 1 else usual[0]
        every = range(self.opsets[0], min(NEWEST_OPSET, self.last_opset + 1))
        return random.pick(self.opsets if random.chance(65) else every)

    def generator_for(self, random: Random, rank: int, dtype: str, opset: int) -> ArgumentGenerator:
        assert self.generator is not None
        return self.generator(random, Request(rank, dtype, opset))


ANY_DTYPE_SINCE = dict.fromkeys(DTYPES, 1) | {"bfloat16": 13}


def without_opset(function: Callable[..., Result]) -> Callable[..., Result]:
    """For a dialect that has no opsets."""
    return lambda *inputs, opset, **attributes: function(*inputs, **attributes)


def size_limit() -> int:
    """Return MOST_ELEMENTS, or less inside `results_up_to`."""
    return min(element_limit.get(), MOST_ELEMENTS)


def require_size(what: str, shape: Iterable[int], most: int | None = None) -> None:
    """Refuse a tensor past the limits, before it is allocated."""
    shape, most = list(shape), most or size_limit()
    # An empty axis must not excuse a huge one, which the next operator could fill.
    if len(shape) > MOST_AXES or math.prod(filter(None, shape)) > most:
        raise UsageError(
            f"{what} has shape {shape}; the limit is {most:,} elements and {MOST_AXES} axes"
        )
