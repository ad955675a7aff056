"""The cases of one pattern: the node alone and between its neighbours, as the model has them."""

import contextlib
import math
from collections.abc import Iterator

from refops import InvalidArgument, UnspecifiedResult
from refops_conformance.draft import Draft
from refops_conformance.model import Case, Port, Tensor, UsageError
from refops_conformance.suites.data import Flavour
from refops_conformance.suites.dice import Dice
from refops_conformance.suites.forms import Misfit
from refops_conformance.survey.arguments import DRAWS, Lengths, cropped, least_rank, with_room
from refops_conformance.survey.building import (
    MOST_DATA_ELEMENTS,
    add_data,
    add_derivation,
    add_fate,
    add_neighbour,
    add_node,
)
from refops_conformance.survey.pattern import ALONE, STAND_IN, Call, Context, Observed, stand_in

_ELEMENTS_PER_DRAW = 60_000  # on average, so that a pattern with large data gets fewer draws
_ELEMENTS_FOR_THREADS = 2**14  # from which a runtime may share the work among them
_RUNS_ON_THREADS = 9
_TRIES_OF_A_DERIVATION = 3
_FLAVOURS: tuple[Flavour, ...] = ("plain", "plain", "plain", "signed", "special")
_USUAL_DTYPES = ("float32", "float16", "int64")  # where the model does not say
_NO_CASE = (Misfit, InvalidArgument, UnspecifiedResult, UsageError)


def observed_case(call: Call, seen: Observed, dice: Dice) -> Case | None:
    if math.prod(seen.shape) <= MOST_DATA_ELEMENTS * 4:
        with contextlib.suppress(*_NO_CASE):
            draft = Draft(call.opset)
            data = add_data(draft, dice, call.by_name["data"], seen.shape, "plain")
            case = draft.case(add_node(draft, dice, call, data, dict(seen.arguments), "plain"))
            return _on_threads_if_large(case)
    return None


def swept_cases(call: Call, context: Context, dice: Dice, draws: int) -> Iterator[Case]:
    """Those of the node alone need not be valid."""
    budget, ladder = draws * _ELEMENTS_PER_DRAW, _ever_plainer(call, context)
    for number in range(draws):
        is_large = number % 24 == 5 and context == ALONE
        for tried in ladder:
            lengths = Lengths.large(dice) if is_large else Lengths.usual(dice)
            flavour = "plain" if is_large or context != ALONE else dice.pick(_FLAVOURS)
            draft = Draft(call.opset)
            try:
                case = _draw(draft, call, tried, lengths, flavour)
            except _NO_CASE:
                continue
            finally:
                budget -= draft.elements
            yield _on_threads_if_large(case)
            break
        if budget < 0 and (number >= 3 or context != ALONE):
            return


def _ever_plainer(call: Call, context: Context) -> list[Context]:
    """Return what to try in turn, as drawn inputs need not suit a derivation or a neighbour."""
    plain = context._replace(derivations=())
    before, after = (each and stand_in(call) for each in (context.before, context.after))
    plainer = [
        plain,
        plain._replace(after=after),
        plain._replace(before=before),
        plain._replace(before=before, after=after),
    ]
    derived = [context] * _TRIES_OF_A_DERIVATION if context.derivations else []
    return [*derived, *dict.fromkeys(plainer)]


def _elements(case: Case) -> int:
    tensors = (*case.feeds, *(constant.tensor for constant in case.graph.constants))
    return sum(math.prod(tensor.shape) for tensor in tensors)


def _on_threads_if_large(case: Case) -> Case:
    is_large = _elements(case) >= _ELEMENTS_FOR_THREADS
    return case._replace(runs=_RUNS_ON_THREADS) if is_large else case


def _draw(draft: Draft, call: Call, context: Context, lengths: Lengths, flavour: Flavour) -> Case:
    dice, own = lengths.dice, call.by_name["data"]
    first = own if context.before is None else context.before.call.operands[0]
    assert first is not None
    if context.before and context.before.call.op == STAND_IN:  # which keeps the shape
        first = first._replace(dims=own.dims)
    shape = lengths.shape(first, least_rank(call))
    shape = with_room(call, shape, dice) if first.dims == own.dims else shape
    shape = cropped(shape, MOST_DATA_ELEMENTS)
    dtype = first.dtype or own.dtype or dice.pick(_USUAL_DTYPES)
    data = add_data(draft, dice, first._replace(dtype=dtype), shape, flavour, context != ALONE)
    if context.before is not None:
        data = add_fate(draft, add_neighbour(draft, lengths, context.before, data), context.data)
        shape = draft.value(data).shape
        if own.dims is not None and not Port("", "", own.dims).admits(Tensor("", shape, b"")):
            raise Misfit
    given: dict[str, Tensor | str] = {}
    if not call.has_fixed_arguments:
        given |= DRAWS[call.op](call, lengths, shape)
    given |= {n: add_derivation(draft, lengths, each, data) for n, each in context.derivations}
    result = add_node(draft, dice, call, data, given, flavour)
    if context.after is not None:
        add_fate(draft, result, context.result)
        result = add_neighbour(draft, lengths, context.after, result)
    if context != ALONE:
        draft.value(result)  # raises if the graph has no one answer
    return draft.case(result)
