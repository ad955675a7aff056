"""A bar on a terminal, and a plain line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from refops_conformance.cli.output import say

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress() -> Iterator[Callable[[float, float, str], None]]:
    """Yield a function that takes the steps done, the steps in all, and a remark."""
    if not sys.stderr.isatty():
        yield _log_lines()
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeElapsedColumn())
    remark = bars.TextColumn("{task.description}")
    with bars.Progress(*columns, remark, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda done, total, text: bar.update(
            task, completed=done, total=total, description=text
        )


def _log_lines() -> Callable[[float, float, str], None]:
    started = last = time.monotonic()

    def line(done: float, total: float, text: str) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            say(f"[{last - started:4.0f} s] {done / total:4.0%}  {text}", err=True)

    return line
