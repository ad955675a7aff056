"""What the sets of graph faults share: their decorators, and queries and edits of a graph."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from planted.fault import Fault, Part, Planter
from planted.graph import Graph, Node, Shape, Site
from planted.inference import FULLER_RULES
from planted.kernels.slice import positions
from planted.passes import Rewrite
from planted.runtime import Hooks
from planted.script import Script
from planted.shapes import SHAPE_RULES, ShapeRule, constant_cuts, propagate_shapes
from planted.witness import Value

RESHAPES = ("Reshape", "Flatten", "Squeeze", "Unsqueeze")
MOVERS = (*RESHAPES, "Transpose", "Slice", "Gather", "Expand", "Tile")
# The reference runtime, which judges witnesses, has no DequantizeLinear before opset 19.
_OPSET = 21


@dataclass(frozen=True)
class GraphPlanter:
    """Decorators for one set. A witness is one script, or the outputs of an expression."""

    set_name: str

    def plant(
        self,
        blamed: str,
        install: Callable[[Part], Hooks],
        *witness: Value | Script,
        opset: int = _OPSET,
    ) -> Callable[[Part], Fault]:
        def with_fuller_rules(part: Part) -> Hooks:
            hooks = install(part)
            return replace(hooks, shape_rules={**FULLER_RULES, **hooks.shape_rules})

        outputs = tuple(each for each in witness if not isinstance(each, Script))
        script = next((each for each in witness if isinstance(each, Script)), None)
        planter = Planter(self.set_name, "context")
        return planter.hooks(blamed, with_fuller_rules, script or outputs, opset)

    def rewrite(
        self, blamed: str, *witness: Value | Script, at: Sequence[str] = (), opset: int = _OPSET
    ) -> Callable[[Rewrite], Fault]:
        """Plant a rule for nodes of the blamed operator, or of those that `at` lists."""
        roots = at or [blamed]
        return self.plant(
            blamed, lambda f: Hooks(rewrites=dict.fromkeys(roots, f)), *witness, opset=opset
        )

    def shape_rule(
        self, blamed: str, *witness: Value | Script, at: str = ""
    ) -> Callable[[ShapeRule], Fault]:
        return self.plant(blamed, lambda f: Hooks(shape_rules={at or blamed: f}), *witness)


def producer_among(graph: Graph, name: str, ops: Sequence[str]) -> Node | None:
    return next((node for op in ops if (node := graph.producer(name, op))), None)


def is_private(graph: Graph, name: str) -> bool:
    """Say whether a value has one reader and is not an output."""
    return len(graph.consumers(name)) == 1 and name not in graph.outputs


def is_spare(site: Site) -> bool:
    """Say whether the first input of a node is an intermediate value that nothing else needs."""
    return site.source(0) == "computed" and is_private(site.graph, site.node.inputs[0])


def is_per_tensor(graph: Graph, node: Node) -> bool:
    return graph.shapes.get(node.inputs[1]) in ((), (1,))


def before_copies(body: Graph, name: str) -> str:
    while copy := body.producer(name, "Identity"):
        name = copy.inputs[0]
    return name


def shapes_in_body(graph: Graph, body: Graph) -> dict[str, Shape]:
    """Infer the shapes of a body ahead of its own compilation."""
    graph.share_with(body)
    propagate_shapes(body, SHAPE_RULES | FULLER_RULES)
    return body.shapes


def kept_positions(graph: Graph, node: Node) -> dict[int, range] | None:
    """Return what a Slice keeps of each axis that it changes, if all of that is known."""
    cuts = constant_cuts(graph, node)
    if cuts is None:
        return None
    kept = {}
    for cut in cuts:
        size = graph.shapes[node.inputs[0]][cut.axis]
        if size is None:
            return None
        if positions(size, cut) != range(size):
            kept[cut.axis] = positions(size, cut)
    return kept


def insert_on(graph: Graph, before: Node, like: Node, data: str) -> str:
    """Insert a copy of a node that reads other data, and return its output."""
    added = graph.insert_before(before, like.op, data, *like.inputs[1:], **like.attributes)
    added.opset = like.opset
    return added.output


def become_on(node: Node, like: Node, data: str) -> None:
    """Turn a node into a copy of another that reads other data."""
    node.become(like.op, data, *like.inputs[1:], **like.attributes)
