"""The examples in the README and the manual run."""

import doctest
import importlib
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest

import operator_pages
from command import ROOT, refops
from refops import dialects
from refops_conformance.formats.baseline import read_baseline
from refops_conformance.formats.cases import read_cases
from refops_conformance.formats.project import read_project_settings
from refops_conformance.search.catalogue import SEARCHED

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def blocks(language, pages=PAGES):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [block for page in pages for block in pattern.findall(page.read_text())]


def without_counts(text):
    """They move with the machine, and with the releases of Hypothesis."""
    return re.sub(r"^(.*cases? checked|Among them|Left out|  seen in).*\n", "", text, flags=re.M)


def prose(page):
    return re.sub(r"^```.*?^```|`[^`\n]*\]\([^`\n]*`", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.fixture
def folder(tmp_path):
    """Has the files that the Python examples name in their first line."""
    for block in blocks("python"):
        (tmp_path / block.splitlines()[0].removeprefix("# ")).write_text(block)
    return tmp_path


@pytest.mark.parametrize("page", [p for p in PAGES if blocks("pycon", [p])], ids=lambda p: p.name)
def test_interactive_examples(page):
    failed, attempted = doctest.testfile(str(page), module_relative=False)
    assert attempted > failed == 0


def test_python_examples(folder):
    done = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout


def test_commands_and_what_they_print(folder):
    (folder / "pyproject.toml").write_text('[tool.refops]\nprofile = "smoke"\njobs = 1')
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 18]>
        g (float[n, n] x) => (float[n, n] y) { y = Trilu(x) }""")
    onnx.save(model, folder / "model.onnx")
    np.savez(folder / "sample.npz", x=np.ones((3, 3), np.float32))
    examples = re.findall(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", MANUAL, re.M | re.S)
    compared = 0
    for commands, shown in examples:
        if commands.startswith("refops explain"):  # test_explain.py compares these
            continue
        for command in commands.removeprefix("pip install .\n").splitlines():
            words = shlex.split(command.replace("refops-check", "refops check"))
            ran = refops(folder, *words[1:], report=None, verbose=False)
            assert ran.status == ("FAILED:" in shown), f"{command}\n{ran.output}"
        # The first line has the backend's version, and another version may do otherwise.
        if shown and shown.splitlines()[0] in ran.output.splitlines():
            parts = map(re.escape, without_counts(shown).split("[...]"))
            assert re.search(".*".join(parts), without_counts(ran.output), re.S), ran.output
            compared += 1
    assert compared >= 1


def test_file_examples(tmp_path):
    cases, loop, baseline, settings = blocks("toml")
    file = tmp_path / "pyproject.toml"
    file.write_text(settings)
    assert read_project_settings(tmp_path)["time_limit"] == 120
    file.write_text(cases)
    assert len(read_cases([file])) == 2
    file.write_text(loop)
    assert len(read_cases([file])) == 1
    file.write_text(baseline)
    assert len(read_baseline(file).known) == 1


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint on PATH")
def test_the_workflow():
    (workflow,) = blocks("yaml")
    done = subprocess.run(["actionlint", "-"], input=workflow, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_links_lead_somewhere_and_every_family_is_described():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"
    search = (ROOT / "docs" / "reference" / "search.md").read_text()
    assert [
        name for suite in SEARCHED.values() for name in suite if f"`{name}`" not in search
    ] == []


@pytest.mark.parametrize(
    "module",
    [
        "refops",
        *(f"refops.dialects.{name}" for name in dialects.__all__),
        *(f"refops_conformance{name}" for name in ("", ".strategies", ".testing")),
    ],
)
def test_every_public_name_is_in_the_manual(module):
    shown = set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", MANUAL))))
    assert set(importlib.import_module(module).__all__) <= shown


def test_the_operator_pages_are_up_to_date_and_cover_each_operator_of_onnx():
    texts = [page.read_text() for page in operator_pages.PAGES]
    assert [*map(operator_pages.filled, texts)] == texts, "run tools/operator_pages.py"
    assert [
        op for op in SEARCHED if op.startswith("onnx.") and f"## `{op}`" not in "".join(texts)
    ] == []


def test_the_number_of_operators_is_current():
    count = sum(op.startswith("onnx.") for op in SEARCHED)
    assert set(re.findall(r"(\d+) operators of ONNX", MANUAL)) == {str(count)}
