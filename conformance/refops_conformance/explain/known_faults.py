"""The known faults of runtimes that a subscript's ONNX nodes meet.

An entry's traits only say that a case may meet it, so each suspect that is installed is run.
"""

import contextlib
import math
from collections.abc import Iterator

import refops_cases
from refops_conformance.backends.interface import BUILT_IN, backend_spec
from refops_conformance.backends.loading import is_installed
from refops_conformance.evaluate.trial import run_and_judge, under_test
from refops_conformance.explain.question import Question
from refops_conformance.explain.to_onnx import graph_of
from refops_conformance.formats.baseline import read_entries
from refops_conformance.graph import Case, UsageError
from refops_conformance.isolation.supervisor import Limits, Supervisor
from refops_conformance.isolation.wire import LaunchSpec
from refops_conformance.results import BaselineEntry
from refops_conformance.spec.values import distinct
from refops_conformance.triage.confirm import Example
from refops_conformance.triage.shrink import EvaluatedCase
from refops_conformance.triage.signature import signatures_of
from refops_conformance.triage.symptoms import symptom_of
from refops_conformance.triage.titles import entry_title

_MOST_ELEMENTS = 2**20
_DTYPE = "float32"


def known_fault_lines(question: Question) -> Iterator[str]:
    small = [q for q in question.examples if math.prod(filter(None, q.shape)) <= _MOST_ELEMENTS]
    if not small:
        yield "note: x is too large to be tried on the runtimes that have known faults"
    cases = {
        q.lengths: EvaluatedCase.of(Case(graph_of(q), (distinct(_DTYPE, q.shape),))) for q in small
    }
    suspects = [
        name for name in BUILT_IN if any(_resembling(name, each) for each in cases.values())
    ]
    with contextlib.ExitStack() as stack:
        workers = {
            name: Supervisor(LaunchSpec(name), Limits()) for name in suspects if is_installed(name)
        }
        for supervisor in workers.values():
            stack.enter_context(contextlib.closing(supervisor)).start()
        for name, supervisor in workers.items():
            with contextlib.suppress(UsageError):  # it cannot be loaded
                yield from _first_fault(name, supervisor, cases)
    if missing := [name for name in suspects if name not in workers]:
        yield f"note: not installed, and known to fail on nodes like these: {', '.join(missing)}"


def _resembling(name: str, evaluated: EvaluatedCase) -> list[BaselineEntry]:
    """Return the entries that the case may meet, the most particular first."""
    file = refops_cases.baseline_for(name) if backend_spec(name).takes_onnx else None
    closeness = [
        (len(signature.traits), entry)
        for entry in (read_entries(file) if file else ())
        for signature in signatures_of(entry)
        if signature.is_met_by(evaluated.traits, frozenset({_DTYPE}))
    ]
    return [entry for _, entry in sorted(closeness, key=lambda pair: -pair[0])]


def _first_fault(name: str, supervisor: Supervisor, cases: dict[str, EvaluatedCase]) -> list[str]:
    for lengths, each in cases.items():
        judged = run_and_judge(
            supervisor, each.case, each.expectation, under_test(supervisor.hello.modes)
        )
        for entry in _resembling(name, each):
            if judged.verdict.kind in {verdict.kind for verdict in entry.verdicts}:
                did = symptom_of(Example(each, judged)) + f" with {lengths}" * bool(lengths)
                version = supervisor.hello.version
                return [f"warning: {name} {version} {did}. Known fault: {entry_title(entry)}"]
    return []
