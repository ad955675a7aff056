"""The traits of a whole case: its operators, their arguments, the data, the form, the context."""

import math
from collections import Counter
from functools import lru_cache

import numpy as np

from refops_conformance.evaluate.expectation import OPERATORS, Expectation, Invalid
from refops_conformance.graph import DEFAULT_OPSET, Case, Graph, Tensor
from refops_conformance.graph.tensors import (
    COMPLEX,
    FLOATS,
    INTEGERS,
    Array,
    dtype_name,
    float_info,
    to_array,
    to_tensor,
)
from refops_conformance.spec.builder import inputs_of
from refops_conformance.spec.call import Call, names_where_true
from refops_conformance.spec.record import Role
from refops_conformance.triage.analyses import ANALYSES
from refops_conformance.triage.vocabulary import INVALID, at_least

AFTER_EARLIER_RUNS = "after_earlier_runs"
WAS_SUPPORTED = "was_supported"

# These stand for "some node", and are what the shrinker puts in place of any other.
PLACEHOLDERS = ("onnx.Identity", "onnx.Abs")


def blamed_op(graph: Graph) -> str:
    """Return the operator under which a failure of this graph is filed."""
    ops = [node.op for node in graph.nodes]
    # Beside another indexing operator, a Gather mostly just picks a dim out of a shape.
    return min(ops, key=lambda op: (op not in ANALYSES, op in (*PLACEHOLDERS, "onnx.Gather")))


@lru_cache(maxsize=1)
def case_dtype(graph: Graph) -> str:
    """Return the dtype of the data that the blamed operator works on, as it enters the graph."""
    op, made_by = blamed_op(graph), {node.output: node for node in graph.nodes}
    name = next(node.output for node in graph.nodes if node.op == op)
    while name in made_by:
        node = made_by[name]
        name = node.inputs[node.op == "onnx.Where"]
    dtypes = {port.name: port.dtype for port in graph.inputs}
    return dtypes.get(name) or next(c.tensor.dtype for c in graph.constants if c.name == name)


def traits_of(case: Case, expectation: Expectation, values: dict[str, Array]) -> frozenset[str]:
    """`values` is what `expect` filled. The operators of the graph are among the traits."""
    graph = case.graph
    if isinstance(expectation, Invalid):
        return frozenset({blamed_op(graph), f"{INVALID}{expectation.rule.rpartition('/')[2]}"})
    found = {node.op for node in graph.nodes if node.op not in PLACEHOLDERS} or {blamed_op(graph)}
    found |= names_where_true(
        open_dims=any(not isinstance(dim, int) for port in graph.inputs for dim in port.dims),
        constant_node=any(constant.as_node for constant in graph.constants),
        input_with_default=graph.defaults,
        several_outputs=len(graph.outputs) > 1,
        several_threads=case.runs > 1,
        **{AFTER_EARLIER_RUNS: case.earlier},
    )
    if graph.opset != DEFAULT_OPSET:
        found.add(f"opset:{graph.opset}")
    for node in graph.nodes:
        if node.op in ANALYSES and node.output in values:
            call = Call.of(node, values)
            found |= ANALYSES[node.op].traits(call)
            found |= _shape_traits(call.inputs["data"].shape, OPERATORS[node.op].least_rank)
            found |= names_where_true(empty_input_name="" in node.inputs)
            for array in map(values.__getitem__, inputs_of(node, Role.DATA)):
                is_small = array.size < 200
                found |= _small_value_traits(to_tensor(array)) if is_small else _value_traits(array)
        elif node.output in values:  # a neighbour's own corners
            found |= names_where_true(
                empty_neighbour=not values[node.output].size,
                shape_range=node.op == "onnx.Shape" and node.attributes,
            )
    return frozenset(found | _context_traits(graph))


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
    elif dtype in INTEGERS and array.size:
        low, high = int(array.min()), int(array.max())
        found = names_where_true(negative=low < 0, zero=not array.all())
        bits = max(high, ~low).bit_length()
        found |= {f"past_2^{n}" for n in (24, 31, 53) if bits > n}
        found |= names_where_true(top_bit=bits == 8 * array.itemsize)
    elif dtype in (*FLOATS, *COMPLEX):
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
    return {f"value:{name}" for name in found}


@lru_cache(maxsize=1)
def _context_traits(graph: Graph) -> set[str]:
    constants = {constant.name for constant in graph.constants}
    computed = {node.output for node in graph.nodes}
    consumed = [name for node in graph.nodes for name in node.inputs]
    uses = Counter([*consumed, *(port.name for port in graph.outputs)])
    found: set[str] = set()
    subjects = [node for node in graph.nodes if node.op in ANALYSES]
    for node in subjects:
        for position, name in enumerate(node.inputs):
            if name in constants or name in computed:
                origin = "constant" if name in constants else "computed"
                found.add(f"{origin}:{OPERATORS[node.op].parameter(position)}")
        found |= names_where_true(
            not_last=node.output in consumed,
            shared_input=uses[node.inputs[0]] > 1,
            shared_argument=any(uses[name] > 1 for name in node.inputs[1:] if name),
            shared_output=uses[node.output] > 1,
        )
    most = max(Counter(node.op for node in subjects).values(), default=0)
    return found | at_least("nodes_of_op", most)
