"""getitem, setitem and result_shape against NumPy; their gradients; masks and back."""

import itertools
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import refops
from oracle.arrays import assert_same, numbered

X = numbered((2, 3))
DTYPES = ["int64", "int8", "uint8", "float32", "complex64", "bool"]
MALFORMED = [1.0, "a", np.zeros(1), [[0], [0, 1]], [None], np.s_[::0], np.s_[1.0:], 2**70, ...]

lengths = st.sampled_from([2, 3, 1, 2, 3, 0])
shapes = st.lists(lengths, max_size=4).map(tuple)
bounds = st.sampled_from([None, None, *range(-4, 5), 2**70, -(2**70)])
slices = st.builds(slice, bounds, bounds, st.sampled_from([None, 1, -1, 2, -2, -(2**70)]))
# Most of these broadcast with each other.
index_shapes = st.sampled_from([(2,), (1,), (), (2, 1), (1, 2), (3, 1, 2), (0,), (3,)])


@st.composite
def subscripts(draw, shape):
    """Mostly valid: each item is drawn for the axes that it will meet."""
    items, left = [], list(shape)
    for _ in range(draw(st.integers(0, len(shape) + 1))):
        kind = draw(st.sampled_from(["array", "slice", "integer", "mask", "array", "no axis"]))
        if kind == "no axis" or not left:
            item = draw(st.sampled_from([None, True, ..., False, np.True_]))
            if item is ...:
                left = left[draw(st.integers(0, len(left))) :]
        elif kind == "slice":
            item, left = draw(slices), left[1:]
        elif kind == "mask":
            rank = draw(st.integers(1, len(left)))
            item, left = draw(hnp.arrays(bool, tuple(left[:rank]))), left[rank:]
        else:
            size = max(left.pop(0), 1)
            item = st.integers(-size, size - 1)
            if kind == "array":
                dtype = draw(st.sampled_from(["int64", "int8"]))
                item = hnp.arrays(dtype, index_shapes, elements=item)
            item = draw(item)
        items.append(item.tolist() if hasattr(item, "tolist") and draw(st.booleans()) else item)
    if draw(st.integers(0, 5)) == 3:
        stray = draw(st.sampled_from([*MALFORMED, 3, [-4], [True, False]]))
        items.insert(draw(st.integers(0, len(items))), stray)
    return items[0] if len(items) == 1 and draw(st.booleans()) else tuple(items)


@st.composite
def value_shapes(draw, target):
    kept = target[draw(st.integers(0, len(target))) :]
    stretched = tuple(draw(st.sampled_from([length, 1])) for length in kept)
    return draw(st.sampled_from([stretched, target, stretched, (1, *target), (2,)]))


def assigned(x, index, value):
    result = x.copy()
    with warnings.catch_warnings(action="ignore"):
        result[index] = value
    return result


def assert_like_numpy(ours, numpys):
    try:
        expected = np.asarray(numpys())
    except (IndexError, TypeError, ValueError, OverflowError) as error:
        refusal = next((k for k in (IndexError, TypeError) if isinstance(error, k)), ValueError)
    else:
        assert_same(np.asarray(ours()), expected)
        return
    with pytest.raises(refops.InvalidArgument) as raised:
        ours()
    assert isinstance(raised.value, refusal)


def check_reading(x, index):
    assert_like_numpy(lambda: refops.getitem(x, index), lambda: x[index])
    assert_like_numpy(lambda: refops.result_shape(x.shape, index), lambda: x[index].shape)


def check_writing(x, index, value):
    assert_like_numpy(lambda: refops.setitem(x, index, value), lambda: assigned(x, index, value))


def target_shape(x, index):
    try:
        return x[index].shape
    except (IndexError, TypeError, ValueError):
        return None


def test_every_short_subscript():
    x = numbered((2, 3, 2))
    items = [-1, 2, np.s_[::-1], ..., None, True, [1, 1], np.array([[0], [-1]]), [False, True]]
    for index in itertools.chain(*(itertools.product(items, repeat=n) for n in range(5))):
        assert_like_numpy(lambda i=index: refops.getitem(x, i), lambda i=index: x[i])
        if len(index) < 4:
            check_writing(x, index, numbered(target_shape(x, index) or (), first=100))


def test_of_two_faults_the_one_that_numpy_names_is_raised():
    for index in itertools.product([*MALFORMED, 0, 3, [3], [True]], repeat=2):
        for x in (X, X[0]):
            check_reading(x, index)


@settings(max_examples=300)
@given(shapes, st.data())
def test_getitem_is_numpy(shape, data):
    check_reading(numbered(shape), data.draw(subscripts(shape)))


