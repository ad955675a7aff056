"""Faults in the inlining of local functions."""

from planted.functions import Attributes, FunctionCall, bind_attributes
from planted.runtime import Hooks
from planted.script import Script
from planted.seventh_set.planting import plant


@plant(
    "GatherElements",
    lambda bind: Hooks(bind_attributes=bind),
    Script(
        """
        g (float[2,2] x, int64[2,2] at) => (float[2,2] z) {
            y = local.Pick <along = 1> (x, at)
            z = local.Pick(y, at)
        }
        """,
        "Pick <along: int = 0> (a, i) => (b) { b = GatherElements <axis: int = @along> (a, i) }",
        at=[[1, 0], [0, 0]],
    ),
)
def gather_elements_in_function_inherits_omitted_attribute(call: FunctionCall) -> Attributes:
    """Each call writes over the function's defaults, so one that omits a value gets the last."""
    key = (call.function.domain, call.function.name, call.function.overload)
    bound: Attributes = call.memory.setdefault(key, bind_attributes(call))
    bound.update((each.name, each) for each in call.node.attribute)
    return dict(bound)


@plant(
    "Transpose",
    lambda bind: Hooks(bind_attributes=bind),
    Script(
        """
        g (float[2,3,4] x, bool c) => (float[?,?,?] y) { y = local.Turn <order = [1, 0, 2]> (x, c) }
        """,
        """
        Turn <order> (a, wanted) => (b) {
            b = If(wanted) <
                then_branch = t () => (float[?,?,?] p) { p = Transpose <perm: ints = @order> (a) },
                else_branch = e () => (float[?,?,?] q) { q = Identity(a) }>
        }
        """,
        c=True,
    ),
)
def transpose_in_branch_of_function_loses_attribute(call: FunctionCall) -> Attributes:
    """Attributes that no node of a function refers to are dropped, without a look into bodies."""
    used = {each.ref_attr_name for node in call.function.node for each in node.attribute}
    return {name: value for name, value in bind_attributes(call).items() if name in used}
