"""refops check, which is also refops-check."""

from typing import Any

import click
from click.core import ParameterSource

from refops_conformance.cli.common import HELP, Command, judging_options, selection_options
from refops_conformance.cli.progress import progress
from refops_conformance.model import UsageError


@click.command(cls=Command, context_settings=HELP)
@click.option(
    "--backend",
    metavar="NAME",
    help="onnxruntime, module:function, or a module with ONNX's `prepare`.",
)
@click.option(
    "-o",
    "--option",
    "pairs",
    multiple=True,
    metavar="KEY=VALUE",
    help="For the backend. Repeatable.",
)
@selection_options("standard")
@judging_options()
@click.option("--fail-fast/--no-fail-fast", help="Stop at the first new finding.")
@click.option("--timeout", default=10.0, show_default=True, metavar="SECONDS", help="Per case.")
@click.option("--time-limit", type=float, metavar="SECONDS", help="Start no case after this long.")
@click.option("--memory-limit", default=4096, show_default=True, metavar="MB", help="Per worker.")
@click.option("--jobs", type=int, help="Parallel workers.  [default: the cores]")
@click.version_option(package_name="refops")
@click.pass_context
def check(
    ctx: click.Context,
    /,
    backend: str | None,
    pairs: tuple[str, ...],
    baseline: str | None,
    write_baseline: str | None,
    report: str | None,
    **given: Any,
) -> int:
    """Check a runtime against the specification.

    Exit status: 0 nothing new, 1 new findings, 2 bad usage or nothing checked, 130 interrupted.
    """
    from refops_conformance.cli.conclude import Conclusion
    from refops_conformance.engine.run import Progress, run
    from refops_conformance.engine.settings import Settings

    if not backend:
        raise UsageError("name a runtime with --backend: onnxruntime, module:function or module")
    options = _options(ctx.default_map or {}, backend, pairs)
    flagged = {n for n in ctx.params if ctx.get_parameter_source(n) is ParameterSource.COMMANDLINE}
    if "cases" in flagged:  # a replay is not narrowed by the project, and spares its report
        report = report if "report" in flagged else None
        given["ops"] = given["ops"] if "ops" in flagged else ()
    conclusion = Conclusion(report, baseline, write_baseline)
    settings = Settings(
        backend=backend,
        options=options,
        baseline=conclusion.baseline,
        **{name: value for name, value in given.items() if value is not None},
    )
    with progress() as show:

        def on_progress(now: Progress) -> None:
            new = ", with new findings" if now.has_new else ""
            show(now.units_done, now.units, f"{now.checked:,} cases checked{new}")

        result = run(settings, on_progress)
    rerun = ["refops-check", "--backend", backend, *(["--strict"] if settings.strict else [])]
    rerun += [word for key, value in options.items() for word in ("-o", f"{key}={value}")]
    for name in sorted(flagged & {"timeout", "memory_limit"}):
        rerun += [f"--{name.replace('_', '-')}", str(given[name])]
    return conclusion.conclude(result, rerun)


def _options(project: Any, backend: str, pairs: tuple[str, ...]) -> dict[str, str]:
    """The project's options are for the project's backend, and flags win key by key."""
    stored = project.get("options", {}) if project.get("backend", backend) == backend else {}
    options = {key: str(v).lower() if isinstance(v, bool) else str(v) for key, v in stored.items()}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not key or not equals:
            raise UsageError(f"-o takes KEY=VALUE, not {pair!r}")
        options[key] = value
    return options
