"""A finding in one sentence."""

from refops_conformance.results import Known
from refops_conformance.triage.confirm import Example


def title_of(example: Example, cause: Known) -> str:
    return f"{entry_title(cause)}: {example.judged.verdict}"


def entry_title(entry: Known) -> str:
    """Of a baseline entry, for which there is no example at hand."""
    return entry.title or f"{entry.op} with {', '.join(entry.traits)}"
