"""The list of what an export holds."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from refops_conformance.formats.document import FORMAT, convert, read_versioned
from refops_conformance.graph import UsageError

MANIFEST = "manifest.json"
CASES = "cases.json"  # in each model's folder; what `verify` judges by


class Model(Struct, frozen=True):
    folder: Annotated[str, Meta(pattern=r"\A\w+\Z")]
    op: str
    family: str
    inputs: list[str]
    outputs: list[str]
    data_sets: int


class Manifest(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    refops: str
    ops: list[str]
    profile: str
    seed: int
    opset: int | None
    case_files: list[str]
    shard: tuple[int, int] | None
    complete: bool  # false while the export is being written
    models: list[Model]


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        raise UsageError(
            f"{folder} is not a folder that `refops export` wrote: it has no {MANIFEST}"
        )
    return convert(read_versioned(folder / MANIFEST), Manifest, str(folder / MANIFEST))
