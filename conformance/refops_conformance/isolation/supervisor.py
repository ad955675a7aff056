"""Keep a worker alive, and turn its death, hang or memory blow-up into an outcome."""

import contextlib
import fcntl
import math
import mmap
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from refops_conformance.graph import BackendError, ErrorKind, Graph, Outcome, UsageError
from refops_conformance.graph.huge import HUGE_MEGABYTES
from refops_conformance.isolation import wire
from refops_conformance.isolation.child import LAUNCHER, Child

_POLL_SECONDS = 0.05
_SILENCE_SECONDS = 600.0  # for what is not a call: loading the backend, or passing messages
_LOG_TAIL = 600
_COST_OF_A_FORK = 0.04
_NO_MEMORY = "out of memory"
_FILLED_HEAP = {"MALLOC_PERTURB_": "165"}  # glibc's

# A call's outcome in each mode. After a death, the later modes have None.
Outcomes: TypeAlias = tuple[Outcome | None, ...]


class Limits(NamedTuple):
    timeout: float = 10.0  # seconds to compile and run one case in one mode
    memory: int = 4096  # MB that a worker may hold


def is_out_of_memory(error: BackendError) -> bool:
    return error.kind is ErrorKind.CRASHED and error.message.startswith(_NO_MEMORY)


class _Died(Exception):
    def __init__(self, failure: BackendError, call: int, mode: int) -> None:
        self.failure, self.call, self.mode = failure, call, mode


