"""A finding in one sentence: the operator, what it takes to fail, and what happens then."""

from collections.abc import Iterator, Sequence

from refops_conformance.evaluate.verdict import SEVERITY, Verdict
from refops_conformance.graph.subscript_text import LIMIT_NAMES
from refops_conformance.operators import SPELLINGS
from refops_conformance.results import BaselineEntry
from refops_conformance.spec.call import Call
from refops_conformance.spec.traits import limit_traits
from refops_conformance.triage.confirm import Example
from refops_conformance.triage.phrases import INCIDENTAL, LIMIT_TRAITS, TELLING, unimplied
from refops_conformance.triage.shrink import EvaluatedCase
from refops_conformance.triage.signature import strongest
from refops_conformance.triage.symptoms import SYMPTOMS, symptom_of
from refops_conformance.triage.traits import AFTER_EARLIER_RUNS
from refops_conformance.triage.vocabulary import ABSENT, INVALID

_LONGEST = 120
_MOST_CONDITIONS = 3
_SKIPPABLE = {"axes_left_out", "k_left_out"}
_PARAMETERS = {
    "start": ("starts", "start", "begin"),
    "end": ("ends", "stop", "end"),
    "step": ("steps", "step", "strides"),
    "k": ("k", "diagonal"),
}


def title_of(example: Example, cause: BaselineEntry) -> str:
    evaluated, verdict = example.evaluated, example.judged.verdict
    have = set(evaluated.traits - {cause.op})
    traits = _that_matter(have, cause)
    if verdict is Verdict.LEAK:  # the case is any that ran at the time
        return f"Memory grows from call to call, for instance with {_name(cause.op)}"
    # What comes and goes differs from run to run, so its values say nothing.
    symptom = SYMPTOMS[verdict] if cause.intermittent else symptom_of(example)
    return _sentence(cause, traits, _limits(evaluated, traits), symptom)


def _that_matter(have: set[str], cause: BaselineEntry) -> set[str]:
    """The cause knows, since a known one's example may not have been shrunk."""

    def holds(trait: str) -> bool:
        return (trait.removeprefix(ABSENT) in have) != trait.startswith(ABSENT)

    variant = next((traits for traits in cause.any_of if all(map(holds, traits))), [])
    named = set(filter(holds, [*cause.traits, *variant]))
    return named if named - INCIDENTAL.keys() or (named and not variant) else have


def entry_title(entry: BaselineEntry) -> str:
    """Of a baseline entry, for which there is no example at hand."""
    if entry.title:
        return entry.title
    verdicts = sorted(entry.verdicts, key=SEVERITY.__getitem__)
    mildest_and_gravest = {v.kind: SYMPTOMS[v] for v in (*verdicts[:1], *verdicts[-1:])}
    traits = entry.traits or next(iter(entry.any_of), [])
    return _sentence(entry, set(traits), {}, " or ".join(mildest_and_gravest.values()))


def _sentence(cause: BaselineEntry, traits: set[str], exact: dict[str, str], symptom: str) -> str:
    """`exact` has better words for some traits. Conditions go until the sentence is short."""
    traits = unimplied(strongest(frozenset(traits)))
    subject = _name(cause.op) + (f" on {cause.dtypes[0]} data" if len(cause.dtypes) == 1 else "")
    place = _place(traits - {cause.op})
    if not place:
        exact = exact | {"empty_neighbour": INCIDENTAL["empty_result"]}
    if SPELLINGS[cause.op].reads_only_shape:
        exact = exact | {"shape_range": "a start or end attribute"}
    if "empty_input_name" in traits and (skipped := sorted(traits & _SKIPPABLE)):
        traits = traits - {"empty_input_name"}
        exact = exact | {skipped[0]: f'{skipped[0].removesuffix("_left_out")} given as ""'}
    conditions = [exact.get(trait, words) for trait, words in TELLING.items() if trait in traits]
    conditions = [*_invalid(traits), *conditions, *_forms(cause.op, traits)]
    if not conditions and not place:
        conditions = [words for trait, words in INCIDENTAL.items() if trait in traits]
    end = f"{symptom}{' in some runs' * cause.intermittent}"
    end += f" ({cause.modes[0]})" if len(cause.modes) == 1 else ""

    def naming(count: int) -> str:
        given = f"with {_joined(conditions[:count])}" if conditions[:count] else ""
        return " ".join(filter(None, [subject, given, place, end]))

    sentences = map(naming, range(_MOST_CONDITIONS, 0, -1))
    return next((text for text in sentences if len(text) <= _LONGEST), naming(0))


def _name(op: str) -> str:
    return SPELLINGS[op].title


def _joined(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _after(prefix: str, traits: set[str]) -> list[str]:
    return sorted(trait.removeprefix(prefix) for trait in traits if trait.startswith(prefix))


def _invalid(traits: set[str]) -> list[str]:
    return [f"invalid input ({rule.replace('-', ' ')})" for rule in _after(INVALID, traits)]


def _forms(op: str, traits: set[str]) -> Iterator[str]:
    """Yield how the inputs are given. Computed data is told by `_place`."""
    for prefix, form in (
        ("computed:", "computed"),
        (f"{ABSENT}constant:", "run-time"),
        ("constant:", "constant"),
    ):
        if names := _after(prefix, traits - {"computed:data"}):
            names.sort(key=[*SPELLINGS[op].parameters, *names].index)
            yield f"{form} {'/'.join(names) if len(names) < 3 else 'arguments'}"
    if f"{ABSENT}open_dims" in traits:
        yield "static shapes"


def _place(traits: set[str]) -> str:
    """Say where the node stands: among which others, or after what."""
    others = _joined(sorted(map(_name, traits & SPELLINGS.keys()))[:3])
    is_fed = any(trait.startswith("computed:") for trait in traits)
    feeds = "not_last" in traits
    if AFTER_EARLIER_RUNS in traits:
        return "after an earlier run"
    if others:
        return f"{'next to' if is_fed == feeds else 'after' if is_fed else 'before'} {others}"
    if _after("nodes_of_op>=", traits):
        return "next to another of its kind"
    if "computed:data" in traits:
        return "between two nodes" if feeds else "after another node"
    return "before another node" if feeds else ""


def _limits(evaluated: EvaluatedCase, traits: set[str]) -> dict[str, str]:
    """Return words such as `end=INT32_MAX` for the traits of a number near a limit."""
    nodes = [node for node in evaluated.case.graph.nodes if node.output in evaluated.values]
    inputs = [Call.of(node, evaluated.values).inputs for node in nodes]
    return {
        trait: f"{role}={LIMIT_NAMES.get(value, value)}"
        for trait, role in LIMIT_TRAITS.items()
        if trait in traits
        for given in inputs
        for parameter in given.keys() & _PARAMETERS[role]
        for value in given[parameter].ravel().tolist()
        if trait in limit_traits(role, value)
    }
