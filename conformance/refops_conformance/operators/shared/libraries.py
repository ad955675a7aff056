"""What the operators of PyTorch, JAX and the array API share."""

from refops_conformance.graph.tensors import DTYPES
from refops_conformance.spec.call import Call
from refops_conformance.spec.record import Kind
from refops_conformance.spec.traits import names_where_true

NO_STRINGS = tuple(dtype for dtype in DTYPES if dtype != "string")
ARRAY_API_DTYPES = tuple(dtype for dtype in NO_STRINGS if not dtype.endswith("float16"))
DIM, MODE, FILL_VALUE = {"dim": Kind.AXIS}, {"mode": Kind.WORD}, {"fill_value": Kind.INTEGER}
FILL_VALUES = (None, None, 0, 1)


def mode_traits(call: Call) -> set[str]:
    mode = call.attribute("mode")
    return names_where_true(fill_value=call.attribute("fill_value") is not None) | (
        {f"mode:{mode}"} if mode else set()
    )
