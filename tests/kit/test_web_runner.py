"""The example runner for onnxruntime-web, from `export` to `verify`."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "onnxruntime-web"
REFOPS = (sys.executable, "-m", "refops_conformance")

pytestmark = [
    pytest.mark.skipif(not shutil.which("node"), reason="node is not on PATH"),
    pytest.mark.skipif(
        not (EXAMPLE / "node_modules").is_dir(),
        reason="run `npm install --no-package-lock --ignore-scripts` in examples/onnxruntime-web",
    ),
]


def test_onnxruntime_web_passes_only_with_its_baseline(tmp_path: Path) -> None:
    def run(*command: str | Path, status: int = 0) -> str:
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    run(*REFOPS, "export", "cases", "--op", "slice", "--profile", "smoke")
    # The runner has to do without the answers, and must not leave an earlier result standing.
    for answer in list(tmp_path.glob("cases/*/*/output_*.pb")):
        answer.unlink()
        answer.with_name("error.txt").write_text("from an earlier run")
    run("node", EXAMPLE / "run.mjs", "cases")

    verify = (*REFOPS, "verify", "cases", "--name", "onnxruntime-web")
    summary = run(*verify, "--baseline", EXAMPLE / "baseline.toml")
    checked = re.search(r"([\d,]+) cases checked", summary)
    assert checked, summary
    assert int(checked[1].replace(",", "")) >= 500
    assert "WRONG SHAPE  onnx.Slice" in run(*verify, status=1)