class Supervisor:
    """One backend in one worker process, which is started again whenever it has ended."""

    def __init__(self, backend: wire.LaunchSpec, limits: Limits) -> None:
        self._backend = backend
        self.limits = limits
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        # Or else the worker would go on writing at its own offset once the log is truncated.
        fcntl.fcntl(self._log, fcntl.F_SETFL, os.O_APPEND)
        self._progress_file = tempfile.TemporaryFile()  # noqa: SIM115
        self._progress_file.truncate(wire.PROGRESS_BYTES)
        shared = mmap.mmap(self._progress_file.fileno(), wire.PROGRESS_BYTES)
        self._progress = memoryview(shared).cast("q")
        self._child: Child | None = None
        self._hello: wire.Hello | None = None
        self._greeted = False
        self._has_past = False  # whether the worker has run a case
        # How often a worker passed the memory limit through what it had kept from earlier cases.
        self.times_outgrown = 0
        self.changes: list[tuple[Graph, frozenset[str]]] = []  # if the worker watches
        self._most_megabytes = limits.memory

    def close(self) -> None:
        if self._greeted:
            self.renew()  # so that the copy is waited for, and its CPU time is counted
        self.stop()
        self._log.close()
        self._progress_file.close()

    @property
    def hello(self) -> wire.Hello:
        if self._hello is None:
            self._prepared()
        assert self._hello is not None
        return self._hello

    def start(self) -> Child:
        """Have a worker load the backend, without waiting for it."""
        if self._child is None:
            self._progress[wire.CALL] = -1
            self._progress[wire.PID] = 0
            inherit, python = [self._progress_file.fileno()], self._backend.python
            variables = _FILLED_HEAP if self._backend.fills_heap else {}
            self._child = Child([str(LAUNCHER)], self._log, inherit, python, variables)
            self._child.connection.send(self._backend)
            self._greeted = False
        return self._child

    def stop(self) -> None:
        if self._child is not None:
            self._child.kill()
            self._child = None

    def renew(self) -> None:
        """Have the next call meet a process with no past."""
        if self._child is None or not self._prepared() or not self.hello.forks:
            self.stop()
            return
        with contextlib.suppress(ProcessLookupError):
            os.kill(self._progress[wire.PID], signal.SIGKILL)
        with contextlib.suppress(EOFError, ConnectionError):
            while not isinstance(self._child.connection.recv(), wire.Ended):
                pass  # an answer that came just too late
        self._greeted = False

    def renew_if_cheap(self) -> None:
        if self.hello.forks:
            self.renew()

    def cost_of(self, outcome: Outcome | None) -> float:
        """Return what a death costs, in starts of a new process."""
        if not wire.is_death((outcome,)):
            return 0
        assert isinstance(outcome, BackendError)
        is_sudden = outcome.kind is ErrorKind.CRASHED and not is_out_of_memory(outcome)
        return _COST_OF_A_FORK if is_sudden and self.hello.forks else 1

    def run(
        self,
        calls: list[wire.WorkerCall],
        modes: tuple[str, ...] | None = None,
        timeout: float | None = None,
        most_deaths: float = _COST_OF_A_FORK,
        deadline: float = math.inf,
        without: tuple[str, ...] = (),
    ) -> list[Outcomes | None]:
        """Return the outcomes per call. None for those left by the deaths or the deadline."""
        modes = modes or self.hello.modes
        timeout = timeout or self.limits.timeout
        results: list[Outcomes | None] = [None] * len(calls)
        pending = [range(len(calls))]
        while pending and most_deaths > 0:
            part = pending.pop()
            if not part:
                continue
            child, is_new = self._prepared(), not self._has_past
            request = wire.Request(calls[part.start : part.stop], modes, timeout, deadline, without)
            try:
                answers = self._exchange(child, request)
                results[part.start : part.start + len(answers)] = answers
                if answers and (self._progress[wire.STOP] or self._is_too_large()):
                    self.renew()
                    raise _Died(self._no_memory, len(answers) - 1, 0)
            except _Died as died:
                # Between calls, blame the nearest; triage will not confirm it.
                call, mode = (died.call, died.mode) if died.call >= 0 else (0, 0)
                if died.failure == self._no_memory and (call or not is_new):
                    self.times_outgrown += 1  # only in a new process would it be this case's doing
                    results[part[call]] = None
                    pending.append(part[call:])
                else:
                    most_deaths -= self.cost_of(died.failure)
                    results[part[call]] = self._around(died.failure, request, call, mode)
                    pending.append(part[call + 1 :])
                if results[part[0]] is None:  # the results before it were lost with the worker
                    pending.append(part[:call])
        return results

    def passes(self, mode: str) -> list[str]:
        """Return those that `run` can leave out in a mode."""
        child = self._prepared()
        child.connection.send(wire.ListPasses(mode))
        with contextlib.suppress(_Died):
            return list(self._exchange(child, None))
        return []

    def _around(self, death: BackendError, request: wire.Request, call: int, mode: int) -> Outcomes:
        """Return a call's outcomes. The modes before its death run again, as they may be wrong."""
        calls, modes = [request.calls[call]], request.modes[:mode]
        before = self.run(calls, modes, request.timeout, without=request.without)[0] if mode else ()
        return (*(before or (None,) * mode), death, *(None,) * (len(request.modes) - mode - 1))

    @property
    def megabytes(self) -> float:
        """What is resident: to cap the address space would break GPU and sanitiser builds."""
        pid = self._progress[wire.PID] or (self._child and self._child.process.pid)
        try:
            pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        except OSError:
            return 0  # not Linux, or already gone
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20

    def _is_too_large(self) -> bool:
        return self.megabytes > self._most_megabytes

    @property
    def _no_memory(self) -> BackendError:
        message = f"{_NO_MEMORY}: the process grew past {self._most_megabytes} MB"
        return BackendError(ErrorKind.CRASHED, message)

    def _prepared(self) -> Child:
        child = self.start()
        if not self._greeted:
            try:
                reply = self._exchange(child, None)
            except _Died as died:
                name, why = self._backend.name, died.failure.message
                raise UsageError(f"backend {name!r} could not be loaded: {why}") from None
            self._hello, self._greeted, self._has_past = reply, True, False
        return child

    def _exchange(self, child: Child, request: wire.Request | None) -> Any:
        try:
            if request is not None:
                self._log.truncate(0)
                self._progress[wire.STOP], self._has_past = 0, True
                is_huge = request.calls[0][0].is_huge or request.calls[-1][0].is_huge
                self._most_megabytes = max(self.limits.memory, HUGE_MEGABYTES * is_huge)
                child.connection.send(request)
            self._await_reply(child, request)
            reply = child.connection.recv()
        except (EOFError, ConnectionError):
            failure = self._cause_of_death(child)
            self.stop()
            raise _Died(failure, self._progress[wire.CALL], self._progress[wire.MODE]) from None
        except KeyboardInterrupt:
            self.stop()  # its reply would be taken for that of the next request
            raise
        if isinstance(reply, wire.Ended):
            failure, self._greeted = self._ended_with(reply.status), False
            if reply.call < 0:  # it may have left half a request unread
                self.stop()
            raise _Died(failure, reply.call, reply.mode)
        if isinstance(reply, UsageError):
            self.stop()
            raise reply
        if request and isinstance(reply, wire.Watched):
            self.changes += [(request.calls[call][0], own) for call, own in reply.changes if own]
            return reply.results
        return reply

    def _await_reply(self, child: Child, request: wire.Request | None) -> None:
        step, since = self._progress[wire.STEP], time.monotonic()
        while not child.connection.poll(_POLL_SECONDS):
            if child.process.poll() is not None and not child.connection.poll():
                raise EOFError  # a process that it forked keeps the socket open
            if self._progress[wire.STEP] != step:
                step, since = self._progress[wire.STEP], time.monotonic()
            call, seconds = self._progress[wire.CALL], _SILENCE_SECONDS
            if request is not None and call >= 0:
                seconds = request.timeout * wire.allowance(request.calls[call])
            if time.monotonic() - since > seconds:
                raise self._died(
                    BackendError(ErrorKind.TIMED_OUT, f"no result after {seconds:.3g} s")
                )
            if self._is_too_large():
                if self._progress[wire.STOP] or request is None:
                    raise self._died(self._no_memory)
                self._progress[wire.STOP] = 1  # if the growth is slow, no result is lost

    def _died(self, failure: BackendError) -> _Died:
        """End a worker that is still busy."""
        if self._greeted:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._progress[wire.PID], signal.SIGSTOP)
            time.sleep(_POLL_SECONDS)  # it must not begin a reply that it cannot finish
        died = _Died(failure, self._progress[wire.CALL], self._progress[wire.MODE])
        if self._greeted and died.call >= 0:
            self.renew()
        else:
            self.stop()
        return died

    def _cause_of_death(self, child: Child) -> BackendError:
        try:
            status = child.process.wait(5)
        except subprocess.TimeoutExpired:
            return BackendError(ErrorKind.CRASHED, "the process closed its connection")
        return self._ended_with(status)

    def _ended_with(self, status: int) -> BackendError:
        if status == -signal.SIGALRM:
            return BackendError(ErrorKind.TIMED_OUT, "no result before the worker's own alarm")
        names = {-number: number.name for number in signal.Signals}
        cause = f"killed by {names[status]}" if status in names else f"exited with status {status}"
        is_cut = self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_TAIL)) > 0
        printed = "[...] " * is_cut + self._log.read().decode(errors="replace")
        return BackendError(ErrorKind.CRASHED, f"{cause}\n{printed}".strip())
