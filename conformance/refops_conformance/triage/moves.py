"""Every way in which the shrinker may change a case, the boldest first."""

import math
from collections.abc import Iterator

import numpy as np

from refops_conformance.draft import Draft, Source, data_sources, inputs_of
from refops_conformance.expectation.graph import OPERATORS
from refops_conformance.expectation.operator import Role
from refops_conformance.model import DEFAULT_OPSET, Case, Node, Tensor
from refops_conformance.suites.data import distinct
from refops_conformance.tensors import NUMPY_DTYPE, Array, to_array, to_tensor
from refops_conformance.triage.analyses import ANALYSES
from refops_conformance.triage.formulas import MOST_SHORT, Count, Formula, filled, formula_of
from refops_conformance.triage.site import Site, edited, other_lengths, resized
from refops_conformance.triage.traits import PLACEHOLDERS, case_dtype

_MOST_FILLS = 14
_SHORT_PERIOD = 127  # a prime, which every dtype of numbers holds


def moves(case: Case, values: dict[str, Array]) -> Iterator[Draft]:
    """The drafts need not be valid, or smaller; the shrinker checks."""
    draft = Draft.of(case)
    if draft.runs > 1:
        yield _changed(draft, runs=1)
    if len(draft.nodes) > 1:
        yield from _fewer_nodes(draft, values)
    yield from _plainer_forms(draft)
    yield from _unshared(draft)
    yield from _plainer_values(draft, case_dtype(case.graph))
    for node in draft.nodes:
        if node.op in ANALYSES:
            site = Site.of(node, values)
            shapes = {source.tensor.shape for source in data_sources(draft).values()}
            for edit in ANALYSES[node.op].edits(site, site.inputs["data"].shape in shapes):
                if candidate := edited(draft, site, edit):
                    yield candidate
    if len(draft.nodes) > 1:
        yield from _other_lengths(draft)


def _changed(draft: Draft, sources: dict[str, Source] | None = None, **fields: object) -> Draft:
    draft = draft.copy()
    draft.sources.update(sources or {})
    vars(draft).update(fields)
    return draft


def _given(draft: Draft, node: Node, source: Source) -> Draft:
    """Return the draft in which a node's value is handed in, not computed."""
    others = [other for other in draft.nodes if other is not node]
    return _changed(draft, {node.output: source}, nodes=others)


def isolated(draft: Draft, values: dict[str, Array], open_dims: bool = False) -> Iterator[Draft]:
    """Yield each node alone, with what other nodes computed for it as inputs."""
    for node in sorted(draft.nodes, key=lambda node: node.op not in ANALYSES):
        given = {
            name: Source(to_tensor(array), dims=(None,) * array.ndim if open_dims else None)
            for name in node.inputs
            if name and name not in draft.sources
            for array in [values[name]]
        }
        yield _changed(draft, given, nodes=[node], outputs=[node.output])


def _fewer_nodes(draft: Draft, values: dict[str, Array]) -> Iterator[Draft]:
    yield from isolated(draft, values)
    for node in draft.nodes:
        yield _changed(draft, outputs=[node.output])
    for dropped in draft.outputs if len(draft.outputs) > 1 else ():
        yield _changed(draft, outputs=[name for name in draft.outputs if name != dropped])
    for node in draft.nodes:
        if node.op == "onnx.Shape" and node.attributes:
            yield _replaced(draft, node, node._replace(attributes=()))
        if node.output not in draft.outputs:
            yield _given(draft, node, Source(to_tensor(values[node.output])))
            yield _given(draft, node, Source(to_tensor(values[node.output]), "initializer"))
        for name in inputs_of(node, Role.DATA):
            yield _bypassed(draft, node, name)
            if node.op not in PLACEHOLDERS:
                yield from (
                    _replaced(draft, node, Node(op, (name,), node.output)) for op in PLACEHOLDERS
                )
        if OPERATORS[node.op].is_variadic and len(node.inputs) > 2:
            for i in range(len(node.inputs)):
                fewer = node.inputs[:i] + node.inputs[i + 1 :]
                yield _replaced(draft, node, node._replace(inputs=fewer))


def _replaced(draft: Draft, node: Node, new: Node) -> Draft:
    return _changed(draft, nodes=[new if other is node else other for other in draft.nodes])


def _bypassed(draft: Draft, node: Node, name: str) -> Draft:
    def rename(old: str) -> str:
        return name if old == node.output else old

    nodes = [n._replace(inputs=tuple(map(rename, n.inputs))) for n in draft.nodes if n is not node]
    outputs = [new for new in map(rename, draft.outputs) if new not in draft.sources]
    return _changed(draft, nodes=nodes, outputs=outputs)


def _plainer_forms(draft: Draft) -> Iterator[Draft]:
    # The neighbours' own arguments, such as Squeeze's axes, are plainest as initializers.
    own = {name for node in draft.nodes if node.op in ANALYSES for name in node.inputs}
    own |= data_sources(draft).keys()
    plain = {
        name: Source(source.tensor, "input" if name in own else "initializer")
        for name, source in draft.sources.items()
    }
    yield _changed(draft, plain, opset=DEFAULT_OPSET)
    yield _changed(draft, opset=DEFAULT_OPSET)
    stored = {
        n: Source(s.tensor, "initializer") for n, s in draft.sources.items() if s.form == "node"
    }
    yield _changed(draft, stored)
    yield _changed(draft, {name: s._replace(dims=None) for name, s in draft.sources.items()})
    yield from (_changed(draft, {name: source}) for name, source in plain.items())


