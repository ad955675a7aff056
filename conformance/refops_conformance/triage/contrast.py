"""Guess a signature without running anything, from which cases of a finished run failed."""

from collections import defaultdict

from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.triage.signature import Signature

_SURE = 0.95
_STANDS_OUT = 0.25


class Contrast:
    def __init__(self) -> None:
        self._count = 0
        # Sets of cases, as the bits of an integer.
        self._having: defaultdict[str, int] = defaultdict(int)
        self._judged: defaultdict[Verdict, int] = defaultdict(int)

    def add(self, case: Signature) -> None:
        bit = 1 << self._count
        self._count += 1
        self._judged[case.kind] |= bit
        for feature in case.traits | case.dtypes:
            self._having[feature] |= bit

    def generalise(self, failure: Signature) -> Signature:
        """Keep few traits, which nearly only cases that failed in this way have together."""
        failed, passed = self._judged[failure.kind], self._judged[Verdict.PASS]
        if not failed:
            return failure

        def precision(cases: int) -> float:
            return (cases & failed).bit_count() / max((cases & (failed | passed)).bit_count(), 1)

        chosen, cases = {failure.op}, self._having[failure.op]
        while (now := precision(cases)) < _SURE:
            # As in rule learning: the gain in precision, weighted by the failures that remain.
            # Once the cause stands out, only a trait that nearly all its failures have will do.
            least = (cases & failed).bit_count() * _SURE if now > _STANDS_OUT else 0
            gains = {
                feature: (precision(both) - now) / (1 + precision(both)) * remaining
                for feature in sorted(failure.traits | failure.dtypes)
                for both in [cases & self._having[feature]]
                if (remaining := (both & failed).bit_count()) >= least
            }
            best = max(gains, key=gains.__getitem__)
            if gains[best] <= 0:
                break
            chosen, cases = chosen | {best}, cases & self._having[best]
        return failure._replace(traits=failure.traits & chosen, dtypes=failure.dtypes & chosen)
