"""Bare kernels: how they are called, what they are given, and what a mistake in naming one says."""

import functools
import shutil
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest

import kernel
from command import check, check_cases
from refops import UnspecifiedResult
from refops_conformance.backends.interface import backend_spec
from refops_conformance.backends.kernels import checked_kernels, kernel_library
from refops_conformance.backends.layouts import LAYOUTS
from refops_conformance.backends.library import Loaded
from refops_conformance.evaluate.trial import declared
from refops_conformance.graph import UsageError
from refops_conformance.graph.tensors import to_array, to_tensor
from refops_conformance.operators import SPELLINGS
from refops_conformance.run.plan import Unit
from refops_conformance.run.prepared import prepared_cases
from refops_conformance.search.catalogue import SEARCHED
from refops_conformance.search.signatures import dialect_function, signatures
from refops_conformance.testing import check_kernel

needs_cc = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
STRIDED_SLICE = "tensorflow.StridedSlice"


@pytest.mark.parametrize("op", SEARCHED)
def test_a_dialects_own_function_passes_as_its_kernel(op):
    kernels, right = {op: dialect_function(SPELLINGS[op])}, 0
    library = kernel_library(checked_kernels("", kernels, signatures()), signatures())
    prepare, facts = Loaded(library, kernels=kernels).modes[""], backend_spec("", kernels=[op])
    for case, due in islice(prepared_cases(Unit(op, "forms", 0), 0, facts=facts), 0, 45, 3):
        pairs = zip(case.graph.inputs, case.feeds, strict=True)
        try:
            actual = prepare(declared(case, due), False)({p.name: to_array(x) for p, x in pairs})
        except UnspecifiedResult:  # in some elements, which a check does not compare
            continue
        assert tuple(map(to_tensor, actual)) == due.outputs
        right += 1
    assert right >= 3


def example(folder, monkeypatch, fault=""):
    monkeypatch.syspath_prepend(kernel.build(folder, fault).parent)
    monkeypatch.delitem(sys.modules, "c_kernels", raising=False)
    return __import__("c_kernels").strided_slice


@needs_cc
def test_the_example_kernel_passes(tmp_path, monkeypatch):
    report = check_kernel(example(tmp_path, monkeypatch), STRIDED_SLICE, profile="smoke", jobs=1)
    assert report.counts.passed == report.counts.checked > 1000
    assert {"masks", "bounds", "layouts", "long_rows"} <= {cell.family for cell in report.cells}


@needs_cc
def test_a_mask_fault_in_the_example_fails_the_test_and_has_a_script(tmp_path, monkeypatch):
    function = example(tmp_path, monkeypatch, "masks are read by axis, not by position")
    with pytest.raises(pytest.fail.Exception, match="end_mask"):
        check_kernel(function, STRIDED_SLICE, fail_fast=True, jobs=1, report=tmp_path / "report")
    script = min((tmp_path / "report").glob("findings/*/repro.py"))
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert "FAULT" in done.stderr
    assert not any(word in script.read_text() for word in ("refops_conformance", "onnx"))


CONTIGUOUS_ONLY = """
import ctypes
import numpy as np

def transpose(data, perm):
    if data.dtype.kind in "OV" or not data.size or min(data.strides, default=0) < 0:
        raise NotImplementedError
    memory = ctypes.string_at(data.ctypes.data, data.nbytes)
    return np.frombuffer(memory, data.dtype).reshape(data.shape).transpose(perm)

KERNELS = {"onnx.Transpose": transpose}
"""


def test_a_kernel_that_ignores_strides_is_found_unless_it_declines_them(tmp_path):
    (tmp_path / "mine.py").write_text(CONTIGUOUS_ONLY)
    ran = check(tmp_path, "mine")
    assert ran.report["ops"] == ["onnx.Transpose"]
    assert {"onnx.Transpose/layouts"} == {x for f in ran.report["findings"] for x in f["families"]}
    assert "Transpose with strided inputs returns" in ran.output
    case = tmp_path / "report" / ran.report["findings"][0]["reproducer"]
    script = subprocess.run(
        [sys.executable, case.with_name("repro.py")], cwd=tmp_path, capture_output=True
    )
    assert b"FAULT" in script.stderr
    assert check(tmp_path, "mine", "--cases", case, report=None).status == 1
    assert check(tmp_path, "mine", "-o", "layouts=read-only", report=None).status == 0


@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3)])
def test_a_layout_keeps_the_values(shape):
    x = np.arange(np.prod(shape)).reshape(shape)
    laid_out = {name: eval(text.format("x"), {"np": np, "x": x}) for name, text in LAYOUTS.items()}
    assert {to_tensor(each) for each in laid_out.values()} == {to_tensor(x)}
    assert not laid_out.pop("read-only").flags.writeable
    assert x.size < 2 or not any(each.flags.c_contiguous for each in laid_out.values())


@pytest.mark.parametrize(
    ("kernels", "said"),
    [
        ({"tensorflow.StridedSlize": print}, "the nearest are tensorflow.StridedSlice, "),
        ({"gather_nd": print}, "onnx.GatherND"),
        ({"onnx.Gather": lambda data, indices: 0}, r"called with \(data, indices, axis=...\)"),
        ({"onnx.Gather": 3}, "is no function"),
        ({}, "must be a dict"),
        ([print], "must be a dict"),
    ],
)
def test_a_mistake_in_the_table_is_named(kernels, said):
    with pytest.raises(UsageError, match=said):
        checked_kernels("mine", kernels, signatures())


def test_prepare_wins_over_kernels_and_options_are_checked(tmp_path):
    (tmp_path / "both.py").write_text("from planted import prepare\nKERNELS = {'Slice': None}")
    assert check_cases(tmp_path, "both").report["counts"]["passed"] == 3
    (tmp_path / "mine.py").write_text(CONTIGUOUS_ONLY)
    for words, said in ((("-o", "layouts=odd"), "it must be none"), (("--op", "pad"), "Transpose")):
        ran = check(tmp_path, "mine", *words)
        assert (ran.status, said in ran.output, "Traceback" in ran.output) == (2, True, False)


def right_size(data):
    return np.array(data.size)


@functools.wraps(right_size)
def forgets_to_return(data):
    right_size(data)


def test_a_wrapper_is_checked_and_not_what_it_is_named_after():
    with pytest.raises(pytest.fail.Exception, match="it is None"):
        check_kernel(forgets_to_return, "onnx.Size", profile="smoke", against=right_size, jobs=1)
