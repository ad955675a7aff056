"""Reach the table of operators from the tools that the operators themselves are built with."""

import contextlib
from collections.abc import Iterator, Mapping
from functools import cache

from refops import InvalidArgument
from refops.arguments import element_limit
from refops.dialects.onnx import require_opset
from refops_conformance.graph import Node, UsageError
from refops_conformance.graph.tensors import NARROW, NUMPY_DTYPE, Array
from refops_conformance.spec.record import OUTPUTS, Answer, Precedence, Result, Spelling, size_limit

_NARROW = frozenset(NUMPY_DTYPE[dtype] for dtype in NARROW)


@cache
def spelling_of(op: str) -> Spelling:
    from refops_conformance.operators import SPELLINGS

    return SPELLINGS[op]


@contextlib.contextmanager
def results_up_to(elements: int) -> Iterator[None]:
    """Have the oracle refuse a larger result, before it takes any memory."""
    before = element_limit.set(min(size_limit(), elements))
    try:
        yield
    finally:
        element_limit.reset(before)


def compute(node: Node, opset: int, values: Mapping[str, Array], most: int | None = None) -> Result:
    """Return the oracle's result for one node. Raises what the oracle raises.

    `most` replaces the limit on its elements, for a huge case.
    """
    op, inputs, outputs, written = node
    spelling, attributes = spelling_of(op), dict(written)
    for name in spelling.required_attributes:
        if name not in attributes:
            raise InvalidArgument(f"{op}/arguments", f"the attribute {name} must be given")
    for name, _ in written:
        if name in spelling.attribute_since:
            require_opset(op, f"the attribute {name}", opset, spelling.attribute_since[name])
    if not inputs[-1] and opset >= spelling.attributes_before:
        skipped = spelling.input(len(inputs) - 1)
        require_opset(op, f"the input {skipped.name}, even as an empty name,", opset, skipped.since)
    data = values.get(inputs[spelling.data_position])
    if data is not None and data.dtype in _NARROW:
        _require_narrow(spelling, data.dtype.name)
    if spelling.has_many_outputs:
        attributes[OUTPUTS] = len(outputs)
    before = element_limit.set(most or size_limit())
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
