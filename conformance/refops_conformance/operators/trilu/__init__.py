"""Keep a triangle of each matrix."""

from refops_conformance.operators.trilu.families import FAMILIES

OPERATOR = Operator(
    [
        Search(TRILU, FAMILIES, 0.5, 0.55, is_brief=False),
        native(TRIL, probes(TRIL, {"diagonal": index_scalar(0)})),
    ]
)
