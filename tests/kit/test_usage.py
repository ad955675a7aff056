"""Bad usage gets a line that names the cause, and status 2."""

import subprocess
import sys

import pytest

from command import THREE_CASES, check, check_cases, refops


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["nosuch"], "onnxruntime"),
        (["faulty:nosuch"], "has no 'nosuch'"),
        (["faulty"], "prepare"),
        (["faulty:rolled", "-o", "a=1"], "cannot be called"),
        (["broken:run"], "ZeroDivisionError"),
        (["dies:run"], "SIGABRT"),
        (["onnxruntime", "--op", "sort"], "onnx.Trilu"),
        (["onnxruntime", "-o", "colour=red"], "optimiser"),
        (["onnxruntime", "-o", "threads"], "KEY=VALUE"),
        (["onnxruntime", "--shard", "0/2"], "from 1"),
        (["onnxruntime", "--timeout", "nan"], "timeout"),
        (["onnxruntime", "--jobs", "0"], "jobs"),
        (["onnxruntime", "--opset", "99"], "29"),
        (["onnxruntime", "--cases", "absent.toml"], "absent.toml"),
        (["onnxruntime", "--baseline", "absent.toml"], "absent.toml"),
        (["onnxruntime", "--report", "dies.py/inside"], "cannot write a report"),
        (["onnxruntime", "--opset", "13", "--op", "trilu", "--profile", "smoke"], "NOTHING"),
    ],
)
def test_bad_usage(tmp_path, words, said):
    (tmp_path / "broken.py").write_text("1 / 0")
    (tmp_path / "dies.py").write_text("import os; os.abort()")
    ran = check(tmp_path, *words, report=None)
    assert ran.status == 2
    assert said in ran.output


def test_a_backend_is_found_in_the_current_folder_which_stays_clean(tmp_path):
    (tmp_path / "mine.py").write_text("from faulty import right as run")
    assert (
        check(tmp_path, "mine:run", "--profile", "smoke", "--op", "tril", report=None).status == 0
    )
    assert {path.name for path in tmp_path.iterdir()} <= {"mine.py", "__pycache__"}


def test_settings_come_from_pyproject_and_flags_win(tmp_path):
    (tmp_path / "cases.toml").write_text(THREE_CASES)
    (tmp_path / "pyproject.toml").write_text(
        '\ufeff[tool.refops]\r\nbackend = "faulty:chatters"\r\ncases = "cases.toml"\r\nseed = 7\r\n'
        'strict = true\r\nfail_fast = true\r\noptions = { greeting = "hi" }\r\n'
    )
    report = refops(tmp_path, "check").report
    assert (report["seed"], report["strict"], report["counts"]["checked"]) == (7, True, 3)
    assert report["backend"]["options"] == {"greeting": "hi"}
    report = check(tmp_path, "faulty:right", "--seed", "0", "--no-strict").report
    assert (report["seed"], report["strict"], report["backend"]["options"]) == (0, False, {})


def test_the_printed_command_replays_and_spares_the_projects_report(tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        '[tool.refops]\nop = "strided_slice"\nprofile = "smoke"\nreport = "report"'
    )
    first = check(tmp_path, "faulty:wrong", "--timeout", "20", report=None)
    written = (tmp_path / "report" / "report.json").read_text()
    words = first.output.partition("refops-check")[2].splitlines()[0].split()
    assert "--timeout" in words
    assert refops(tmp_path, "check", *words, report=None).status == 1
    assert (tmp_path / "report" / "report.json").read_text() == written


def test_an_unknown_setting_is_named(tmp_path):
    (tmp_path / "pyproject.toml").write_text("[tool.refops]\nprofil = 'smoke'")
    ran = check_cases(tmp_path, "faulty:right")
    assert ran.status == 2
    assert "pyproject.toml" in ran.output
    assert "`profil`" in ran.output


def test_help_loads_no_runtime_and_workers_load_no_oracle():
    def loaded(module):
        code = f"import sys, {module}; print(*sys.modules)"
        return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

    assert not loaded("refops_conformance.cli") & {"numpy", "onnx", "onnxruntime", "hypothesis"}
    assert "refops" not in loaded("refops_conformance.isolation.worker")


@pytest.mark.parametrize("backend", ["mine:run", "mine.py:run"])
def test_the_projects_backend_is_found_from_a_subfolder(tmp_path, backend):
    (tmp_path / "pyproject.toml").write_text(f'[tool.refops]\nbackend = "{backend}"')
    (tmp_path / "mine.py").write_text("from faulty import right as run")
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "cases.toml").write_text(THREE_CASES)
    assert refops(tmp_path / "sub", "check", "--cases", "cases.toml").status == 0
