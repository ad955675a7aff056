"""The oracle against NumPy's own indexing and against plain loops."""

import itertools
import operator

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import refops
from oracle.arrays import assert_same, numbered
from refops.dialects import mindspore, openvino, tensorflow

LIMITS = [-(2**63), -(2**31), 2**31 - 1, 2**32, 2**63 - 1]
DTYPES = [
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64", "complex64", "complex128", ml_dtypes.bfloat16),
    *("U3", "S3", object),
]
shapes = hnp.array_shapes(min_dims=0, max_dims=5, min_side=0, max_side=4)


@pytest.mark.parametrize("size", range(5))
def test_slice_is_numpy_except_for_a_backward_start_before_the_front(size):
    data = np.arange(size)
    bounds = [*range(-size - 2, size + 3), *LIMITS]
    for start, end, step in itertools.product(bounds, bounds, filter(None, bounds)):
        expected = data[start:end:step]
        if step < 0 and start < -size and end < -size:
            expected = data[:1]
        assert_same(refops.slice(data, [start], [end], [0], [step]), expected)


@given(shapes, st.data())
def test_slice_pairs_each_bound_with_its_axis(shape, data):
    x = numbered(shape)
    axes = data.draw(st.permutations(range(x.ndim)))[: data.draw(st.integers(0, x.ndim))]
    cuts = [data.draw(st.tuples(*[st.integers(-6, 6)] * 2, st.integers(1, 3))) for _ in axes]
    index = [slice(None)] * x.ndim
    for axis, cut in zip(axes, cuts, strict=True):
        index[axis] = slice(*cut)
    spelled = [axis - x.ndim * data.draw(st.booleans()) for axis in axes]
    starts, ends, steps = ([cut[i] for cut in cuts] for i in range(3))
    assert_same(refops.slice(x, starts, ends, spelled, steps), x[(*index, ...)])


@given(shapes, st.data())
def test_strided_slice_is_numpy_indexing(shape, data):
    x = numbered(shape)
    index = data.draw(hnp.basic_indices(shape, allow_newaxis=True))
    index = index if isinstance(index, tuple) else (index,)
    cuts = [item if isinstance(item, slice) else slice(0, 0, 1) for item in index]
    result = refops.strided_slice(
        x,
        [i if isinstance(i, int) else cut.start or 0 for i, cut in zip(index, cuts, strict=True)],
        [cut.stop or 0 for cut in cuts],
        [cut.step or 1 for cut in cuts],
        begin_mask=[cut.start is None for cut in cuts],
        end_mask=[cut.stop is None for cut in cuts],
        ellipsis_mask=[item is ... for item in index],
        new_axis_mask=[item is None for item in index],
        shrink_axis_mask=[isinstance(item, int) for item in index],
    )
    assert_same(result, np.asarray(x[index]))


