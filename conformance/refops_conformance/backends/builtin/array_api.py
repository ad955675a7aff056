import importlib
from collections.abc import Mapping

from refops_conformance.backends.interface import SAYS_UNSUPPORTED, BackendSpec, Modes
from refops_conformance.backends.library import Loaded
from refops_conformance.backends.program import Library

_DEFAULT = "array_api_strict"
_KNOWN = (_DEFAULT, "dask.array")  # each is a mode, so that its known faults excuse no other
_CALLS = {
    "array_api.getitem": "{0}[{index}]",
    "array_api.setitem": "{y} = xp.asarray({0}, copy=True)\n{y}[{index}] = {1}",
    "array_api.take": "xp.take({0}, {1}{**})",
    "array_api.take_along_axis": "xp.take_along_axis({0}, {1}{**})",
}


def spec_for(options: Mapping[str, str]) -> BackendSpec:
    package = options.get("namespace", _DEFAULT).partition(".")[0] or _DEFAULT
    return BackendSpec(
        "Any library of the array API standard, named by -o namespace=",
        package.replace("_", "-"),
        package,
        # The standard allows immutable arrays, and to leave out masks, whose length Dask calls nan.
        rf"{SAYS_UNSUPPORTED}|immutable|\(nan,",
        modes=_KNOWN,
        takes_onnx=False,
        native=tuple(_CALLS),
        lacks=("string", "float16", "bfloat16"),
    )


def library(namespace: str = _DEFAULT) -> Library:
    return Library(
        _CALLS,
        {"": "xp.asarray({0})"},
        {"": 'np.from_dlpack({0}) if hasattr({0}, "__dlpack__") else np.asarray({0})'},
        [f"xp = importlib.import_module({namespace!a})"],
        {namespace if namespace in _KNOWN else "": "program"},
    )


def load(namespace: str = _DEFAULT) -> Modes:
    if not namespace[:1].isidentifier() or not hasattr(
        importlib.import_module(namespace), "asarray"
    ):
        raise ValueError(f"namespace is {namespace!r}; it must be a module that has `asarray`")
    return Loaded(library(namespace), importlib=importlib).modes
