"""The oracle's answers for many cases of one graph."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from refops import InvalidArgument, UnspecifiedResult
from refops_conformance.evaluate.expectation import Expectation, Returns, expect
from refops_conformance.graph import MOST_ELEMENTS, Case, Graph, Tensor, UsageError
from refops_conformance.graph.tensors import to_array, to_tensor
from refops_conformance.operators import SPELLINGS
from refops_conformance.spec.table import results_up_to


def expect_each(cases: Sequence[Case]) -> list[Expectation | UsageError]:
    """Return what `expect` gives for each, or the error of one that is past the size limit."""
    first, rest = _expect(cases[0]), cases[1:]
    is_plain = rest and isinstance(first, Returns) and _is_one_fed_node(cases[0].graph)
    results = _plain_results(cases[0], rest) if is_plain else [None] * len(rest)
    pairs = zip(rest, results, strict=True)
    return [first, *[Returns((result,)) if result else _expect(case) for case, result in pairs]]


def _expect(case: Case) -> Expectation | UsageError:
    try:
        return expect(case)
    except UsageError as error:
        return error


def _is_one_fed_node(graph: Graph) -> bool:
    node, inputs = graph.nodes[0], tuple(port.name for port in graph.inputs)
    is_alone = len(graph.nodes) == len(graph.outputs) == 1 and not graph.is_huge
    return is_alone and node.inputs == inputs and not SPELLINGS[node.op].has_many_outputs


def _plain_results(valid: Case, cases: Sequence[Case]) -> list[Tensor | None]:
    """The graph is known to be valid, so only the operator's own function is left to call.

    A case that has anything but one exact answer gets None.
    """
    ((op, _, _, attributes),) = valid.graph.nodes
    spelling, results = SPELLINGS[op], list[Tensor | None]()
    if spelling.evaluate_each and len(valid.feeds) == len(spelling.inputs):
        return list(spelling.evaluate_each(valid.feeds, [case.feeds for case in cases]))
    evaluate = partial(spelling.evaluate, opset=valid.graph.opset, **dict(attributes))
    exempt = spelling.exempt and partial(spelling.exempt, op, **dict(attributes))
    # A sweep shares its tensors among many cases.
    tensors = {id(feed): feed for case in cases for feed in case.feeds}
    array_of = {key: to_array(tensor) for key, tensor in tensors.items()}.__getitem__
    with results_up_to(MOST_ELEMENTS):
        for case in cases:
            arrays = [*map(array_of, map(id, case.feeds))]
            try:
                result = evaluate(*arrays)
                if exempt:
                    exempt(*arrays)
            except (InvalidArgument, UnspecifiedResult, UsageError):
                results.append(None)
            else:
                results.append(to_tensor(result) if type(result) is np.ndarray else None)
    return results
