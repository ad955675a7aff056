"""A run of either kind: of the suites, or of a user's model."""

import time
from collections.abc import Callable
from contextlib import closing

from refops_conformance.results import Result
from refops_conformance.run.baselines import stale_candidates
from refops_conformance.run.coordinator import Progress
from refops_conformance.run.plan import plan
from refops_conformance.run.recorder import Recorder
from refops_conformance.run.session import Session
from refops_conformance.run.settings import Settings


def run(
    settings: Settings,
    on_progress: Callable[[Progress], None] = lambda _: None,
    recorder: Recorder | None = None,
) -> Result:
    started = time.time()
    with closing(Session(settings)) as session:
        if settings.model is not None:
            from refops_conformance.run.model_check import ModelCheck  # late: it imports onnx

            return ModelCheck(session, on_progress, started).result(recorder)
        may_be_stale = stale_candidates(session.settings, session.baseline)
        return session.check(plan(session.settings), on_progress, may_be_stale, recorder, started)
