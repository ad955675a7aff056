"""Every suite, and the names by which people ask for one."""

from refops_conformance.graph import PROBES, UsageError
from refops_conformance.operators.elements import families as elements
from refops_conformance.operators.gather import families as gather
from refops_conformance.operators.scatter_nd import families as scatter_nd
from refops_conformance.operators.shared.contexts import context_families
from refops_conformance.operators.slice import families as slice
from refops_conformance.operators.slice import rewrites as slice_rewrites
from refops_conformance.operators.strided_slice import families as strided_slice
from refops_conformance.operators.subscript import families as subscripts
from refops_conformance.operators.trilu import families as trilu
from refops_conformance.search.drawn import drawn_family
from refops_conformance.search.one_node import opset_family, single_node_families
from refops_conformance.spec.family import Family, Subject
from refops_conformance.suites import native, slice_updates


def _suite(
    subject: Subject,
    own: list[Family],
    *,
    single: float,
    contexts: float = 0,
    drawn: int = 1,
    brief: bool = True,
) -> tuple[str, dict[str, Family]]:
    """Add the shared families to an operator's own.

    `single` and `contexts` scale those of one node and those among ONNX nodes; Slice has 1.
    `drawn` is the units that Hypothesis draws. A `brief` suite has few cases per family in `smoke`.
    """
    shared = single_node_families(subject, single)
    shared += context_families(subject, contexts) if contexts else []
    families = [*own, *shared, drawn_family(subject, drawn)]
    families += [opset_family(subject)] if subject.op.startswith("onnx.") else []
    if brief:
        families = [
            family
            if family.name == PROBES
            else family._replace(smoke_cases=30 if family.is_bulk else 4)
            for family in families
        ]
    return subject.op, {family.name: family for family in families}


def _subscript_suite(op: str) -> tuple[str, dict[str, Family]]:
    return _suite(
        subscripts.subject(op)._replace(feed_divisor=5),
        subscripts.families(op, share=4),
        single=0.04,
        contexts=0.02,
        drawn=3,
    )


SUITES = dict(
    [
        _suite(
            slice.SUBJECT,
            slice.FAMILIES + slice_rewrites.FAMILIES,
            single=1.0,
            contexts=1.0,
            brief=False,
        ),
        _suite(strided_slice.SUBJECT, strided_slice.FAMILIES, single=0.15, contexts=0.1),
        _suite(scatter_nd.SUBJECT, scatter_nd.FAMILIES, single=0.55, contexts=0.6, brief=False),
        _suite(trilu.SUBJECT, trilu.FAMILIES, single=0.5, contexts=0.55, brief=False),
        _suite(gather.GATHER_SUBJECT, gather.GATHER_FAMILIES, single=0.17, contexts=0.15),
        _suite(gather.GATHER_ND_SUBJECT, gather.GATHER_ND_FAMILIES, single=0.15, contexts=0.1),
        _suite(elements.GATHER_SUBJECT, elements.GATHER_FAMILIES, single=0.15, contexts=0.1),
        _suite(elements.SCATTER_SUBJECT, elements.SCATTER_FAMILIES, single=0.15, contexts=0.1),
        _subscript_suite(subscripts.GETITEM),
        _subscript_suite(subscripts.SETITEM),
        _suite(
            slice_updates.SLICE_SCATTER_SUBJECT._replace(feed_divisor=6),
            slice_updates.SLICE_SCATTER_FAMILIES,
            single=0.02,
            contexts=0.01,
        ),
        _suite(
            slice_updates.STRIDED_UPDATE_SUBJECT._replace(feed_divisor=6),
            slice_updates.STRIDED_UPDATE_FAMILIES,
            single=0.02,
            contexts=0.01,
        ),
        *(_suite(subject, own, single=0.3) for subject, own in native.SUITES),
    ]
)

# For a backend that has these itself. As ONNX nodes they would only repeat other suites.
NATIVE_SUITES = SUITES | dict(
    [
        _suite(
            strided_slice.SUBJECT,
            [*strided_slice.FAMILIES, native.STRIDED_BOUNDS],
            single=1.0,
            drawn=3,
            brief=False,
        ),
        _suite(
            slice_updates.SLICE_SCATTER_SUBJECT, slice_updates.SLICE_SCATTER_FAMILIES, single=0.3
        ),
        _suite(
            slice_updates.STRIDED_UPDATE_SUBJECT, slice_updates.STRIDED_UPDATE_FAMILIES, single=0.3
        ),
    ]
)
ONLY_NATIVE = frozenset(subject.op for subject, _ in native.SUITES)

# The suite with which a written case runs when it is lowered.
SUITE_OF = {op: op for op in SUITES} | {
    "ngraph.Slice": slice.OP,
    "tensorflow.Slice": slice.OP,
    "mace.StridedSlice": strided_slice.OP,
    "mace.Slice": strided_slice.OP,
}

# Short names that stand for one operator as each framework calls it.
_ALIASES = {
    "scatternd": ("scatterndupdate", "tensorscatter"),
    "scatter": ("scatternd", "scatterelements", "tensorscatter"),
    "scatterndupdate": ("scatternd", "tensorscatter"),
    "gather": ("gatherv2",),
    "stridedsliceupdate": ("tensorstridedsliceupdate",),
    **dict.fromkeys(("tril", "triu", "trilu"), ("tril",)),
}


def operators_named(name: str) -> list[str]:
    """Take `onnx.Slice` for that operator, or `Slice`, `strided_slice` and so on in any dialect."""
    plain = name.lower().replace("_", "").replace("-", "")
    found = [
        op
        for op in SUITES
        for short in [op.partition(".")[2].lower()]
        if plain in (op.lower(), short) or short.startswith(_ALIASES.get(plain, ()))
    ]
    if not found:
        raise UsageError(f"unknown operator {name!r}; use one of {', '.join(SUITES)}")
    return found
