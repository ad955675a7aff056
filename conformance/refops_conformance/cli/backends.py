"""refops backends."""

import click

from refops_conformance.cli.common import Command
from refops_conformance.cli.output import say


@click.command(cls=Command)
def backends() -> int:
    """List the backends, and the version of each that is installed."""
    from refops_conformance.backends.interface import BUILT_IN, backend_spec, install_command
    from refops_conformance.backends.loading import installed_version, is_installed, registered
    from refops_conformance.reports.text import printable

    rows = [
        (name, installed_version(name), backend_spec(name).summary)
        if is_installed(name)
        else (name, "-", f"not installed: {install_command(name)}")
        for name in BUILT_IN
    ]
    rows += [
        (name, point.dist.version, f"{point.value}, from {point.dist.name}")
        for name, point in sorted(registered().items())
        if point.dist and name not in BUILT_IN
    ]
    for name, version, remark in rows:
        say(printable(f"{name:22} {version:13} {remark}"))
    return 0
