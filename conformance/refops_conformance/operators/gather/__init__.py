"""Read at indices on one axis, or at index tuples."""

from refops_conformance.graph.tensors import tensor_of
from refops_conformance.operators.gather import batches, families, libraries
from refops_conformance.operators.gather.spellings import (
    GATHER,
    GATHER_ND,
    OPENVINO,
    OPENVINO_ND,
    TENSORFLOW,
    TENSORFLOW_ND,
)
from refops_conformance.operators.shared.moving import searched_natively
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator, Search, native
from refops_conformance.spec.request import Arguments

_ROWS: Arguments = {"indices": tensor_of([1, 0, 1], "int32")}
_TUPLE: Arguments = {"indices": tensor_of([[1, 0]], "int32")}

OPERATOR = Operator(
    [
        Search(GATHER, families.GATHER_FAMILIES, 0.17, 0.15, 16),
        Search(GATHER_ND, families.GATHER_ND_FAMILIES, 0.15, 0.1, 8),
        native(TENSORFLOW, probes(TENSORFLOW, _ROWS), batches.BATCH_DIMS),
        native(TENSORFLOW_ND, probes(TENSORFLOW_ND, _TUPLE)),
        searched_natively(OPENVINO, probes(OPENVINO, _ROWS, axis=0), batches.corners),
        searched_natively(OPENVINO_ND, probes(OPENVINO_ND, _TUPLE), batches.nd_corners),
        *libraries.SEARCHES,
    ]
)
