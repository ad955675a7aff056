"""The step that adds arithmetic, a comparison or a Cast."""

import numpy as np

from refops_conformance.graph.tensors import NUMPY_DTYPE, to_tensor
from refops_conformance.operators.shared import neighbours
from refops_conformance.operators.shared.stand_ins import ARITHMETIC
from refops_conformance.search.grower.growth import Growth

UNARY = tuple(f"onnx.{name}" for name in ("Identity", "Neg", "Neg", "Relu", "Relu", "Abs"))
BINARY = (*ARITHMETIC * 3, "onnx.Add", "onnx.Div", "onnx.Div", "onnx.Max", "onnx.Min")


def elementwise(growth: Growth, value: str) -> str:
    """Its other side may be a value of the graph, may broadcast, and may change nothing."""
    random, style = growth.random, growth.random.below(20)
    if growth.dtype(value) == "bool":
        return growth.add("onnx.Not", value) if style < 10 else neighbours.cast(growth, value)
    if style < 6:
        return unary(growth, value)
    if style < 9:
        return neighbours.cast(growth, value)
    if style < 12:
        return combined(growth, value, random.pick(growth.pool))
    op = random.pick(BINARY)
    other = _operand(growth, value, op)
    return growth.add(op, *((other, value) if random.chance(25) else (value, other)))


def unary(growth: Growth, value: str) -> str:
    return growth.add(growth.random.pick(UNARY), value)


def _operand(growth: Growth, value: str, op: str) -> str:
    random, dtype = growth.random, growth.dtype(value)
    shape = growth.shape(random.pick((value, value, *growth.pool[-2:])))
    last = shape[random.below(len(shape) + 1) :]
    dims = random.pick((shape, (), (1, *shape), last, last, shape[-1:]))
    ones = random.pick((0, 0, 40, 100))
    dims = tuple(
        1 if random.chance(ones) else n if n != 1 else random.pick((1, 1, 3)) for n in dims
    )
    if op == "onnx.Div" or random.chance(30):
        number = random.pick((1, 2, 2, 4) if op == "onnx.Div" else (op == "onnx.Mul",) * 3 + (0, 2))
        return growth.constant("operand", to_tensor(np.full(dims, number, NUMPY_DTYPE[dtype])))
    return growth.more_data(dtype, dims, constant=60)


def combined(growth: Growth, one: str, other: str) -> str:
    both, rank = growth.random.shuffled((one, other)), len(growth.shape(one))
    if growth.random.chance(50) or not rank:
        return growth.add(growth.random.pick(BINARY), *both)
    return growth.add("onnx.Concat", *both, axis=growth.axis(growth.random.below(rank), rank))
