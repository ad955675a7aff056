"""Plausible inputs for a model that came without any."""

from collections.abc import Iterator

import numpy as np
import onnx

from refops_conformance.graph.tensors import ALL_DTYPES, ALL_INTEGERS, NUMPY_DTYPE, Array, to_tensor
from refops_conformance.models.arrays import Values, needed_inputs
from refops_conformance.models.scope import declared_operand
from refops_conformance.spec.record import require_size

# For an open first axis, and then for the others in turn. Unequal lengths show more faults, but
# a model may need them equal, or long enough for its convolutions.
_LENGTHS = ((2, (5, 7, 6, 4)), (1, (12,)), (1, (64,)), (1, (224,)), (1, (1,)))
_MOST_SETTINGS = 4  # elements of an input such as a speed or a scale


def made_inputs(graph: onnx.GraphProto, seed: int) -> Iterator[Values]:
    """Yield sets of them, for the caller to try in turn. Raises UsageError past the size limit."""
    ports = {port.name: declared_operand(port) for port in needed_inputs(graph)}
    if any(each.dtype not in ALL_DTYPES for each in ports.values()):
        return
    tried = []
    for first, others in _LENGTHS:
        random, lengths, shapes = np.random.default_rng(seed), dict[object, int](), {}
        for name, each in ports.items():
            dims = (None,) if each.dims is None else each.dims
            for axis, dim in enumerate(dims):
                if not isinstance(dim, int):
                    is_batch = axis == 0 and len(dims) > 1
                    length = first if is_batch else others[len(lengths) % len(others)]
                    lengths.setdefault(dim or axis, length)
            shapes[name] = [
                d if isinstance(d, int) else lengths[d or a] for a, d in enumerate(dims)
            ]
            require_size(f"the input {name!r}", shapes[name])
        if shapes not in tried:
            tried.append(shapes)
            longest = max(lengths.values(), default=1)
            yield {
                name: to_tensor(_values(graph, name, each.dtype, shapes[name], longest, random))
                for name, each in ports.items()
            }


def _values(
    graph: onnx.GraphProto,
    name: str,
    dtype: str,
    shape: list[int],
    longest: int,
    random: np.random.Generator,
) -> Array:
    values: Array
    if "mask" in name.lower():
        values = np.ones(shape)
    elif dtype == "string":
        return np.char.add("s", random.integers(0, 99, shape).astype(str))
    elif dtype in ALL_INTEGERS and "len" in name.lower():
        values = np.full(shape, longest)
    elif dtype in ALL_INTEGERS or dtype == "bool":
        values = random.integers(
            0, 100 if dtype.endswith("8") else _table_length(graph, name), shape
        )
    elif np.prod(shape) <= _MOST_SETTINGS:
        values = random.uniform(0.5, 1, shape)
    else:
        values = random.normal(0, 0.2, shape)
    return np.asarray(values).astype(NUMPY_DTYPE[dtype])


def _table_length(graph: onnx.GraphProto, name: str) -> int:
    """Return that of the shortest table in which the input is looked up, or else 2."""
    tables = {
        node.input[0]
        for node in graph.node
        if node.op_type == "Gather" and node.input[1:] == [name]
    }
    lengths = [t.dims[0] for t in graph.initializer if t.name in tables and t.dims]
    return max(min(lengths, default=2), 1)
