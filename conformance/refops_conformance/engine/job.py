"""A job: the process that generates units and checks them, in workers of its own."""

import contextlib
import gc
import os
import signal
import sys
import tempfile
from typing import NamedTuple

from refops_conformance.engine.build import Build
from refops_conformance.engine.checking import Order, check_unit
from refops_conformance.engine.ready import ready_cases
from refops_conformance.isolation import wire
from refops_conformance.isolation.supervisor import Limits
from refops_conformance.model import UsageError
from refops_conformance.pins import Pins


class Setup(NamedTuple):
    """What a job is told once."""

    backend: wire.BackendSpec
    limits: Limits
    pins: Pins
    previous: wire.BackendSpec | None = None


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
            order: Order = connection.recv()
            cases = ready_cases(
                order.unit, order.seed, order.opset, order.abilities.default_opset, order.backend
            )
            try:
                connection.send(check_unit(order, list(cases), build, pins, previous))
            except UsageError as error:
                connection.send(error)


if __name__ == "__main__":
    with contextlib.suppress(EOFError, ConnectionError, KeyboardInterrupt):
        main(*sys.argv[1:])
