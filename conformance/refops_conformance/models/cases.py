"""The cases of one pattern: the node alone and between its neighbours, as the model has them."""

import contextlib
import math
from collections.abc import Iterator

from refops import InvalidArgument, UnspecifiedResult
from refops_conformance.graph import Case, Port, Tensor, UsageError
from refops_conformance.models.arguments import DRAWS, Lengths, cropped, least_rank, with_room
from refops_conformance.models.building import (
    MOST_DATA_ELEMENTS,
    add_data,
    add_neighbour,
    add_node,
    add_other_uses,
    add_producer,
)
from refops_conformance.models.pattern import (
    ALONE,
    STAND_IN,
    Context,
    ModelNode,
    Observed,
    stand_in,
)
from refops_conformance.spec.builder import GraphBuilder
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.values import ValueKind

_ELEMENTS_PER_DRAW = 60_000  # on average, so that a pattern with large data gets fewer draws
_ELEMENTS_FOR_THREADS = 2**14  # from which a runtime may share the work among them
_RUNS_ON_THREADS = 9
_TRIES_OF_A_PRODUCER = 3
_VALUE_KINDS: tuple[ValueKind, ...] = ("plain", "plain", "plain", "signed", "special")
_USUAL_DTYPES = ("float32", "float16", "int64")  # where the model does not say
_NO_CASE = (Redraw, InvalidArgument, UnspecifiedResult, UsageError)


def observed_case(call: ModelNode, seen: Observed, random: Random) -> Case | None:
    if math.prod(seen.shape) <= MOST_DATA_ELEMENTS * 4:
        with contextlib.suppress(*_NO_CASE):
            builder = GraphBuilder(call.opset)
            data = add_data(builder, random, call.by_name["data"], seen.shape, "plain")
            case = builder.case(
                add_node(builder, random, call, data, dict(seen.arguments), "plain")
            )
            return _on_threads_if_large(case)
    return None


def swept_cases(call: ModelNode, context: Context, random: Random, draws: int) -> Iterator[Case]:
    """Those of the node alone need not be valid."""
    budget, ladder = draws * _ELEMENTS_PER_DRAW, _ever_plainer(call, context)
    for number in range(draws):
        is_large = number % 24 == 5 and context == ALONE
        for tried in ladder:
            lengths = Lengths.large(random) if is_large else Lengths.usual(random)
            value_kind = "plain" if is_large or context != ALONE else random.pick(_VALUE_KINDS)
            builder = GraphBuilder(call.opset)
            try:
                case = _draw(builder, call, tried, lengths, value_kind)
            except _NO_CASE:
                continue
            finally:
                budget -= builder.elements
            yield _on_threads_if_large(case)
            break
        if budget < 0 and (number >= 3 or context != ALONE):
            return


def _ever_plainer(call: ModelNode, context: Context) -> list[Context]:
    """Return what to try in turn, as drawn inputs need not suit a derivation or a neighbour."""
    plain = context._replace(producers=())
    before, after = (each and stand_in(call) for each in (context.before, context.after))
    plainer = [
        plain,
        plain._replace(after=after),
        plain._replace(before=before),
        plain._replace(before=before, after=after),
    ]
    derived = [context] * _TRIES_OF_A_PRODUCER if context.producers else []
    return [*derived, *dict.fromkeys(plainer)]


def _elements(case: Case) -> int:
    tensors = (*case.feeds, *(constant.tensor for constant in case.graph.constants))
    return sum(math.prod(tensor.shape) for tensor in tensors)


def _on_threads_if_large(case: Case) -> Case:
    is_large = _elements(case) >= _ELEMENTS_FOR_THREADS
    return case._replace(runs=_RUNS_ON_THREADS) if is_large else case


def _draw(
    builder: GraphBuilder,
    call: ModelNode,
    context: Context,
    lengths: Lengths,
    value_kind: ValueKind,
) -> Case:
    random, own = lengths.random, call.by_name["data"]
    first = own if context.before is None else context.before.call.operands[0]
    assert first is not None
    if context.before and context.before.call.op == STAND_IN:  # which keeps the shape
        first = first._replace(dims=own.dims)
    shape = lengths.shape(first, least_rank(call))
    shape = with_room(call, shape, random) if first.dims == own.dims else shape
    shape = cropped(shape, MOST_DATA_ELEMENTS)
    dtype = first.dtype or own.dtype or random.pick(_USUAL_DTYPES)
    data = add_data(
        builder, random, first._replace(dtype=dtype), shape, value_kind, context != ALONE
    )
    if context.before is not None:
        data = add_other_uses(
            builder, add_neighbour(builder, lengths, context.before, data), context.data
        )
        shape = builder.value(data).shape
        if own.dims is not None and not Port("", "", own.dims).admits(Tensor("", shape, b"")):
            raise Redraw
    given: dict[str, Tensor | str] = {}
    if not call.has_fixed_arguments:
        given |= DRAWS[call.op](call, lengths, shape)
    given |= {n: add_producer(builder, lengths, each, data) for n, each in context.producers}
    result = add_node(builder, random, call, data, given, value_kind)
    if context.after is not None:
        add_other_uses(builder, result, context.result)
        result = add_neighbour(builder, lengths, context.after, result)
    if context != ALONE:
        builder.value(result)  # raises if the graph has no one answer
    return builder.case(result)
