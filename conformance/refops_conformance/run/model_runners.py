"""The runtimes on which a whole model is run."""

import time
from contextlib import ExitStack, closing
from functools import cached_property

from refops_conformance.backends.builtin.onnxruntime import UNOPTIMISED
from refops_conformance.backends.optimised import CONTROL
from refops_conformance.evaluate.trial import under_test
from refops_conformance.isolation.supervisor import Supervisor
from refops_conformance.isolation.wire import LaunchSpec
from refops_conformance.models.running import Runner
from refops_conformance.run.session import Session

MOST_SECONDS = 600  # for one run
_MOST_SECONDS_IN_PYTHON = 60  # for onnx.reference, which is only a second opinion


class OutOfTime(Exception):
    pass


class ModelRunners:
    def __init__(self, session: Session, stack: ExitStack, deadline: float) -> None:
        self._session, self._stack, self._deadline = session, stack, deadline
        self._name, self._modes = session.settings.backend, session.supervisor.hello.modes

    def _seconds_left(self) -> float:
        if (left := self._deadline - time.time()) <= 0:
            raise OutOfTime
        return min(left, MOST_SECONDS)

    def _other(self, name: str, **options: str) -> Supervisor:
        supervisor = Supervisor(LaunchSpec(name, (*options.items(),)), self._session.limits)
        return self._stack.enter_context(closing(supervisor))

    @cached_property
    def tested(self) -> list[Runner]:
        """The backend in each mode, with its optimiser last."""
        return [
            Runner(
                f"{self._name} ({mode})" if mode else self._name,
                self._session.supervisor,
                mode,
                self._seconds_left,
            )
            for mode in under_test(self._modes)
        ]

    @cached_property
    def unoptimised(self) -> Runner:
        """The backend's own build, if it can run a model as it is."""
        for runner in (runner for runner in self.tested if runner.mode == UNOPTIMISED):
            return runner
        title = f"onnxruntime ({UNOPTIMISED})"
        if CONTROL in self._modes:
            return Runner(title, self._session.supervisor, CONTROL, self._seconds_left)
        return Runner(
            title, self._other("onnxruntime", optimiser="off"), UNOPTIMISED, self._seconds_left
        )

    @cached_property
    def previous(self) -> Runner | None:
        supervisor = self._session.previous
        if supervisor is None:
            return None
        return Runner(
            "the previous build", supervisor, supervisor.hello.modes[-1], self._seconds_left
        )

    @cached_property
    def second_opinion(self) -> Runner:
        def seconds_left() -> float:
            return min(self._seconds_left(), _MOST_SECONDS_IN_PYTHON)

        return Runner("onnx.reference", self._other("onnx-reference"), "", seconds_left)

    @property
    def references(self) -> list[Runner]:
        """In the order of preference."""
        return [*filter(None, [self.previous]), self.unoptimised, self.second_opinion]
