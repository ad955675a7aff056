"""The child's end of a connection, and the messages between a supervisor and its worker."""

import os
import signal
from collections.abc import Mapping
from multiprocessing.connection import Connection
from typing import NamedTuple, TypeAlias

from refops_conformance.backends.kernels import Signature
from refops_conformance.graph import BackendError, ErrorKind, Graph, Outcome, Tensor

# A graph, its feeds, and how often to run it. Neighbours with one graph object share a compilation.
WorkerCall: TypeAlias = tuple[Graph, tuple[Tensor, ...], int]

# The words of the shared progress file, which outlives a worker that dies.
# With STOP the supervisor asks for the results so far.
STEP, CALL, MODE, PID, STOP = range(5)
PROGRESS_BYTES = 40
_HUGE_ALLOWANCE = 18


class LaunchSpec(NamedTuple):
    name: str
    options: tuple[tuple[str, str], ...] = ()
    path: tuple[str, ...] = ()  # more folders to import from
    python: str = ""  # another interpreter than ours
    fills_heap: bool = False  # with a pattern, where the C library can
    watches: bool = False  # how its optimiser changes each graph
    signatures: Mapping[str, Signature] = {}  # of each operator, in case it has bare kernels


class Hello(NamedTuple):
    version: str
    modes: tuple[str, ...]
    forks: bool  # whether a copy of the process serves, which is replaced at once when it ends
    prepares: bool | None = None
    kernels: Mapping[str, bool] = {}


class Ended(NamedTuple):
    """The copy that served is gone. The next message is the Hello of a new one."""

    status: int
    call: int  # what it was working on; below 0 if it was between requests
    mode: int


class Request(NamedTuple):
    calls: list[WorkerCall]
    modes: tuple[str, ...]
    timeout: float
    deadline: float  # on the wall clock; the calls that are left then get no result
    without: tuple[str, ...] = ()  # passes that an optimiser is to leave out


class ListPasses(NamedTuple):
    """A request for those that can be switched off in a mode."""

    mode: str


class Watched(NamedTuple):
    """The reply to a request, from a worker that watches."""

    results: list[tuple[Outcome, ...]]
    changes: list[tuple[int, frozenset[str]]]  # by call


def allowance(call: WorkerCall) -> float:
    """Return how many timeouts a call may take: one per MB of feeds, as slow is not hung."""
    if call[0].is_huge:
        return _HUGE_ALLOWANCE
    return min(max(sum(len(feed.data) for feed in call[1]) / 2**20, 1), 16)


def is_death(outcomes: tuple[Outcome | None, ...]) -> bool:
    deaths = (ErrorKind.CRASHED, ErrorKind.TIMED_OUT)
    return any(isinstance(each, BackendError) and each.kind in deaths for each in outcomes)


def parent_connection(descriptor: str) -> Connection:
    """Take over the inherited socket. From here on, Ctrl-C is the parent's business."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.set_inheritable(int(descriptor), False)
    return Connection(int(descriptor))
