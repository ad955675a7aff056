"""How each failure or refusal compares with the past: a baseline's pins, or the previous build."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from refops_conformance.evaluate.pins import (
    NOT_RUN,
    REFUSED,
    UNSEEN,
    VARIES,
    Comparison,
    Pin,
    Run,
    Standing,
    is_worse,
    is_worse_than_all,
)
from refops_conformance.evaluate.trial import pin_of
from refops_conformance.run.build import Build, Pinned
from refops_conformance.run.prepared import PreparedCase
from refops_conformance.run.tally import Rules, Verdicts

# By mode, what each case did. None where there is no telling.
Past: TypeAlias = dict[str, list[Pin | None]]


def in_question(
    prepared: Sequence[PreparedCase], verdicts: Verdicts, rules: Rules
) -> dict[Run, Pin]:
    """Return the runs that would fail the gate if they were new."""
    return {
        (position, mode): pin
        for position, modes in verdicts.items()
        for mode, judged in modes.items()
        if (pin := pin_of(prepared[position].expectation, judged)) == REFUSED
        or rules.is_fault(prepared[position], judged.verdict)
    }


def compare(
    prepared: Sequence[PreparedCase],
    now: Mapping[Run, Pin],
    past: Past,
    build: Build | None = None,
    previous: Build | None = None,
) -> dict[Run, Comparison]:
    """What looks worse is run again, if there is a build to run it on, and on the previous one."""
    found = {run: _at_first_sight(pin, past[run[1]][run[0]]) for run, pin in now.items()}
    if build is None:
        return found
    suspects = [run for run, each in found.items() if each.standing is Standing.WORSE]
    positions = sorted({position for position, _ in suspects})
    firsts: dict[int, Pinned] = {position: {} for position in positions}
    befores: dict[int, Pinned] = {position: {} for position in positions}
    for position, mode in suspects:
        firsts[position][mode] = now[position, mode]
        if previous:
            befores[position][previous.mode_like(mode)] = past[mode][position] or NOT_RUN
    ours = build.rerun(prepared, firsts)
    theirs = previous.rerun(prepared, befores) if previous else {}
    for run in suspects:
        position, mode = run
        thens = {past[mode][position] or NOT_RUN}
        if previous:
            thens |= _in_mode(theirs[position], previous.mode_like(mode))
        nows = {now[run], *_in_mode(ours[position], mode)}
        found[run] = found[run]._replace(standing=_after_reruns(nows, thens))
    return found


def _in_mode(reruns: Sequence[Pinned], mode: str) -> set[Pin]:
    return {pins[mode] for pins in reruns if pins[mode].verdict is not None}


def _at_first_sight(now: Pin, then: Pin | None) -> Comparison:
    if then is None:
        return UNSEEN
    if then.verdict is None:
        return Comparison(Standing.UNREVIEWED, then)
    standing = Standing.WORSE if is_worse(now, then) else Standing.AS_BEFORE
    # Without the answer's hash, so that failures which compare alike stay together.
    return Comparison(standing, then if then.answer == VARIES else then._replace(answer=""))


def _after_reruns(nows: set[Pin], thens: set[Pin]) -> Standing:
    worse = [is_worse_than_all(now, thens) for now in nows]
    # A case that failed before need only do so again once; one that passed must pass always.
    if not (all(worse) if any(then.failed for then in thens) else any(worse)):
        return Standing.AS_BEFORE
    is_steady = len(nows) == len(thens) == 1 and all(now.answer != VARIES for now in nows)
    return Standing.WORSE if is_steady else Standing.UNSTEADY
