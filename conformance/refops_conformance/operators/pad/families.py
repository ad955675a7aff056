"""The corner tables."""

import itertools
from collections.abc import Iterator

from refops_conformance.graph.tensors import index_list
from refops_conformance.operators.pad.draw import MODES, OPENVINO_MODES
from refops_conformance.operators.shared.corners import Corner, other_data
from refops_conformance.spec.request import Arguments


def corners() -> Iterator[Corner]:
    """Every pair of amounts from the whole axis removed to twice its length added."""
    for mode, length in itertools.product(MODES, range(5)):
        amounts = range(-length, 2 * length + 2)
        value: Arguments = {"constant_value": other_data(())} if mode == "constant" else {}
        for begin, end in itertools.product(amounts, repeat=2):
            rows = [((length,), (begin, end)), ((2, length), (0, begin, 0, end))]
            rows += [((length, 2), (begin, 0, end, 1))] if length < 4 else []
            for shape, pads in rows:
                arguments: Arguments = {"pads": index_list(pads), **value}
                yield Corner(shape, arguments, {"mode": mode}, 19 * (mode == "wrap"))


def openvino_corners() -> Iterator[Corner]:
    """Every pair of amounts up to one more than the length, removed or added."""
    for mode, length in itertools.product(OPENVINO_MODES, range(4)):
        value: Arguments = {"pad_value": other_data(())} if mode == "constant" else {}
        for begin, end in itertools.product(range(-length - 1, length + 2), repeat=2):
            for shape, begins, ends in (
                ((length,), (begin,), (end,)),
                ((2, length), (0, begin), (0, end)),
                ((length, 2), (begin, 0), (end, 1)),
            ):
                arguments = {"pads_begin": index_list(begins), "pads_end": index_list(ends)}
                yield Corner(shape, {**arguments, **value}, {"pad_mode": mode})
