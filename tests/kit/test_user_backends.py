"""A user's module with ONNX's backend interface: its device, and its errors."""

import sys

import numpy as np
import pytest

from command import check_cases
from refops_conformance.backends.loading import load_backend
from refops_conformance.graph import ErrorKind, UsageError
from runtimes import model_of, outcome_of

MODEL = model_of("(float[1] x) => (float[?] y) { y = Identity(x) }")
# Its answer is the device that it was prepared for.
TELLS_DEVICE = """
from types import SimpleNamespace
def supports_device(device):
    return device in {supported}
def prepare({parameters}):
    given = locals().get("kw", {{}}) | locals()
    return SimpleNamespace(run=lambda inputs: given.get("device"))
"""


@pytest.fixture
def module(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])

    def write(source):
        (tmp_path / "mine.py").write_text(source)
        return str(tmp_path / "mine.py")

    return write


@pytest.mark.parametrize(
    ("parameters", "options", "device"),
    [
        ("model, device, **kw", {}, "CPU"),
        ("model, device, **kw", {"device": "CUDA:1", "other": "1"}, "CUDA:1"),
        ("model, device, /", {}, "CPU"),
        ("model, device, /", {"device": "NPU"}, "NPU"),
        ("model, *, device", {}, "CPU"),
        ("model, device='NPU'", {}, "NPU"),
        ("model, device='NPU'", {"device": "CPU"}, "CPU"),
        ("model, device=None", {}, None),
        ("model, **kw", {}, None),
        ("model, **kw", {"device": "NPU"}, "NPU"),
        ("model", {}, None),
    ],
)
def test_prepare_gets_the_device_that_is_supported(module, parameters, options, device):
    name = module(TELLS_DEVICE.format(parameters=parameters, supported=[device or "CPU"]))
    assert load_backend(name, options).modes[""](MODEL, False)({}) == device


def test_a_device_that_is_not_supported_is_a_usage_error(module, tmp_path):
    name = module(TELLS_DEVICE.format(parameters="model, device", supported=["NPU"]))
    ran = check_cases(tmp_path, name)
    assert (ran.status, "'CPU'" in ran.output, "-o device=" in ran.output) == (2, True, True)


def test_an_error_in_supports_device_is_a_usage_error(module):
    name = module(TELLS_DEVICE.format(parameters="model", supported="None"))
    with pytest.raises(UsageError, match=r"supports_device.*mine\.py:4"):
        load_backend(name, {})


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("def prepare(model): return None", ErrorKind.RAISED),
        ("def prepare(model): return {}['key']", ErrorKind.RAISED),
        ("class prepare:\n def __init__(self, model): ...\n def run(self): ...", ErrorKind.RAISED),
        ("def prepare(model): raise NotImplementedError", ErrorKind.UNSUPPORTED),
        ("prepare = id\ndef is_compatible(model, device): return False", ErrorKind.UNSUPPORTED),
    ],
)
def test_an_error_of_a_users_backend_is_theirs(module, source, kind):
    assert outcome_of(module(source), MODEL, {"x": np.ones(1, np.float32)}).kind is kind
