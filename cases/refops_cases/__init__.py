"""The written cases, and the known findings of the built-in backends."""

from pathlib import Path

__all__: list[str] = []

WRITTEN = Path(__file__).parent / "written"
HUGE = Path(__file__).parent / "huge.toml"


def baseline_for(backend: str) -> Path | None:
    """Return the shipped baseline of a built-in backend."""
    shipped = {path.stem: path for path in (Path(__file__).parent / "baselines").glob("*.toml")}
    return shipped.get(backend.lower())
