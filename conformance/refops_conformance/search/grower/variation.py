"""Grow a graph again with one thing changed."""

from refops_conformance.graph import Case, Node
from refops_conformance.graph.bodies import bodies_of
from refops_conformance.operators import SPELLINGS
from refops_conformance.search.grower.drafts import Draft, emit_changed
from refops_conformance.search.grower.growth import Growth
from refops_conformance.search.grower.start import begin
from refops_conformance.search.grower.steps import grow
from refops_conformance.spec.builder import Source, attributes_of, data_of
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import FORMS, Redraw


def varied(case: Case, random: Random) -> Growth:
    """The nodes that are no longer valid after the change are left out."""
    nodes, growth = case.graph.nodes, _like(case, random)
    names, odd = {name: name for name in ("", *growth.sources)}, random.pick(nodes)
    for node in nodes:
        if not names.keys() >= {*node.inputs}:
            continue
        own = node._replace(inputs=tuple(names[name] for name in node.inputs))
        if result := growth.attempt(_changed if node is odd else _same, own):
            is_part = len(node.outputs) > 1 and result not in growth.sources
            outputs = growth.maker(result).outputs if is_part else (result,)
            names.update(zip(node.outputs, outputs, strict=False))
            growth.keep(result)
        elif node is odd:
            raise Redraw
    return growth


def _like(case: Case, random: Random) -> Growth:
    """At times one tensor enters the graph in another way."""
    spellings = [SPELLINGS[node.op] for node in case.graph.nodes]
    drawable = [each for each in spellings if each.generator]
    if not drawable:
        raise Redraw
    growth = begin(random.pick(drawable), random, case.graph.opset)
    growth.adopt(case)
    if not growth.pool:
        raise Redraw
    if random.chance(25) and growth.opset >= 13:
        name = random.pick(list(growth.sources))
        tensor, form = growth.sources[name].tensor, random.pick(FORMS)
        is_open = form == "input" and name in growth.pool and random.chance(50)
        growth.sources[name] = Source(
            tensor, form, (None,) * len(tensor.shape) if is_open else None
        )
    return growth


def _same(growth: Growth, node: Node) -> str:
    return growth.add(node.op, *node.inputs, **attributes_of(node))


def _changed(growth: Growth, node: Node) -> str:
    """Change the node, put another after it, or leave it out."""
    style = growth.random.below(10)
    if style < 5 and not bodies_of(node):
        return emit_changed(growth, data_of(node), Draft.of(node))
    if style < 9:
        return grow(growth, value=growth.keep(_same(growth, node)))
    return data_of(node)
