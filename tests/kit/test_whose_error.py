"""An adapter's error is never the runtime's, nor the other way round.

The runtimes are real. A test takes a method away or changes it, as another release might.
"""

import importlib
import math

import ml_dtypes
import numpy as np
import pytest

from refops_conformance.backends.asking import ask
from refops_conformance.backends.errors import error_of
from refops_conformance.backends.loading import load_backend
from refops_conformance.backends.raw_memory import array_from
from refops_conformance.graph import ErrorKind
from runtimes import installed, model_of, outcome_of

GATHER = "({0}[2] x, int64[1] i) => ({0}[?] y) {{ y = Gather(x, i) }}"


def gather(name="onnxruntime", dtype="bfloat16", index=1):
    data = np.array([1, 2], ml_dtypes.bfloat16 if dtype == "bfloat16" else np.float32)
    return outcome_of(name, model_of(GATHER.format(dtype)), {"x": data, "i": np.array([index])})


def imported(name, module):
    load_backend(name, {})  # which switches telemetry off
    return importlib.import_module(module)


def mishap_of(function, *arguments, **keywords):
    with pytest.raises(Exception) as raised:  # noqa: PT011
        function(*arguments, **keywords)
    return error_of(raised.value, load_backend("onnxruntime", {})).kind


@pytest.fixture
def ort():
    return imported("onnxruntime", "onnxruntime")


def test_a_missing_method_is_ours(ort, monkeypatch):
    monkeypatch.delattr(ort.OrtValue, "data_ptr")
    assert gather().kind is ErrorKind.NOT_ASKED


def test_a_signature_that_the_runtime_lacks_is_ours(ort, monkeypatch):
    monkeypatch.setattr(ort.OrtValue, "shape", lambda self, more: [1])
    assert gather().kind is ErrorKind.NOT_ASKED


def test_a_signature_that_native_code_lacks_is_ours(ort):
    options = ort.SessionOptions()
    assert mishap_of(ask, options.add_session_config_entry, "key") is ErrorKind.NOT_ASKED
    assert mishap_of(ask, math.hypot, x=1) is ErrorKind.NOT_ASKED


@installed("opencv")
def test_opencv_has_an_error_of_its_own_for_a_wrong_signature():
    net = imported("opencv", "cv2").dnn.Net()
    assert mishap_of(ask, net.setInput, np.ones(1), other=1) is ErrorKind.NOT_ASKED
    assert mishap_of(ask, net.setInput) is ErrorKind.NOT_ASKED


@pytest.mark.parametrize("kind", [ValueError, RuntimeError, NotImplementedError, OSError])
def test_an_error_in_our_conversion_is_ours_even_if_it_reads_as_a_refusal(monkeypatch, kind):
    def fail(*_):
        raise kind("data type is not supported with")

    monkeypatch.setattr("ctypes.string_at", fail)
    assert gather().kind is ErrorKind.NOT_ASKED


@pytest.mark.parametrize("dtype", ["float", "bfloat16"])
def test_an_error_of_a_kernel_is_the_runtimes(dtype):
    assert gather(dtype=dtype, index=7).kind is ErrorKind.RAISED


@pytest.mark.parametrize(
    "call", [({}.pop, "key"), (getattr, 1, "name"), (len, 1), (math.sqrt, "a"), (int, "a")]
)
def test_an_error_without_a_frame_is_the_runtimes_whatever_its_type(call):
    assert mishap_of(ask, *call) is ErrorKind.RAISED


def test_a_wrong_call_within_the_runtime_is_the_runtimes(ort, monkeypatch):
    monkeypatch.setattr(ort.OrtValue, "shape", lambda self: self._ortvalue.shape(1, 2))
    assert gather().kind is ErrorKind.RAISED


@pytest.mark.parametrize("garbage", [None, 3, [None]])
@pytest.mark.parametrize(
    ("name", "module", "owner", "method", "dtype"),
    [
        ("onnxruntime", "onnxruntime", "InferenceSession", "run_with_ort_values", "bfloat16"),
        ("onnx-shape-inference", "onnx", "shape_inference", "infer_shapes", "float"),
        pytest.param("tract", "tract", "Runnable", "run", "float", marks=installed("tract")),
        pytest.param("onnxslim", "onnxslim", "", "slim", "float", marks=installed("onnxslim")),
    ],
)
def test_garbage_is_the_runtimes(monkeypatch, name, module, owner, method, dtype, garbage):
    module = imported(name, module)
    monkeypatch.setattr(getattr(module, owner, module), method, lambda *_, **__: garbage)
    assert gather(name, dtype).kind is ErrorKind.MALFORMED


@pytest.mark.parametrize("shape", [(-1, 0), (3,), (0, 2**62, 2**62)])
def test_an_impossible_shape_is_the_runtimes(shape):
    assert mishap_of(array_from, b"", shape, np.float32) is ErrorKind.MALFORMED


def test_bfloat16_needs_nothing_that_old_releases_lack(ort, monkeypatch):
    monkeypatch.delattr(ort.OrtValue, "tensor_size_in_bytes", raising=False)
    (result,) = gather()
    assert (result.dtype, result.tolist()) == (ml_dtypes.bfloat16, [2])


def test_a_session_that_fails_is_not_tried_again(ort, monkeypatch):
    attempts = []

    def fail(*_):
        attempts.append(1)
        raise RuntimeError("the provider failed")

    monkeypatch.setattr(ort.InferenceSession, "_create_inference_session", fail)
    assert (gather().kind, len(attempts)) == (ErrorKind.RAISED, 1)
