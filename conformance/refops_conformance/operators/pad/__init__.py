"""Add elements at the ends of axes, or remove them."""

from refops_conformance.graph.tensors import index_list
from refops_conformance.operators.pad import families
from refops_conformance.operators.pad.spellings import OPENVINO, PAD
from refops_conformance.operators.shared.moving import (
    searched,
    searched_natively,
)
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.request import Arguments

_PADS: Arguments = {"pads_begin": index_list((0, 1)), "pads_end": index_list((1, 0))}

OPERATOR = Operator(
    [
        searched(
            PAD,
            probes(PAD, {"pads": index_list((0, 1, 1, 0))}),
            families.corners,
            is_merged=True,
            graphs=12,
        )._replace(single=0.12),
        searched_natively(
            OPENVINO, probes(OPENVINO, _PADS, pad_mode="constant"), families.openvino_corners
        ),
    ]
)
