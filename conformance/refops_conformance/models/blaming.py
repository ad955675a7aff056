"""Say whose fault a reduced piece of a model shows, if it is anybody's."""

import copy
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from onnx import numpy_helper

from refops_conformance.evaluate.expectation import Returns, expect
from refops_conformance.evaluate.trial import run_and_judge
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.graph import BackendError, Case, ErrorKind, Tensor, UsageError
from refops_conformance.graph.tensors import ALL_FLOATS, ALL_INTEGERS, to_array, to_tensor
from refops_conformance.models.arrays import Values
from refops_conformance.models.as_case import as_case
from refops_conformance.models.auditing import audit, excuse
from refops_conformance.models.cutting import Cutter, Piece, Style
from refops_conformance.models.distance import Difference, difference, differences, nudged
from refops_conformance.models.protos import stored_tensors
from refops_conformance.models.reducing import GROSS, Reduced, Sides, Symptom, is_telling
from refops_conformance.models.running import Runner

_MARGIN = 30  # by which a difference has to pass what nudged values make
_INDEX_DTYPES = ("int64", "int32", "bool", "string")


class ByTheOracle(NamedTuple):
    """The backend fails a case, which goes the way of any other."""

    piece: Piece
    case: Case
    holds_weights: bool


class ByTheReference(NamedTuple):
    """The oracle lacks an operator, and the backend is wrong by far more than any rounding."""

    piece: Piece
    symptom: Symptom
    holds_weights: bool


Blame: TypeAlias = ByTheOracle | ByTheReference | str  # or why it is nobody's


def blame(cutter: Cutter, reduced: Reduced, sides: Sides, trusts: Callable[[Piece], bool]) -> Blame:
    """`trusts` says whether the reference can stand in for the oracle on a piece."""
    piece, symptom = reduced.piece, reduced.symptom
    if not (reduced.is_minimal or isinstance(symptom, BackendError)):
        return "no few nodes show it, as is usual when rounding adds up"
    if found := failing_case(piece, sides.backend):
        return found
    for doubt in audit(cutter, reduced.kept):
        alone = cutter.piece([doubt.position], Style(has_stand_ins=False))
        return (doubt.is_wrong and failing_case(alone, sides.backend)) or doubt.text
    if reason := excuse(cutter, piece):
        return reason
    is_crash = isinstance(symptom, BackendError) and symptom.kind is ErrorKind.CRASHED
    if not (is_crash or trusts(piece)):
        return "refops has no oracle for such nodes, so either side may be right"
    for holds_weights in (False, True):
        tried = piece if holds_weights else _without_weights(piece)
        wanted = sides.reference.run(tried.model, tried.feeds)
        if not isinstance(wanted, BackendError):
            tried = tried._replace(wanted=wanted)
            if shown := _beyond_rounding(tried, sides):
                return ByTheReference(tried, shown, holds_weights)
    return "rounding can explain it"


def failing_case(piece: Piece, backend: Runner) -> ByTheOracle | None:
    for is_plain in (True, False):
        try:
            expectation = (case := as_case(piece, is_plain)) and expect(case)
        except UsageError:  # past the size limit
            return None
        if case and isinstance(expectation, Returns):
            modes, timeout = [backend.mode], backend.seconds_left()
            verdict = run_and_judge(backend.supervisor, case, expectation, modes, timeout).verdict
            if verdict not in (Verdict.PASS, Verdict.UNSUPPORTED, Verdict.DISPUTED):
                return ByTheOracle(piece, case, not is_plain)
    return None


def _beyond_rounding(piece: Piece, sides: Sides) -> Symptom:
    symptom = sides.symptom(piece, GROSS)
    if isinstance(symptom, BackendError) or not symptom:
        return symptom if is_telling(symptom) else []
    got = sides.backend.run(piece.model, piece.feeds)
    if isinstance(got, BackendError) or not differences(piece.wanted, got, GROSS):
        return []
    large = [d for d in symptom if not _is_one_step(piece.wanted[d.output], got[d.output])]
    return unexplained(large, piece.wanted, nudged_results(piece, sides.reference, 1))


def _is_one_step(wanted: Tensor, got: Tensor) -> bool:
    """A quantised kernel may round the other way."""
    if wanted[:2] != got[:2] or wanted.dtype not in ALL_INTEGERS or wanted.dtype in _INDEX_DTYPES:
        return False
    return bool(np.abs(to_array(wanted).astype(float) - to_array(got).astype(float)).max() <= 1)


def nudged_results(piece: Piece, reference: Runner, least_elements: int) -> Iterator[Values]:
    for model, feeds in nudged(piece.model, piece.feeds, least_elements):
        if not isinstance(result := reference.run(model, feeds), BackendError):
            yield result


def unexplained(
    found: list[Difference], wanted: Values, others: Iterator[Values]
) -> list[Difference]:
    """Leave out the differences that are not far larger than those of `others`."""
    while found and (other := next(others, None)):
        spread = {name: _spread(name, wanted[name], other[name]) for name, *_ in found}
        found = [each for each in found if each.size > _MARGIN * spread[each.output]]
    return found


def _spread(name: str, wanted: Tensor, other: Tensor) -> float:
    """A nudged exponent gives NaN, which no rounding would."""
    if wanted[:2] == other[:2] and wanted.dtype in ALL_FLOATS:
        other = to_tensor(np.where(np.isnan(to_array(other)), to_array(wanted), to_array(other)))
    found = difference(name, wanted, other)
    return found.size if found else 0


def _without_weights(piece: Piece) -> Piece:
    """Draw other values, of the same sign where all have one. Single numbers and indices stay."""
    random, model = np.random.default_rng(0), copy.deepcopy(piece.model)

    def drawn(tensor: Tensor) -> Tensor:
        if tensor.dtype in _INDEX_DTYPES or math.prod(tensor.shape) < 2:
            return tensor
        array = to_array(tensor)
        values = random.uniform(0.5, 1.5, array.shape) * (1 if tensor.dtype in ALL_FLOATS else 4)
        signs = (
            -1
            if (array <= 0).all()
            else 1
            if (array >= 0).all()
            else random.choice((-1, 1), array.shape)
        )
        return to_tensor((values * signs * array.any()).astype(array.dtype))

    for tensor in stored_tensors(model):
        if tensor.data_type:
            new = to_array(drawn(to_tensor(numpy_helper.to_array(tensor))))
            tensor.CopyFrom(numpy_helper.from_array(new, tensor.name))
    return piece._replace(model=model, feeds={name: drawn(t) for name, t in piece.feeds.items()})
