"""The options that several commands share, and how any command ends.

The commands import the kit only when they run, so that --help is quick.
"""

import atexit
import gc
import importlib
import io
import re
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from refops_conformance.cli.output import say, stop_on_first_signal
from refops_conformance.graph import PROFILES, UsageError

HELP = {"help_option_names": ["-h", "--help"], "max_content_width": 100}

VERBOSE = click.option("-v", "--verbose", is_flag=True, help="Print every finding in full.")
# The headings of --help, with the options of each by their first name.
_SECTIONS = {
    "What to check": "--backend -o --python",
    "Check a model": "--model --inputs --expected",
    "Choose the cases": "--op --profile --seed --opset --cases --shard",
    "Gate CI": "--baseline --write-baseline --against --against-python --strict --fail-fast",
    "See the result": "--report -v",
    "Limit time and memory": "--timeout --time-limit --memory-limit --jobs",
}

_F = TypeVar("_F", bound=Callable[..., Any])


class Command(click.Command):
    """Takes defaults from pyproject.toml, and turns errors into a line and an exit status."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        stop_on_first_signal()
        # To collect during the imports and at the exit would cost a tenth of a second.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        if not {"-h", "--help", "--version"} & set(args):
            ctx.default_map = _guarded(_project_settings)
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = {p.opts[0]: row for p in self.get_params(ctx) if (row := p.get_help_record(ctx))}
        for heading, names in _SECTIONS.items():
            if own := [rows.pop(name) for name in names.split() if name in rows]:
                with formatter.section(heading):
                    formatter.write_dl(own)
        with formatter.section("Options"):
            formatter.write_dl(list(rows.values()))

    def invoke(self, ctx: click.Context) -> None:
        sys.exit(_guarded(lambda: click.Command.invoke(self, ctx)))


def _project_settings() -> dict[str, Any]:
    # These wait, since a native module that is interrupted while it loads raises ImportError.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
    importlib.import_module("refops_conformance.graph.tensors")
    signal.pthread_sigmask(signal.SIG_SETMASK, before)
    from refops_conformance.formats.project import project_file, read_project_settings

    if file := project_file(Path.cwd()):
        sys.path.append(str(file.parent))  # for a backend that it names
    return read_project_settings(Path.cwd())


def _guarded(action: Callable[[], Any]) -> Any:
    try:
        return action()
    except KeyboardInterrupt:
        sys.exit(130)
    except (UsageError, OSError) as error:
        sys.exit(complain(error))


def complain(error: Exception) -> int:
    """Print the error, and return the exit status for it."""
    from refops_conformance.reports.text import printable

    say(f"error: {printable(str(error))}", err=True)
    return 2


def _shard(
    _ctx: click.Context, _param: click.Parameter, text: str | None
) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d{1,4})/(\d{1,4})", text.strip())):
        raise click.BadParameter(f"{text!r} is not of the form I/N, such as 1/4")
    return int(match[1]), int(match[2])


def _together(*options: Callable[[_F], _F]) -> Callable[[_F], _F]:
    def decorate(function: _F) -> _F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def selection_options(profile: str, profiles: Sequence[str] = PROFILES) -> Callable[[_F], _F]:
    return _together(
        click.option(
            "--op",
            "ops",
            multiple=True,
            metavar="NAME",
            help="Only this operator, such as slice or onnx.Trilu. Repeatable.",
        ),
        click.option(
            "--profile",
            type=click.Choice(profiles, case_sensitive=False),
            default=profile,
            show_default=True,
            help="How many cases: smoke takes seconds, and standard minutes.",
        ),
        click.option(
            "--seed", default=0, show_default=True, help="Another seed draws other cases."
        ),
        click.option("--opset", type=int, help="Give every graph this opset."),
        click.option(
            "--cases",
            multiple=True,
            metavar="PATH",
            help="Only the cases in this file or folder. Repeatable.",
        ),
        click.option("--shard", metavar="I/N", callback=_shard, help="Only part I of N, from 1."),
    )


def judging_options() -> Callable[[_F], _F]:
    return _together(
        click.option(
            "--baseline", metavar="FILE", help="Fail only on what is worse than in this file."
        ),
        click.option(
            "--write-baseline", metavar="FILE", help="Record what this build does, and accept it."
        ),
        click.option(
            "--strict/--no-strict",
            help="Also fail on known faults that ship with refops, on invalid input that is not "
            "rejected, and on NumPy's answer where ONNX's differs.",
        ),
        click.option(
            "--report", metavar="DIR", help="Write JSON, JUnit, Markdown, HTML and reproducers."
        ),
        VERBOSE,
    )
