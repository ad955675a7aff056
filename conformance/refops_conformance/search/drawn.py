"""The family in which Hypothesis makes the choices, with its own leaning toward the odd ones."""

import contextlib
from collections.abc import Iterator
from functools import partial

from refops_conformance.graph import Case
from refops_conformance.search.one_node import draw_forms
from refops_conformance.spec.family import Family
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.record import Spelling

_ROUNDS = (6, 18)  # a short one first, which may be all that `smoke` takes


def drawn_family(subject: Spelling, units: int) -> Family:
    return Family("hypothesis", partial(_unit, subject), (1, units, 12), is_bulk=False)


def _unit(subject: Spelling, random: Random, _number: int) -> Iterator[Case]:
    for count in _ROUNDS:
        yield from _draw(subject, random, count)


def _draw(subject: Spelling, random: Random, count: int) -> list[Case]:
    import hypothesis
    from hypothesis import strategies as st

    cases: list[Case] = []

    @hypothesis.seed(random.below(2**32))
    @hypothesis.settings(
        max_examples=count + 1,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(st.data())
    def collect(data: st.DataObject) -> None:
        drawing = Random(lambda count: data.draw(st.integers(0, count - 1)))
        with contextlib.suppress(Redraw):
            cases.append(draw_forms(subject, drawing, tuple(range(9)))[0])

    collect()
    return cases[1:]  # the first is always the simplest, the same in every unit
