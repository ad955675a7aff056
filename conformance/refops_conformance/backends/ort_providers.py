"""ONNX Runtime's execution providers: those of its build, and plugins that are loaded."""

import importlib
import importlib.util
import os
from pathlib import Path
from typing import Any, NamedTuple

CPU = "CPUExecutionProvider"
WEBGPU = "webgpu"
# Without it, the provider refuses a Vulkan driver that runs on the CPU.
SOFTWARE_ADAPTER = "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER"


class Provider(NamedTuple):
    name: str = CPU
    device: Any = None  # of a plugin


def short_name(provider: str) -> str:
    return provider.lower().removesuffix("executionprovider")


def plugin_module(provider: str) -> str:
    """Such packages say where their library is."""
    return f"onnxruntime_ep_{short_name(provider)}"


def find_provider(provider: str, library: str = "") -> Provider:
    """`library` is the path of a plugin that no package provides."""
    import onnxruntime as ort

    wanted, built_in = short_name(provider), ort.get_available_providers()
    for name in () if library else built_in:
        if short_name(name) == wanted:
            return Provider(name)
    module = plugin_module(provider)
    if not library and not (module.isidentifier() and importlib.util.find_spec(module)):
        raise ValueError(
            f"provider is {provider!r}; this build has {', '.join(built_in)}. For a plugin, "
            f"install {module.replace('_', '-')}, or give its file with -o library=PATH"
        )
    if not hasattr(ort, "register_execution_provider_library"):
        raise ValueError(f"onnxruntime {ort.__version__} is too old for a plugin provider")
    path = library or importlib.import_module(module).get_library_path()
    os.environ.setdefault(SOFTWARE_ADAPTER, "1")
    try:
        ort.register_execution_provider_library(wanted, str(Path(path).resolve()))
    except Exception as error:
        raise ValueError(f"the plugin {path} could not be loaded: {error}") from None
    devices = ort.get_ep_devices()
    for device in devices:
        if short_name(device.ep_name) == wanted:
            return Provider(device.ep_name, device)
    names = ", ".join(dict.fromkeys(device.ep_name for device in devices))
    raise ValueError(f"the plugin {path} has no device for {provider!r}; there are only {names}")
