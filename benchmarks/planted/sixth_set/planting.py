"""The decorators of this set, and the queries that several of its modules share."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from planted.fault import Fault, Part, Planter
from planted.graph import Graph, Node
from planted.passes import Rewrite
from planted.runtime import Hooks
from planted.script import Script
from planted.shapes import ShapeRule
from planted.sixth_set.inference import FULLER_RULES
from planted.witness import Value

RESHAPES = ("Reshape", "Flatten", "Squeeze", "Unsqueeze")
_PLANTER = Planter("sixth_set", "context")
# The reference runtime, which judges witnesses, has no DequantizeLinear before opset 19.
_OPSET = 21


def plant(
    blamed: str, install: Callable[[Part], Hooks], *witness: Value | Script
) -> Callable[[Part], Fault]:
    """The witness is one script, or the outputs of an expression."""

    def with_fuller_rules(part: Part) -> Hooks:
        hooks = install(part)
        return replace(hooks, shape_rules={**FULLER_RULES, **hooks.shape_rules})

    outputs = tuple(each for each in witness if not isinstance(each, Script))
    script = next((each for each in witness if isinstance(each, Script)), None)
    return _PLANTER.hooks(blamed, with_fuller_rules, script or outputs, _OPSET)


def rewrite(
    blamed: str, *witness: Value | Script, at: Sequence[str] = ()
) -> Callable[[Rewrite], Fault]:
    """Plant a rule for nodes of the blamed operator, or of those that `at` lists."""
    return plant(blamed, lambda f: Hooks(rewrites=dict.fromkeys(at or [blamed], f)), *witness)


def shape_rule(blamed: str, *witness: Value | Script, at: str = "") -> Callable[[ShapeRule], Fault]:
    return plant(blamed, lambda f: Hooks(shape_rules={at or blamed: f}), *witness)


def producer_among(graph: Graph, name: str, ops: Sequence[str]) -> Node | None:
    return next((node for op in ops if (node := graph.producer(name, op))), None)


def is_private(graph: Graph, name: str) -> bool:
    """Say whether a value has one reader and is not an output."""
    return len(graph.consumers(name)) == 1 and name not in graph.outputs


def insert_on(graph: Graph, before: Node, like: Node, data: str) -> str:
    """Insert a copy of a node that reads other data, and return its output."""
    added = graph.insert_before(before, like.op, data, *like.inputs[1:], **like.attributes)
    added.opset = like.opset
    return added.output


def become_on(node: Node, like: Node, data: str) -> None:
    """Turn a node into a copy of another that reads other data."""
    node.become(like.op, data, *like.inputs[1:], **like.attributes)
