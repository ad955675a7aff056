"""Drive a built-in backend in this process, as a worker does."""

import onnx.parser
import pytest

from refops_conformance.backends.errors import error_of
from refops_conformance.backends.loading import is_installed, load_backend

LIBRARIES = ("array-api", "jax", "tf2onnx", "tinygrad", "torch", "torch-onnx")


def installed(name):
    return pytest.mark.skipif(not is_installed(name), reason=f"needs refops[{name}]")


def model_of(text):
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 18]> g {text}')


def outcome_of(name, model, *feeds):
    """Return the outputs or the trouble of the last of the feeds, all run on one compiled model."""
    backend, run = load_backend(name, {}), None
    for each in feeds:
        try:
            run = run or [*backend.modes.values()][-1](model, False)
            outcome = run(each)
        except Exception as error:
            outcome = error_of(error, backend)
    return outcome
