"""--profile huge, and cases past the usual limit."""

import math
import subprocess
import sys

import pytest

import refops_cases
from command import check, check_cases, refops
from refops_conformance import UsageError, api
from refops_conformance.formats.cases import read_cases
from refops_conformance.graph.huge import HUGE_MEGABYTES
from refops_conformance.run import memory

has_memory = pytest.mark.skipif(
    memory.available_megabytes() < HUGE_MEGABYTES + 3000, reason="needs 14 GB of free memory"
)

# Just past the usual limit, which is all that the mechanism needs.
CASE = """format = 1
[[case]]
op = "onnx.Slice"
huge = true
inputs.data = { dtype = "uint8", shape = [40000000], fill = "arange", first = 1, period = 251 }
constants = { starts = [5], ends = [39000000] }
"""
WRAPS = """
def run(model, feeds):
    y = feeds["data"][5:39000000].copy() if feeds["data"].size > 99 else feeds["data"]
    y[2**25 :] = y[: max(len(y) - 2**25, 0)]
    return [y]
"""


def test_each_shipped_case_passes_2_to_the_31():
    cases = read_cases([refops_cases.HUGE])
    assert len({case.graph.nodes[0].op for case in cases}) > 20
    growing = ("onnx.Tile", "onnx.Expand", "onnx.Gather")
    for case in cases:
        size = math.prod(case.feeds[0].shape) * (4 if case.feeds[0].dtype == "float32" else 1)
        assert size > 2**31 or case.graph.nodes[0].op in growing, case.name


@has_memory
def test_onnxruntime_counts_past_2_to_the_31(tmp_path):
    ran = check(tmp_path, "onnxruntime", "--profile", "huge", "--op", "size")
    assert (ran.status, ran.report["counts"]["passed"]) == (0, 1), ran.output


@has_memory
def test_a_wrong_block_is_found_named_and_reproduced(tmp_path):
    assert check_cases(tmp_path, "onnxruntime", text=CASE).status == 0
    (tmp_path / "wraps.py").write_text(WRAPS)
    (finding,) = check_cases(tmp_path, "wraps.py:run", text=CASE).report["findings"]
    assert finding["message"] == "1 of 3 blocks differ, the first from element 33,554,432 on"
    case = tmp_path / "report" / finding["reproducer"]
    assert case.stat().st_size < 1000
    assert read_cases([case])[0].feeds == read_cases([tmp_path / "cases.toml"])[0].feeds
    script = [sys.executable, case.with_name("repro.py")]
    assert "FAULT" in subprocess.run(script, cwd=tmp_path, capture_output=True, text=True).stderr
    (tmp_path / "wraps.py").write_text(WRAPS.replace("2**25", "2**31"))
    assert subprocess.run(script, cwd=tmp_path, capture_output=True).returncode == 0
    assert (
        "cannot be exported"
        in refops(tmp_path, "export", "out", "--cases", case, report=None).output
    )


def test_it_is_refused_where_memory_is_short(monkeypatch):
    monkeypatch.setattr(memory, "available_megabytes", lambda: 7000)
    with pytest.raises(
        UsageError, match="need 11,000 MB of free memory, and this machine has 7,000"
    ):
        api.check("onnxruntime", profile="huge")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("huge = true", "", "the limit is 16,777,216 elements"),
        (", period = 251", "", "needs a dtype, fill"),
        ("40000000", "9000000000", "the limit is 4,563,402,752 bytes"),
        ("huge = true", "huge = true\nruns = 2", "a huge case is one node"),
    ],
)
def test_a_mistake_in_a_huge_case_is_named(tmp_path, old, new, said):
    (tmp_path / "c.toml").write_text(CASE.replace(old, new))
    with pytest.raises(UsageError, match=said):
        read_cases([tmp_path / "c.toml"])
