"""Read or write with an index for each element."""

from refops_conformance.operators.elements import families

OPERATOR = Operator(
    [
        Search(GATHER_ELEMENTS, families.GATHER_FAMILIES, 0.15, 0.1),
        Search(SCATTER_ELEMENTS, families.SCATTER_FAMILIES, 0.15, 0.1),
    ]
)
