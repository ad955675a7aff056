"""Fold a model's indexing nodes into patterns, and give each its cases."""

import contextlib
import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from refops_conformance.evaluate.expectation import Expectation, Returns, expect
from refops_conformance.graph import MOST_ELEMENTS, PROFILES, Case, UsageError
from refops_conformance.models.building import MOST_DATA_ELEMENTS
from refops_conformance.models.cases import observed_case, swept_cases
from refops_conformance.models.pattern import ALONE, Context, ModelNode, Observed, Use
from refops_conformance.models.warnings import warnings_for
from refops_conformance.results import Pattern
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import Precedence

_DRAWS = dict(zip(PROFILES, (24, 96, 800), strict=True))  # of the node alone
_LAYOUT_DIVISOR = 3  # such nodes are most of a model's, and have few corners
_DRAWS_OF_A_FIXED_NODE = 12  # only the values differ
_LEAST_DRAWS_IN_CONTEXT = 4


class Part(NamedTuple):
    """A family of cases, and the nodes of its pattern that it stands for."""

    family: str
    uses: list[Use]
    cases: tuple[Case, ...]
    is_exact: bool
    has_context: bool


class PatternCases(NamedTuple):
    pattern: Pattern
    parts: list[Part]


class Alike(NamedTuple):
    """The nodes of one pattern, with what each was given in a real run."""

    pattern: Pattern
    call: ModelNode
    uses: list[tuple[Use, Observed | None]]

    @property
    def most_parts(self) -> int:
        contexts = {use.context for use, _ in self.uses} - {ALONE}
        return 1 + len(contexts) + len({seen for _, seen in self.uses if seen})

    def with_cases(self, profile: str, seed: int) -> PatternCases:
        """They are drawn only now, since those of a large model would fill the memory."""
        if self.pattern.unchecked:
            return PatternCases(self.pattern, [])
        return _entry(*self, Random.seeded(f"{seed}/{self.call}"), _DRAWS[profile])


def fold(uses: Iterable[Use], observed: Mapping[Use, Observed] = {}) -> list[Alike]:
    alike: dict[tuple[ModelNode, str], list[tuple[Use, Observed | None]]] = {}
    for use in uses:
        seen = observed.get(use)
        call = use.call if seen is None else _as_seen(use.call, seen)
        alike.setdefault((call, use.obstacle), []).append((use, seen))
    ordered = sorted(alike.items(), key=lambda item: (item[0][0].op, -len(item[1])))
    folded = []
    for number, ((call, obstacle), group) in enumerate(ordered, 1):
        names = [use.name for use, _ in group]
        pattern = Pattern(f"pattern_{number}", call.op, str(call), names, unchecked=obstacle)
        folded.append(Alike(pattern, call, group))
    return folded


def _as_seen(call: ModelNode, seen: Observed) -> ModelNode:
    """A dtype or rank that inference could not find is the same in every run."""
    operands, data = list(call.operands), call.data
    dims = (None,) * len(seen.shape) if data.dims is None else data.dims
    operands[call.spelling.data_position] = data._replace(dtype=seen.dtype, dims=dims)
    return call._replace(operands=tuple(operands))


def _entry(
    pattern: Pattern,
    call: ModelNode,
    uses: list[tuple[Use, Observed | None]],
    random: Random,
    draws: int,
) -> PatternCases:
    by_context: dict[Context, list[Use]] = {}
    by_run: dict[Observed, list[Use]] = {}
    for use, seen in uses:
        if use.context != ALONE:
            by_context.setdefault(use.context, []).append(use)
        if seen is not None:
            by_run.setdefault(seen, []).append(use)
    is_fixed = _is_fixed(call)
    draws = _DRAWS_OF_A_FIXED_NODE if is_fixed else draws
    draws //= _LAYOUT_DIVISOR if call.spelling.precedence is Precedence.LAYOUT else 1
    alone = _answers(swept_cases(call, ALONE, random, draws))
    groups = [([use for use, _ in uses], alone, is_fixed, False)]
    own, swept = (alone, {}) if is_fixed else ({}, alone)
    for seen, nodes in by_run.items():
        real = _answers(filter(None, [observed_case(call, seen, random)]))
        groups.append((nodes, real, True, False))
        own = real | own
    for context, nodes in by_context.items():
        share = max(draws // 3 // len(by_context), _LEAST_DRAWS_IN_CONTEXT)
        answers = _answers(swept_cases(call, context, random, share))
        groups.append((nodes, answers, is_fixed, True))
    parts = [
        Part(f"{pattern.name}.{number}", nodes, cases, *facts)
        for number, (nodes, answers, *facts) in enumerate(groups, 1)
        if (cases := _valid(answers))
    ]
    why = "" if parts else "no input that was tried has one right answer"
    return PatternCases(
        replace(pattern, warnings=warnings_for(call, own, swept), unchecked=why), parts
    )


def _valid(answers: Mapping[Case, Expectation]) -> tuple[Case, ...]:
    """Those with one graph come together, to share a compilation."""
    valid = [case for case, answer in answers.items() if isinstance(answer, Returns)]
    order = {graph: n for n, graph in enumerate(dict.fromkeys(case.graph for case in valid))}
    return tuple(sorted(valid, key=lambda case: (order[case.graph], case.runs)))


def _answers(cases: Iterable[Case]) -> dict[Case, Expectation]:
    """A result may be far larger than the inputs, so large results end a sweep too."""
    answers, room = {}, MOST_ELEMENTS
    for case in cases:
        with contextlib.suppress(UsageError):  # past the size limit
            answers[case] = answer = expect(case)
            outputs = answer.outputs if isinstance(answer, Returns) else ()
            room -= sum(math.prod(output.shape) for output in outputs)
        if room < 0:
            break
    return answers


def _is_fixed(call: ModelNode) -> bool:
    data = call.data
    size = math.prod(dim for dim in data.dims or () if isinstance(dim, int))
    is_whole = data.dtype and data.is_static and size <= MOST_DATA_ELEMENTS
    return (
        bool(is_whole)
        and call.has_fixed_arguments
        and all(each.is_static or each.dims is None for each in call.by_name.values())
    )
