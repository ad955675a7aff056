"""The name of every trait. Baselines use them, so one may be added but never changed."""

from collections.abc import Iterable

from refops_conformance.operators import SPELLINGS
from refops_conformance.spec.traits import THRESHOLDS
from refops_conformance.triage.phrases import INCIDENTAL, TELLING

INVALID = "invalid:"  # followed by the name of any rule
ABSENT = "no:"  # in a baseline, before a trait that a failure must lack


def _each(prefixes: str, suffixes: Iterable[object]) -> set[str]:
    return {f"{prefix}{suffix}" for suffix in suffixes for prefix in prefixes.split()}


TRAITS = frozenset({"not_last", "after_earlier_runs", "was_supported"}).union(
    SPELLINGS,
    TELLING,
    INCIDENTAL,
    _each("constant: computed:", (name for each in SPELLINGS.values() for name in each.parameters)),
    *(_each(f"{quantity}>=", steps) for quantity, steps in THRESHOLDS.items()),
)
