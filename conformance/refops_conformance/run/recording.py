"""Between a unit and its batch in a baseline: what it recalls, and what it leaves there."""

from collections.abc import Iterable, Sequence

from refops_conformance.evaluate.expectation import Returns
from refops_conformance.evaluate.pins import ADDED, GIVEN, VARIES, ModePins, Pins, Place, digest
from refops_conformance.isolation.supervisor import Outcomes
from refops_conformance.run.build import Build
from refops_conformance.run.comparing import Past
from refops_conformance.run.prepared import PreparedCase
from refops_conformance.run.settings import Selection
from refops_conformance.run.tally import Record, Tally, Verdicts

_MOST_CRASHES = 4  # of a unit that are run again, and only where a crash is cheap


def batch_name(selection: Selection, op: str, family: str, number: object) -> str:
    if selection.cases or selection.model is not None:
        return GIVEN
    opset = f" opset {selection.opset}" if selection.opset else ""
    return f"{op}/{family}/{number} {selection.profile} seed {selection.seed}{opset}".lower()


def place_of(name: str, keys: Sequence[str], prepared: Iterable[PreparedCase]) -> Place:
    """The hash has the right answers too: a pass under another oracle is no evidence."""
    answers = [each[0] if type(each) is Returns else each.rule for _, each in prepared]  # type: ignore[union-attr]
    return Place(
        name, "" if name == GIVEN else digest((keys, answers)), len(keys), range(len(keys))
    )


def recall(
    pins: Pins, modes: Iterable[str], place: Place, keys: Sequence[str], is_unreviewed: bool
) -> Past:
    past = {mode: pins.modes.get(mode, ModePins()).recall(place, keys) for mode in modes}
    if is_unreviewed:
        return {mode: [pin or ADDED for pin in own] for mode, own in past.items()}
    return past


def record_of(
    place: Place,
    keys: list[str],
    prepared: Sequence[PreparedCase],
    results: Sequence[Outcomes | None],
    verdicts: Verdicts,
    past: Past,
    tally: Tally,
    build: Build,
) -> Record:
    """The failed cases run again, to learn which of them do not repeat themselves."""
    pinned = build.unit_pins(prepared, results, verdicts)
    failed = {position for failure in tally.failures.values() for position in failure.positions}
    cost = {n: sum(map(build.supervisor.cost_of, results[n] or ())) for n in sorted(failed)}
    crashes = [n for n in cost if 0 < cost[n] < 1][:_MOST_CRASHES]
    first = {n: pinned[n] or {} for n in cost if not cost[n] or n in crashes}
    for position, reruns in build.rerun(prepared, first).items():
        pins = pinned[position] or {}
        for mode, pin in pins.items():
            if pin.failed and any(rerun[mode].verdict and rerun[mode] != pin for rerun in reruns):
                pins[mode] = pin._replace(answer=VARIES)
    now = {mode: [pins[mode] if pins else None for pins in pinned] for mode in past}
    return Record(place, keys, now, past)
