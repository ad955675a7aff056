"""An open-ended search, which the backend's optimiser steers.

A graph that it rewrites in a new way is kept. Half of the later graphs are variations of those.
"""

from collections.abc import Iterable, Iterator
from functools import partial

from refops_conformance.graph import Case
from refops_conformance.operators import SPELLINGS
from refops_conformance.search.grower import GRAPHS_PER_UNIT, builders, grown_cases
from refops_conformance.search.grower.variation import varied
from refops_conformance.spec.random import Random


class Hunt:
    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._kept: list[Case] = []

    def cases(self, op: str, random: Random) -> Iterator[Case]:
        fresh = builders(SPELLINGS[op])
        choices = [*fresh.values(), *[fresh["grown"]] * 3]
        kept = [case for case in self._kept if any(node.op == op for node in case.graph.nodes)]
        for _ in range(GRAPHS_PER_UNIT):
            if kept and random.chance(50):
                # The newer ones have been varied least.
                newer = kept[max(random.below(len(kept)), random.below(len(kept)))]
                yield from grown_cases(partial(varied, newer), random)
            else:
                yield from grown_cases(random.pick(choices), random)

    def learn(self, case: Case, changes: Iterable[str]) -> None:
        if not self._seen.issuperset(changes) and not case.graph.defaults:
            self._seen.update(changes)
            self._kept.append(case)
