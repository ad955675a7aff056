"""Fold a model's indexing nodes into patterns, and give each its cases."""

import contextlib
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from refops_conformance.expectation.graph import Expectation, Invalid, Returns, expect
from refops_conformance.expectation.onnx_operators import DISPUTE, DISPUTED_RULE, ONNX_OPERATORS
from refops_conformance.model import PROFILES, Case, UsageError
from refops_conformance.results import Pattern
from refops_conformance.suites.dice import Dice
from refops_conformance.survey.cases import (
    MOST_DATA_ELEMENTS,
    Observed,
    observed_case,
    swept_cases,
)
from refops_conformance.survey.loading import read_model, without_weights
from refops_conformance.survey.nodes import indexing_nodes
from refops_conformance.survey.observing import observe
from refops_conformance.survey.pattern import Call, Use
from refops_conformance.triage.notation import call_lines

_DRAWS = dict(zip(PROFILES, (24, 120, 1000), strict=True))
_DRAWS_OF_A_FIXED_NODE = 12  # only the values differ


class Entry(NamedTuple):
    pattern: Pattern
    cases: tuple[Case, ...]


def take_inventory(
    path: Path, inputs: Path | None, ops: Sequence[str], profile: str, seed: int
) -> list[Entry]:
    if not (names := ", ".join(op.removeprefix("onnx.") for op in ONNX_OPERATORS if op in ops)):
        raise UsageError(f"a model has only ONNX's operators: {', '.join(ONNX_OPERATORS)}")
    uses = indexing_nodes(without_weights(read_model(path), path.parent))
    uses = [use for use in uses if use.call.op in ops]
    if not uses:
        raise UsageError(f"{path} has nothing to check: none of its nodes is one of {names}")
    observed = observe(path, inputs, uses) if inputs else {}
    alike: dict[Call, list[Use]] = {}
    for use in uses:
        alike.setdefault(use.call, []).append(use)
    ordered = sorted(alike.values(), key=lambda group: (group[0].call.op, -len(group)))
    return [
        _entry(f"pattern_{number}", group, observed, _DRAWS[profile], seed)
        for number, group in enumerate(ordered, 1)
    ]


def _entry(
    family: str, uses: list[Use], observed: Mapping[Use, Observed], draws: int, seed: int
) -> Entry:
    call = uses[0].call
    pattern = Pattern(family, call.op, str(call), [use.name for use in uses])
    if uses[0].obstacle:
        return Entry(replace(pattern, unchecked=uses[0].obstacle), ())
    dice, is_fixed = Dice.seeded(f"{seed}/{call}"), _is_fixed(call)
    seen = dict.fromkeys(observed[use] for use in uses if use in observed)
    real = {each: observed_case(call, each, dice) for each in seen}
    contexts = list(dict.fromkeys(use.context for use in uses))
    draws = max(_DRAWS_OF_A_FIXED_NODE if is_fixed else draws, min(8 * len(contexts), 4 * draws))
    real_answers = _answers(filter(None, real.values()))
    answers = _answers(swept_cases(call, contexts, dice, draws))
    valid = [
        case for case, answer in (real_answers | answers).items() if isinstance(answer, Returns)
    ]

    # A drawn argument may be one that the model never computes, so it is no ground for a warning.
    own = {c: a for c, a in answers.items() if len(c.graph.nodes) == 1 and call.has_fixed_arguments}
    if not is_fixed:  # nor is a drawn length that a fixed index does not fit
        own = {
            c: a
            for c, a in own.items()
            if not isinstance(a, Invalid) or not (valid or a.rule.endswith("/index"))
        }
    pattern = replace(pattern, warnings=_warnings(real_answers | own))
    if not valid:
        return Entry(replace(pattern, unchecked="no input that was tried has one right answer"), ())
    met = {
        each for each, case in real.items() if case and isinstance(real_answers.get(case), Returns)
    }
    exact = sum(is_fixed or observed.get(use) in met for use in uses)
    order = {graph: n for n, graph in enumerate(dict.fromkeys(case.graph for case in valid))}
    valid.sort(key=lambda case: (order[case.graph], case.runs))  # to share compilations
    return Entry(replace(pattern, exact=exact), tuple(valid))


def _answers(cases: Iterable[Case]) -> dict[Case, Expectation]:
    answers = {}
    for case in cases:
        with contextlib.suppress(UsageError):  # past the size limit
            answers[case] = expect(case)
    return answers


def _is_fixed(call: Call) -> bool:
    data = call.by_name["data"]
    size = math.prod(dim for dim in data.dims or () if isinstance(dim, int))
    is_whole = data.dtype and data.is_static and size <= MOST_DATA_ELEMENTS
    return bool(is_whole) and call.has_fixed_arguments


def _warnings(answers: Mapping[Case, Expectation]) -> list[str]:
    """Return one for each corner in which runtimes may differ, with the first case that has it."""
    found: dict[str, str] = {}
    for case, answer in answers.items():
        if not isinstance(answer, Returns):
            kind = "invalid" if isinstance(answer, Invalid) else "unspecified"
            rule, text = answer.rule, f"{kind}: {answer.message}"
        elif answer.disputed:
            rule, text = DISPUTED_RULE, f"disputed: {DISPUTE}"
        else:
            continue
        found.setdefault(rule, f"{text}, as in {call_lines(case)[0]}")
    return list(found.values())
