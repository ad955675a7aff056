"""A job: the process that generates units and checks them, in workers of its own."""

import contextlib
import gc
import os
import signal
import sys
import tempfile
from typing import NamedTuple

from refops_conformance.evaluate.pins import Pins
from refops_conformance.graph import UsageError
from refops_conformance.isolation import wire
from refops_conformance.isolation.supervisor import Limits
from refops_conformance.run.build import Build
from refops_conformance.run.checking import WorkItem, check_unit
from refops_conformance.run.prepared import prepared_cases


class Setup(NamedTuple):
    """What a job is told once."""

    backend: wire.LaunchSpec
    limits: Limits
    pins: Pins
    previous: wire.LaunchSpec | None = None


def main(descriptor: str) -> None:
    connection = wire.parent_connection(descriptor)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwind, and end the workers
    backend, limits, pins, against = connection.recv()
    with contextlib.ExitStack() as stack:
        build = stack.enter_context(contextlib.closing(Build(backend, limits)))
        previous = against and stack.enter_context(contextlib.closing(Build(against, limits)))
        for each in filter(None, (build, previous)):
            each.supervisor.start()
        storage = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = storage  # not the user's folder
        gc.freeze()
        gc.set_threshold(50_000)  # a unit is many small tuples, and no cycles
        while True:
            work: WorkItem = connection.recv()
            cases = prepared_cases(
                work.unit, work.seed, work.opset, work.abilities.default_opset, work.backend
            )
            try:
                connection.send(check_unit(work, list(cases), build, pins, previous))
            except UsageError as error:
                connection.send(error)


if __name__ == "__main__":
    with contextlib.suppress(EOFError, ConnectionError, KeyboardInterrupt):
        main(*sys.argv[1:])
