"""Keep a triangle of each matrix."""

from refops_conformance.graph.tensors import index_scalar
from refops_conformance.operators.trilu.families import FAMILIES
from refops_conformance.operators.trilu.spellings import BY_DIAGONAL, TRILU
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator, Search, native

OPERATOR = Operator(
    [
        Search(TRILU, FAMILIES, 0.5, 0.55, 10, is_brief=False),
        *(native(each, probes(each, {"diagonal": index_scalar(0)})) for each in BY_DIAGONAL),
    ]
)
