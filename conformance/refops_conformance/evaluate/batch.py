"""The oracle's answers for many cases of one graph."""

import contextlib
from collections.abc import Sequence
from functools import partial

import numpy as np

from refops import InvalidArgument, UnspecifiedResult
from refops.arguments import element_limit
from refops_conformance.evaluate.expectation import Expectation, Returns, expect
from refops_conformance.graph import MOST_ELEMENTS, Case, Graph, UsageError
from refops_conformance.graph.tensors import to_array, to_tensor
from refops_conformance.operators import SPELLINGS


def expect_each(cases: Sequence[Case]) -> list[Expectation | UsageError]:
    """Return what `expect` gives for each, or the error of one that is past the size limit."""
    first, rest = _expect(cases[0]), cases[1:]
    is_plain = rest and isinstance(first, Returns) and _is_one_fed_node(cases[0].graph)
    plain = _plain_answers(cases[0].graph, rest) if is_plain else [None] * len(rest)
    return [first, *(answer or _expect(case) for case, answer in zip(rest, plain, strict=True))]


def _expect(case: Case) -> Expectation | UsageError:
    try:
        return expect(case)
    except UsageError as error:
        return error


def _is_one_fed_node(graph: Graph) -> bool:
    node, inputs = graph.nodes[0], tuple(port.name for port in graph.inputs)
    is_alone = len(graph.nodes) == len(graph.outputs) == 1 and not graph.is_huge
    return is_alone and node.inputs == inputs and not SPELLINGS[node.op].has_many_outputs


def _plain_answers(graph: Graph, cases: Sequence[Case]) -> list[Returns | None]:
    """The graph is known to be valid, so only the operator's own function is left to call.

    A case that has anything but one exact answer gets None.
    """
    ((op, _, _, attributes),) = graph.nodes
    spelling, answers = SPELLINGS[op], list[Returns | None]()
    evaluate = partial(spelling.evaluate, opset=graph.opset, **dict(attributes))
    exempt = spelling.exempt and partial(spelling.exempt, op, **dict(attributes))
    # A sweep shares its tensors among many cases.
    tensors = {id(feed): feed for case in cases for feed in case.feeds}
    array_of = {key: to_array(tensor) for key, tensor in tensors.items()}.__getitem__
    with contextlib.ExitStack() as stack:
        stack.callback(element_limit.reset, element_limit.set(MOST_ELEMENTS))
        for case in cases:
            arrays = [*map(array_of, map(id, case.feeds))]
            try:
                result = evaluate(*arrays)
                if exempt:
                    exempt(*arrays)
            except (InvalidArgument, UnspecifiedResult):
                answers.append(None)
            else:
                is_exact = type(result) is np.ndarray
                answers.append(Returns((to_tensor(result),)) if is_exact else None)  # type: ignore[arg-type]
    return answers
