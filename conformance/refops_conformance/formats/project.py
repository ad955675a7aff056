"""Settings from `[tool.refops]` in pyproject.toml."""

from pathlib import Path
from typing import Any

import msgspec

from refops_conformance.backends.kernels import single_kernel
from refops_conformance.formats.document import convert, lower_keys, read_document


class _Table(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, rename="kebab"):
    backend: list[str] | str = []
    python: str | None = None
    options: dict[str, str | int | float | bool] = {}
    op: list[str] | str = []
    profile: str | None = None
    seed: int | None = None
    opset: int | None = None
    cases: list[str] | str = []
    baseline: str | None = None
    against: str | None = None
    against_python: str | None = None
    report: str | None = None
    strict: bool | None = None
    fail_fast: bool | None = None
    timeout: float | None = None
    time_limit: float | None = None
    memory_limit: int | None = None
    jobs: int | None = None


def project_file(folder: Path) -> Path | None:
    files = (parent / "pyproject.toml" for parent in (folder, *folder.parents))
    return next((file for file in files if file.is_file()), None)


def read_project_settings(folder: Path) -> dict[str, Any]:
    """Return the settings of the nearest pyproject.toml, by the names of the flags' parameters."""
    file = project_file(folder)
    if file is None:
        return {}
    where = f"{file}: [tool.refops]"
    tools = convert(read_document(file).get("tool", {}), dict[str, Any], where)
    written = lower_keys(convert(tools.get("refops", {}), dict[str, Any], where), where)
    table = convert({key.replace("_", "-"): value for key, value in written.items()}, _Table, where)
    settings = {k: v for k, v in msgspec.structs.asdict(table).items() if v not in (None, [], {})}
    for key in settings.keys() & {"op", "cases", "backend"}:
        settings[key] = [settings[key]] if isinstance(settings[key], str) else settings[key]
    base = Path() if file.parent == folder else file.parent  # paths start at the file
    for key in settings.keys() & {"baseline", "report", "python", "against_python"}:
        settings[key] = str(base / settings[key])
    if "cases" in settings:
        settings["cases"] = [str(base / path) for path in settings["cases"]]
    if "backend" in settings:
        settings["backend"] = [_backend_from(base, name) for name in settings["backend"]]
    if "against" in settings:
        settings["against"] = _backend_from(base, settings["against"])
    for key in settings.keys() & {"op", "backend"}:
        settings[f"{key}s"] = settings.pop(key)
    return settings


def _backend_from(base: Path, name: str) -> str:
    op, target = single_kernel(name)
    return f"{op and op + '='}{base / target}" if ".py:" in f"{target}:" else name
