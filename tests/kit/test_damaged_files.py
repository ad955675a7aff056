"""A baseline or report with any one value replaced gives a result or a clear error."""

import json
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import refops_cases
from command import check_cases
from refops_conformance import UsageError
from refops_conformance.formats.baseline import read_baseline, render_baseline
from refops_conformance.reports import terminal
from refops_conformance.reports.folder import read_folder, write_folder
from refops_conformance.reports.merge import merge_shards
from refops_conformance.reports.scoreboard import build_scoreboard

quick = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
SCALARS = st.sampled_from([None, True, 0, -1, 3, 10**6, 10**30, 1.5, "", "x", "<&\x00\ud800"])
JUNK = SCALARS | st.lists(SCALARS, max_size=3) | st.dictionaries(st.text(max_size=2), SCALARS)


def places(value):
    """Yield each container with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    check_cases(folder, "faulty:wrong", "--shard", "1/1")
    return folder / "report"


@quick
@given(st.data(), JUNK)
def test_a_report(tmp_path, report, data, junk):
    document = json.loads((report / "report.json").read_text())
    container, key = data.draw(st.sampled_from(list(places(document))))
    container[key] = junk
    shutil.copytree(report, tmp_path / "damaged", dirs_exist_ok=True)
    (tmp_path / "damaged" / "report.json").write_text(json.dumps(document))
    try:
        (result,) = merge_shards([read_folder(tmp_path / "damaged")])
    except UsageError as error:
        assert "damaged" in str(error)  # noqa: PT017
        return
    write_folder(tmp_path / "again", result)
    assert "checked" in terminal.render(result.report, lambda _: "")
    assert len(build_scoreboard([result.report] * 2).columns) == 2


@quick
@given(st.data(), st.text('[]"=,.#\n\\ax1-{}\x00é', max_size=6))
def test_a_baseline(tmp_path, data, junk):
    lines = refops_cases.baseline_for("onnxruntime").read_text().splitlines(keepends=True)
    # Of the batches, only a few that have failures.
    text = "".join(x for x in lines if " seed 0" not in x or ("/forms/1" in x and "wrong" in x))
    start = data.draw(st.integers(0, len(text)))
    file = tmp_path / "damaged.toml"
    file.write_text(text[:start] + junk + text[start + data.draw(st.integers(0, 30)) :])
    try:
        baseline = read_baseline(file)
    except UsageError as error:
        assert "damaged.toml" in str(error)  # noqa: PT017
        return
    file.write_text(render_baseline(baseline))
    assert read_baseline(file) == baseline
