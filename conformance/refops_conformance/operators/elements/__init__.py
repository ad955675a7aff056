"""Read or write with an index for each element."""

from refops_conformance.graph.tensors import tensor_of
from refops_conformance.operators.elements import families, libraries
from refops_conformance.operators.elements.spellings import (
    GATHER_ELEMENTS,
    OPENVINO_GATHER,
    OPENVINO_SCATTER,
    SCATTER,
    SCATTER_ELEMENTS,
)
from refops_conformance.operators.shared.moving import searched, searched_natively
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator, Search

OPERATOR = Operator(
    [
        Search(GATHER_ELEMENTS, families.GATHER_FAMILIES, 0.15, 0.1, 8),
        Search(SCATTER_ELEMENTS, families.SCATTER_FAMILIES, 0.15, 0.1, 10),
        searched(SCATTER, probes(SCATTER, families.one_row), families.deprecated_corners),
        searched_natively(
            OPENVINO_GATHER,
            probes(OPENVINO_GATHER, {"indices": tensor_of([[1, 0, 1]], "int32")}, axis=0),
            families.openvino_gather_corners,
        ),
        searched_natively(
            OPENVINO_SCATTER,
            probes(OPENVINO_SCATTER, families.one_row, axis=0),
            families.openvino_scatter_corners,
        ),
        *libraries.SEARCHES,
    ]
)
