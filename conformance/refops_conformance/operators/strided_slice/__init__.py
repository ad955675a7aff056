"""A subscript of ranges, integers, new axes and an ellipsis, spelled with bit masks."""

from refops_conformance.graph.tensors import index_list
from refops_conformance.operators.shared.assignments import second_row
from refops_conformance.operators.shared.bounds import bound_family
from refops_conformance.operators.strided_slice.families import EVERY_MASK, mask_family
from refops_conformance.operators.strided_slice.spellings import (
    MACE,
    MINDSPORE,
    OPENVINO,
    STRIDED_SLICE,
    UPDATE,
)
from refops_conformance.spec.cases import probes
from refops_conformance.spec.family import Family
from refops_conformance.spec.operator import Operator, Search, native
from refops_conformance.spec.record import Spelling
from refops_conformance.spec.request import Arguments

_PLAIN: Arguments = {"begin": index_list((1, 0), "int32"), "end": index_list((2, 2), "int32")}
_WRITTEN = probes(UPDATE, second_row("begin", "end", "strides", "value"))


def _families(spelling: Spelling, *more: Family) -> list[Family]:
    bounds = bound_family(spelling.name, "begin", "end", "strides")
    return [probes(spelling, _PLAIN), mask_family(spelling.name), *more, bounds]


_OWN = _families(STRIDED_SLICE, EVERY_MASK)

OPERATOR = Operator(
    [
        Search(STRIDED_SLICE, _OWN[:-1], 0.15, 0.1, 2),  # lowered, its bounds are those of Slice
        Search(STRIDED_SLICE, _OWN, 1, drawn=3, is_brief=False, route="native"),
        Search(UPDATE, [_WRITTEN], 0.02, 0.01, 1, feed_divisor=6),
        native(UPDATE, _WRITTEN),
        *(native(each, *_families(each)) for each in (OPENVINO, MINDSPORE)),
    ],
    [MACE],
)
