"""A job: the process that generates units, runs them in its own worker, and judges them."""

import contextlib
import gc
import os
import signal
import sys
import tempfile
from collections.abc import Iterable
from typing import NamedTuple

from refops_conformance.backends.interface import about
from refops_conformance.engine.abilities import Abilities
from refops_conformance.engine.alone import run_alone
from refops_conformance.engine.merging import run_merged
from refops_conformance.engine.plan import Unit, can_take
from refops_conformance.engine.ready import Ready, ready_cases
from refops_conformance.engine.tally import Rules, Tally, tally_unit
from refops_conformance.isolation import wire
from refops_conformance.isolation.supervisor import Limits, Supervisor
from refops_conformance.model import PROBES, Trouble, UsageError
from refops_conformance.triage.shrink import Studied
from refops_conformance.triage.signature import Signature
from refops_conformance.triage.traits import case_dtype


class Order(NamedTuple):
    unit: Unit
    seed: int
    rules: Rules
    opset: int | None = None
    abilities: Abilities = Abilities()
    avoid: tuple[Signature, ...] = ()  # of cases that would only kill the worker again
    skip: bool = False  # count the cases without running them
    deadline: float = float("inf")
    backend: str = ""


def work(order: Order, cases: Iterable[Ready], supervisor: Supervisor) -> Tally:
    unit, backend = order.unit, about(order.backend)
    ready, set_aside = [], []
    for each in cases:
        if order.skip or (order.avoid and _is_avoided(each, order.avoid)):
            set_aside.append((case_dtype(each.case.graph), "skipped"))
        elif (unit.cases and not can_take(backend, each.case.graph)) or (
            not order.abilities.admit(each) and unit.family != PROBES
        ):
            set_aside.append((case_dtype(each.case.graph), "unsupported"))
        else:
            ready.append(each)

    if backend.merges > 1:
        ready, results = run_merged(ready, supervisor, backend.merges, order.deadline)
    else:
        results = run_alone(ready, supervisor, order.deadline)
    tally = tally_unit(ready, results, supervisor.hello.modes, order.rules, unit.family == PROBES)
    tally.counts.update(set_aside)
    troubles = [each for got in results if got for each in got if type(each) is Trouble]
    tally.deaths = sum(map(supervisor.cost_of, troubles))
    is_mishandled = any(column == "invalid_mishandled" for _, column in tally.counts)
    if is_mishandled or (tally.failures and supervisor.hello.forks):
        supervisor.renew()  # it may have written out of bounds
    return tally


def _is_avoided(ready: Ready, avoid: tuple[Signature, ...]) -> bool:
    traits, dtypes = Studied.of(ready.case).traits, frozenset({case_dtype(ready.case.graph)})
    return any(signature.is_met_by(traits, dtypes) for signature in avoid)


def main(descriptor: str) -> None:
    connection = wire.parent_connection(descriptor)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwind, and end the worker
    backend: wire.BackendSpec
    limits: Limits
    backend, limits = connection.recv()
    with (
        contextlib.closing(Supervisor(backend, limits)) as supervisor,
        tempfile.TemporaryDirectory() as storage,
    ):
        supervisor.start()
        os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = storage  # not the user's folder
        gc.freeze()
        gc.set_threshold(50_000)  # a unit is many small tuples, and no cycles
        while True:
            order = connection.recv()
            cases = ready_cases(
                order.unit, order.seed, order.opset, order.abilities.default_opset, order.backend
            )
            try:
                connection.send(work(order, cases, supervisor))
            except UsageError as error:
                connection.send(error)


if __name__ == "__main__":
    with contextlib.suppress(EOFError, ConnectionError, KeyboardInterrupt):
        main(*sys.argv[1:])
