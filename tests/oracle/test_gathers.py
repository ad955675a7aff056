"""The gathers and ScatterElements against plain loops."""

import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import refops
from oracle.arrays import assert_same, numbered

shapes = hnp.array_shapes(min_dims=1, max_dims=4, min_side=0, max_side=3)
index_shapes = hnp.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=3)


def draw_indices(data, shape, size):
    elements = st.integers(-size, max(size - 1, 0))
    return data.draw(hnp.arrays(np.int64, shape, elements=elements))


def draw_element_indices(data, shape):
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    counts = [data.draw(st.integers(min(size, 1), size)) for size in shape]
    counts[axis] = data.draw(st.integers(0, 4)) if shape[axis] else 0
    return draw_indices(data, tuple(counts), shape[axis]), axis


def addressed(where, indices, axis):
    target = list(where)
    target[axis] = indices[where]
    return tuple(target)


@given(shapes, index_shapes, st.data())
def test_gather_is_a_plain_loop(shape, index_shape, data):
    x, axis = numbered(shape), data.draw(st.integers(0, len(shape) - 1))
    indices = draw_indices(data, index_shape if shape[axis] else (0,), shape[axis])
    expected = np.zeros(shape[:axis] + indices.shape + shape[axis + 1 :], x.dtype)
    for outer in np.ndindex(shape[:axis]):
        for where in np.ndindex(indices.shape):
            expected[outer + where] = x[outer][indices[where]]
    assert_same(refops.gather(x, indices, axis), expected)
    assert_same(refops.gather(x, indices, axis - x.ndim), expected)


@given(shapes, index_shapes, st.data())
def test_gather_nd_is_a_plain_loop(shape, per_batch, data):
    x, batch = numbered(shape), data.draw(st.integers(0, len(shape) - 1))
    depth = data.draw(st.integers(1, x.ndim - batch))
    sizes = shape[batch : batch + depth]
    leading = shape[:batch] + (per_batch if all(sizes) else (0,))
    indices = np.stack([draw_indices(data, leading, size) for size in sizes], axis=-1)
    expected = np.zeros(leading + shape[batch + depth :], x.dtype)
    for where in np.ndindex(leading):
        expected[where] = x[(*where[:batch], *indices[where])]
    assert_same(refops.gather_nd(x, indices, batch), expected)


@given(shapes, st.data())
def test_gather_elements_is_a_plain_loop(shape, data):
    x, (indices, axis) = numbered(shape), draw_element_indices(data, shape)
    expected = np.zeros(indices.shape, x.dtype)
    for where in np.ndindex(indices.shape):
        expected[where] = x[addressed(where, indices, axis)]
    assert_same(refops.gather_elements(x, indices, axis), expected)


@pytest.mark.parametrize(
    ("reduction", "combine"),
    [
        *[("add", operator.add), ("sub", operator.sub), ("mul", operator.mul)],
        *[("min", min), ("max", max), ("none", lambda _, new: new), ("mean", operator.add)],
    ],
)
@settings(max_examples=40)
@given(shapes, st.data())
def test_scatter_elements_is_a_plain_loop(reduction, combine, shape, data):
    x, (indices, axis) = numbered(shape, first=-5), draw_element_indices(data, shape)
    updates = numbered(indices.shape, first=-3)
    expected, terms = x.copy(), np.ones_like(x)
    for where in np.ndindex(indices.shape):
        target = addressed(where, indices, axis)
        expected[target] = combine(expected[target], updates[where])
        terms[target] += 1
    if reduction == "none" and (terms > 2).any():
        with pytest.raises(refops.UnspecifiedResult) as raised:
            refops.scatter_elements(x, indices, updates, axis)
        assert_same(raised.value.result, expected)
    else:
        result = refops.scatter_elements(x, indices, updates, axis, reduction)
        assert_same(result, expected // terms if reduction == "mean" else expected)
