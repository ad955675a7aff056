"""What a backend did instead of what, as the end of a sentence about an operator."""

import math

from refops_conformance.evaluate.expectation import Returns
from refops_conformance.evaluate.notation import element_texts, nested
from refops_conformance.evaluate.verdict import (
    Verdict,
    worst_output,
)
from refops_conformance.graph import INFERRED, BackendError, Nondeterministic, Tensor
from refops_conformance.graph.huge import is_abridged
from refops_conformance.triage.confirm import Example

SYMPTOMS = {
    Verdict.UNSUPPORTED: "is refused as unsupported",
    Verdict.PASS: "passes",
    Verdict.DISPUTED: "returns NumPy's answer, not the specification's",
    Verdict.ACCEPTED_INVALID: "returns a result, not an error",
    Verdict.WRONG_VALUES: "returns wrong values",
    Verdict.WRONG_SHAPE: "returns the wrong shape",
    Verdict.WRONG_DTYPE: "returns the wrong dtype",
    Verdict.MUTATED_INPUT: "changes its input in place",
    Verdict.REJECTED_VALID: "raises an error on valid input",
    Verdict.LEAK: "makes memory grow from call to call",
    Verdict.TIMEOUT: "hangs",
    Verdict.CRASH: "crashes the process",
}
_LONGEST_VALUES = 44


def symptom_of(example: Example) -> str:
    (_, expectation, _, _), (verdict, _, outcome, _) = example
    if isinstance(outcome, BackendError) and verdict is Verdict.WRONG_SHAPE:
        return "returns something other than arrays"
    if not isinstance(expectation, Returns) or isinstance(outcome, BackendError | Nondeterministic):
        return SYMPTOMS[verdict]
    if len(outcome) != len(expectation.outputs):
        return f"returns {len(outcome)} outputs, not {len(expectation.outputs)}"
    at, wrong = worst_output(expectation, outcome)
    expected, actual = expectation.outputs[at], outcome[at]
    if verdict is Verdict.WRONG_DTYPE:
        return f"returns {actual.dtype}, not {expected.dtype}"
    if verdict is Verdict.WRONG_SHAPE:
        return _shape(example, expected, actual)
    if verdict is Verdict.WRONG_VALUES and not is_abridged(expected):
        return _values(expected, actual, min(wrong, default=0))
    return SYMPTOMS[verdict]


def _shape(example: Example, expected: Tensor, actual: Tensor) -> str:
    got, due = (str(list(t.shape)).replace("-1", "?") for t in (actual, expected))
    if actual.dtype == INFERRED:
        return f"is inferred to have shape {got}, not {due}"
    node, *others = example.evaluated.case.graph.nodes
    data = example.evaluated.values[node.inputs[0]]
    is_cut = not others and node.op.endswith(("Slice", "getitem"))

    def amount(shape: tuple[int, ...]) -> str:
        size = math.prod(shape)
        if size and is_cut and shape == data.shape:
            return "the whole axis"
        return f"{size:,} element{'s' * (size > 1)}" if size else "nothing"

    if len(actual.shape) == len(expected.shape) == 1:
        return f"returns {amount(actual.shape)}, not {amount(expected.shape)}"
    return f"returns shape {got}, not {due}"


def _values(expected: Tensor, actual: Tensor, first: int) -> str:
    """Give all the values if they are short, or else the first that differs."""
    pair = (actual, expected)
    texts = []
    if math.prod(expected.shape) <= 4:
        texts.append(", not ".join(nested(element_texts(t), list(t.shape)) for t in pair))
    texts.append(" in place of ".join(element_texts(t, first, 1)[0] for t in pair))
    short = (f"returns {text}" for text in texts if len(text) <= _LONGEST_VALUES)
    return next(short, SYMPTOMS[Verdict.WRONG_VALUES])
