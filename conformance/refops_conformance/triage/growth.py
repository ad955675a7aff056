"""A worker that passes the memory limit little by little, through no one case's fault."""

import itertools
from collections.abc import Sequence

from refops_conformance.evaluate.trial import Judged
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.graph import BackendError, Case, ErrorKind
from refops_conformance.triage.causes import Cause
from refops_conformance.triage.confirm import Example, Rerunner
from refops_conformance.triage.shrink import EvaluatedCase, size_in_bytes
from refops_conformance.triage.signature import Signature
from refops_conformance.triage.traits import blamed_op

_LEAST_MEGABYTES = 0.01  # a call
_CALLS, _SPANS = 12, 3


def leak_of(rerunner: Rerunner, cases: Sequence[Case]) -> Cause | None:
    """Run one case again and again. A cache fills up and stops; a leak grows in every span."""
    for case in sorted(cases, key=size_in_bytes):
        evaluated, modes = EvaluatedCase.of(case), rerunner.modes
        rerunner.renew()
        sizes = []
        for _ in range(_SPANS + 1):
            for _ in range(_CALLS):
                rerunner.run(evaluated, modes)
            sizes.append(rerunner.megabytes)
        growth = sorted((b - a) / _CALLS for a, b in itertools.pairwise(sizes))
        # A span that passed the limit ended in a new process, and so seems to shrink.
        rising = [each for each in growth if each > -_LEAST_MEGABYTES * 100]
        if len(rising) > 1 and rising[0] > _LEAST_MEGABYTES:
            said = f"memory grows from call to call, by about {rising[0]:.2g} MB each time"
            judged = Judged(Verdict.LEAK, modes, BackendError(ErrorKind.CRASHED, said), False)
            op = blamed_op(case.graph)
            signature = Signature(op, Verdict.LEAK, frozenset({op}))
            return Cause([signature], Example(evaluated, judged), verdicts={Verdict.LEAK})
    return None
