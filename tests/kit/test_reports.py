import json
import shutil

import junitparser
import onnx
import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from command import check_cases, refops, smoke
from refops_conformance.graph.tensors import DTYPES
from refops_conformance.reports import terminal
from refops_conformance.reports.folder import read_folder, write_scoreboard
from refops_conformance.reports.merge import merge_shards
from refops_conformance.reports.scoreboard import build_scoreboard
from refops_conformance.results import Cell, Result
from refops_conformance.search.catalogue import SEARCHED

KNOWN = """format = 1
[[known]]
op = "onnx.Slice"
verdicts = ["wrong_values"]
traits = ["negative_axis"]
reason = "<b>later</b>"
link = "javascript:alert(2)"
"""


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("noisy")
    assert check_cases(folder, "faulty:raises").status == 1
    return folder / "report"


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    (folder / "known.toml").write_text(KNOWN)
    assert smoke(folder, "faulty:wrong_twice", "--baseline", "known.toml").status == 1
    return folder / "report"


def test_junit_has_a_test_per_cell_with_known_findings_skipped(mixed):
    report = json.loads((mixed / "report.json").read_text())
    (suite,) = junitparser.JUnitXml.fromfile(str(mixed / "junit.xml"))
    results = [result for test in suite for result in test.result]
    assert suite.tests == len(report["cells"]) == len({(t.classname, t.name) for t in suite})
    assert suite.failures == sum(isinstance(result, junitparser.Failure) for result in results) > 0
    assert "known: <b>later</b>" in [
        r.message for r in results if isinstance(r, junitparser.Skipped)
    ]


def test_a_backends_message_stays_text(noisy):
    (suite,) = junitparser.JUnitXml.fromfile(str(noisy / "junit.xml"))
    assert "<script>alert(1)</script>\\x00" in next(iter(suite)).result[0].text
    for page in (
        MarkdownIt().render((noisy / "summary.md").read_text()),
        (noisy / "index.html").read_text(),
    ):
        assert "&lt;script&gt;alert(1)" in page
        assert not any(raw in page for raw in ("<script>alert", "\x1b", "\x00"))


def test_a_finding_has_onnx_test_data(noisy):
    (folder,) = (noisy / "findings").iterdir()
    model = onnx.load(folder / "model.onnx")
    onnx.checker.check_model(model, full_check=True)
    inputs = [onnx.load_tensor(f).name for f in sorted(folder.glob("test_data_set_0/input_*.pb"))]
    assert inputs == [port.name for port in model.graph.input]
    assert (folder / "test_data_set_0" / "output_0.pb").exists()


def test_writing_over_a_report_removes_only_what_was_ours(tmp_path, noisy):
    folder = shutil.copytree(noisy, tmp_path / "report")
    (stale,) = (folder / "findings").iterdir()
    mine = [folder / "notes.txt", folder / "findings" / "mine.txt", stale / "thoughts.txt"]
    for file in mine:
        file.write_text("mine")
    assert check_cases(tmp_path, "faulty:right").status == 0
    left = {path for path in folder.rglob("*") if path.is_file()} - set(mine)
    assert {path.name for path in left} == {"report.json", "junit.xml", "summary.md", "index.html"}
    assert all(file.read_text() == "mine" for file in mine)


def test_someone_elses_page_is_not_overwritten(tmp_path):
    (tmp_path / "report").mkdir()
    (tmp_path / "report" / "index.html").write_text("mine")
    ran = check_cases(tmp_path, "faulty:right")
    assert (ran.status, (tmp_path / "report" / "index.html").read_text()) == (2, "mine")


def test_shards_merge_to_the_whole_and_a_missing_one_is_named(tmp_path):
    whole = smoke(tmp_path, "faulty:wrong", report="whole", op="onnx.Slice").report
    for i in (1, 2, 3):
        smoke(
            tmp_path,
            "faulty:wrong",
            "--shard",
            f"{i}/3",
            "--jobs",
            1 + i % 2,
            report=f"s{i}",
            op="onnx.Slice",
        )
    merged = refops(tmp_path, "report", "s3", "s1", "s2")
    assert merged.status == 1
    assert (merged.report["counts"], merged.report["cells"]) == (whole["counts"], whole["cells"])
    (finding,) = merged.report["findings"]
    assert (tmp_path / "report" / finding["reproducer"]).exists()
    assert "Missing: shard 2" in refops(tmp_path, "report", "s1", "s3").output
    assert "twice" in refops(tmp_path, "report", "s1", "s1").output


def test_shards_add_up_the_dtypes_that_ran(noisy):
    report, examples, _ = read_folder(noisy)
    shards = [
        Result(replace(report, shard=(number, 2), supported={"onnx.Pad": [dtype]}), examples)
        for number, dtype in ((1, "int4"), (2, "float32"))
    ]
    (merged,) = merge_shards(shards)
    assert merged.report.supported == {"onnx.Pad": ["float32", "int4"]}


