"""For the operators that only surround those under test, and so need no answer in their corners."""

from refops import UnspecifiedResult


def judged_if(op: str, holds: object, otherwise: str) -> None:
    if not holds:
        raise UnspecifiedResult(f"{op}/neighbour", f"{otherwise}, which is not judged", None)
