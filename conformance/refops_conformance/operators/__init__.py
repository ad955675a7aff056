"""The one table of operators. Each folder here holds all that the kit knows of one."""

from pathlib import Path

from refops_conformance.operators import elements, elementwise, gather, scatter_nd, slice, strided_slice, subscript, trilu

OPERATORS: list[Operator] = [
    slice.OPERATOR,
    strided_slice.OPERATOR,
    scatter_nd.OPERATOR,
    trilu.OPERATOR,
    gather.OPERATOR,
    elements.OPERATOR,
    subscript.OPERATOR,
    elementwise.OPERATOR,
]
SPELLINGS = {each.name: each for operator in OPERATORS for each in operator.spellings}
WRITTEN_CASES = sorted(Path(__file__).parent.glob("*/cases.toml"))