def for_every_operator(folder, name):
    """Return a real report with its first finding and a cell under every operator."""
    report, examples, _ = read_folder(folder)
    one = report.new_findings[0]
    findings = [
        replace(
            one, id=f"{n:012x}", op=op, title=f"{op} {one.title}", cause=replace(one.cause, op=op)
        )
        for n, op in enumerate(SEARCHED)
    ]
    cells = [Cell(op, "dtypes", dtype, 123_456) for op in SEARCHED for dtype in DTYPES]
    report = replace(
        report, backend=replace(report.backend, name=name), findings=findings, cells=cells
    )
    return Result(report, {finding.id: examples[one.id] for finding in findings})


def test_the_summary_fits_one_screen_and_says_what_to_do(mixed):
    report = for_every_operator(mixed, "many").report
    brief, verbose = (terminal.render(report, lambda _: "", is_verbose=v) for v in (False, True))
    assert len(brief.splitlines()) <= 36
    assert f"and {len(report.findings) - 6} more" in brief
    assert brief.splitlines()[-2].startswith("Next: fix what is new")
    assert all(finding.title in verbose for finding in report.findings)


def test_a_missing_shard_is_no_pass(tmp_path):
    check_cases(tmp_path, "faulty:right", "--shard", "1/2", report="s1")
    assert refops(tmp_path, "report", "s1").status == 2
    assert "<error" in (tmp_path / "report" / "junit.xml").read_text()


def test_the_scoreboard_says_what_is_new_and_what_is_fixed(tmp_path):
    for name in ("wrong", "wrong_elsewhere"):
        smoke(tmp_path, f"faulty:{name}", report=name)
    refops(tmp_path, "report", "wrong", "wrong_elsewhere")
    board = json.loads((tmp_path / "report" / "scoreboard.json").read_text())
    states = {row["cause"]: row["states"] for row in board["rows"]}
    assert states == {"negative_step": ["fails", "fixed"], "negative_axis": ["not found", "new"]}
    assert (tmp_path / "report" / "backend-2" / "index.html").exists()
    assert "fixed" in (tmp_path / "report" / "summary.md").read_text()
    check_cases(tmp_path, "faulty:right", report="few")
    assert "not checked" in refops(tmp_path, "report", "wrong", "few").output


def test_two_versions_fail_only_if_the_later_is_worse_and_their_tests_differ(tmp_path):
    for name in ("wrong_twice", "wrong_in_float32"):
        (tmp_path / "mine.py").write_text(
            f"from faulty import {name} as run\n__version__ = '{name}'"
        )
        smoke(tmp_path, "mine:run", op="onnx.Slice", report=name)
    ran = refops(tmp_path, "report", "wrong_in_float32", "wrong_twice")
    assert (ran.status, "Slice(data=" in ran.output, "in any dtype" in ran.output) == (
        1,
        True,
        True,
    )
    smoke(tmp_path, "mine:run", op="onnx.GatherND", report="other")
    assert refops(tmp_path, "report", "wrong_twice", "other").status == 1
    assert refops(tmp_path, "report", "wrong_twice", "wrong_in_float32").status == 0
    suites = list(junitparser.JUnitXml.fromfile(str(tmp_path / "report" / "junit.xml")))
    names = [(suite.name, test.classname, test.name) for suite in suites for test in suite]
    assert len({name[1:] for name in names}) == len(names)
    assert "wrong_" not in str(names)


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium).new_page()


def test_the_page_in_chromium(page, mixed, noisy):
    requests, problems = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("dialog", problems.append)
    page.on("pageerror", problems.append)
    page.goto((noisy / "index.html").as_uri())
    assert "<script>alert(1)</script>" in page.inner_text("article")

    page.goto((mixed / "index.html").as_uri())
    visible = page.locator("article:visible")
    assert visible.count() == 2
    assert visible.first.locator(".differs").count() == 4
    assert page.locator("a[href^='javascript']").count() == 0
    page.select_option("[name=status]", "known")
    assert visible.count() == 1
    page.fill("[name=text]", "no such words")
    assert visible.count() == 0
    page.fill("[name=text]", "")

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
    assert not problems
    assert all(url.endswith("index.html") for url in requests)


def test_twenty_backends_and_every_operator_at_the_width_of_a_phone(page, tmp_path, mixed):
    results = [for_every_operator(mixed, f"a-runtime-with-a-long-name-{n}") for n in range(20)]
    results[1:] = [
        each._replace(report=replace(each.report, findings=each.report.findings[n : n + 2]))
        for n, each in enumerate(results[1:])
    ]
    write_scoreboard(tmp_path, build_scoreboard([each.report for each in results]), results)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((tmp_path / "index.html").as_uri())
    assert page.locator("article:visible").count() == len(SEARCHED) > 30
    page.select_option("[name=run]", "20")
    assert page.locator("article:visible").count() == 3  # its two, and one that it has fixed
    for link in (None, "text=1. a-runtime-with-a-long-name-0"):
        if link:
            page.click(link)
        page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.url.endswith("backend-1/index.html")
