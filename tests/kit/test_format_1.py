"""Files as release 0.1.0 wrote them. Later releases must open them whole, so never edit them."""

import json
import shutil
import tomllib
from pathlib import Path

import msgspec
import pytest

from command import check, smoke
from refops_conformance.formats.baseline import read_baseline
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


def test_it_is_upgraded_with_its_reasons(tmp_path):
    file = tmp_path / "known.toml"
    file.write_text(
        (FOLDER / "baseline.toml").read_text().replace('reason = ""', 'reason = "mine"')
    )
    assert smoke(tmp_path, "faulty:wrong_otherwise", "--baseline", file).status == 0  # as it was
    assert smoke(tmp_path, "faulty:wrong", "--write-baseline", file).status == 0
    baseline = read_baseline(file)
    assert (baseline.format, [entry.reason for entry in baseline.known]) == (2, ["mine"])
    assert smoke(tmp_path, "faulty:wrong_otherwise", "--baseline", file, "--fail-fast").status == 1


@pytest.mark.parametrize(
    "backend", ["wrong_transpose", "ignores_overrides", "reshapes", "wrong_at_the_newest_opset"]
)
def test_what_that_release_could_not_find_is_not_yet_reviewed(tmp_path, backend):
    ran = smoke(tmp_path, f"faulty:{backend}", "--baseline", FOLDER / "baseline.toml", op="trilu")
    assert (ran.status, {f["unreviewed"] for f in ran.report["findings"]}) == (0, {True})


def test_a_narrow_upgrade_leaves_the_rest_as_it_was(tmp_path):
    file = shutil.copy(FOLDER / "baseline.toml", tmp_path / "known.toml")
    assert smoke(tmp_path, "faulty:reshapes", "--write-baseline", file, op="gather_nd").status == 0
    assert smoke(tmp_path, "faulty:reshapes", "--baseline", file, op="trilu").status == 0
