"""ONNX Runtime's plugin providers, with WebGPU on a Vulkan driver that runs on the CPU."""

import importlib.metadata
import importlib.util
import os
import platform
import subprocess
import sys

import pytest

import command
from command import check, check_cases

# A prefix into which conda-forge's mesa-lavapipe and libvulkan-loader are installed.
VULKAN = os.environ.get("REFOPS_TEST_VULKAN", "")
WEBGPU = ("-o", "provider=webgpu")
BACKWARD = """format = 1
[[case]]
op = "onnx.Slice"
inputs.data = [1.0, 2.0, 3.0, 4.0]
constants = { starts = [2], ends = [0], axes = [0], steps = [-1] }
"""


@pytest.fixture
def vulkan(monkeypatch):
    if not (VULKAN and importlib.util.find_spec("onnxruntime_ep_webgpu")):
        pytest.skip("needs refops[webgpu], and REFOPS_TEST_VULKAN")
    driver = f"{VULKAN}/share/vulkan/icd.d/lvp_icd.{platform.machine()}.json"
    monkeypatch.setitem(command.ENVIRONMENT, "VK_DRIVER_FILES", driver)
    monkeypatch.setitem(command.ENVIRONMENT, "LD_LIBRARY_PATH", f"{VULKAN}/lib")


@pytest.mark.usefixtures("vulkan")
def test_webgpu_has_known_faults_of_its_own(tmp_path):
    ran = check(tmp_path, "onnxruntime", *WEBGPU, "--profile", "smoke", "--op", "onnx.Slice")
    assert (ran.status, ran.report["baseline"]) == (0, "shipped"), ran.output
    assert ran.report["counts"]["passed"] > 20


@pytest.mark.usefixtures("vulkan")
def test_a_plugin_is_loaded_from_its_file_and_a_script_loads_it_too(tmp_path):
    import onnxruntime_ep_webgpu as plugin

    if importlib.metadata.version("onnxruntime-ep-webgpu") != "0.4.0":
        pytest.skip("another release has other faults")
    library = ("-o", f"library={plugin.get_library_path()}")
    ran = check_cases(tmp_path, "onnxruntime", *WEBGPU, *library, "--strict", text=BACKWARD)
    (finding,) = ran.report["findings"]
    assert finding["actual"]["values"] == ["4", "3"]
    script = (tmp_path / "report" / finding["reproducer"]).with_name("repro.py")
    done = subprocess.run(
        [sys.executable, script], env=command.ENVIRONMENT, capture_output=True, text=True
    )
    assert "FAULT" in done.stderr
    assert check_cases(tmp_path, "onnxruntime", text=BACKWARD).status == 0


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["provider=abacus"], "install onnxruntime-ep-abacus, or give its file with -o library"),
        (["provider=abacus", "library=nowhere.so"], "the plugin nowhere.so could not be loaded"),
    ],
)
def test_a_provider_that_is_missing_is_named_with_the_cure(tmp_path, options, said):
    ran = check_cases(tmp_path, "onnxruntime", *(word for each in options for word in ("-o", each)))
    assert ran.status == 2
    assert said in ran.output
