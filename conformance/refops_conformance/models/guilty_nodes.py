"""Which nodes of a model a failure of its patterns is put down to."""

from collections import Counter
from collections.abc import Iterable, Sequence

from refops_conformance.graph import Case
from refops_conformance.models.inventory import Part


def guilty_nodes(failed: Iterable[Part], example: Case, proven: Sequence[str]) -> list[str]:
    """Return the `proven` ones, and those whose operators the shrunk example still has.

    A case of one node also has its neighbours, so it may fail through no fault of that node.
    """
    needed = Counter(node.op for node in example.graph.nodes)
    sure = [*proven]
    unsure: list[tuple[list[str], list[str]]] = []  # all that could be meant, and the likeliest
    for part in failed:
        for use in part.uses:
            around = dict(((use.name, use.call.op), *(use.near if part.has_context else ())))
            fitting = [name for name, op in around.items() if op in needed]
            by_op = {op: [name for name in fitting if around[name] == op] for op in needed}
            nearest = [name for op, names in by_op.items() for name in names[: needed[op]]]
            if fitting and len(nearest) == len(fitting):
                sure += fitting
            else:  # there are too many, or the example has only stand-ins
                unsure.append((fitting, nearest or [use.name]))
    certain = set(sure)
    likely = (name for all_of, nearest in unsure if certain.isdisjoint(all_of) for name in nearest)
    return list(dict.fromkeys([*sure, *likely]))
