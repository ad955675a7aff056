"""The written cases, and the known findings of the built-in backends."""

from pathlib import Path

__all__: list[str] = []

WRITTEN = Path(__file__).parent / "written"
HUGE = Path(__file__).parent / "huge.toml"


def baselines() -> dict[str, Path]:
    """By name: that of a built-in backend, or of one of its providers."""
    paths = (Path(__file__).parent / "baselines").glob("*.toml")
    return dict(sorted((path.stem, path) for path in paths))


def baseline_for(backend: str) -> Path | None:
    return baselines().get(backend.lower())
