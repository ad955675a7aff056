"""What a case is, and what a backend can do with one.

These are named tuples of bytes, so they are frozen, hashable and cheap to send to a worker.
"""

from enum import StrEnum
from typing import Any, NamedTuple, TypeAlias

DEFAULT_OPSET = 18  # with IR 8, the newest that every runtime we know of loads
NEWEST_OPSET = 29
PROFILES = ("smoke", "standard", "exhaustive")
HUNT, HUGE = "hunt", "huge"  # profiles that are no part of that series
ALL_PROFILES = (*PROFILES, HUNT, HUGE)
PROBES = "dtypes"  # the family of plain cases, one per operator, reduction and dtype
NARROW_PROBES = "narrow_dtypes"  # the same, in floats of 8 bits and packed dtypes
ALL_PROBES = (PROBES, NARROW_PROBES)
GROWN_FAMILIES = ("grown", "motifs", "subgraphs", "quantised", HUNT)
RAN_BEFORE = "ran before"  # the name of a case whose refusal is a finding
PRODUCER = "refops"  # of the models that we write
INFERRED = "inferred"  # the dtype of an answer that is only a shape, with -1 for an unknown dim
# The dtype of one output that an adapter declines, with the reason as its text. The others of a
# merged model may still pass.
DECLINED = "declined"
MOST_ELEMENTS = 2**24
MOST_AXES = 32


def includes(profile: str, other: str) -> bool:
    """Return whether a run of one profile is sure to search what a run of the other does."""
    if profile in PROFILES and other in PROFILES:
        return PROFILES.index(profile) >= PROFILES.index(other)
    return profile == other == HUGE


class UsageError(Exception):
    """What was asked for cannot be done. The message says why, and is all that the user sees."""


class Tensor(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    data: bytes | tuple[str, ...]


Dims: TypeAlias = tuple[int | str | None, ...]


class Port(NamedTuple):
    """A declared input or output. A dim is fixed, symbolic (a name) or unknown (None)."""

    name: str
    dtype: str = ""  # an output has none until the oracle has run
    dims: Dims = ()

    def admits(self, tensor: Tensor) -> bool:
        return len(self.dims) == len(tensor.shape) and all(
            dim == length or not isinstance(dim, int)
            for dim, length in zip(self.dims, tensor.shape, strict=True)
        )


class Constant(NamedTuple):
    name: str
    tensor: Tensor
    as_node: bool = False  # a Constant node, not an initializer


class Node(NamedTuple):
    """One operator, spelled as its framework spells it. An empty name skips an input."""

    op: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attributes: tuple[tuple[str, Any], ...] = ()

    @property
    def output(self) -> str:
        """The first, which for most operators is the only one."""
        return self.outputs[0]


class Body(NamedTuple):
    """A graph that is an attribute: a branch, the body of a loop, or a local function.

    What it reads from outside are the last inputs of its node, so a node lists all that it needs.
    """

    nodes: tuple[Node, ...]
    inputs: tuple[Port, ...]  # that its operator gives it, such as the number of the iteration
    captured: tuple[str, ...]  # its own names for those last inputs
    constants: tuple[Constant, ...]
    outputs: tuple[Port, ...]


class Graph(NamedTuple):
    nodes: tuple[Node, ...]
    inputs: tuple[Port, ...]
    constants: tuple[Constant, ...]
    outputs: tuple[Port, ...]
    opset: int = DEFAULT_OPSET
    # Initializers named like an input. The feed overrides them, so they must have no effect.
    defaults: tuple[tuple[str, Tensor], ...] = ()
    layout: str = ""  # of the inputs in memory, if they are not in order and writable
    is_huge: bool = False  # its tensors may pass MOST_ELEMENTS, and are then abridged
    # A user's ONNX model, whatever its operators. The graph then has only ports.
    serialized: bytes = b""


class Case(NamedTuple):
    graph: Graph
    feeds: tuple[Tensor, ...]  # in the order of graph.inputs
    # Above 1, the compiled graph runs this often, on several threads where the backend can.
    runs: int = 1
    # Run first, in the same process; one with an equal graph shares the compilation.
    earlier: tuple["Case", ...] = ()
    name: str = ""
    origin: "Case | None" = None  # as it was written, if it was lowered

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        return (*self.feeds, *(constant.tensor for constant in self.graph.constants))


class ErrorKind(StrEnum):
    UNSUPPORTED = "unsupported"
    RAISED = "raised"
    MALFORMED = "malformed"
    MUTATED = "mutated"
    CRASHED = "crashed"
    TIMED_OUT = "timed_out"
    NOT_ASKED = "not_asked"  # our own adapter raised an error, which says nothing of the runtime


class BackendError(NamedTuple):
    kind: ErrorKind
    message: str


class Nondeterministic(NamedTuple):
    """Repeated runs of one case did not agree."""

    first: "Outcome"
    other: "Outcome"


# Facts, without judgement. A plain tuple holds the returned tensors.
Outcome: TypeAlias = tuple[Tensor, ...] | BackendError | Nondeterministic
