"""Compare what a backend did with what the specification asks."""

from enum import StrEnum

import numpy as np

from refops_conformance.evaluate.expectation import Expectation, Invalid, Returns
from refops_conformance.graph import (
    INFERRED,
    BackendError,
    ErrorKind,
    Nondeterministic,
    Outcome,
    Port,
    Tensor,
)
from refops_conformance.graph.huge import checksums, is_abridged
from refops_conformance.graph.tensors import ALL_FLOATS, ALL_INTEGERS, COMPLEX, Array, to_array


class Verdict(StrEnum):
    """In order of severity."""

    UNSUPPORTED = "unsupported"
    PASS = "pass"
    DISPUTED = "disputed"
    ACCEPTED_INVALID = "accepted_invalid"
    WRONG_VALUES = "wrong_values"
    WRONG_SHAPE = "wrong_shape"
    WRONG_DTYPE = "wrong_dtype"
    MUTATED_INPUT = "mutated_input"
    REJECTED_VALID = "rejected_valid"
    LEAK = "leak"  # of a run, never of one case
    TIMEOUT = "timeout"
    CRASH = "crash"

    @property
    def kind(self) -> "Verdict":
        """One slip in an index gives a wrong shape here and wrong values there."""
        return Verdict.WRONG_VALUES if self is Verdict.WRONG_SHAPE else self

    @property
    def is_silent(self) -> bool:
        """Whether the user of a runtime would get a wrong answer, and no sign of it."""
        return self in (Verdict.WRONG_VALUES, Verdict.WRONG_SHAPE, Verdict.WRONG_DTYPE)


SEVERITY = {verdict: rank for rank, verdict in enumerate(Verdict)}
FATAL = (Verdict.TIMEOUT, Verdict.CRASH)

_OF_ERROR = {
    ErrorKind.UNSUPPORTED: Verdict.UNSUPPORTED,
    ErrorKind.NOT_ASKED: Verdict.UNSUPPORTED,
    ErrorKind.RAISED: Verdict.REJECTED_VALID,
    ErrorKind.MALFORMED: Verdict.WRONG_SHAPE,
    ErrorKind.MUTATED: Verdict.MUTATED_INPUT,
    ErrorKind.CRASHED: Verdict.CRASH,
    ErrorKind.TIMED_OUT: Verdict.TIMEOUT,
}


def judge(expectation: Expectation, outcome: Outcome) -> Verdict:
    """An unspecified case can only crash, time out or be unsupported; the rest passes."""
    if isinstance(outcome, Nondeterministic):
        return judge(expectation, worst_run(expectation, outcome))
    if isinstance(outcome, BackendError):
        verdict = _OF_ERROR[outcome.kind]
        if isinstance(expectation, Returns) or verdict in (*FATAL, Verdict.UNSUPPORTED):
            return verdict
        if verdict is Verdict.REJECTED_VALID:
            return Verdict.PASS
    if isinstance(expectation, Invalid):
        return Verdict.ACCEPTED_INVALID
    if not isinstance(expectation, Returns):
        return Verdict.PASS
    assert not isinstance(outcome, BackendError)
    if len(outcome) != len(expectation.outputs):
        return Verdict.WRONG_SHAPE
    if expectation.disputed and outcome == expectation.disputed:
        return Verdict.DISPUTED
    return max(compare_outputs(expectation, outcome), key=SEVERITY.__getitem__)


def worst_run(expectation: Expectation, outcome: Outcome) -> Outcome:
    if not isinstance(outcome, Nondeterministic):
        return outcome
    return max(outcome, key=lambda run: SEVERITY[judge(expectation, run)])


def compare_outputs(expectation: Returns, outputs: tuple[Tensor, ...]) -> list[Verdict]:
    tolerances = expectation.tolerance or (None,) * len(outputs)
    return list(map(compare, expectation.outputs, outputs, tolerances))


def compare(expected: Tensor, actual: Tensor, tolerance: Array | None = None) -> Verdict:
    """Name the coarsest difference."""
    if actual.dtype == INFERRED:
        dims = tuple(None if dim == -1 else dim for dim in actual.shape)
        return Verdict.PASS if Port("", "", dims).admits(expected) else Verdict.WRONG_SHAPE
    if actual.dtype != expected.dtype:
        return Verdict.WRONG_DTYPE
    if actual.shape != expected.shape:
        return Verdict.WRONG_SHAPE
    if actual.data != expected.data and differing(expected, actual, tolerance).any():
        return Verdict.WRONG_VALUES
    return Verdict.PASS


def differing(expected: Tensor, actual: Tensor, tolerance: Array | None = None) -> Array:
    """Return a flat mask of the elements that differ: not both NaN, and not within tolerance.

    Of an abridged tensor, it is a mask of the blocks.
    """
    if is_abridged(expected):
        return np.asarray(checksums(expected) != checksums(actual))
    wanted, got = to_array(expected).ravel(), to_array(actual).ravel()
    if expected.dtype == "string" or expected.dtype in ALL_INTEGERS:  # int4 has bits to spare
        wrong = np.asarray(wanted != got)
    elif expected.dtype in COMPLEX:
        parts = _other_bytes(wanted.view(wanted.real.dtype), got.view(got.real.dtype), True)
        wrong = parts[::2] | parts[1::2]
    else:
        wrong = _other_bytes(wanted, got, expected.dtype in ALL_FLOATS)
    if tolerance is not None:
        wide = np.complex128 if expected.dtype in COMPLEX else np.float64
        tolerance = tolerance.ravel()
        with np.errstate(all="ignore"):
            near = np.abs(wanted.astype(wide) - got.astype(wide)) <= tolerance
        wrong &= ~((tolerance > 0) & (near | np.isinf(tolerance)))
    return np.asarray(wrong)


def _other_bytes(wanted: Array, got: Array, is_float: bool) -> Array:
    bits = f"u{wanted.itemsize}"
    wrong = wanted.view(bits) != got.view(bits)
    with np.errstate(all="ignore"):
        return np.asarray(wrong & ~(np.isnan(wanted) & np.isnan(got)) if is_float else wrong)


def worst_output(expectation: Returns, outputs: tuple[Tensor, ...]) -> tuple[int, list[int]]:
    """Return its position, and where it is wrong if it has the right shape."""
    verdicts = compare_outputs(expectation, outputs)
    at = verdicts.index(max(verdicts, key=SEVERITY.__getitem__))
    if verdicts[at] is not Verdict.WRONG_VALUES:
        return at, []
    tolerance = expectation.tolerance[at] if expectation.tolerance else None
    wrong = np.flatnonzero(differing(expectation.outputs[at], outputs[at], tolerance))
    return at, wrong.tolist()
