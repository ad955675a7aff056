"""A job: the process that generates units and checks them, in workers of its own."""

import contextlib
import gc
import os
import signal
import tempfile
from typing import NamedTuple

from refops_conformance.evaluate.pins import Pins
from refops_conformance.evaluate.trial import declared
from refops_conformance.graph import UsageError
from refops_conformance.isolation import wire
from refops_conformance.isolation.supervisor import Limits, Supervisor
from refops_conformance.run.build import Build
from refops_conformance.run.checking import WorkItem, check_unit
from refops_conformance.run.prepared import PreparedCase, prepared_cases
from refops_conformance.search.hunt import Hunt


class Setup(NamedTuple):
    """What a job is told once."""

    backend: wire.LaunchSpec
    limits: Limits
    pins: Pins
    previous: wire.LaunchSpec | None = None


def main(descriptor: str) -> None:
    with contextlib.suppress(EOFError, ConnectionError, KeyboardInterrupt):
        _serve(descriptor)


def _serve(descriptor: str) -> None:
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
        gc.enable()
        hunt = Hunt() if backend.watches else None
        while True:
            work: WorkItem = connection.recv()
            opsets = work.opset, work.abilities.default_opset
            try:
                cases = list(prepared_cases(work.unit, work.seed, *opsets, work.backend, hunt))
                connection.send(check_unit(work, cases, build, pins, previous))
            except UsageError as error:
                connection.send(error)
            else:
                if hunt:
                    _learn(hunt, cases, build.supervisor)


def _learn(hunt: Hunt, cases: list[PreparedCase], supervisor: Supervisor) -> None:
    """A graph that a shrinker made is not among the cases."""
    grown = {declared(*each): each.case for each in reversed(cases)}
    for graph, changes in supervisor.changes:
        if graph in grown:
            hunt.learn(grown[graph], changes)
    supervisor.changes.clear()
