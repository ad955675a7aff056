"""The command line, which is the only part that prints."""

import click

from refops_conformance.cli.check import check


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="refops")
def main() -> None:
    """Hold inference runtimes to the specification of tensor indexing."""


main.add_command(check)
