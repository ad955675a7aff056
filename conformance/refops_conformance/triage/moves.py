"""Every way in which the shrinker may change a case, the boldest first."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from refops_conformance.graph import Case, Tensor
from refops_conformance.graph.tensors import NARROW, NUMPY_DTYPE, Array, to_array, to_tensor
from refops_conformance.operators import SPELLINGS
from refops_conformance.spec.builder import GraphBuilder, Source, data_sources
from refops_conformance.spec.call import Call, edited, other_lengths, resized
from refops_conformance.spec.values import distinct
from refops_conformance.triage.edits import edits_by_role
from refops_conformance.triage.fewer_nodes import fewer_nodes
from refops_conformance.triage.formulas import MOST_SHORT, Count, Formula, filled, formula_of
from refops_conformance.triage.traits import case_dtype, plainest_opset, subjects_of

_MOST_FILLS = 14
_SHORT_PERIOD = 127  # a prime, which every dtype of numbers holds


def all_moves(case: Case, values: dict[str, Array]) -> Iterator[GraphBuilder]:
    """The candidates need not be valid, or smaller; the shrinker checks."""
    builder = GraphBuilder.of(case)
    if builder.runs > 1:
        yield builder.changed(runs=1)
    if builder.layout:
        yield builder.changed(layout="")
    yield from fewer_nodes(case, values)
    yield from _plainer_forms(builder)
    yield from _unshared(builder)
    yield from _plainer_values(builder, case_dtype(case.graph))
    shapes = {source.tensor.shape for source in data_sources(builder).values()}
    for node in subjects_of(builder.nodes):
        call = Call.of(node, values)
        edits = SPELLINGS[node.op].edits or partial(edits_by_role, opset=builder.opset)
        for edit in edits(call, call.data.shape in shapes):
            if candidate := edited(builder, call, edit):
                yield candidate
    if len(builder.nodes) > 1:
        yield from _other_lengths(builder)


def _plainer_forms(builder: GraphBuilder) -> Iterator[GraphBuilder]:
    # The neighbours' own arguments, such as Squeeze's axes, are plainest as initializers.
    own = {name for node in subjects_of(builder.nodes) for name in node.inputs}
    own |= data_sources(builder).keys()
    plain = {
        name: Source(source.tensor, "input" if name in own else "initializer")
        for name, source in builder.sources.items()
    }
    opset = plainest_opset(builder.nodes, (s.tensor.dtype for s in builder.sources.values()))
    yield builder.changed(plain, opset=opset)
    yield builder.changed(opset=opset)
    stored = {
        n: Source(s.tensor, "initializer") for n, s in builder.sources.items() if s.form == "node"
    }
    yield builder.changed(stored)
    yield builder.changed({name: s._replace(dims=None) for name, s in builder.sources.items()})
    yield from (builder.changed({name: source}) for name, source in plain.items())


def _unshared(builder: GraphBuilder) -> Iterator[GraphBuilder]:
    """Give one use of a source a copy of its own."""
    uses = [name for node in builder.nodes for name in node.inputs]
    for node in builder.nodes:
        for position, name in enumerate(node.inputs):
            if name in builder.sources and uses.count(name) > 1:
                own = builder.new_name(SPELLINGS[node.op].input(position).name)
                inputs = (*node.inputs[:position], own, *node.inputs[position + 1 :])
                rewired = builder.with_node(node, node._replace(inputs=inputs))
                yield rewired.changed({own: builder.sources[name]})


def retyped(builder: GraphBuilder, old: str, new: str) -> Iterator[GraphBuilder]:
    """Yield the builder in another dtype: with plain values, then with its own."""
    data = {n: s for n, s in data_sources(builder).items() if s.tensor.dtype == old}
    if new in NARROW:
        builder = builder.changed(opset=max(builder.opset, plainest_opset(builder.nodes, [new])))
    yield builder.changed(_refilled(data, new))
    if "string" not in (old, new):
        yield builder.changed({n: s._replace(tensor=_cast(s.tensor, new)) for n, s in data.items()})


def _cast(tensor: Tensor, dtype: str) -> Tensor:
    array = to_array(tensor)
    with np.errstate(all="ignore"):
        real = array.real if array.dtype.kind == "c" and "complex" not in dtype else array
        real = real.astype(np.float64) if tensor.dtype in NARROW else real  # few casts are direct
        return to_tensor(real.astype(NUMPY_DTYPE[dtype]))


def _refilled(data: dict[str, Source], dtype: str | None = None) -> dict[str, Source]:
    refilled, first = {}, 1
    for name, source in data.items():
        tensor = distinct(dtype or source.tensor.dtype, source.tensor.shape, first)
        refilled[name] = source._replace(tensor=tensor)
        first += 10 * (to_array(tensor).size // 10 + 1)
    return refilled


def _plainer_values(builder: GraphBuilder, dtype: str) -> Iterator[GraphBuilder]:
    if dtype != "float32":
        yield from retyped(builder, dtype, "float32")
    data = data_sources(builder)
    refilled = _refilled(data)
    yield builder.changed(refilled)
    yield builder.changed(_refilled(dict(reversed(data.items()))))
    for name, source in data.items():
        if source == refilled[name]:
            continue
        yield builder.changed({name: refilled[name]})
        # One value everywhere, so that it survives whatever is cropped afterwards.
        array = to_array(source.tensor)
        flat = array.ravel()[:4096]
        kinds = {to_tensor(flat[i : i + 1]): i for i in np.flatnonzero(_is_unusual(flat))[:200]}
        for i in list(kinds.values())[:_MOST_FILLS]:
            uniform = to_tensor(np.broadcast_to(flat[i : i + 1].reshape(()), array.shape))
            yield builder.changed({name: source._replace(tensor=uniform)})


def _is_unusual(flat: Array) -> Array:
    if flat.dtype == object:
        return np.array([not text.startswith("s") for text in flat], bool)
    with np.errstate(all="ignore"):
        x = flat.astype(np.complex128)
        return np.asarray(~((x.real >= 1) & (x.real < 100) & (x == np.round(x))))


def _other_lengths(builder: GraphBuilder) -> Iterator[GraphBuilder]:
    """Resize one axis in all the data that has it, since neighbours often tie their shapes."""
    data = {name: to_array(source.tensor) for name, source in data_sources(builder).items()}
    axes = sorted({(axis, n) for array in data.values() for axis, n in enumerate(array.shape)})
    for axis, length in axes:
        for n in other_lengths(length):
            sources = {
                name: builder.sources[name].holding(to_tensor(resized(array, axis, n)))
                for name, array in data.items()
                if array.shape[axis : axis + 1] == (length,)
            }
            yield builder.changed(sources)


def formula_moves(case: Case) -> Iterator[GraphBuilder]:
    """Give long tensors contents that a formula gives: all of them at once, then one by one."""
    builder = GraphBuilder.of(case)
    choices = {
        name: [
            source._replace(tensor=to_tensor(filled(formula, *source.tensor[:2])))
            for formula in _formulas_like(to_array(source.tensor))
        ]
        for name, source in builder.sources.items()
        if math.prod(source.tensor.shape) > MOST_SHORT and formula_of(source.tensor) is None
    }
    if len(choices) > 1:
        yield builder.changed({name: sources[0] for name, sources in choices.items()})
    for name, sources in choices.items():
        yield from (builder.changed({name: source}) for source in sources)


def _formulas_like(array: Array) -> Iterator[Formula]:
    """The first keeps to the range of the values, so that indices stay valid."""
    if array.dtype.kind not in "Oc":
        with np.errstate(all="ignore"):
            low, high = float(array.min()), float(array.max())
        if max(abs(low), abs(high)) < 2**31:
            yield Count(math.ceil(low), max(int(high) - math.ceil(low), 0) + 1)
    yield Count(1, _SHORT_PERIOD)
    yield Count(1, 1)
