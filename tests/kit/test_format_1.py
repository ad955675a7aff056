"""Files as release 0.1.0 wrote them. Later releases must open them whole, so never edit them."""

import json
import tomllib
from pathlib import Path

import msgspec

from command import check
from refops_conformance.files.baseline import read_baseline
from refops_conformance.reports.folder import read_folder

FOLDER = Path(__file__).with_name("format_1")


def is_kept(written, read):
    if isinstance(written, dict):
        return all(key in read and is_kept(value, read[key]) for key, value in written.items())
    if isinstance(written, list):
        return len(written) == len(read) and all(map(is_kept, written, read))
    return written == read


def test_a_report_opens_whole():
    written = json.loads((FOLDER / "report.json").read_text())
    assert is_kept(written, msgspec.to_builtins(read_folder(FOLDER).report))


def test_a_baseline_opens_whole():
    written = tomllib.loads((FOLDER / "baseline.toml").read_text())["known"]
    known = read_baseline(FOLDER / "baseline.toml").known
    assert is_kept(written, list(map(msgspec.structs.asdict, known)))


def test_the_baseline_still_knows_its_reproducer(tmp_path):
    words = ("--cases", FOLDER / "findings", "--baseline", FOLDER / "baseline.toml")
    ran = check(tmp_path, "faulty:wrong", *words)
    assert (ran.status, ran.report["counts"]["known"]) == (0, 1)
