"""Cut an axis into parts."""

from refops_conformance.graph.tensors import index_list
from refops_conformance.operators.shared.moving import searched, searched_natively
from refops_conformance.operators.split import families
from refops_conformance.operators.split.spellings import OPENVINO, SPLIT
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator

OPERATOR = Operator(
    [
        searched(
            SPLIT,
            probes(SPLIT, {"split": index_list((1, 2))}, axis=1, outputs=2),
            families.corners,
            is_merged=True,
            graphs=10,
        ),
        searched_natively(
            OPENVINO,
            probes(OPENVINO, {"split_lengths": index_list((1, 2))}, axis=1, outputs=2),
            families.openvino_corners,
        ),
    ]
)
