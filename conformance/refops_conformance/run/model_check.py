"""Check a user's model: all of it against a reference, and then its patterns against the oracle."""

import copy
import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import onnx

from refops_conformance.graph import UsageError
from refops_conformance.models.arrays import Values, needed_inputs, read_expected, read_inputs
from refops_conformance.models.blaming import ByTheOracle
from refops_conformance.models.inventory import Alike, PatternCases, fold
from refops_conformance.models.loading import (
    inlined,
    missing_data,
    read_model,
    read_weights,
    without_weights,
)
from refops_conformance.models.nodes import indexing_nodes
from refops_conformance.models.observing import NoRun, observe
from refops_conformance.models.protos import all_nodes
from refops_conformance.models.scope import CHECKED_IN_MODELS
from refops_conformance.results import WHOLE_MODEL, Result
from refops_conformance.run.coordinator import Progress
from refops_conformance.run.model_report import about_the_model
from refops_conformance.run.model_runners import MOST_SECONDS, ModelRunners
from refops_conformance.run.plan import Unit, selected_ops
from refops_conformance.run.recorder import Recorder
from refops_conformance.run.session import Session
from refops_conformance.run.whole_model import WholeRun
from refops_conformance.triage.traits import blamed_op

_WHOLE_SHARE = 0.7  # of the time limit; the rest is for the findings and the patterns


class ModelCheck:
    def __init__(
        self, session: Session, on_progress: Callable[[Progress], None], started: float
    ) -> None:
        """Read the files, and refuse what is wrong with them."""
        self._session, self._on_progress, self._started = session, on_progress, started
        self._settings = settings = session.settings
        self._deadline = started + (settings.time_limit or math.inf) * _WHOLE_SHARE
        if not settings.spec.takes_onnx:
            raise UsageError(f"{settings.backend} does not run ONNX, so it cannot check a model")
        self._ops = [op for op in selected_ops(settings) if op in CHECKED_IN_MODELS]
        if not self._ops:
            raise UsageError(f"a model has only ONNX's operators: {', '.join(CHECKED_IN_MODELS)}")
        session.supervisor.start()
        self._path = path = Path(settings.model or "")
        self._model = model = read_model(path)
        self._inputs = (
            None if settings.inputs is None else read_inputs(Path(settings.inputs), model.graph)
        )
        self._expected = (
            {} if settings.expected is None else read_expected(Path(settings.expected), model.graph)
        )
        if self._expected and self._inputs is None and needed_inputs(model.graph):
            raise UsageError(
                "--expected needs the inputs that gave those outputs; name them with --inputs"
            )
        if self._inputs is not None and (missing := missing_data(model, path.parent)):
            raise UsageError(f"--inputs runs the model, but {missing}")
        self._no_run = ""  # why its nodes could not be seen with the given inputs
        self._entries: list[PatternCases] = []  # that have had their turn, without their cases

    def result(self, recorder: Recorder | None) -> Result:
        light = without_weights(inlined(self._model, self._path), self._path.parent)
        nodes, patterns = sum(1 for _ in all_nodes(light.graph)), self._patterns(light)
        with ExitStack() as stack:
            runners = ModelRunners(self._session, stack, self._deadline)
            whole = WholeRun(
                self._settings, runners, lambda text: self._on_progress(Progress(0, 1, text))
            )
            units, count = self._units(whole, patterns), sum(each.most_parts for each in patterns)
            result = self._session.check(
                units, self._on_progress, (), recorder, self._started, count or 1
            )
        waiting = [each.pattern for each in patterns[len(self._entries) :]]
        return about_the_model(result, self._session, whole, nodes, self._entries, waiting)

    def _patterns(self, light: onnx.ModelProto) -> list[Alike]:
        uses = [use for use in indexing_nodes(light) if use.call.op in self._ops]
        if self._inputs is None:
            return fold(uses)
        model, seconds = (
            inlined(self._model, self._path),
            min(self._deadline - time.time(), MOST_SECONDS),
        )
        try:
            return fold(
                uses, observe(model, self._path.parent, self._inputs, uses, max(seconds, 0))
            )
        except NoRun as error:
            self._no_run = str(error)
            return fold(uses)

    def _units(self, whole: WholeRun, patterns: list[Alike]) -> Iterator[Unit]:
        self._run_whole(whole)
        if left_out := whole.summary(0).left_out:
            if self._no_run and not whole.summary(0).reference and time.time() < self._deadline:
                raise UsageError(
                    f"onnxruntime cannot run {self._path} on these inputs: {self._no_run}"
                )
            if not patterns:
                raise UsageError(
                    f"{self._path} has nothing to check. It was not run whole: {left_out}. "
                    "And none of its nodes is of an operator that is being checked"
                )
        for number, (blame, _, _) in enumerate(whole.faults):
            if isinstance(blame, ByTheOracle):
                yield Unit(blamed_op(blame.case.graph), f"{WHOLE_MODEL}.{number}", 0, (blame.case,))
        settings = self._settings
        # A slow backend gets the sweep of the next smaller profile.
        is_slow = settings.spec.is_slow and settings.profile == "standard"
        for each in patterns:
            pattern, parts = each.with_cases(
                "smoke" if is_slow else settings.profile, settings.seed
            )
            self._entries.append(PatternCases(pattern, [part._replace(cases=()) for part in parts]))
            yield from (Unit(pattern.op, part.family, 0, part.cases) for part in parts)

    def _run_whole(self, whole: WholeRun) -> None:
        model = _runnable(self._model, self._inputs or {})
        if self._settings.ops and not self._expected:
            whole.leave_out("--op asks for some of its operators only")
        elif not model.graph.output:
            whole.leave_out("none of its outputs is a tensor")
        elif why := read_weights(model, self._path.parent):
            whole.leave_out(why)
        else:
            flat = [inlined(model, self._path)] if model.functions else []
            whole.check([model, *flat], self._inputs, self._expected)


def _runnable(original: onnx.ModelProto, inputs: Values) -> onnx.ModelProto:
    """Return a copy without overridden defaults, and without outputs that are no tensors."""
    model = copy.deepcopy(original)
    graph = model.graph
    for tensor in [tensor for tensor in graph.initializer if tensor.name in inputs]:
        graph.initializer.remove(tensor)
    for port in [
        p for p in graph.output if p.type.WhichOneof("value") not in (None, "tensor_type")
    ]:
        graph.output.remove(port)
    return model
