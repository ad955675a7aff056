"""refops report."""

from pathlib import Path

import click

from refops_conformance.cli.common import VERBOSE, Command


@click.command(cls=Command)
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=Path)
@click.option("--out", required=True, metavar="DIR", type=Path, help="Where to write.")
@VERBOSE
def report(folders: tuple[Path, ...], out: Path, verbose: bool) -> int:
    """Merge reports of shards, or compare those of backends."""
    from refops_conformance.cli.conclude import Conclusion, conclude_side_by_side
    from refops_conformance.reports.folder import read_folder
    from refops_conformance.reports.merge import merge_shards

    results = merge_shards(list(map(read_folder, folders)))
    if len(results) == 1:
        return Conclusion(str(out), None, None, verbose).conclude(results[0])
    return conclude_side_by_side(results, out)
