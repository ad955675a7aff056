"""Several graphs as one model."""

from contextlib import closing

import pytest

from command import ROOT, THREE_CASES
from refops_conformance.backends.interface import BackendSpec
from refops_conformance.evaluate.expectation import expect
from refops_conformance.evaluate.trial import judge_modes
from refops_conformance.formats.cases import read_cases
from refops_conformance.isolation.supervisor import Limits, Supervisor
from refops_conformance.isolation.wire import LaunchSpec
from refops_conformance.run.merging import run_merged
from refops_conformance.run.prepared import PreparedCase


@pytest.mark.parametrize(
    ("backend", "verdicts"),
    [
        ("right", ["pass", "pass", "pass"]),
        ("wrong", ["pass", "wrong_values", "pass"]),
        ("segfaults", ["pass", "crash", "pass"]),
        ("slow_in_company", ["pass", "pass", "pass"]),
        ("wrong_in_company", ["pass", "pass", "pass", "wrong_values"]),
    ],
)
def test_a_case_is_blamed_only_for_itself_and_no_failure_is_lost(tmp_path, backend, verdicts):
    (tmp_path / "cases.toml").write_text(THREE_CASES)
    prepared = [PreparedCase(case, expect(case)) for case in read_cases([tmp_path / "cases.toml"])]
    spec = LaunchSpec(f"faulty:{backend}", path=(str(ROOT / "tests"), str(ROOT / "benchmarks")))
    with closing(Supervisor(spec, Limits(timeout=2))) as supervisor:
        prepared, results = run_merged(
            prepared, supervisor, BackendSpec(graphs_per_model=8), float("inf")
        )
    judged = [
        judge_modes(r.expectation, [""], got) for r, got in zip(prepared, results, strict=True)
    ]
    assert [each.verdict for each in judged] == verdicts
