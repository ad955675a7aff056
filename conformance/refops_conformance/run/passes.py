"""Name the guilty pass in each finding of an optimiser."""

from msgspec.structs import replace

from refops_conformance.backends.builtin.onnxruntime import UNOPTIMISED
from refops_conformance.backends.interface import BackendSpec
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.isolation.supervisor import Supervisor
from refops_conformance.results import Finding, Result
from refops_conformance.triage.passes import GuiltyPasses, guilty_passes_of_case

# Each try would take too long, or would show nothing.
_BEYOND_A_TRY = (Verdict.TIMEOUT, Verdict.LEAK)


def with_guilty_passes(finding: Finding, guilt: GuiltyPasses, backend: BackendSpec) -> Finding:
    lines = backend.setting(guilt.switched_off) if backend.setting and guilt.passes else []
    return replace(finding, passes=[*guilt.passes], setting=lines)


def with_passes(result: Result, supervisor: Supervisor, backend: BackendSpec) -> Result:
    def named(finding: Finding) -> Finding:
        case = result.examples[finding.id]
        is_steady = not finding.intermittent and finding.verdict not in _BEYOND_A_TRY
        if not is_steady or UNOPTIMISED in finding.modes or case.graph.is_huge:
            return finding
        return with_guilty_passes(
            finding, guilty_passes_of_case(case, supervisor, backend), backend
        )

    if backend.setting is None:
        return result
    findings = list(map(named, result.report.findings))
    return result._replace(report=replace(result.report, findings=findings))
