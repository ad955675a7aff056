"""Large tensors are written as formulas, or packed, and come back as they were."""

import json
import subprocess
import sys

import numpy as np
import pytest

from command import ENVIRONMENT, check, check_cases
from refops_conformance.formats.tensors import build_tensor, packed, read_spec, write_tensor
from refops_conformance.graph import UsageError
from refops_conformance.graph.tensors import DTYPES, tensor_of, to_tensor
from refops_conformance.spec.values import distinct
from refops_conformance.triage.formulas import Count, filled

NOISE = np.random.default_rng(0).integers(1, 8, 30_000)


def read(table):
    return build_tensor(read_spec(json.loads(json.dumps(table)), "here"), "here")


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_long_tensor_is_read_back_exactly(dtype):
    for formula in (Count(1, 1), Count(0, 2), Count(3, 7), Count(1, 127)):
        tensor = to_tensor(filled(formula, dtype, (40, 50)))
        assert read(write_tensor(tensor)) == tensor
        assert len(json.dumps(write_tensor(tensor))) < 100 or dtype == "bool"
    tensor = distinct(dtype, (40, 50), 9)
    assert read(write_tensor(tensor)) == tensor


def test_what_no_formula_gives_is_packed():
    for values in (NOISE, np.full(30_000, np.nan), np.full(30_000, -0.0)):
        tensor = tensor_of(values, "float32")
        assert read(write_tensor(tensor)) == tensor
        assert len(json.dumps(write_tensor(tensor))) < 30_000


@pytest.mark.parametrize(
    "keys",
    [
        {"zlib": "not base64"},
        {"zlib": packed(bytes(10**6))},
        {"zlib": packed(bytes(4))},
        {"zlib": packed(bytes(8))[:-4]},
        {"fill": "arange", "period": 0},
        {"fill": 1, "period": 2},
    ],
)
def test_a_bad_formula_or_packing_is_refused(keys):
    with pytest.raises(UsageError):
        read({"dtype": "int32", "shape": [2], **keys})


WRONG_WHEN_LONG = """
from faulty import any_argument, rolled, when
run = when(any_argument("Slice", 0, lambda data: data.size >= 30_000), rolled)
"""


def test_a_large_finding_is_small_on_disk_and_still_shows(tmp_path):
    (tmp_path / "mine.py").write_text(WRONG_WHEN_LONG)
    text = f"""format = 1
        [[case]]
        op = "onnx.Slice"
        inputs.data = {{ dtype = "float32", values = {NOISE.tolist()} }}
        constants = {{ starts = [0], ends = [29000] }}"""
    (finding,) = check_cases(tmp_path, "mine:run", text=text).report["findings"]
    folder = (tmp_path / "report" / finding["reproducer"]).parent
    sizes = {file.name: file.stat().st_size for file in folder.iterdir()}
    assert sizes.keys() == {"case.json", "repro.py", "issue.md"}
    assert sum(sizes.values()) < 8000
    how = {"cwd": tmp_path, "env": ENVIRONMENT, "capture_output": True, "text": True}
    assert "FAULT" in subprocess.run([sys.executable, folder / "repro.py"], **how).stderr
    assert check(tmp_path, "mine:run", "--cases", folder, report="again").status == 1
