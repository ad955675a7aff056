"""Which pass of an optimiser makes a case fail, and how to switch it off."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from refops_conformance.backends.interface import BackendSpec
from refops_conformance.evaluate.expectation import expect
from refops_conformance.evaluate.trial import run_and_judge, under_test
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.graph import Case
from refops_conformance.isolation.supervisor import Supervisor
from refops_conformance.triage.fewest import fewest

_CHECKS = 3  # of a setting, since a wrong answer that is read from stray memory can come out right
_MOST_RESTART_COST = 12


class GuiltyPasses(NamedTuple):
    passes: tuple[str, ...] = ()  # that it takes for the fault to show
    switched_off: tuple[str, ...] = ()  # with which it was seen not to


def guilty_passes(
    names: Sequence[str], groups: Sequence[str], is_right: Callable[[tuple[str, ...]], bool]
) -> GuiltyPasses:
    """`is_right` runs a case without the given passes. `groups` are the last resort."""
    avoids, every = cache(is_right), (*names,)
    if not names or avoids(()):
        return GuiltyPasses()

    def fails_with_only(on: tuple[str, ...]) -> bool:
        return not avoids(tuple(name for name in names if name not in on))

    if avoids(every):
        guilty = off = fewest(every, avoids)
        if len(off) == 1 and not fails_with_only(off):
            # It may only clear the way for another, as constant folding does.
            guilty = fewest(every, fails_with_only)
            off = next(((name,) for name in reversed(guilty) if avoids((name,))), off)
    else:  # with so much switched off, the case may meet another fault
        singles = ((name,) for name in (*names, *groups))
        guilty = off = next(filter(avoids, singles), ())
        if not off:
            return GuiltyPasses()
    return (
        GuiltyPasses(guilty, off) if all(is_right(off) for _ in range(_CHECKS)) else GuiltyPasses()
    )


def guilty_passes_of_case(case: Case, supervisor: Supervisor, backend: BackendSpec) -> GuiltyPasses:
    """The optimiser is a backend's last mode."""
    expectation, mode, cost = expect(case), under_test(supervisor.hello.modes)[-1], 0.0

    def is_right(without: tuple[str, ...]) -> bool:
        nonlocal cost
        if cost >= _MOST_RESTART_COST:
            return False
        judged = run_and_judge(supervisor, case, expectation, [mode], without=without)
        cost += supervisor.cost_of(judged.outcome)
        return judged.verdict is Verdict.PASS

    supervisor.renew_if_cheap()
    guilt = guilty_passes(supervisor.passes(mode), backend.pass_groups, is_right)
    return guilt if cost < _MOST_RESTART_COST else GuiltyPasses()
