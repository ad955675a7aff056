"""What an outcome means where a backend may know nothing of the narrow dtypes."""

from refops_conformance.graph import BackendError, ErrorKind, Graph, Nondeterministic, Outcome
from refops_conformance.graph.tensors import NARROW

NOT_PASSED = BackendError(
    ErrorKind.UNSUPPORTED, "refops passes no floats of 8 bits or packed dtypes to this backend"
)


def as_refusal(graph: Graph, outcome: Outcome) -> Outcome:
    """Return the outcome of a graph with narrow dtypes and declared outputs, for a user's backend.

    Code that never met them fails in any way, or hands back raw bytes or wider numbers. Only an
    answer in the dtype itself shows that it means to support them.
    """
    if isinstance(outcome, BackendError):
        is_refusal = outcome.kind in (ErrorKind.RAISED, ErrorKind.MALFORMED)
        return outcome._replace(kind=ErrorKind.UNSUPPORTED) if is_refusal else outcome
    if isinstance(outcome, Nondeterministic):
        return outcome
    for port, (dtype, *_) in zip(graph.outputs, outcome, strict=False):
        if port.dtype in NARROW and dtype != port.dtype:
            return BackendError(ErrorKind.UNSUPPORTED, f"it returns {port.dtype} as {dtype}")
    return outcome
