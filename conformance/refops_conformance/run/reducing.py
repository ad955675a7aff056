"""Cut a large graph that fails down to the nodes that it needs.

A graph of twenty nodes has the traits of many a known fault by chance, and would be put down to it.
"""

from refops_conformance.evaluate.pins import Standing
from refops_conformance.run.tally import Failures
from refops_conformance.triage.causes import Failure, signature_of
from refops_conformance.triage.confirm import Example, Rerunner
from refops_conformance.triage.shrink import EvaluatedCase


def reduced(failures: Failures, rerunner: Rerunner) -> Failures:
    """One that has a past stays as it is, since it is compared with that, and not by traits."""
    merged: Failures = {}
    for failure in failures.values():
        is_unseen = failure.comparison.standing in (Standing.UNSEEN, Standing.UNREVIEWED)
        small = _reduced(failure, rerunner) if is_unseen and not failure.judged.varied else failure
        key = small.signature, small.comparison
        if other := merged.get(key):
            positions, counted = other.positions + small.positions, other.counted + small.counted
            small = other._replace(positions=positions, counted=counted)
        merged[key] = small
    return merged


def _reduced(failure: Failure, rerunner: Rerunner) -> Failure:
    start = Example(EvaluatedCase.of(failure.case), failure.judged)
    (case, _, _, traits), judged = small = rerunner.with_fewer_nodes(start)
    rerunner.renew_if_cheap()
    if case == failure.case or not rerunner.repeat(small, 1):
        return failure
    return failure._replace(signature=signature_of(case, traits, judged), case=case, judged=judged)
