"""A worker that passes the memory limit little by little, through no one case's fault."""

import itertools
from collections.abc import Sequence

from refops_conformance.model import Case, Mishap, Trouble
from refops_conformance.triage.causes import Cause
from refops_conformance.triage.confirm import Bench, Example
from refops_conformance.triage.shrink import Studied, size_in_bytes
from refops_conformance.triage.signature import Signature
from refops_conformance.triage.traits import blamed_op
from refops_conformance.trial import Judged
from refops_conformance.verdict import Verdict

_LEAST_MEGABYTES = 0.01  # a call
_CALLS, _SPANS = 12, 3


def leak_of(bench: Bench, cases: Sequence[Case]) -> Cause | None:
    """Run one case again and again. A cache fills up and stops; a leak grows in every span."""
    for case in sorted(cases, key=size_in_bytes):
        studied, modes = Studied.of(case), bench.modes
        bench.forget()
        sizes = []
        for _ in range(_SPANS + 1):
            for _ in range(_CALLS):
                bench.run(studied, modes)
            sizes.append(bench.megabytes)
        growth = sorted((b - a) / _CALLS for a, b in itertools.pairwise(sizes))
        # A span that passed the limit ended in a new process, and so seems to shrink.
        rising = [each for each in growth if each > -_LEAST_MEGABYTES * 100]
        if len(rising) > 1 and rising[0] > _LEAST_MEGABYTES:
            said = f"memory grows from call to call, by about {rising[0]:.2g} MB each time"
            judged = Judged(Verdict.LEAK, modes, Trouble(Mishap.CRASHED, said), False)
            op = blamed_op(case.graph)
            signature = Signature(op, Verdict.LEAK, frozenset({op}))
            return Cause([signature], Example(studied, judged), verdicts={Verdict.LEAK})
    return None
