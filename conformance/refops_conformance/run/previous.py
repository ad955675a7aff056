"""What the previous build does with the cases of a unit."""

import math
from collections.abc import Container, Iterable

from refops_conformance.evaluate.pins import PASSED, Standing
from refops_conformance.isolation.supervisor import Outcomes
from refops_conformance.run.build import Build
from refops_conformance.run.comparing import Past, compare, in_question
from refops_conformance.run.plan import can_take
from refops_conformance.run.prepared import PreparedCase
from refops_conformance.run.tally import Failures, Rules, Verdicts, failures_of, judge_unit

# After deaths that cost so much it is spared the cases that are likely to die, and then all that
# pass now.
_MANY_DEATHS, _MOST_DEATHS = 4, 24


class PreviousRun:
    """It runs every case, and not only those that fail now, to learn what got better."""

    def __init__(
        self,
        build: Build,
        prepared: list[PreparedCase],
        risky: Container[int],
        modes: Iterable[str],
        rules: Rules,
        deadline: float,
    ) -> None:
        """`modes` are those of the present build."""
        self._build, self._prepared, self._rules = build, prepared, rules
        self._verdicts: Verdicts = {}
        self.past: Past = {mode: [None] * len(prepared) for mode in modes}
        if build.restart_cost < _MOST_DEATHS:
            spared = risky if build.restart_cost >= _MANY_DEATHS else ()
            positions = self._possible(n for n in range(len(prepared)) if n not in spared)
            _, results = build.run([prepared[n] for n in positions], deadline)
            self._enter(positions, results[: len(positions)])

    def complete(self, prepared: list[PreparedCase], needed: Iterable[int]) -> None:
        """Run these cases at any cost. `prepared` may have gained one."""
        for pins in self.past.values():
            pins += [None] * (len(prepared) - len(pins))
        self._prepared = prepared
        done = next(iter(self.past.values()))
        positions = self._possible(n for n in sorted(needed) if done[n] is None)
        _, results = self._build.run([prepared[n] for n in positions], math.inf, math.inf)
        self._enter(positions, results[: len(positions)])

    def fixed(self, passing: Iterable[int], present: Build) -> Failures:
        """Return its failures and refusals on the cases that pass now, as far as they repeat."""
        verdicts = {n: self._verdicts[n] for n in passing if n in self._verdicts}
        theirs = in_question(self._prepared, verdicts, self._rules)
        ours: Past = {mode: [PASSED] * len(self._prepared) for mode in self._build.modes}
        comparisons = compare(self._prepared, theirs, ours, self._build, present)
        failures = failures_of(self._prepared, verdicts, comparisons, self._rules)
        return {key: each for key, each in failures.items() if key[1].standing is Standing.WORSE}

    def _possible(self, positions: Iterable[int]) -> list[int]:
        return [n for n in positions if can_take(self._build.spec, self._prepared[n].case.graph)]

    def _enter(self, positions: list[int], results: list[Outcomes | None]) -> None:
        build, prepared = self._build, [self._prepared[n] for n in positions]
        verdicts = judge_unit(prepared, results, build.modes)
        self._verdicts |= {positions[at]: judged for at, judged in verdicts.items()}
        alike = {mode: build.mode_like(mode) for mode in self.past}
        for position, pins in zip(
            positions, build.unit_pins(prepared, results, verdicts), strict=True
        ):
            for mode, own in alike.items():
                self.past[mode][position] = pins[own] if pins else None
        if verdicts:
            build.supervisor.renew_if_cheap()