@settings(max_examples=300)
@given(shapes, st.sampled_from(DTYPES), st.sampled_from([1, -1.5, 3]), st.data())
def test_setitem_is_numpy(shape, dtype, scale, data):
    x, index = numbered(shape).astype(dtype), data.draw(subscripts(shape))
    value_shape = data.draw(value_shapes(target_shape(x, index) or ()))
    value = np.asarray(numbered(value_shape, first=80) * scale)
    forms = [value, value.tolist(), tuple(value) if value.ndim else value[()]]
    check_writing(x, index, data.draw(st.sampled_from(forms)))


@pytest.mark.parametrize("dtype", DTYPES)
def test_values_are_converted_as_in_numpy(dtype):
    values = [300, -1.5, 1j, None, "a", np.int64(300), np.array(300), [1], [], [[1], [1, 2]]]
    values += [(1, np.array(2), 3.5), np.ones((1, 1, 3)), [[[1, 2, 3]]], np.ones((2, 0))]
    for index, value in itertools.product([(0, 0), 0, [0], X > 2, ([], 0)], values):
        check_writing(X.astype(dtype), index, value)


def test_a_foreign_tensor_is_an_index_array():
    class Foreign(list):
        def __index__(self):
            raise TypeError("only a scalar is an integer")

    check_reading(X, Foreign([1, 0]))


@pytest.mark.parametrize(
    ("rule", "index"),
    [
        ("rank", (0, 0, 0)),
        ("rank", (None,) * 63),
        ("index", 2),
        ("index", np.s_[:, [-4]]),
        ("index", 2**70),
        ("index-type", 1.0),
        ("tensor", [[0], [0, 1]]),
        ("ellipsis", (..., ...)),
        ("mask-shape", [True]),
        ("broadcast", ([0, 1], [0, 1, 2])),
        ("step", np.s_[::0]),
        ("slice-type", np.s_[1.0:]),
    ],
)
def test_the_rule_of_a_refused_subscript(rule, index):
    with pytest.raises(refops.InvalidArgument) as reading:
        refops.getitem(X, index)
    with pytest.raises(refops.InvalidArgument) as writing:
        refops.setitem(X, index, 0)
    assert (reading.value.rule, writing.value.rule) == (f"getitem/{rule}", f"setitem/{rule}")


@pytest.mark.parametrize(
    ("rule", "index", "value"),
    [
        ("value-shape", 0, [8, 9]),
        ("value-shape", 0, [[7, 8, 9]]),
        ("value-shape", (0, 0), [9]),
        ("value-shape", X > 4, np.ones((1, 1))),
        ("value", 0, 2**70),
        ("value", 0, None),
    ],
)
def test_the_rule_of_a_refused_value(rule, index, value):
    with pytest.raises(refops.InvalidArgument) as raised:
        refops.setitem(X, index, value)
    assert raised.value.rule == f"setitem/{rule}"


def noise(shape, seed):
    """Integers, so that the adjoint identity holds exactly."""
    return np.random.default_rng(seed).integers(-999, 999, shape)


@settings(max_examples=150)
@given(shapes, st.data())
def test_the_gradients_of_getitem_and_setitem_are_their_adjoints(shape, data):
    x, index = noise(shape, 0), data.draw(subscripts(shape))
    target = target_shape(x, index)
    if target is None:
        with pytest.raises(refops.InvalidArgument):
            refops.getitem_grad(shape, index, 0)
        return
    dy = noise(target, 1)
    dx = refops.getitem_grad(shape, index, dy)
    assert dx.shape == shape
    assert np.vdot(x[index], dy) == np.vdot(x, dx)

    value, dy = noise(data.draw(value_shapes(target)), 2), noise(shape, 3)
    try:
        y = assigned(x, index, value)
    except (TypeError, ValueError):
        with pytest.raises(refops.InvalidArgument):
            refops.setitem_grad(index, value.shape, dy)
        return
    dx, dvalue = refops.setitem_grad(index, value.shape, dy)
    assert (dx.shape, dvalue.shape) == (shape, value.shape)
    assert np.vdot(y, dy) == np.vdot(x, dx) + np.vdot(value, dvalue)


@given(shapes, st.data())
def test_masks_spell_the_subscript_and_its_gradient_is_the_adjoint(shape, data):
    x, index = noise(shape, 0), data.draw(hnp.basic_indices(shape, allow_newaxis=True))
    arguments, expected = refops.masks_from_index(index), np.asarray(x[index])
    assert_same(refops.strided_slice(x, **arguments), expected)

    back = refops.index_from_masks(**arguments)
    assert_same(np.asarray(x[back]), expected)
    assert refops.masks_from_index(back) == arguments

    dy = noise(expected.shape, 1)
    dx = refops.strided_slice_grad(shape, dy=dy, **arguments)
    assert np.vdot(expected, dy) == np.vdot(x, dx)
