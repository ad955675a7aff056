"""Which baseline a run has, and what that baseline can say of the run."""

import platform
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import refops_cases
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.formats.baseline import Baseline, read_baseline
from refops_conformance.graph import PROFILES, includes
from refops_conformance.results import SHIPPED, BaselineEntry
from refops_conformance.run import format_1
from refops_conformance.run.plan import Unit, plan, selected_ops
from refops_conformance.run.settings import Selection, Settings
from refops_conformance.triage.vocabulary import INVALID


def baseline_in_force(settings: Settings) -> tuple[str, Baseline]:
    """Return the baseline, with its name for the report."""
    if settings.baseline is not None:
        return settings.baseline, read_baseline(Path(settings.baseline))
    name = settings.spec.baseline or settings.backend
    shipped = None if settings.strict else refops_cases.baseline_for(name)
    return (SHIPPED, read_baseline(shipped)) if shipped else ("", Baseline())


def this_platform() -> str:
    return f"{platform.system()} {platform.machine()}"


def as_far_as_it_holds(name: str, baseline: Baseline, settings: Settings, version: str) -> Baseline:
    """Leave only the entries where the pins are not of what is being checked.

    An older release, or another device or platform, has not *regressed* from the shipped pins.
    """
    pins = baseline.pins
    is_other = name == SHIPPED and (
        settings.options
        or settings.model is not None
        or pins.platform != this_platform()
        or _numbers(version) < _numbers(pins.version)
    )
    if is_other or settings.has_previous:
        return Baseline(baseline.known)
    return baseline


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def is_unreviewed(baseline: Baseline, selection: Selection, unit: Unit) -> bool:
    """Return whether the release that wrote the baseline had no such unit."""
    families = baseline.pins.families
    if (
        selection.cases
        or selection.profile not in PROFILES
        or not (families or baseline.format == 1)
    ):
        return False
    if baseline.format == 1:
        return not format_1.had(unit.op, None if selection.model else unit.family)
    if selection.model is not None:
        return not any(name.startswith(f"{unit.op.lower()}/") for name in families)
    counts = families.get(f"{unit.op}/{unit.family}".lower(), [0] * len(PROFILES))
    return unit.number >= counts[PROFILES.index(selection.profile)]


def families_after(
    old: Baseline, whole: Selection, looked_at: Collection[str]
) -> dict[str, list[int]]:
    """Return `Pins.families` for a rewrite. What is new to `old` stays so until a run looks."""
    plans = [plan(replace(whole, profile=each)) for each in PROFILES]
    units = [Counter((unit.op, unit.family) for unit in each) for each in plans]
    families = dict(old.pins.families)
    for op, family in units[-1] | units[0]:
        name = f"{op}/{family}"
        had = format_1.had(op, family) if old.format == 1 else not old.pins.families
        if had or name in looked_at:
            families[name.lower()] = [counts[op, family] for counts in units]
    return families


def stale_candidates(selection: Settings, baseline: Baseline) -> list[BaselineEntry]:
    """Return the entries that this selection is wide enough to have met."""
    if selection.cases or selection.opset or selection.is_hunt:
        return []
    ops = selected_ops(selection)
    sample = selection.seed, selection.profile
    return [
        known
        for known in baseline.known
        if ({known.op, *known.other_ops} <= {*ops} or not selection.ops)
        and includes(selection.profile, known.profile)
        # Another seed or profile draws other cases, which may well miss a rare one.
        and (known.seed, known.profile) in ((None, known.profile), sample)
        and not known.intermittent
        and Verdict.LEAK not in known.verdicts  # which shows only past the memory limit
        and (selection.strict or not _needs_strict(known))
    ]


def _needs_strict(known: BaselineEntry) -> bool:
    lenient = {Verdict.DISPUTED, Verdict.ACCEPTED_INVALID}
    traits = [*known.traits, *(trait for more in known.any_of for trait in more)]
    return lenient.issuperset(known.verdicts) or any(t.startswith(INVALID) for t in traits)
