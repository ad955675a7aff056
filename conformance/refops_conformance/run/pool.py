"""The jobs of a run, as the coordinator sees them."""

import contextlib
import subprocess
from multiprocessing.connection import wait

from refops_conformance.graph import UsageError
from refops_conformance.isolation.child import Child
from refops_conformance.run.checking import WorkItem
from refops_conformance.run.job import Setup
from refops_conformance.run.tally import Tally

_SECONDS_TO_END = 3
# The collector would cost a quarter of the time of the imports.
_START = f"import gc, sys; gc.disable(); from {__package__}.job import main; main(*sys.argv[1:])"


class Pool:
    def __init__(self) -> None:
        self._idle: list[Child] = []
        self._new: list[Child] = []  # idle, and not yet set up
        self._busy: dict[Child, int] = {}

    def close(self) -> None:
        jobs = [*self._idle, *self._busy]
        for job in jobs:
            job.process.terminate()
        for job in jobs:
            with contextlib.suppress(subprocess.TimeoutExpired):
                job.process.wait(_SECONDS_TO_END)
            job.kill()

    def grow_to(self, jobs: int) -> None:
        for _ in range(jobs - len(self._idle)):
            self._idle.append(Child(["-c", _START], log=None))
            self._new.append(self._idle[-1])

    def set_up(self, setup: Setup) -> None:
        """Apart from `grow_to`, so that the jobs start while the backend loads."""
        while self._new:
            self._new.pop().connection.send(setup)

    @property
    def has_idle(self) -> bool:
        return bool(self._idle)

    def submit(self, ticket: int, work: WorkItem) -> None:
        job = self._idle[-1]
        self._busy[job] = ticket
        self._idle.pop().connection.send(work)

    def collect(self, seconds: float) -> dict[int, Tally]:
        """Wait for results for at most this long, and return them by ticket."""
        answered = wait([job.connection for job in self._busy], seconds)
        results = {}
        for job in [job for job in self._busy if job.connection in answered]:
            try:
                reply = job.connection.recv()
            except (EOFError, ConnectionError):
                raise UsageError(
                    f"one of refops' own processes ended with status {job.process.wait()}, "
                    "so the run has no result; this says nothing about the backend"
                ) from None
            if isinstance(reply, UsageError):
                raise reply
            self._idle.append(job)
            results[self._busy.pop(job)] = reply
        return results
