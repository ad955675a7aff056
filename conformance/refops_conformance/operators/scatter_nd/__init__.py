"""Write, or combine, at index tuples or at indices on one axis."""

from refops_conformance.graph.tensors import tensor_of
from refops_conformance.operators.scatter_nd import on_axis
from refops_conformance.operators.scatter_nd.families import FAMILIES
from refops_conformance.operators.scatter_nd.spellings import OTHER_DIALECTS, SCATTER_ND
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator, Search, native
from refops_conformance.spec.request import Arguments
from refops_conformance.spec.values import distinct


def _one_row(dtype: str) -> Arguments:
    return {"indices": tensor_of([[1]], "int32"), "updates": distinct(dtype, (1, 3), 9)}


OPERATOR = Operator(
    [
        Search(SCATTER_ND, FAMILIES, 0.55, 0.6, 16, is_brief=False),
        *(native(each, probes(each, _one_row)) for each in OTHER_DIALECTS),
        on_axis.SEARCH,
    ]
)
