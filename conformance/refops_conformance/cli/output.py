"""Printing, and signals: neither may change what a run leaves behind."""

import os
import signal
import sys
from types import FrameType

import click

_STOPS = (signal.SIGINT, signal.SIGTERM)  # the second as when CI cancels a job


def say(text: str = "", err: bool = False) -> None:
    """A reader that has gone, as `head` does, is no reason to end or to fail."""
    try:
        click.echo(text, err=err)
    except BrokenPipeError:
        # So that Python's own flush at the end does not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())


def stop_on_first_signal() -> None:
    """Later ones would cut short the partial report, and the ending of the workers."""

    def interrupt(_number: int, _frame: FrameType | None) -> None:
        ignore_signals()
        raise KeyboardInterrupt

    for number in _STOPS:
        if number == signal.SIGTERM or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)


def ignore_signals() -> None:
    for number in _STOPS:
        signal.signal(number, lambda *_: None)
