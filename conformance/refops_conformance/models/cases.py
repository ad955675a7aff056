"""The cases of one pattern: the node alone and between its neighbours, as the model has them."""

import contextlib
import itertools
import math
from collections.abc import Iterator

from refops_conformance.graph import Case, Port, Tensor
from refops_conformance.graph.tensors import dtype_name
from refops_conformance.models.arguments import Lengths, draw_arguments, fitted, least_rank
from refops_conformance.models.building import (
    MOST_DATA_ELEMENTS,
    add_data,
    add_neighbour,
    add_node,
    add_other_uses,
    add_producer,
    refill,
)
from refops_conformance.models.pattern import ALONE, Context, ModelNode, Observed, stand_in
from refops_conformance.operators.shared.stand_ins import STAND_IN
from refops_conformance.spec.builder import GraphBuilder
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import REDRAW_ERRORS, Redraw
from refops_conformance.spec.record import Role
from refops_conformance.spec.request import Known
from refops_conformance.spec.values import ValueKind, cropped

_ELEMENTS_PER_DRAW = 60_000  # on average, so that a pattern with large data gets fewer draws
_ELEMENTS_FOR_THREADS = 2**14  # from which a runtime may share the work among them
_RUNS_ON_THREADS = 9
_TRIES_OF_A_PRODUCER = 3
_TRIES_OF_NEIGHBOURS = 6  # one may need a rare shape, such as a length of 1 to squeeze
_TRIES_OF_A_RANK = 4
_RANKS_TRIED, _RANKS_KEPT = 9, 4
_VALUE_KINDS: tuple[ValueKind, ...] = ("plain", "plain", "plain", "signed", "special")
_USUAL_DTYPES = ("float32", "float16", "int64")  # where the model does not say


def observed_case(call: ModelNode, seen: Observed, random: Random) -> Case | None:
    shapes = {call.spelling.data: seen.shape, **dict(seen.shapes)}
    if max(map(math.prod, shapes.values())) <= MOST_DATA_ELEMENTS * 4:
        with contextlib.suppress(*REDRAW_ERRORS):
            builder = GraphBuilder(call.opset)
            data = add_data(builder, random, call.data, seen.shape, "plain")
            known = {name: Known(shape) for name, shape in shapes.items()}
            known |= {name: Known(tensor.shape, tensor) for name, tensor in seen.arguments}
            given = draw_arguments(call, random, Port("", seen.dtype, seen.shape), known, "plain")
            given |= dict(seen.arguments)
            refill(builder, call, data, given)
            return _on_threads_if_large(builder.case(add_node(builder, call, data, given)))
    return None


def swept_cases(call: ModelNode, context: Context, random: Random, draws: int) -> Iterator[Case]:
    """Those of the node alone need not be valid."""
    budget, ladder = draws * _ELEMENTS_PER_DRAW, _ever_plainer(call, context)
    ranks = _likely_ranks(call, random)
    for number in range(draws):
        is_large = number % 24 == 5 and context == ALONE
        for turn, tried in enumerate(ladder):
            is_retry = tried in ladder[:turn] and not tried.producers
            kind = Lengths.large if is_large else Lengths.short if is_retry else Lengths.usual
            lengths = kind(random)
            value_kind = "plain" if is_large or context != ALONE else random.pick(_VALUE_KINDS)
            builder = GraphBuilder(call.opset)
            try:
                case = _draw(builder, call, tried, lengths, value_kind, random.pick(ranks))
            except REDRAW_ERRORS:
                continue
            finally:
                budget -= 0 if is_retry else builder.elements
            yield _on_threads_if_large(case)
            break
        if budget < 0 and (number >= 3 or context != ALONE):
            return


def _likely_ranks(call: ModelNode, random: Random) -> list[int]:
    """Where the model does not give the data's rank, find the lowest that its arguments suit."""
    if call.data.dims is not None:
        return [len(call.data.dims)]

    def suits(rank: int) -> bool:
        for _ in range(_TRIES_OF_A_RANK):
            builder = GraphBuilder(call.opset)
            with contextlib.suppress(*REDRAW_ERRORS):
                _draw(builder, call, ALONE, Lengths.usual(random), "plain", rank)
                builder.value(builder.nodes[-1].output)
                return True
        return False

    ranks = range(least := least_rank(call), least + _RANKS_TRIED)
    return list(itertools.islice(filter(suits, ranks), _RANKS_KEPT)) or [*ranks[:_RANKS_KEPT]]


def _ever_plainer(call: ModelNode, context: Context) -> list[Context]:
    """Return what to try in turn, as drawn inputs need not suit a producer or a neighbour."""
    plain = context._replace(producers=())
    before, after = (each and stand_in(call) for each in (context.before, context.after))
    plainer = [
        plain._replace(after=after),
        plain._replace(before=before),
        plain._replace(before=before, after=after),
    ]
    produced = [context] * _TRIES_OF_A_PRODUCER if context.producers else []
    others = [each for each in dict.fromkeys(plainer) if each != plain]
    return [*produced, *[plain] * (_TRIES_OF_NEIGHBOURS if others else 1), *others]


def _elements(case: Case) -> int:
    return sum(math.prod(tensor.shape) for tensor in case.tensors)


def _on_threads_if_large(case: Case) -> Case:
    is_large = _elements(case) >= _ELEMENTS_FOR_THREADS
    return case._replace(runs=_RUNS_ON_THREADS) if is_large else case


def _draw(
    builder: GraphBuilder,
    call: ModelNode,
    context: Context,
    lengths: Lengths,
    value_kind: ValueKind,
    rank: int,
) -> Case:
    random, own = lengths.random, call.data
    first = own if context.before is None else context.before.call.data
    if context.before and context.before.call.op == STAND_IN:  # which keeps the shape
        first = first._replace(dims=own.dims)
    elif context.before:  # which may add or remove an axis
        rank = max(rank + random.pick((0, 0, 0, 1, -1)), 0)
    shape = lengths.shape(first, rank)
    dtype = first.dtype or own.dtype or random.pick(_USUAL_DTYPES)
    shape = fitted(call, random, dtype, shape) if first.dims == own.dims else shape
    shape = cropped(shape, MOST_DATA_ELEMENTS)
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
    lengths.bind(own, shape)
    known = {name: lengths.known(each) for name, each in call.by_name.items()}
    for name, each in call.by_name.items():  # index tensors may be as long as the data
        if lengths.is_large and call.role(name) in (Role.INDEX, Role.TUPLES) and each.dims:
            known[name] = Known(lengths.shape(each), each.value)
    typed = Port("", dtype_name(builder.value(data)), shape)
    drawn = draw_arguments(call, random, typed, known, value_kind)
    refill(builder, call, data, drawn)
    given: dict[str, Tensor | str] = {**drawn}
    given |= {n: add_producer(builder, lengths, each, data) for n, each in context.producers}
    result = add_node(builder, call, data, given)
    if context.after is not None:
        add_other_uses(builder, result, context.result)
        result = add_neighbour(builder, lengths, context.after, result)
    if context != ALONE:
        builder.value(result)  # raises if the graph has no one answer
    return builder.case(result)