def _unshared(draft: Draft) -> Iterator[Draft]:
    """Give one use of a source a copy of its own."""
    uses = [name for node in draft.nodes for name in node.inputs]
    for node in draft.nodes:
        for position, name in enumerate(node.inputs):
            if name in draft.sources and uses.count(name) > 1:
                own = draft.new_name(OPERATORS[node.op].parameter(position))
                inputs = (*node.inputs[:position], own, *node.inputs[position + 1 :])
                changed = _replaced(draft, node, node._replace(inputs=inputs))
                yield _changed(changed, {own: draft.sources[name]})


def retyped(draft: Draft, old: str, new: str) -> Iterator[Draft]:
    """Yield the draft in another dtype: with plain values, then with its own."""
    data = {n: s for n, s in data_sources(draft).items() if s.tensor.dtype == old}
    yield _changed(draft, _refilled(data, new))
    if "string" not in (old, new):
        yield _changed(draft, {n: s._replace(tensor=_cast(s.tensor, new)) for n, s in data.items()})


def _cast(tensor: Tensor, dtype: str) -> Tensor:
    array = to_array(tensor)
    with np.errstate(all="ignore"):
        real = array.real if array.dtype.kind == "c" and "complex" not in dtype else array
        return to_tensor(real.astype(NUMPY_DTYPE[dtype]))


def _refilled(data: dict[str, Source], dtype: str | None = None) -> dict[str, Source]:
    refilled, first = {}, 1
    for name, source in data.items():
        tensor = distinct(dtype or source.tensor.dtype, source.tensor.shape, first)
        refilled[name] = source._replace(tensor=tensor)
        first += 10 * (to_array(tensor).size // 10 + 1)
    return refilled


def _plainer_values(draft: Draft, dtype: str) -> Iterator[Draft]:
    if dtype != "float32":
        yield from retyped(draft, dtype, "float32")
    data = data_sources(draft)
    refilled = _refilled(data)
    yield _changed(draft, refilled)
    yield _changed(draft, _refilled(dict(reversed(data.items()))))
    for name, source in data.items():
        if source == refilled[name]:
            continue
        yield _changed(draft, {name: refilled[name]})
        # One value everywhere, so that it survives whatever is cropped afterwards.
        array = to_array(source.tensor)
        flat = array.ravel()[:4096]
        kinds = {to_tensor(flat[i : i + 1]): i for i in np.flatnonzero(_is_unusual(flat))[:200]}
        for i in list(kinds.values())[:_MOST_FILLS]:
            uniform = to_tensor(np.broadcast_to(flat[i : i + 1].reshape(()), array.shape))
            yield _changed(draft, {name: source._replace(tensor=uniform)})


def _is_unusual(flat: Array) -> Array:
    if flat.dtype == object:
        return np.array([not text.startswith("s") for text in flat], bool)
    with np.errstate(all="ignore"):
        x = flat.astype(np.complex128)
        return np.asarray(~((x.real >= 1) & (x.real < 100) & (x == np.round(x))))


def _other_lengths(draft: Draft) -> Iterator[Draft]:
    """Resize one axis in all the data that has it, since neighbours often tie their shapes."""
    data = {name: to_array(source.tensor) for name, source in data_sources(draft).items()}
    axes = sorted({(axis, n) for array in data.values() for axis, n in enumerate(array.shape)})
    for axis, length in axes:
        for n in other_lengths(length):
            sources = {
                name: draft.sources[name].holding(to_tensor(resized(array, axis, n)))
                for name, array in data.items()
                if array.shape[axis : axis + 1] == (length,)
            }
            yield _changed(draft, sources)


def formula_moves(case: Case) -> Iterator[Draft]:
    """Give long tensors contents that a formula gives: all of them at once, then one by one."""
    draft = Draft.of(case)
    choices = {
        name: [
            source._replace(tensor=to_tensor(filled(formula, *source.tensor[:2])))
            for formula in _formulas_like(to_array(source.tensor))
        ]
        for name, source in draft.sources.items()
        if math.prod(source.tensor.shape) > MOST_SHORT and formula_of(source.tensor) is None
    }
    if len(choices) > 1:
        yield _changed(draft, {name: sources[0] for name, sources in choices.items()})
    for name, sources in choices.items():
        yield from (_changed(draft, {name: source}) for source in sources)


def _formulas_like(array: Array) -> Iterator[Formula]:
    """The first keeps to the range of the values, so that indices stay valid."""
    if array.dtype.kind not in "Oc":
        with np.errstate(all="ignore"):
            low, high = float(array.min()), float(array.max())
        if max(abs(low), abs(high)) < 2**31:
            yield Count(math.ceil(low), max(int(high) - math.ceil(low), 0) + 1)
    yield Count(1, _SHORT_PERIOD)
    yield Count(1, 1)
