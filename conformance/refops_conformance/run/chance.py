"""Keep a fault that comes and goes from passing for a regression, and the reverse."""

from refops_conformance.evaluate.pins import VARIES, Standing
from refops_conformance.formats.baseline import Baseline
from refops_conformance.results import BaselineEntry
from refops_conformance.triage.causes import Causes, Failure
from refops_conformance.triage.confirm import Example, Rerunner
from refops_conformance.triage.shrink import EvaluatedCase


class KnownToVary:
    """The entries of a baseline that are marked so, or that have pins whose answers vary."""

    def __init__(self, baseline: Baseline) -> None:
        varies = baseline.pins.causes.get
        self.entries = [entry for entry in baseline.known if entry.intermittent or varies(entry.id)]
        self._by_traits = Causes(self.entries)

    def standing(
        self, failure: Failure, entry: BaselineEntry | None, rerunner: Rerunner | None
    ) -> Standing:
        """Return that of a failure which looked worse to its job. `entry` is that of its pin."""
        (standing, then), seen = failure.comparison, failure.signature
        if entry and then and entry in self.entries:
            is_listed = then.answer == VARIES and seen.kind in {v.kind for v in entry.verdicts}
            if is_listed or (standing is Standing.UNSTEADY and seen.kind.is_silent):
                return Standing.AS_BEFORE
        matches = self._by_traits.matches(seen)
        if standing is Standing.UNSTEADY or not matches:
            return standing
        # Crashes and errors look alike whatever their cause, and one that depends on addresses or
        # on how busy the machine is can stay for longer than we can ask.
        may_persist = not seen.kind.is_silent and any(each.intermittent for each in matches)
        if rerunner is None or may_persist:
            return Standing.UNSTEADY
        example = Example(EvaluatedCase.of(failure.case), failure.judged)
        return (
            standing if rerunner.always_alike(example, failure.earlier_cases) else Standing.UNSTEADY
        )