@pytest.mark.parametrize(
    ("reduction", "combine"),
    [
        *[("add", operator.add), ("sum", operator.add), ("sub", operator.sub)],
        *[("mul", operator.mul), ("prod", operator.mul), ("min", np.minimum), ("max", np.maximum)],
        *[("none", lambda _, new: new), ("mean", operator.add)],
    ],
)
@given(hnp.array_shapes(max_dims=4, max_side=3), st.data())
def test_scatter_is_a_plain_loop(reduction, combine, shape, data):
    x = numbered(shape, first=-5)
    depth = data.draw(st.integers(0, x.ndim))
    batch = data.draw(hnp.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=3))
    indices = np.zeros((*batch, depth), np.int64)
    for where in np.ndindex(indices.shape):
        indices[where] = data.draw(st.integers(-shape[where[-1]], shape[where[-1]] - 1))
    updates = numbered(batch + shape[depth:], first=-3)
    expected, terms = x.copy(), np.ones_like(x)
    for i in np.ndindex(batch):
        expected[tuple(indices[i])] = combine(expected[tuple(indices[i])], updates[i])
        terms[tuple(indices[i])] += 1
    if reduction == "none" and terms.max() > 2:
        with pytest.raises(refops.UnspecifiedResult) as raised:
            refops.scatter_nd_update(x, indices, updates)
        assert_same(raised.value.result, expected)
    else:
        result = refops.scatter_nd_update(x, indices, updates, reduction)
        assert_same(result, expected // terms if reduction == "mean" else expected)


@given(
    hnp.array_shapes(min_dims=2, max_dims=4, min_side=0, max_side=5),
    st.integers(-7, 7) | st.sampled_from(LIMITS),
)
def test_triangles_are_a_plain_loop(shape, k):
    x = numbered(shape, first=1)
    lower, upper = np.zeros_like(x), np.zeros_like(x)
    for where in np.ndindex(shape):
        lower[where] = x[where] if where[-1] - where[-2] <= k else 0
        upper[where] = x[where] if where[-1] - where[-2] >= k else 0
    assert_same(refops.tril(x, k), lower)
    assert_same(refops.triu(x, k), upper)


@pytest.mark.parametrize("shape", [(63, 65), (127, 1), (1, 128), (200, 300), (40000, 2)])
def test_triangles_of_long_axes_match_numpy(shape):
    x = numbered(shape, first=1)
    for k in (-shape[0], -1, 0, 50, shape[1]):
        assert np.array_equal(refops.tril(x, k), np.tril(x, k))
        assert np.array_equal(refops.triu(x, k), np.triu(x, k))


@pytest.mark.parametrize("dtype", DTYPES)
def test_results_are_new_arrays_of_the_same_dtype(dtype):
    plain = numbered((2, 2), first=1)
    x = (plain.astype(str) if dtype is object else plain).astype(dtype)
    x.flags.writeable = False
    zero = "" if dtype is object else np.zeros((), dtype).item()
    (a, b), (c, d) = x.tolist()
    for result, expected in [
        (refops.slice(x, [0], [9]), [[a, b], [c, d]]),
        (refops.strided_slice(x, [1, 0], [0, 0], shrink_axis_mask=3), c),
        (refops.scatter_nd_update(x, [[-1]], x[:1]), [[a, b], [a, b]]),
        (refops.tril(x), [[a, zero], [c, d]]),
        (refops.triu(x), [[a, b], [zero, d]]),
        (refops.gather(x, [0, 1]), [[a, b], [c, d]]),
        (refops.gather(x[0], 1), b),
        (refops.gather_nd(x, [1, 0]), c),
        (refops.gather_elements(x, [[1, 0]]), [[c, b]]),
        (refops.scatter_elements(x, [[1, 1]], x[:1]), [[a, b], [a, b]]),
        (refops.getitem(x, ...), [[a, b], [c, d]]),
        (refops.getitem(x, (1, 0)), c),
        (refops.getitem(x, ([1], [0])), [c]),
        (refops.setitem(x, [1], x[0]), [[a, b], [a, b]]),
        (refops.setitem(x, (1, 0), a), [[a, b], [a, d]]),
        (refops.setitem(x, False, a), [[a, b], [c, d]]),
        (openvino.slice_scatter(x, x[:1], [1], [2], [1]), [[a, b], [a, b]]),
        (tensorflow.tensor_strided_slice_update(x, [1], [2], [1], x[0]), [[a, b], [a, b]]),
        (mindspore.assign(x, x), [[a, b], [c, d]]),
        (mindspore.scatter_nd_update(x, [[1]], x[:1]), [[a, b], [a, b]]),
        (mindspore.iterate(x)[1], [c, d]),
    ]:
        assert isinstance(result, np.ndarray)
        assert (result.dtype, result.tolist()) == (x.dtype, expected)
        assert result.flags.writeable
        assert not np.shares_memory(result, x)


def test_scatter_takes_data_in_any_memory_order():
    x = np.asfortranarray(numbered((2, 3)))
    for reduction, value in [("none", 10), ("add", 11), ("mean", 5)]:
        result = refops.scatter_nd_update(x, [[0, 1]], [10], reduction)
        assert result.tolist() == [[0, value, 2], [3, 4, 5]]
