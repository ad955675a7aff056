"""Run a failed case again, to learn what it takes to make it fail."""

import copy
import re
import time
from collections.abc import Callable
from typing import NamedTuple, Self, TypeAlias

from refops_conformance.evaluate.expectation import Returns
from refops_conformance.evaluate.lowering import lower
from refops_conformance.evaluate.notation import is_subscript
from refops_conformance.evaluate.trial import Judged, like_mode, pin_of, run_and_judge, under_test
from refops_conformance.evaluate.verdict import FATAL, Verdict
from refops_conformance.graph import Case
from refops_conformance.graph.tensors import ALL_DTYPES, DTYPES, NARROW
from refops_conformance.isolation.supervisor import Supervisor
from refops_conformance.spec.builder import GraphBuilder
from refops_conformance.triage.fewer_nodes import fewer_nodes, isolated
from refops_conformance.triage.moves import all_moves, retyped
from refops_conformance.triage.shrink import EvaluatedCase, Moves, shrink, size_in_bytes
from refops_conformance.triage.traits import case_dtype

_TRIES = 700
_FEW_TRIES, _BOLDEST = 80, 6
_MOST_RESTART_COST = 6
_SECONDS_FOR_A_HANG = 1.0  # while shrinking; the result is confirmed with the full timeout
_RUNS_AGAINST_CHANCE = 100
_LARGE_BYTES = 50_000


class Example(NamedTuple):
    """A case, and how the backend failed on it."""

    evaluated: EvaluatedCase
    judged: Judged


# Says of a shrinker's start and a candidate that fails likewise whether it may take its place.
Guard: TypeAlias = Callable[[Example, Example], bool]


