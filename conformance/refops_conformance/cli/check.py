"""refops check, which is also refops-check."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from refops_conformance.cli.common import (
    HELP,
    Command,
    complain,
    judging_options,
    selection_options,
)
from refops_conformance.cli.output import say
from refops_conformance.cli.progress import progress
from refops_conformance.graph import ALL_PROFILES, UsageError

if TYPE_CHECKING:
    from refops_conformance.results import Result
    from refops_conformance.run.recorder import Recorder
    from refops_conformance.run.settings import Settings

_AGAINST = "against"


@click.command(cls=Command, context_settings=HELP)
@click.option(
    "--backend",
    "backends",
    multiple=True,
    metavar="NAME",
    help="One that `refops backends` lists, a module with ONNX's `prepare` or with KERNELS, "
    "module:function for a function of a model, or OPERATOR=module:function for a kernel. "
    "Repeatable.",
)
@click.option(
    "-o",
    "--option",
    "pairs",
    multiple=True,
    metavar="KEY=VALUE",
    help="For the backend; NAME.KEY=VALUE for one of several. Repeatable.",
)
@click.option("--python", metavar="PATH", help="Run the backend in this interpreter.")
@click.option(
    "--against",
    metavar="BACKEND",
    help="The previous build: only what is worse than there fails the run. "
    "-o against.KEY=VALUE is for it alone.",
)
@click.option(
    "--against-python", metavar="PATH", help="The interpreter that has the previous build."
)
@click.option("--model", metavar="FILE", help="Check only what this ONNX model does.")
@click.option("--inputs", metavar="FILE", help="An .npz of the model's inputs.")
@click.option("--expected", metavar="FILE", help="An .npz of its outputs in the source framework.")
@selection_options("standard", ALL_PROFILES)
@judging_options()
@click.option("--fail-fast/--no-fail-fast", help="Stop at the first new finding.")
@click.option(
    "--timeout",
    default=10.0,
    show_default=True,
    metavar="SECONDS",
    help="After which one case counts as a hang.",
)
@click.option("--time-limit", type=float, metavar="SECONDS", help="Start no case after this long.")
@click.option(
    "--memory-limit",
    default=4096,
    show_default=True,
    metavar="MB",
    help="For each process that runs the backend.",
)
@click.option("--jobs", type=int, help="How many processes work at once.  [default: the cores]")
@click.version_option(package_name="refops")
@click.pass_context
def check(
    ctx: click.Context,
    /,
    backends: tuple[str, ...],
    pairs: tuple[str, ...],
    baseline: str | None,
    write_baseline: str | None,
    report: str | None,
    verbose: bool,
    **given: Any,
) -> int:
    """Check a runtime, optimiser, converter, kernel or model.

    \b
      refops-check --backend onnxruntime
      refops-check --backend my_kernels --op gather
      refops-check --backend onnxsim --model model.onnx

    Exit status: 0 nothing new, 1 new findings, 2 bad usage or nothing checked, 130 interrupted.
    """
    from refops_conformance.backends.loading import (
        may_have_kernels,
        require_installed,
        require_known_options,
    )
    from refops_conformance.cli.conclude import Conclusion, conclude_side_by_side
    from refops_conformance.run.plan import selected_ops
    from refops_conformance.run.settings import Settings

    backends = tuple(dict.fromkeys(filter(None, backends)))
    if not backends:
        raise UsageError("name a runtime with --backend; `refops backends` lists the built-in ones")
    if len(backends) > 1 and (baseline or write_baseline):
        raise UsageError("a baseline belongs to one backend, so check one at a time")
    has_previous = given["against"] is not None or given["against_python"] is not None
    flagged = {n for n in ctx.params if ctx.get_parameter_source(n) is ParameterSource.COMMANDLINE}
    if has_previous and write_baseline:
        if flagged & {"against", "against_python"}:
            raise UsageError("a baseline records one build, so write it without --against")
        given |= {"against": None, "against_python": None}
    if given["against"] is not None and len(backends) > 1:
        raise UsageError(
            "--against names the previous build of one backend, so check one at a time"
        )
    if "model" in flagged:  # the project's selection is of the suites
        given |= {name: None for name in ("ops", "cases", "opset") if name not in flagged}
    if "cases" in flagged:  # a replay is not narrowed by the project, and spares its report
        report = report if "report" in flagged else None
        given["ops"] = given["ops"] if "ops" in flagged else ()
    conclusion = Conclusion(report, baseline, write_baseline, verbose)
    runs, project = [], ctx.default_map or {}
    for backend in backends:
        previous = given["against"] or backend
        names = (*backends, previous, _AGAINST)
        options = _options(project, backend, names, pairs)
        runs.append(
            Settings(
                backend=backend,
                options=options[None] | options[backend],
                against_options=options[None] | options[previous] | options[_AGAINST],
                baseline=conclusion.baseline,
                **{name: value for name, value in given.items() if value is not None},
            )
        )
    for settings in runs:  # refuse now what would stop a later run
        if not may_have_kernels(settings.backend):
            selected_ops(settings)
        for build in (settings, settings.previous)[: 1 + settings.has_previous]:
            require_known_options(build.backend, build.options)
            if not build.python:
                require_installed(build.backend, build.options)
        if options[_AGAINST] and not settings.has_previous:
            raise UsageError("-o against.KEY is for a previous build; name one with --against")
    if len(runs) == 1:
        return conclusion.conclude(
            _run(runs[0], report, conclusion.recorder), _rerun(runs[0], flagged)
        )
    results, status = [], 0
    for settings in runs:
        try:
            results.append(_run(settings, report))
        except UsageError as error:  # the others' results are still wanted
            status = complain(error)
            continue
        if (
            Conclusion(None, None, None, verbose).conclude(results[-1], _rerun(settings, flagged))
            == 130
        ):
            break
        say()
    return max(status, conclude_side_by_side(results, report) if results else 0)


def _run(settings: "Settings", report: str | None, recorder: "Recorder | None" = None) -> "Result":
    from refops_conformance.reports.folder import withdraw_verdict
    from refops_conformance.run.coordinator import Progress
    from refops_conformance.run.start import run

    @cache
    def withdraw() -> None:
        """Once the run is under way, and no sooner, so that a mistyped command costs nothing."""
        if report is not None:
            withdraw_verdict(Path(report))

    with progress() as show:

        def on_progress(now: Progress) -> None:
            withdraw()
            show(*now)

        try:
            return run(settings, on_progress, recorder)
        except KeyboardInterrupt:
            withdraw()
            raise


def _rerun(settings: "Settings", flagged: set[str]) -> list[str]:
    is_strict = settings.strict or settings.model is not None  # where a known fault fails too
    words = ["refops-check", "--backend", settings.backend, *["--strict"] * is_strict]
    words += [word for key, value in settings.options.items() for word in ("-o", f"{key}={value}")]
    for name in sorted(flagged & {"timeout", "memory_limit", "python"}):
        words += [f"--{name.replace('_', '-')}", str(getattr(settings, name))]
    return words


def _options(
    project: Any, backend: str, names: tuple[str, ...], pairs: tuple[str, ...]
) -> dict[str | None, dict[str, str]]:
    """Return the options by the name that they begin with, and under None those for all.

    The project's options are for the project's backends, and flags win key by key.
    """
    from refops_conformance.run.settings import as_options

    stored = project.get("options", {}) if backend in project.get("backends", [backend]) else {}
    given = as_options(stored)
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not key or not equals:
            raise UsageError(f"-o takes KEY=VALUE, not {pair!r}")
        given[key] = value
    options: dict[str | None, dict[str, str]] = {name: {} for name in (None, *names)}
    for key, value in given.items():
        owner, _, name = key.rpartition(".")
        if owner in names:
            options[owner][name] = value
        else:
            options[None][key] = value
            for own in names:  # the later of two wins
                options[own].pop(key, None)
    return options
