"""The corner tables."""

import itertools
from collections.abc import Iterator

from refops_conformance.graph.tensors import index_list
from refops_conformance.operators.shared.axes import with_length
from refops_conformance.operators.shared.corners import Corner
from refops_conformance.spec.record import OUTPUTS

# An axis, and a shape in which 0 marks it.
_PLACES = ((0, (0,)), (-1, (2, 0)), (1, (2, 0, 2)))


def corners() -> Iterator[Corner]:
    for axis, around in _PLACES:
        for count in (1, 2, 3, 4):
            attributes = {"axis": axis, OUTPUTS: count}
            for lengths in itertools.product(range(4 if count < 4 else 3), repeat=count):
                shape = with_length(around, around.index(0), sum(lengths))
                yield Corner(shape, {"split": index_list(lengths)}, attributes)
            for length in range(14):
                shape = with_length(around, around.index(0), length)
                yield Corner(shape, {}, attributes | {"num_outputs": count})
                yield Corner(shape, {}, attributes, 13)


def openvino_corners() -> Iterator[Corner]:
    """Every list of up to three short lengths, and with -1 in the place of each."""
    for (axis, around), count in itertools.product(_PLACES, (1, 2, 3)):
        for lengths in itertools.product(range(4), repeat=count):
            shape = with_length(around, around.index(0), sum(lengths))
            for spelled in (lengths, *(with_length(lengths, i, -1) for i in range(count))):
                arguments = {"split_lengths": index_list(spelled)}
                yield Corner(shape, arguments, {"axis": axis, OUTPUTS: count})
