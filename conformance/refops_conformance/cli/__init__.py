"""The command line, which is the only part that prints."""

import click

from refops_conformance.cli.backends import backends
from refops_conformance.cli.check import check
from refops_conformance.cli.common import HELP
from refops_conformance.cli.exchange import export, verify
from refops_conformance.cli.explain import explain
from refops_conformance.cli.report import report


@click.group(context_settings=HELP, commands=[check, backends, export, verify, report, explain])
@click.version_option(package_name="refops")
def main() -> None:
    """Hold inference runtimes to the specification of tensor indexing."""
