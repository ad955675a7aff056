"""The traits of a whole case: its operators, their arguments, the data, the form, the context."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from refops_conformance.evaluate.expectation import Expectation, Invalid, Returns, expect
from refops_conformance.graph import DEFAULT_OPSET, MOST_ELEMENTS, Case, Graph, Node, Tensor
from refops_conformance.graph.bodies import bodies_of
from refops_conformance.graph.tensors import (
    ALL_FLOATS,
    ALL_INTEGERS,
    COMPLEX,
    NARROW,
    PACKED_BITS,
    Array,
    dtype_name,
    float_info,
    narrow_dtypes_in,
    to_array,
    to_tensor,
)
from refops_conformance.operators import SPELLINGS
from refops_conformance.operators.shared.stand_ins import PLACEHOLDERS
from refops_conformance.spec.builder import GraphBuilder, data_of, inputs_of
from refops_conformance.spec.call import Call
from refops_conformance.spec.record import Precedence, Role
from refops_conformance.spec.traits import at_least, names_where_true
from refops_conformance.triage.inlining import inlined
from refops_conformance.triage.vocabulary import INVALID

AFTER_EARLIER_RUNS = "after_earlier_runs"
WAS_SUPPORTED = "was_supported"


def blamed_op(graph: Graph) -> str:
    """Return the operator under which a failure of this graph is filed."""
    return min((node.op for node in graph.nodes), key=lambda op: SPELLINGS[op].precedence)


def subjects_of(nodes: Sequence[Node], least: Precedence = Precedence.LOOKUP) -> list[Node]:
    """Return the nodes whose own traits count: those that only lay data out, if no other does."""
    least = max(least, min(SPELLINGS[node.op].precedence for node in nodes))
    return [
        node for node in nodes if SPELLINGS[node.op].precedence <= min(least, Precedence.LAYOUT)
    ]


@lru_cache(maxsize=1)
def case_dtype(graph: Graph) -> str:
    """Return the dtype of the data that the blamed operator works on, as it enters the graph."""
    op, made_by = blamed_op(graph), {name: node for node in graph.nodes for name in node.outputs}
    name = next(node.output for node in graph.nodes if node.op == op)
    while name in made_by:
        name = data_of(made_by[name])
    dtypes = {port.name: port.dtype for port in graph.inputs}
    return dtypes.get(name) or next(c.tensor.dtype for c in graph.constants if c.name == name)


def plainest_opset(nodes: Sequence[Node], dtypes: Iterable[str]) -> int:
    """Return the default opset, or the first in which the nodes take these narrow dtypes."""
    since = (SPELLINGS[n.op].dtype_since.get(d, 0) for d in dtypes if d in NARROW for n in nodes)
    return max([DEFAULT_OPSET, *since])


def traits_of(
    case: Case,
    expectation: Expectation,
    values: dict[str, Array],
    least: Precedence = Precedence.LOOKUP,
) -> frozenset[str]:
    """`values` is what `expect` filled. The operators of the graph are among the traits."""
    graph = case.graph
    if isinstance(expectation, Invalid):
        return frozenset({blamed_op(graph), f"{INVALID}{expectation.rule.rpartition('/')[2]}"})
    found = {node.op for node in graph.nodes if node.op not in PLACEHOLDERS} or {blamed_op(graph)}
    found |= names_where_true(
        open_dims=any(not isinstance(dim, int) for port in graph.inputs for dim in port.dims),
        constant_node=any(constant.as_node for constant in graph.constants),
        input_with_default=graph.defaults,
        several_outputs=len(graph.outputs) > len(graph.nodes[-1].outputs),
        huge_tensor=graph.is_huge,
        several_threads=case.runs > 1,
        **{AFTER_EARLIER_RUNS: case.earlier},
    )
    found |= {f"layout:{graph.layout}"} if graph.layout else set()
    narrow = narrow_dtypes_in(graph)
    if graph.opset != plainest_opset(graph.nodes, narrow):
        found.add(f"opset:{graph.opset}")
    subjects = subjects_of(graph.nodes, least)
    for node in graph.nodes:
        if node.output not in values:
            continue
        spelling = SPELLINGS[node.op]
        if spelling.precedence >= Precedence.LAYOUT:
            found |= names_where_true(
                empty_neighbour=not values[node.output].size,
                shape_range=spelling.reads_only_shape and node.attributes,
            )
        if node in subjects:
            call = Call.of(node, values)
            found |= spelling.traits(call) if spelling.traits else set()
            found |= _shape_traits(call.data.shape, spelling.least_rank)
            found |= names_where_true(
                empty_input_name="" in node.inputs,
                partial_byte=narrow and any(map(_has_partial_byte, (call.data, *call.results))),
            )
            for array in map(values.__getitem__, inputs_of(node, Role.DATA, Role.OPERAND)):
                if array.size > MOST_ELEMENTS:  # only its shape was kept
                    continue
                is_small = array.size < 200
                found |= _small_value_traits(to_tensor(array)) if is_small else _value_traits(array)
    if isinstance(expectation, Returns):
        found |= _inner_traits(case, values, least)
    return frozenset(found | _context_traits(graph, least))


def _inner_traits(case: Case, values: dict[str, Array], least: Precedence) -> set[str]:
    """A body has the traits of its nodes. Those of a second body come with the first one's."""
    found: set[str] = set()
    if node := next(filter(bodies_of, case.graph.nodes), None):
        for builder in inlined(GraphBuilder.of(case), node, values):
            flat, inner = builder.case(), dict[str, Array]()
            if isinstance(expectation := expect(flat, inner), Returns):
                found |= traits_of(flat, expectation, inner, least)
    return found - {*PLACEHOLDERS}