class Rerunner:
    """A backend process that is kept for experiments."""

    def __init__(self, supervisor: Supervisor, deadline: float, is_slow: bool = False) -> None:
        self.is_slow = is_slow
        self._supervisor = supervisor
        self._deadline = deadline
        self._guard: Guard = lambda _start, _candidate: True
        self.cost_of = supervisor.cost_of

    def guarded(self, guard: Guard) -> Self:
        other = copy.copy(self)
        other._guard = guard
        return other

    @property
    def modes(self) -> tuple[str, ...]:
        return under_test(self._supervisor.hello.modes)

    def mode_like(self, mode: str) -> str:
        return like_mode(mode, self.modes)

    @property
    def megabytes(self) -> float:
        return self._supervisor.megabytes

    def run(
        self, evaluated: EvaluatedCase, modes: tuple[str, ...], timeout: float | None = None
    ) -> Judged:
        return run_and_judge(
            self._supervisor, evaluated.case, evaluated.expectation, modes, timeout
        )

    def repeat(self, example: Example, times: int, new_process: bool = False) -> list[Judged]:
        """Run the case some times, and return those that failed as before."""
        runs = []
        for _ in range(times):
            if new_process:
                self._supervisor.renew()
            runs.append(self.run(example.evaluated, example.judged.modes[:1]))
        return [run for run in runs if run.verdict.kind is example.judged.verdict.kind]

    def never_varies(self, example: Example) -> bool:
        """Return whether the case gives the same wrong answer again, and in a new process too."""
        judged = example.judged
        return (
            not judged.varied
            and judged.verdict not in FATAL
            and all(
                [run.outcome for run in self.repeat(example, 1, new_process)] == [judged.outcome]
                for new_process in (False, False, False, True)
            )
        )

    def always_alike(self, example: Example, earlier_cases: tuple[Case, ...]) -> bool:
        """Return whether it fails in just this way very many times, whatever ran before it."""
        evaluated, judged = example
        first, mode = pin_of(evaluated.expectation, judged), judged.modes[:1]
        for turn in range(3 if self.cost_of(judged.outcome) >= 1 else _RUNS_AGAINST_CHANCE):
            if turn % 10 == 0:
                self.renew_if_cheap()
            elif turn % 2 and earlier_cases:
                self.run(EvaluatedCase.of(earlier_cases[turn // 2 % len(earlier_cases)]), mode)
            if pin_of(evaluated.expectation, self.run(evaluated, mode)) != first:
                return False
        return True

    def renew(self) -> None:
        """Leave behind whatever the experiments so far have damaged."""
        self._supervisor.renew()

    def renew_if_cheap(self) -> None:
        self._supervisor.renew_if_cheap()

    def restart(self) -> None:
        self._supervisor.stop()

    def tries_for(self, example: Example) -> int:
        """Return how many runs to spend on a failure that does not always show."""
        if example.judged.verdict is Verdict.TIMEOUT:
            return 1
        is_costly = size_in_bytes(example.evaluated.case) > _LARGE_BYTES
        return 3 if is_costly or example.judged.verdict in FATAL else 25

    def shrunk(
        self,
        example: Example,
        tries: int = 1,
        keep: frozenset[str] = frozenset(),
        briefly: bool = False,
        budget: int | None = None,
        moves: Moves = all_moves,
    ) -> Example:
        """`tries` is how often a candidate must pass before it counts as passing.

        `briefly` spares a slow backend all but the boldest candidates.
        """
        start, judged = example
        if not isinstance(start.expectation, Returns) or start.case.graph.is_huge:
            return example
        timeout = None
        if judged.verdict is Verdict.TIMEOUT or size_in_bytes(start.case) < _LARGE_BYTES:
            timeout = min(self._supervisor.limits.timeout, _SECONDS_FOR_A_HANG)
        best, restart_cost = example, 0.0
        # Past the time limit, a failure still gets a moment to become readable.
        deadline = max(self._deadline, time.time() + 1)

        def still_fails(candidate: EvaluatedCase) -> bool | None:
            nonlocal best, restart_cost
            for _ in range(tries):
                if restart_cost >= _MOST_RESTART_COST or time.time() > deadline:
                    return None
                result = self.run(candidate, judged.modes[:1], timeout)
                restart_cost += self.cost_of(result.outcome)
                if _same_failure(best, result) and self._guard(example, Example(candidate, result)):
                    best = Example(candidate, result)
                    return True
            return False

        if budget is None:
            budget = (_BOLDEST if briefly else _FEW_TRIES) if self.is_slow else _TRIES
        shrink(start, still_fails, budget, keep, moves)
        return Example(best.evaluated, best.judged._replace(modes=judged.modes))

    def with_fewer_nodes(self, example: Example) -> Example:
        budget = _FEW_TRIES // 2 if self.is_slow else _FEW_TRIES * 2
        return self.shrunk(example, budget=budget, moves=fewer_nodes)

    def shrunk_before_lowering(self, origin: Case, judged: Judged) -> Case:
        """Return the plainest case in the dialect of `origin` whose ONNX nodes fail in this way."""

        def still_fails(candidate: EvaluatedCase) -> bool | None:
            if not any(map(is_subscript, candidate.case.graph.nodes)):
                return False
            lowered = EvaluatedCase.of(lower(candidate.case))
            if not isinstance(lowered.expectation, Returns):
                return False
            return self.run(lowered, judged.modes[:1]).verdict.kind is judged.verdict.kind

        if self.cost_of(judged.outcome) >= 1 or time.time() > self._deadline:
            return origin
        return shrink(
            EvaluatedCase.of(origin), still_fails, _BOLDEST if self.is_slow else _FEW_TRIES
        ).case

    def alone_with_open_dims(self, example: Example) -> Example | None:
        """A neighbour may matter only in that the runtime cannot infer the shape it gives."""
        evaluated, judged = example
        for builder in isolated(GraphBuilder.of(evaluated.case), evaluated.values, open_dims=True):
            candidate = Example(EvaluatedCase.of(builder.case()), judged)
            if "open_dims" in candidate.evaluated.traits and (failed := self.repeat(candidate, 1)):
                return self.shrunk(candidate._replace(judged=failed[0]))
        return None

    def fails_in_one_node(self, example: Example, op: str) -> bool:
        """Return whether a node of this operator goes wrong alone too, on what it is given here."""
        evaluated, judged = example
        for open_dims in (False, True):
            for builder in isolated(GraphBuilder.of(evaluated.case), evaluated.values, open_dims):
                if builder.nodes[0].op == op:
                    verdict = self.run(EvaluatedCase.of(builder.case()), judged.modes[:1]).verdict
                    if verdict not in (Verdict.PASS, Verdict.UNSUPPORTED):
                        return True
        return False

    def after_earlier(self, example: Example, earlier_cases: tuple[Case, ...]) -> Example | None:
        """Find few earlier runs after which the case fails in a new process."""
        case = example.evaluated.case
        first = tuple(other for other in earlier_cases if other.graph == case.graph)[:1]

        def after(earlier: tuple[Case, ...]) -> Example | None:
            candidate = example._replace(evaluated=EvaluatedCase.of(case._replace(earlier=earlier)))
            return candidate if earlier and self.repeat(candidate, 1, new_process=True) else None

        found = after(first) or after(earlier_cases[-1:]) or after(earlier_cases)
        while found and len(earlier := found.evaluated.case.earlier) > 1:
            middle = len(earlier) // 2
            if not (shorter := after(earlier[middle:]) or after(earlier[:middle])):
                break
            found = shorter
        # A fault that comes and goes could have failed by chance, so ask again, and for a pass.
        if not found or not self.repeat(found, 1, new_process=True):
            return None
        return None if self.repeat(example, 1, new_process=True) else found

    def failing_modes(self, example: Example) -> tuple[str, ...]:
        """Each mode runs apart, since a crash in one ends the process."""
        evaluated, judged = example
        return tuple(
            mode
            for mode in self.modes
            if mode == judged.modes[0]
            or self.run(evaluated, (mode,)).verdict.kind is judged.verdict.kind
        )

    def failing_dtypes(self, example: Example) -> frozenset[str]:
        """Return the dtypes in which the case fails, or none if the dtype does not matter."""
        evaluated, judged = example
        own = case_dtype(evaluated.case.graph)
        # Of a refusal in another dtype there is no telling whether it is new.
        is_costly = self.cost_of(judged.outcome) >= 1 or judged.verdict is Verdict.UNSUPPORTED
        if is_costly or size_in_bytes(evaluated.case) > _LARGE_BYTES:
            return frozenset() if own == "float32" else frozenset({own})

        def fails_in(dtype: str) -> bool | None:
            """None if the dtype says nothing: the case is not valid in it, or not supported."""
            builders = retyped(GraphBuilder.of(evaluated.case), own, dtype)
            others = [EvaluatedCase.of(builder.case()) for builder in builders]
            valid = [other for other in others if isinstance(other.expectation, Returns)]
            kinds = {self.run(other, judged.modes[:1]).verdict.kind for other in valid}
            return judged.verdict.kind in kinds if kinds - {Verdict.UNSUPPORTED} else None

        if own == "float32" and fails_in("int32") is not False:
            return frozenset()
        # The narrow dtypes have kernels of their own, and a fault elsewhere says nothing of them.
        tried = ALL_DTYPES if own in NARROW else DTYPES
        return frozenset(dtype for dtype in tried if dtype == own or fails_in(dtype))


def _same_failure(example: Example, result: Judged) -> bool:
    kind = example.judged.verdict.kind
    if kind is Verdict.UNSUPPORTED:  # another message may be that of a limit which it always had
        return result.verdict is kind and _words(result) == _words(example.judged)
    # A wrong inner value can make the next node refuse; without that node it is a wrong answer.
    upstream = kind is Verdict.REJECTED_VALID and len(example.evaluated.case.graph.nodes) > 1
    return result.verdict.kind is kind or (upstream and result.verdict.kind is Verdict.WRONG_VALUES)


def _words(judged: Judged) -> set[str]:
    return set(re.findall(r"[A-Za-z]+", getattr(judged.outcome, "message", "")))
