"""One build of a backend, as a job runs cases on it."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from refops_conformance.backends.interface import about
from refops_conformance.engine.alone import run_alone
from refops_conformance.engine.merging import run_merged
from refops_conformance.engine.ready import Ready
from refops_conformance.engine.tally import Verdicts
from refops_conformance.isolation.supervisor import Limits, Outcomes, Supervisor
from refops_conformance.isolation.wire import BackendSpec
from refops_conformance.model import Trouble
from refops_conformance.pins import PASSED, Pin
from refops_conformance.trial import judge_each, like_mode, pins_of, under_test

Pinned: TypeAlias = dict[str, Pin]  # by mode

_DEATHS_PER_TURN = 2  # then triage gets its turn, and may learn what to avoid


class Build:
    def __init__(self, backend: BackendSpec, limits: Limits) -> None:
        self.supervisor = Supervisor(backend, limits)
        # With other addresses and other rubbish in its heap, so that what reads either differs.
        self._other = Supervisor(backend._replace(fills_heap=True), limits)
        self.about = about(backend.name)
        self.deaths = 0.0  # by what they cost

    def close(self) -> None:
        self.supervisor.close()
        self._other.close()

    @property
    def modes(self) -> tuple[str, ...]:
        return self.supervisor.hello.modes

    def mode_like(self, mode: str) -> str:
        return like_mode(mode, self.modes)

    def run(
        self, ready: list[Ready], deadline: float, most_deaths: float = _DEATHS_PER_TURN
    ) -> tuple[list[Ready], list[Outcomes | None]]:
        """Return the cases, which may have gained one, with their results."""
        supervisor, merges = self.supervisor, self.about.merges
        if merges > 1:
            ready, results = run_merged(ready, supervisor, merges, deadline, most_deaths)
        else:
            results = run_alone(ready, supervisor, deadline, most_deaths)
        troubles = [each for got in results if got for each in got if type(each) is Trouble]
        self.deaths += sum(map(supervisor.cost_of, troubles))
        return ready, results

    def _pins(self, ready: Ready, outcomes: Outcomes | None) -> Pinned:
        judged = judge_each(ready.expectation, self.modes, outcomes) if outcomes else {}
        return pins_of(ready.expectation, judged, under_test(self.modes))

    def unit_pins(
        self, ready: Sequence[Ready], results: Sequence[Outcomes | None], verdicts: Verdicts
    ) -> list[Pinned | None]:
        """Return None for a case whose turn has not come."""
        modes = under_test(self.modes)
        passed = dict.fromkeys(modes, PASSED)
        pinned = [None if outcomes is None else passed for outcomes in results]
        for position, judged in verdicts.items():
            pinned[position] = pins_of(ready[position].expectation, judged, modes)
        return pinned

    def _rerun(self, ready: Sequence[Ready], positions: list[int]) -> dict[int, list[Pinned]]:
        """Run each twice: here, and in another process in the other order."""
        found: dict[int, list[Pinned]] = {position: [] for position in positions}
        for supervisor, order in ((self.supervisor, positions), (self._other, positions[::-1])):
            if order:
                supervisor.renew_if_cheap()
                results = run_alone([ready[n] for n in order], supervisor, math.inf, math.inf)
                for position, outcomes in zip(order, results, strict=True):
                    found[position].append(self._pins(ready[position], outcomes))
        return found

    def rerun(self, ready: Sequence[Ready], first: Mapping[int, Pinned]) -> dict[int, list[Pinned]]:
        """Run the cases at these positions again, and return what they do.

        Where `first` has a wrong answer that does not come alone, the case runs once more after
        those before it, and is steady if the answer comes then.
        """
        found = self._rerun(ready, list(first))
        right_alone = [
            position
            for position, reruns in found.items()
            if any(pin.failed and pin.answer for pin in first[position].values())
            and not any(pin.failed for pins in reruns for pin in pins.values())
        ]
        if right_alone and self.about.merges == 1:  # or else they ran in other company
            self._other.renew()
            unit = ready[: max(right_alone) + 1]
            results = run_alone(unit, self._other, math.inf, _DEATHS_PER_TURN)
            for position in right_alone:
                pins = self._pins(ready[position], results[position])
                if first[position].items() <= pins.items():
                    found[position] = [pins]
        return found
