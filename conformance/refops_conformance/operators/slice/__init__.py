"""Take a range of each axis."""

from refops_conformance.graph.tensors import index_list
from refops_conformance.operators.shared.assignments import second_row
from refops_conformance.operators.shared.bounds import bound_family
from refops_conformance.operators.slice import families, jax, rewrites, torch
from refops_conformance.operators.slice.spellings import (
    MACE,
    NGRAPH,
    OPENVINO,
    SLICE,
    SLICE_SCATTER,
    TENSORFLOW,
)
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator, Search, native
from refops_conformance.spec.request import Arguments

_SIZES: Arguments = {"begin": index_list((1, 0), "int32"), "size": index_list((1, 2), "int32")}
_ROW: Arguments = {"start": index_list((1,)), "stop": index_list((2,)), "step": index_list((1,))}
_WRITTEN = probes(SLICE_SCATTER, second_row("updates", *_ROW))

OPERATOR = Operator(
    [
        Search(SLICE, families.FAMILIES + rewrites.FAMILIES, 1, 1, 32, is_brief=False),
        Search(SLICE_SCATTER, [_WRITTEN], 0.02, 0.01, 1, feed_divisor=6),
        native(SLICE_SCATTER, _WRITTEN),
        native(TENSORFLOW, probes(TENSORFLOW, _SIZES)),
        native(OPENVINO, probes(OPENVINO, _ROW), bound_family(OPENVINO.name, *_ROW)),
        *torch.SEARCHES,
        *jax.SEARCHES,
    ],
    [MACE, NGRAPH],
)
