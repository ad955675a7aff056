"""Reach the table of operators from the tools that the operators themselves are built with."""

from collections.abc import Mapping
from functools import cache

from refops import InvalidArgument
from refops.arguments import element_limit
from refops.dialects.onnx import require_opset
from refops_conformance.graph import MOST_ELEMENTS, Node, UsageError
from refops_conformance.graph.tensors import NARROW, NUMPY_DTYPE, Array
from refops_conformance.spec.record import OUTPUTS, Answer, Precedence, Result, Spelling

_NARROW = frozenset(NUMPY_DTYPE[dtype] for dtype in NARROW)


@cache
def spelling_of(op: str) -> Spelling:
    from refops_conformance.operators import SPELLINGS

    return SPELLINGS[op]


def compute(
    node: Node, opset: int, values: Mapping[str, Array], most: int = MOST_ELEMENTS
) -> Result:
    """Return the oracle's result for one node. Raises what the oracle raises."""
    op, inputs, outputs, written = node
    spelling, attributes = spelling_of(op), dict(written)
    for name in spelling.required_attributes:
        if name not in attributes:
            raise InvalidArgument(f"{op}/arguments", f"the attribute {name} must be given")
    for name, _ in written:
        if name in spelling.attribute_since:
            require_opset(op, f"the attribute {name}", opset, spelling.attribute_since[name])
    data = values.get(inputs[spelling.data_position])
    if data is not None and data.dtype in _NARROW:
        _require_narrow(spelling, data.dtype.name)
    if spelling.has_many_outputs:
        attributes[OUTPUTS] = len(outputs)
    before = element_limit.set(most)
    try:
        return spelling.evaluate(*map(values.get, inputs), opset=opset, **attributes)
    except InvalidArgument as invalid:
        if invalid.rule.endswith("/size"):  # our limit, and no rule of the operator
            raise UsageError(f"{op}: {invalid.message}") from None
        raise
    finally:
        element_limit.reset(before)


def _require_narrow(spelling: Spelling, dtype: str) -> None:
    """The oracle slices and gathers any array. The unchecked operators have their own tables."""
    if spelling.precedence < Precedence.UNCHECKED and dtype not in spelling.narrow_dtypes:
        raise InvalidArgument(
            f"{spelling.name}/dtype",
            f"{spelling.data} has dtype {dtype}; it must be in {', '.join(spelling.all_dtypes)}",
        )


def results_of(result: Result) -> tuple[Array, ...]:
    if isinstance(result, Answer):
        return (result.result,)
    return result if isinstance(result, tuple) else (result,)
