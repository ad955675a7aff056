"""Let a node of its own make an input other than the data, where rules also look for a pattern."""

import numpy as np

from refops_conformance.graph import Tensor
from refops_conformance.graph.tensors import ONNX_TYPE, Array, index_scalar, to_array, to_tensor
from refops_conformance.search.grower.drafts import Draft, emit
from refops_conformance.search.grower.growth import Growth
from refops_conformance.search.grower.targets import reaching
from refops_conformance.spec.random_builder import Redraw
from refops_conformance.spec.record import Role


def with_made_operand(growth: Growth, data: str, draft: Draft) -> Draft:
    given = [(k, t) for k, t in draft.arguments.items() if isinstance(t, Tensor) and k != "data"]
    given = [(k, t) for k, t in given if t.shape and draft.spelling.role(k) is not Role.AXES]
    if not given or growth.opset < max(11, draft.spelling.attributes_before):
        return draft
    key, tensor = growth.random.pick(given)
    if draft.spelling.role(key) is Role.DATA:
        made = growth.attempt(_from_a_value, growth.random.pick((data, *growth.pool[-3:])), tensor)
    else:
        made = growth.attempt(_from_a_simpler_one, key, tensor)
    if made and growth.random.chance(30):  # for other nodes to take too
        growth.keep(made)
    return draft.with_argument(key, made) if made else draft


def _from_a_value(growth: Growth, value: str, like: Tensor) -> str:
    """As when updates are a slice of the data, or a part of a Concat is the data transposed."""
    if growth.dtype(value) != like.dtype:
        raise Redraw
    return emit(growth, value, reaching(growth, like.dtype, growth.shape(value), like.shape))


def _from_a_simpler_one(growth: Growth, key: str, tensor: Tensor) -> str:
    random, array = growth.random, to_array(tensor)
    flat = array.ravel().tolist()
    if tensor.dtype == "bool":
        return _condition(growth, key, array)
    steps = (
        {*np.diff(flat).tolist()}
        if tensor.dtype == "int64" and max(map(abs, flat), default=99) < 99
        else {0}
    )
    if len(steps) == 1 and (step := steps.pop()):
        bounds = (index_scalar(n) for n in (flat[0], flat[-1] + step, step))
        counted = growth.add("onnx.Range", *(growth.argument("bound", each) for each in bounds))
        if array.ndim == 1:
            return counted
        return emit(growth, counted, reaching(growth, "int64", (len(flat),), array.shape))
    repeated = [a for a, n in enumerate(array.shape) if n > 1 and not np.diff(array, axis=a).any()]
    if tensor.dtype == "int64" and not repeated and random.chance(25):
        narrow = growth.argument(
            key, to_tensor(np.clip(array, -(2**31), 2**31 - 1).astype(np.int32))
        )
        return growth.add("onnx.Cast", narrow, to=ONNX_TYPE["int64"])
    kept = tuple(slice(1 if axis in repeated else None) for axis in range(array.ndim))
    simpler = array[kept] if repeated else random.pick((array.ravel(), array.squeeze(), array.T))
    value = growth.argument(key, to_tensor(simpler))
    return emit(growth, value, reaching(growth, tensor.dtype, simpler.shape, array.shape))


def _condition(growth: Growth, key: str, mask: Array) -> str:
    """Negate another mask, or compare a value of the graph that has this shape."""
    random = growth.random
    fitting = [name for name in growth.pool if growth.shape(name) == mask.shape and mask.size]
    if not fitting or random.chance(45):
        return growth.add("onnx.Not", growth.argument(key, to_tensor(~mask)))
    value = random.pick(fitting)
    flat = growth.value(value).ravel()
    bound = growth.constant("bound", to_tensor(flat[random.below(flat.size), ...]))
    return growth.add(random.pick(("onnx.Less", "onnx.Equal")), value, bound)
