"""Where a model's own arguments leave runtimes free to differ."""

from collections.abc import Mapping

from refops_conformance.evaluate.expectation import Expectation, Invalid, Returns
from refops_conformance.evaluate.notation import call_lines
from refops_conformance.graph import Case
from refops_conformance.models.pattern import ModelNode
from refops_conformance.operators.shared.spans import DISPUTE, DISPUTED_RULE
from refops_conformance.spec.record import Role

Answers = Mapping[Case, Expectation]


def warnings_for(call: ModelNode, own: Answers, swept: Answers) -> list[str]:
    """`own` are the cases with the model's shapes and indices, and `swept` the others."""
    # A drawn argument may be one that the model never computes.
    grounds = _without_unfit_lengths(swept) if call.has_fixed_arguments else {}
    return _unread(call) + _corners({**own, **grounds})


def _without_unfit_lengths(swept: Answers) -> Answers:
    """Leave out those that have no answer only since a drawn length does not fit an argument."""
    some_fit = any(isinstance(answer, Returns) for answer in swept.values())
    return {
        case: answer
        for case, answer in swept.items()
        if isinstance(answer, Returns) or not (some_fit or answer.rule.endswith("/index"))
    }


def _unread(call: ModelNode) -> list[str]:
    return [
        f"not read: the constant {name} is missing, too long or of a rare dtype, "
        "so generated values took its place"
        for name, operand in call.by_name.items()
        if operand.form != "input"
        and not operand.value
        and call.role(name) is not Role.DATA
        and operand.dtype != "bool"
    ]


def _corners(answers: Answers) -> list[str]:
    """Return one for each corner in which runtimes may differ, with the first case that has it."""
    found: dict[str, str] = {}
    for case, answer in answers.items():
        if not isinstance(answer, Returns):
            kind = "invalid" if isinstance(answer, Invalid) else "unspecified"
            rule, text = answer.rule, f"{kind}: {answer.message}"
        elif answer.disputed:
            rule, text = DISPUTED_RULE, f"disputed: {DISPUTE}"
        else:
            continue
        if rule not in found:
            found[rule] = f"{text}, as in {call_lines(case)[0]}"
    return list(found.values())
