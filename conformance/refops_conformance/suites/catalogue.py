"""Every suite, and the names by which people ask for one."""

from refops_conformance.model import UsageError
from refops_conformance.suites import scatter_nd, slice, slice_rewrites, strided_slice, trilu
from refops_conformance.suites.contexts import context_families
from refops_conformance.suites.drawn import drawn_family
from refops_conformance.suites.family import Family, Subject
from refops_conformance.suites.single import single_node_families


def _suite(
    subject: Subject, own: list[Family], single: float, contexts: float
) -> tuple[str, dict[str, Family]]:
    shared = single_node_families(subject, single) + context_families(subject, contexts)
    return subject.op, {family.name: family for family in [*own, *shared, drawn_family(subject)]}


SUITES = dict(
    [
        _suite(slice.SUBJECT, slice.FAMILIES + slice_rewrites.FAMILIES, 1.0, 1.0),
        _suite(strided_slice.SUBJECT, strided_slice.FAMILIES, 0.17, 0.1),
        _suite(scatter_nd.SUBJECT, scatter_nd.FAMILIES, 0.55, 0.6),
        _suite(trilu.SUBJECT, trilu.FAMILIES, 0.5, 0.55),
    ]
)

# The suite with which a written case in another dialect runs.
SUITE_OF = {op: op for op in SUITES} | {
    "ngraph.Slice": slice.OP,
    "tensorflow.Slice": slice.OP,
    "mace.StridedSlice": strided_slice.OP,
    "mace.Slice": strided_slice.OP,
}

_ALIASES = {"scatterndupdate": scatter_nd.OP, "scatter": scatter_nd.OP}
_ALIASES |= {"tril": trilu.OP, "triu": trilu.OP}


def operator_named(name: str) -> str:
    """Take `onnx.Slice`, `Slice` or `slice`; `strided_slice`; and so on."""
    spellings = {s.lower(): op for op in SUITES for s in (op, op.partition(".")[2])} | _ALIASES
    try:
        return spellings[name.lower().replace("_", "").replace("-", "")]
    except KeyError:
        raise UsageError(f"unknown operator {name!r}; use one of {', '.join(SUITES)}") from None
