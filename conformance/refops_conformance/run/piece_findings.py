"""A finding in a piece of a model whose operators the oracle lacks, and its files."""

import io
import textwrap

import numpy as np
import onnx

from refops_conformance.evaluate.notation import shown
from refops_conformance.evaluate.pins import digest
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.graph import BackendError, ErrorKind, Node
from refops_conformance.graph.tensors import to_array
from refops_conformance.models.arrays import Values
from refops_conformance.models.blaming import ByTheReference
from refops_conformance.models.cutting import CUT_PREFIX
from refops_conformance.models.protos import name_of
from refops_conformance.models.running import graph_of
from refops_conformance.reports import issue
from refops_conformance.reports.repro.script import render_for_files
from refops_conformance.results import MODEL, WHOLE_MODEL, BaselineEntry, Finding, Report
from refops_conformance.triage.symptoms import SYMPTOMS

_MOST_LISTED = 8
_MOST_ARGUMENTS = 200  # characters


def piece_finding(blame: ByTheReference, mode: str) -> Finding:
    piece, symptom, holds_weights = blame
    ops = list(dict.fromkeys(node.op_type for node in piece.nodes))
    if isinstance(symptom, BackendError):
        verdict = Verdict.CRASH if symptom.kind is ErrorKind.CRASHED else Verdict.REJECTED_VALID
        output, first, message = next(iter(piece.wanted)), 0, symptom.message
    else:
        output, _, text, first, verdict = symptom[0]
        message = f"{output.removeprefix(CUT_PREFIX)} {text}"
    identity, modes = digest((ops, verdict.kind)), [mode] * bool(mode)
    title = f"{' with '.join(ops[:_MOST_LISTED])} {SYMPTOMS[verdict]}"
    names = list(map(name_of, piece.nodes))
    return Finding(
        id=identity,
        title=title,
        op=MODEL,
        verdict=verdict,
        known=False,
        reproducer=f"findings/{identity}/model.onnx",
        cases=1,
        families=[f"{MODEL}/{WHOLE_MODEL}"],
        dtypes=[piece.wanted[output].dtype],
        traits=[],
        modes=modes,
        intermittent=False,
        cause=BaselineEntry(id=identity, title=title, op=MODEL, verdicts=[verdict], modes=modes),
        call=list(map(_call, piece.nodes[:_MOST_LISTED])),
        nodes=names,
        exact_nodes=names,
        holds_weights=holds_weights,
        expected=shown(piece.wanted[output], first),
        differing=[first] * (verdict is Verdict.WRONG_VALUES),
        message=message,
    )


def _call(node: onnx.NodeProto) -> str:
    """A tensor or a graph among the attributes is left out."""
    values = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
    texts = {
        k: v.decode(errors="replace") if isinstance(v, bytes) else v for k, v in values.items()
    }
    plain = [f"{k}={v}" for k, v in texts.items() if isinstance(v, int | float | str | list)]
    arguments = textwrap.shorten(", ".join([*node.input, *plain]), _MOST_ARGUMENTS)
    return " ".join(f"{', '.join(node.output)} = {node.op_type}({arguments})".split())


def piece_files(report: Report, finding: Finding, blame: ByTheReference) -> dict[str, bytes]:
    _, model, feeds, wanted = blame.piece
    graph = graph_of(model, feeds)
    ports = tuple(port._replace(dtype=wanted[port.name].dtype) for port in graph.outputs)
    whole = Node("onnx.Model", (*feeds,), (*wanted,))
    script = render_for_files(
        report.backend, finding, graph._replace(nodes=(whole,), outputs=ports)
    )
    return {
        "model.onnx": graph.serialized,
        "inputs.npz": _saved(feeds),
        "expected.npz": _saved(wanted),
        "repro.py": (script or "").encode(),
        "issue.md": issue.render(report, finding, None, script).encode(),
    }


def _saved(values: Values) -> bytes:
    arrays = {
        k: to_array(t).astype(str) if t.dtype == "string" else to_array(t)
        for k, t in values.items()
    }
    np.savez(buffer := io.BytesIO(), **arrays)  # type: ignore[arg-type]
    return buffer.getvalue()