def _has_partial_byte(array: Array) -> bool:
    """Return whether a row of packed elements ends inside a byte."""
    row = math.prod(array.shape[-1:])
    return bool(row * PACKED_BITS.get(dtype_name(array), 8) % 8)


@lru_cache(maxsize=64)
def _shape_traits(shape: tuple[int, ...], least_rank: int) -> set[str]:
    return names_where_true(
        unit_axis=1 in shape, empty_data=0 in shape, scalar_data=not shape
    ).union(
        at_least("rank", len(shape)) - at_least("rank", least_rank),
        at_least("length", max(shape, default=0)),
        at_least("elements", math.prod(shape)),
    )


@lru_cache(maxsize=64)
def _small_value_traits(tensor: Tensor) -> set[str]:
    return _value_traits(to_array(tensor))


def _value_traits(array: Array) -> set[str]:
    """The plainest values are small, whole and positive."""
    dtype, found = dtype_name(array), set()
    if dtype == "string":
        texts = array.ravel().tolist()
        found = names_where_true(
            empty_string="" in texts,
            non_ascii=not "".join(texts).isascii(),
            long_string=any(len(text) > 15 for text in texts),
        )
    elif dtype in ALL_INTEGERS and array.size:
        low, high = int(array.min()), int(array.max())
        found = names_where_true(negative=low < 0, zero=not array.all())
        bits = max(high, ~low).bit_length()
        found |= {f"past_2^{n}" for n in (24, 31, 53) if bits > n}
        found |= names_where_true(top_bit=bits == 8 * array.itemsize)
    elif dtype in (*ALL_FLOATS, *COMPLEX):
        parts = np.stack([array.real, array.imag]) if dtype in COMPLEX else array
        with np.errstate(all="ignore"):
            x = parts.astype(np.float64)
        finite = x[np.isfinite(x)]
        sizes, tiny = np.abs(finite), float(float_info(parts.dtype).tiny)
        found = names_where_true(
            nan=np.isnan(x).any(),
            infinity=np.isinf(x).any(),
            negative=(x < 0).any(),
            zero=not x.all(),
            negative_zero=np.signbit(x[x == 0]).any(),
            subnormal=((sizes > 0) & (sizes < tiny)).any(),
            fraction=(finite != np.round(finite)).any(),
            huge=(sizes > 2**24).any(),
        )
    if dtype in PACKED_BITS:  # whose plainest values have these too
        found -= {"negative", "fraction", "subnormal"}
    return {f"value:{name}" for name in found}


@lru_cache(maxsize=1)
def _context_traits(graph: Graph, least: Precedence) -> set[str]:
    constants = {constant.name for constant in graph.constants}
    computed = {name for node in graph.nodes for name in node.outputs}
    consumed = [name for node in graph.nodes for name in node.inputs]
    uses = Counter([*consumed, *(port.name for port in graph.outputs)])
    found: set[str] = set()
    subjects = subjects_of(graph.nodes, least)
    for node in subjects:
        for position, name in enumerate(node.inputs):
            if name in constants or name in computed:
                origin = "constant" if name in constants else "computed"
                found.add(f"{origin}:{SPELLINGS[node.op].input(position).name}")
        found |= names_where_true(
            not_last=any(name in consumed for name in node.outputs),
            shared_input=uses[node.inputs[0]] > 1,
            shared_argument=any(uses[name] > 1 for name in node.inputs[1:] if name),
            shared_output=any(uses[name] > 1 for name in node.outputs),
        )
    most = max(Counter(node.op for node in subjects).values(), default=0)
    return found | at_least("nodes_of_op", most)
