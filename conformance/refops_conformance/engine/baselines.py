"""Which baseline a run has, and which of its entries the run could find stale."""

from pathlib import Path

import refops_cases
from refops_conformance.engine.plan import selected_ops
from refops_conformance.engine.settings import Settings
from refops_conformance.files.baseline import Baseline, read_baseline
from refops_conformance.model import PROFILES
from refops_conformance.results import Known
from refops_conformance.triage.vocabulary import INVALID
from refops_conformance.verdict import Verdict


def baseline_in_force(settings: Settings) -> tuple[str, Baseline]:
    """Return the baseline, with its name for the report."""
    if settings.baseline is not None:
        return settings.baseline, read_baseline(Path(settings.baseline))
    shipped = None if settings.strict else refops_cases.baseline_for(settings.backend)
    return ("shipped", read_baseline(shipped)) if shipped else ("", Baseline())


def stale_candidates(selection: Settings, baseline: Baseline) -> list[Known]:
    """Return the entries that this selection is wide enough to have met."""
    if selection.cases or selection.opset:
        return []
    ops, depth = selected_ops(selection), PROFILES.index(selection.profile)
    return [
        known
        for known in baseline.known
        if ({known.op, *known.other_ops} <= {*ops} or not selection.ops)
        and PROFILES.index(known.profile) <= depth
        and known.seed in (None, selection.seed)
        and not known.intermittent
        and (selection.strict or not _needs_strict(known))
    ]


def _needs_strict(known: Known) -> bool:
    lenient = {Verdict.DISPUTED, Verdict.ACCEPTED_INVALID}
    traits = [*known.traits, *(trait for more in known.any_of for trait in more)]
    return lenient.issuperset(known.verdicts) or any(t.startswith(INVALID) for t in traits)
