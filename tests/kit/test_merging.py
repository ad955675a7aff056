"""Several graphs as one model."""

from contextlib import closing

import pytest

from command import ROOT, THREE_CASES
from refops_conformance.engine.merging import run_merged
from refops_conformance.engine.ready import Ready
from refops_conformance.expectation.graph import expect
from refops_conformance.files.cases import read_cases
from refops_conformance.isolation.supervisor import Limits, Supervisor
from refops_conformance.isolation.wire import BackendSpec
from refops_conformance.trial import judge_modes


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
    ready = [Ready(case, expect(case)) for case in read_cases([tmp_path / "cases.toml"])]
    spec = BackendSpec(f"faulty:{backend}", path=(str(ROOT / "tests"), str(ROOT / "benchmarks")))
    with closing(Supervisor(spec, Limits(timeout=2))) as supervisor:
        ready, results = run_merged(ready, supervisor, most_graphs=8, deadline=float("inf"))
    judged = [judge_modes(r.expectation, [""], got) for r, got in zip(ready, results, strict=True)]
    assert [each.verdict for each in judged] == verdicts
