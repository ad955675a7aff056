"""Read at indices on one axis, or at index tuples."""

from refops_conformance.graph.tensors import tensor_of
from refops_conformance.operators.gather import families
from refops_conformance.operators.gather.spellings import (
    GATHER,
    GATHER_ND,
    TENSORFLOW,
    TENSORFLOW_ND,
)
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator, Search, native

OPERATOR = Operator(
    [
        Search(GATHER, families.GATHER_FAMILIES, 0.17, 0.15),
        Search(GATHER_ND, families.GATHER_ND_FAMILIES, 0.15, 0.1),
        native(TENSORFLOW, probes(TENSORFLOW, {"indices": tensor_of([1, 0, 1], "int32")})),
        native(TENSORFLOW_ND, probes(TENSORFLOW_ND, {"indices": tensor_of([[1, 0]], "int32")})),
    ]
)
