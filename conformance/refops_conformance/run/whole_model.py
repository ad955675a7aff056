"""Run all of a user's model, and follow each difference to the nodes that make it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import onnx

from refops_conformance.evaluate.notation import typed
from refops_conformance.graph import BackendError, ErrorKind, UsageError
from refops_conformance.models.arrays import Values
from refops_conformance.models.auditing import audit, open_result
from refops_conformance.models.blaming import ByTheOracle, ByTheReference, blame, failing_case
from refops_conformance.models.cutting import Cutter, Piece, Style
from refops_conformance.models.distance import Difference, differences
from refops_conformance.models.made_inputs import made_inputs
from refops_conformance.models.protos import name_of
from refops_conformance.models.reducing import GROSS, Reduced, Reducer, Sides, Symptom, is_telling
from refops_conformance.models.references import (
    ReferenceRun,
    beyond_rounding,
    first_run,
    random_outputs,
    unexpected,
)
from refops_conformance.reports.coverage import node_names
from refops_conformance.reports.text import shortened
from refops_conformance.results import WholeModel
from refops_conformance.run.model_runners import ModelRunners, OutOfTime
from refops_conformance.run.settings import Settings
from refops_conformance.triage.passes import GuiltyPasses, guilty_passes, guilty_passes_of_case

_MOST_ROUNDS = 4  # each finds one cause of a difference, and cuts it out for the next


class Fault(NamedTuple):
    blame: ByTheOracle | ByTheReference
    mode: str
    guilt: GuiltyPasses


class WholeRun:
    """After `check`, the attributes hold what was found, also if it was cut short."""

    def __init__(
        self, settings: Settings, runners: ModelRunners, say: Callable[[str], None]
    ) -> None:
        self._settings, self._runners, self._say = settings, runners, say
        self.faults: list[Fault] = []
        self.agreeing = 0  # modes of the backend
        self._fields: dict[str, Any] = {}
        self._cutter: Cutter | None = None
        self._is_as_expected = False  # the reference

    def summary(self, nodes: int) -> WholeModel:
        return WholeModel(nodes=nodes, **self._fields)

    def leave_out(self, why: str) -> None:
        self._fields["left_out"] = why

    def _note(self, field: str, text: str) -> None:
        if text not in self._fields.setdefault(field, []):
            self._fields[field].append(text)

    def check(self, models: list[onnx.ModelProto], inputs: Values | None, expected: Values) -> None:
        """`models` are the model as it is and, if it has local functions, with those inlined."""
        try:
            if run := self._reference_run(models[0], inputs):
                run = self._held_to(expected, run) if expected else run
                for runner in self._runners.tested:
                    if runner != run.runner:
                        self._compare(Sides(runner, run.runner), run, models[1:])
                    else:
                        self.agreeing += self._is_as_expected
        except OutOfTime:
            if "differences" in self._fields:
                self._note(
                    "not_pinned_down", "the time limit came before the search for its nodes ended"
                )
            else:
                self.leave_out("the time limit came first")

    def _reference_run(self, model: onnx.ModelProto, inputs: Values | None) -> ReferenceRun | None:
        self._say("running the whole model")
        try:
            candidates = (
                list(made_inputs(model.graph, self._settings.seed)) if inputs is None else [inputs]
            )
        except UsageError as error:
            self.leave_out(f"{error}; give it --inputs")
            return None
        run = first_run(
            model, candidates, self._runners.references, inputs is not None, self._settings.seed
        )
        if isinstance(run, str):
            if inputs is None:
                self.leave_out(
                    f"it does not run on made-up inputs, so give it --inputs ({_short(run)})"
                )
            else:
                self.leave_out(f"no reference runs it ({_short(run)})")
            return None
        self._fields["reference"] = run.runner.title
        if inputs is None:
            made = {name: t for name, t in run.whole.feeds.items() if name not in run.noise}
            self._fields["made_inputs"] = [f"{name} {typed(*t[:2])}" for name, t in made.items()]
        return run

    def _held_to(self, expected: Values, run: ReferenceRun) -> ReferenceRun:
        """Return a run that gives what is expected, or else the one that was given."""
        self._say("comparing with the expected outputs")
        for name in expected.keys() & random_outputs(run):
            self._note(
                "remarks", f"{name} depends on random numbers, so --expected is no guide to it"
            )
            expected = {key: tensor for key, tensor in expected.items() if key != name}
        expected = {name: t for name, t in expected.items() if name in run.whole.wanted}
        found = unexpected(expected, run.whole.wanted)
        wrong = beyond_rounding(found, run)
        for each in (each for each in differences(expected, run.whole.wanted) if each not in found):
            self._note("remarks", f"against --expected, {_described(each)}; that is within 2%")
        for each in (each for each in found if each not in wrong):
            self._note(
                "not_pinned_down",
                f"against --expected, {_described(each)}; rounding can explain it",
            )
        if not wrong:
            self._is_as_expected = bool(expected) and not found
            if self._is_as_expected:
                self._fields["reference"] = (
                    f"the expected outputs, which {run.runner.title} gives too"
                )
            return run
        tried = [run.runner.title]
        for runner in (*self._runners.references, *self._runners.tested):
            got = None if runner.title in tried else runner.run(run.whole.model, run.whole.feeds)
            if got is None or isinstance(got, BackendError):
                continue
            tried.append(runner.title)
            still = {each.output for each in unexpected(expected, got)}
            if not still:
                self._is_as_expected = True
                self._fields["reference"] = f"the expected outputs, which {runner.title} gives too"
                return run._replace(runner=runner, whole=run.whole._replace(wanted=got))
            wrong = [each for each in wrong if each.output in still]
        if wrong and self._has_one_answer(run, [each.output for each in wrong]):
            self._fields |= {"wrong_exports": list(map(_described, wrong)), "runtimes": tried}
        else:
            for each in found:
                self._note("differences", f"{run.runner.title}: {_described(each)}")
        return run

    def _has_one_answer(self, run: ReferenceRun, outputs: list[str]) -> bool:
        """Or else the export may be right: the runtimes are wrong, or are free to differ."""
        if (cutter := self._cutter_for(run)) is None:
            return True
        sources, backend = cutter.sources_of(outputs), self._runners.tested[-1]
        doubts = list(audit(cutter, sources))
        for doubt in doubts:
            alone = cutter.piece([doubt.position], Style(False))
            if doubt.is_wrong and (found := failing_case(alone, backend)):
                self.faults.append(Fault(found, backend.mode, GuiltyPasses()))
            else:
                self._note("not_pinned_down", doubt.text)
        if why := open_result((cutter.nodes[at] for at in sources), cutter.values):
            self._note("not_pinned_down", why)
        return not (doubts or why)

    def _cutter_for(self, run: ReferenceRun) -> Cutter | None:
        if self._cutter is None or self._cutter.model is not run.whole.model:
            self._say("reading the reference's inner values")
            cutter = Cutter(run.whole.model, run.whole.feeds)
            values = run.runner.run(cutter.showing(cutter.nodes), run.whole.feeds)
            if isinstance(values, BackendError):
                why = (
                    f"{run.runner.title} does not show the inner values ({_short(values.message)})"
                )
                self._note("not_pinned_down", why)
                return None
            cutter.learn(values)
            self._cutter = cutter
        return self._cutter

    def _compare(self, sides: Sides, run: ReferenceRun, others: list[onnx.ModelProto]) -> None:
        title, whole = sides.backend.title, run.whole
        self._say(f"running the whole model on {title}")
        symptom = sides.symptom(whole)
        if isinstance(symptom, BackendError) and not is_telling(symptom):
            self.leave_out(f"{title} {_failure(symptom)}")
            return
        # Where the model magnifies rounding, its outputs can hide a fault, but its parts cannot.
        real = symptom if isinstance(symptom, BackendError) else beyond_rounding(symptom, run)
        is_gross = isinstance(symptom, BackendError) or any(d.size > GROSS for d in symptom)
        if real or is_gross:
            for text in _texts(real or symptom):
                self._note("differences", f"{title}: {text}")
        for model in (
            others if real and not run.noise else ()
        ):  # the nodes inside a function can be cut too
            if is_telling(sides.symptom(whole._replace(model=model))):
                run = run._replace(whole=whole._replace(model=model))
        before = len(self.faults)
        if symptom and (cutter := self._cutter_for(run)):
            self._pin_down(cutter, sides, run.whole, real)
        if not real and len(self.faults) == before:
            self.agreeing += 1
            if is_gross:
                why = "the model magnifies rounding by as much, and no part of it differs by itself"
                self._note("not_pinned_down", why)
        off = tuple(
            dict.fromkeys(p for each in self.faults[before:] for p in each.guilt.switched_off)
        )
        if off and (setting := self._settings.spec.setting):
            self._say("trying the setting on the whole model")
            rest = sides.symptom(whole, without=off)
            if not isinstance(rest, BackendError) and not beyond_rounding(rest, run):
                self._fields["setting"] = setting(off)

    def _pin_down(self, cutter: Cutter, sides: Sides, whole: Piece, symptom: Symptom) -> None:
        """Without a symptom, only runs of neighbouring nodes are tried."""
        left, after = tuple(range(len(cutter.nodes))), -1
        for round_ in range(_MOST_ROUNDS):
            reducer = Reducer(cutter, sides, symptom, self._say)
            reduced = reducer.nearby(left, after) if left else None
            after = min(reduced.kept) if reduced else len(cutter.nodes)
            reduced = reduced or (reducer.anywhere(left) if symptom else None)
            if reduced is None and (round_ or not symptom):
                return
            all_of_it = whole._replace(nodes=tuple(cutter.nodes))
            reduced = reduced or Reduced(left, Style(), all_of_it, symptom, is_minimal=False)
            found = blame(cutter, reduced, sides, lambda piece: self._trusts(sides, piece))
            if not isinstance(found, str):
                self.faults.append(Fault(found, sides.backend.mode, self._guilt(found, sides)))
            elif symptom:
                names = node_names([name_of(node) for node in reduced.piece.nodes])
                self._note("not_pinned_down", f"a difference arises in {names}, but {found}")
            left = tuple(sorted({*left} - {*reduced.kept}))
            if symptom:
                self._say("looking for a further difference")
                is_over = not (left and reduced.is_minimal)
                symptom = [] if is_over else sides.symptom(cutter.piece(left, Style()), GROSS)
                if not is_telling(symptom):
                    return

    def _trusts(self, sides: Sides, piece: Piece) -> bool:
        runners = self._runners
        if self._is_as_expected or sides.reference.supervisor is sides.backend.supervisor:
            return True
        # A previous build may have had a fault that is mended now.
        if len(piece.nodes) > 1 and sides.reference != runners.previous:
            return True  # the backend agrees on each node alone, so it contradicts itself
        got = runners.second_opinion.run(piece.model, piece.feeds)
        is_second = sides.reference != runners.second_opinion
        return (
            is_second and not isinstance(got, BackendError) and not differences(piece.wanted, got)
        )

    def _guilt(self, found: ByTheOracle | ByTheReference, sides: Sides) -> GuiltyPasses:
        backend, spec = sides.backend, self._settings.spec
        if spec.setting is None or backend != self._runners.tested[-1]:
            return GuiltyPasses()
        self._say("looking for the guilty pass")
        if isinstance(found, ByTheOracle):
            return guilty_passes_of_case(found.case, backend.supervisor, spec)
        return guilty_passes(
            backend.supervisor.passes(backend.mode),
            spec.pass_groups,
            lambda without: not sides.symptom(found.piece, GROSS, without),
        )


def _short(message: str) -> str:
    return shortened(" ".join(message.split()))


def _described(difference: Difference) -> str:
    return f"the output {difference.output} {difference.text}"


def _failure(error: BackendError) -> str:
    did = {
        ErrorKind.UNSUPPORTED: "does not support it",
        ErrorKind.CRASHED: "crashes",
        ErrorKind.TIMED_OUT: "takes too long",
    }
    return f"{did.get(error.kind, 'fails to load or run it')} ({_short(error.message)})"


def _texts(symptom: Symptom) -> list[str]:
    return (
        [_failure(symptom)] if isinstance(symptom, BackendError) else list(map(_described, symptom))
    )
