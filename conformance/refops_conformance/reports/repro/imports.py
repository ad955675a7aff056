"""The imports that a script needs, read from the names that it uses."""

import ast

_STANDARD = (
    *("base64", "collections.abc", "contextlib", "copy", "ctypes", "faulthandler", "hashlib"),
    *("importlib", "importlib.metadata", "importlib.util", "os", "sys", "tempfile", "zlib"),
)
_PACKAGES = (
    *("ai_edge_litert", "cv2", "flatbuffers", "jax", "ml_dtypes", "onnx.parser", "onnx.reference"),
    *("onnx.version_converter", "onnxoptimizer", "onnxscript.optimizer", "onnxsim", "onnxslim"),
    *("tf2onnx", "tinygrad", "torch", "tract", "tvm"),
)
_ALIASES = {
    "np": "numpy",
    "ms": "mindspore",
    "ort": "onnxruntime",
    "ov": "openvino",
    "tf": "tensorflow",
}
_FROM = {
    "schema": "from ai_edge_litert import schema_py_generated as schema",
    "Interpreter": "from ai_edge_litert.interpreter import Interpreter",
    "from_onnx": "from tvm.relax.frontend.onnx import from_onnx",
}
# These must come before the import.
_NO_TELEMETRY = {
    "ort": 'os.environ["ORT_DISABLE_TELEMETRY"] = "1"',
    "ov": 'sys.modules["openvino_telemetry"] = None',
    "tf": 'os.environ["ENABLE_RUNTIME_UPTIME_TELEMETRY"] = "0"',
}
_SETTINGS = {
    "tf": 'os.environ["CUDA_VISIBLE_DEVICES"] = ""',
    "tvm": 'os.environ.setdefault("TVM_NUM_THREADS", "1")',
}


def imports_of(body: str, may_load_any_runtime: bool) -> list[str]:
    used = _names(body)
    first = [line for name, line in _NO_TELEMETRY.items() if name in used or may_load_any_runtime]
    first += [line for name, line in _SETTINGS.items() if name in used]
    used |= _names("\n".join(first))
    standard = [module for module in _STANDARD if module in used]
    packages = [module for module in _PACKAGES if module in used]
    if "onnx" in used and not any(module.startswith("onnx.") for module in packages):
        packages.insert(0, "onnx")
    packages += [f"{module} as {name}" for name, module in _ALIASES.items() if name in used]
    inner = [line for name, line in _FROM.items() if name in used]
    return [*_importing(standard), *first, *_importing(packages), *inner]


def _importing(modules: list[str]) -> list[str]:
    return [f"import {', '.join(modules)}"] if modules else []


def _names(source: str) -> set[str]:
    """Return each name, and each name with its first attribute."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Name(name):
                names.add(name)
            case ast.Attribute(ast.Name(name), attribute):
                names.add(f"{name}.{attribute}")
    return names
