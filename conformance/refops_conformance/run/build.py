"""One build of a backend, as a job runs cases on it."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from refops_conformance.backends.interface import backend_spec
from refops_conformance.evaluate.pins import PASSED, Pin
from refops_conformance.evaluate.trial import judge_each, like_mode, pins_of, under_test
from refops_conformance.graph import BackendError
from refops_conformance.isolation.supervisor import Limits, Outcomes, Supervisor
from refops_conformance.isolation.wire import LaunchSpec
from refops_conformance.run.alone import run_alone
from refops_conformance.run.merging import run_merged
from refops_conformance.run.prepared import PreparedCase
from refops_conformance.run.tally import Verdicts

Pinned: TypeAlias = dict[str, Pin]  # by mode

_DEATHS_PER_TURN = 2  # then triage gets its turn, and may learn what to avoid


class Build:
    def __init__(self, backend: LaunchSpec, limits: Limits) -> None:
        self.supervisor = Supervisor(backend, limits)
        # With other addresses and other rubbish in its heap, so that what reads either differs.
        self._other = Supervisor(backend._replace(fills_heap=True), limits)
        self.spec = backend_spec(backend.name, dict(backend.options))
        self.restart_cost = 0.0

    def close(self) -> None:
        self.supervisor.close()
        self._other.close()

    @property
    def modes(self) -> tuple[str, ...]:
        return self.supervisor.hello.modes

    def mode_like(self, mode: str) -> str:
        return like_mode(mode, self.modes)

    def run(
        self, prepared: list[PreparedCase], deadline: float, most_deaths: float = _DEATHS_PER_TURN
    ) -> tuple[list[PreparedCase], list[Outcomes | None]]:
        """Return the cases, which may have gained one, with their results."""
        supervisor = self.supervisor
        if self.spec.graphs_per_model > 1:
            prepared, results = run_merged(prepared, supervisor, self.spec, deadline, most_deaths)
        else:
            results = run_alone(prepared, supervisor, deadline, most_deaths)
        errors = [each for got in results if got for each in got if type(each) is BackendError]
        self.restart_cost += sum(map(supervisor.cost_of, errors))
        return prepared, results

    def _pins(self, prepared: PreparedCase, outcomes: Outcomes | None) -> Pinned:
        judged = judge_each(prepared.expectation, self.modes, outcomes) if outcomes else {}
        return pins_of(prepared.expectation, judged, under_test(self.modes))

    def unit_pins(
        self,
        prepared: Sequence[PreparedCase],
        results: Sequence[Outcomes | None],
        verdicts: Verdicts,
    ) -> list[Pinned | None]:
        """Return None for a case whose turn has not come."""
        modes = under_test(self.modes)
        passed = dict.fromkeys(modes, PASSED)
        pinned = [None if outcomes is None else passed for outcomes in results]
        for position, judged in verdicts.items():
            pinned[position] = pins_of(prepared[position].expectation, judged, modes)
        return pinned

    def _rerun(
        self, prepared: Sequence[PreparedCase], positions: list[int]
    ) -> dict[int, list[Pinned]]:
        """Run each twice: here, and in another process in the other order."""
        found: dict[int, list[Pinned]] = {position: [] for position in positions}
        for supervisor, order in ((self.supervisor, positions), (self._other, positions[::-1])):
            if order:
                supervisor.renew_if_cheap()
                results = run_alone([prepared[n] for n in order], supervisor, math.inf, math.inf)
                for position, outcomes in zip(order, results, strict=True):
                    found[position].append(self._pins(prepared[position], outcomes))
        return found

    def rerun(
        self, prepared: Sequence[PreparedCase], first: Mapping[int, Pinned]
    ) -> dict[int, list[Pinned]]:
        """Run the cases at these positions again, and return what they do.

        Where `first` has a wrong answer that does not come alone, the case runs once more after
        those before it, and is steady if the answer comes then.
        """
        found = self._rerun(prepared, list(first))
        right_alone = [
            position
            for position, reruns in found.items()
            if any(pin.failed and pin.answer for pin in first[position].values())
            and not any(pin.failed for pins in reruns for pin in pins.values())
        ]
        if right_alone and self.spec.graphs_per_model == 1:  # or else they ran beside other cases
            self._other.renew()
            unit = prepared[: max(right_alone) + 1]
            results = run_alone(unit, self._other, math.inf, _DEATHS_PER_TURN)
            for position in right_alone:
                pins = self._pins(prepared[position], results[position])
                if first[position].items() <= pins.items():
                    found[position] = [pins]
        return found
