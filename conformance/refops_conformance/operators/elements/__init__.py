"""Read or write with an index for each element."""

from refops_conformance.operators.elements import families
from refops_conformance.operators.elements.spellings import (
    GATHER_ELEMENTS,
    SCATTER,
    SCATTER_ELEMENTS,
)
from refops_conformance.operators.shared.moving import searched
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator, Search

OPERATOR = Operator(
    [
        Search(GATHER_ELEMENTS, families.GATHER_FAMILIES, 0.15, 0.1),
        Search(SCATTER_ELEMENTS, families.SCATTER_FAMILIES, 0.15, 0.1),
        searched(SCATTER, probes(SCATTER, families.one_row), families.deprecated_corners),
    ]
)
