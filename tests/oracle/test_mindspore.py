"""The MindSpore dialect, on every scenario of MindSpore's tests of indexing and of assignment.

The shapes, subscripts and values are theirs (Copyright 2020 Huawei Technologies Co., Ltd,
Apache-2.0). Expected values are NumPy's, also where those tests assert none or are disabled.
The constant that they add to both sides of a comparison is left out.
"""

import ml_dtypes
import numpy as np
import pytest
from numpy import s_

import refops
from oracle.arrays import assert_same, numbered
from refops.dialects import mindspore


def floats(*shape):
    return numbered(shape).astype(np.float32)


def ints(*shape):
    return numbered(shape).astype(np.int32)


def below(limit, *shape):
    return np.random.default_rng([limit, *shape]).integers(limit, size=shape, dtype=np.int32)


def planes(count, *shape):
    return tuple(np.full(shape, level, np.float32) for level in range(count))


BLOCK, ROW = floats(3, 4, 5), floats(8) + 1
ONE, TWO, NOTHING = np.float32([1]), np.float32([1, 3]), np.float32([])
A, B = below(3, 3, 4, 5), below(4, 4, 5)
SIXES = below(6, 3, 4, 5), below(6, 4, 5), below(6, 5, 3, 4, 5)
TRIPLE = below(6, 3, 4, 5), below(7, 4, 5), below(8, 5, 3, 4, 5)
HIGH, LOW = BLOCK > 5, BLOCK < 3


@pytest.mark.parametrize(
    ("data", "index", "shape"),
    [
        (ints(6, 8, 10), s_[3:4:1, 1:5:2, 3:6:1], (1, 2, 3)),
        (ints(6, 8, 10), s_[-6:4:1, 0:8:1, ::1], (4, 8, 10)),
        (ints(6, 8, 10), s_[:, :, :], (6, 8, 10)),
        (ints(6, 8, 10), s_[::2], (3, 8, 10)),
        (BLOCK, s_[A, B, 0:3], (3, 4, 5, 3)),
        (BLOCK, s_[0:3, A, ...], (3, 3, 4, 5, 5)),
        (BLOCK, s_[0, A, B], (3, 4, 5)),
        (BLOCK, s_[..., A, 0:3], (3, 3, 4, 5, 3)),
        (BLOCK, s_[0:2, A, B], (2, 3, 4, 5)),
        (BLOCK, s_[..., A, B], (3, 3, 4, 5)),
        # The rest are disabled in MindSpore.
        (ints(6, 7, 8, 9), s_[0:4:2, ..., 1], (2, 7, 8)),
        (ints(6, 7, 8, 9), ..., (6, 7, 8, 9)),
        (ints(6, 7, 8, 9), None, (1, 6, 7, 8, 9)),
        (ints(6, 7, 8, 9), True, (1, 6, 7, 8, 9)),
        (ints(6, 8, 10), s_[::2, 1, ::1], (3, 10)),
        (ints(6, 8, 10), s_[:, :, 0], (6, 8)),
        (ints(6, 8, 10), s_[3, 2, 5], ()),
        (ints(6, 8, 10), 1, (8, 10)),
        (ints(6, 8, 10), s_[::1, -5:, ::-1], (6, 5, 10)),
        (ints(6, 8, 10), s_[::2, -5:, ::2], (3, 5, 5)),
        (ints(6, 8, 10), SIXES[0], (3, 4, 5, 8, 10)),
        (ints(6, 8, 10), SIXES[:2], (3, 4, 5, 10)),
        (ints(6, 8, 10), SIXES, (5, 3, 4, 5)),
    ],
)
def test_reading(data, index, shape):
    result = mindspore.getitem(data, index)
    assert result.shape == shape
    assert_same(result, np.asarray(data[index]))


def refusal(error, call, *arguments):
    with pytest.raises(error) as raised:
        call(*arguments)
    assert isinstance(raised.value, refops.InvalidArgument)
    return raised.value.rule


@pytest.mark.parametrize(
    ("data", "index", "error", "rule"),
    [
        (
            ints(3, 4, 5, 6, 7, 8, 9),
            s_[A, below(4, 3, 4, 5), 0:3, ..., 0:5, [1, 2, 3, 4]],
            TypeError,
            "list-beside-tensor",
        ),
        (ints(6, 8, 10), s_[-7, 3, 4], ValueError, "index"),
        (ints(6, 8, 10), s_[6, 3, 4], ValueError, "index"),
    ],
)
def test_refused_reading(data, index, error, rule):
    assert refusal(error, mindspore.getitem, data, index) == f"mindspore.getitem/{rule}"


# A program is a list of assignments to one tensor. A function makes its mask from that tensor.


def through_slices(value):
    return [
        *[(s_[1:3, :], value), (s_[2:3, 3:], value), (s_[:], value), (s_[:], 2.0)],
        *[(s_[:, :], value), (s_[:, :], 2.0)],
        *[(s_[2:3, 0:, 4:1:-1], value), (s_[2:3, 0:, 4:1:-1], 2.0)],
    ]


def along_a_row(value):
    return [
        *[(s_[1:5], value), (s_[3:4], 5), (s_[-1:1:-1], value), (s_[-1:3:-1], 5)],
        *[(s_[:], value), (s_[:], 9)],
    ]


def through_an_integer(value):
    return [(1, 1), (0, value)]


def through_two_integers(value):
    return [(1, 1), (1, value), ((1, 1), value), ((1, 1), 1)]


def through_an_ellipsis(value):
    return [(..., 1), (..., value)]


def through_a_slice_and_an_ellipsis(value):
    return [(s_[:2, ...], 1.0), (s_[1:, ...], value)]


def through_masks(first, second, value):
    return [(first, 5), (second, value)]


def through_comparisons(value):
    return [
        *[(lambda x: x > 8, value), (lambda x: x >= 6, 5), (lambda x: x < 3, 5)],
        *[(lambda x: x <= 5, value), (lambda x: x == 5, 5)],
    ]


def run(data, program):
    """Compare after each step, since later ones often overwrite everything."""
    for step, value in program:
        index, expected = step(data) if callable(step) else step, data.copy()
        data = mindspore.setitem(data, index, value)
        expected[index] = value
        assert_same(data, expected)


@pytest.mark.parametrize(
    ("data", "program"),
    [
        (BLOCK, [(s_[0:2, A, B], 88.0)]),
        (BLOCK, [(s_[0:2, A, ...], 88.0)]),
        (BLOCK.astype(np.float16), [(s_[..., A, 1], 88.0)]),
        (floats(6, 7, 8), [(below(4, 5, 4), 0.0)]),
        (floats(6, 7, 8), [(below(4, 5, 4), np.zeros((4, 7, 8), np.float32))]),
        (floats(6, 7, 8), [(below(5, 5, 4), (0.0, 1.1, 2.2, 3.3, 4.4, 5.5, 6.6, 7.7))]),
        (floats(6, 3, 8), [(below(6, 5, 4), planes(3, 8))]),
        (floats(6, 7, 8), [(TRIPLE, 0.0)]),
        (floats(6, 7, 8), [(TRIPLE, np.zeros((4, 5), np.float32))]),
        (floats(6, 7, 8), [(TRIPLE, (0.0, 1.1, 2.2, 3.3, 4.4))]),
        (floats(6, 7, 8), [(TRIPLE, planes(3, 4, 5))]),
        (BLOCK, through_slices(ONE)),
        (ROW, along_a_row(ONE)),
        (BLOCK, through_an_ellipsis(floats(1, 3, 4, 5))),
        (BLOCK, through_a_slice_and_an_ellipsis(ONE)),
        (BLOCK, through_masks(LOW, HIGH, ONE)),
        (BLOCK, through_comparisons(ONE)),
        # MindSpore runs these only with a bad argument, or not at all.
        (BLOCK, through_an_integer(ONE)),
        (BLOCK, through_two_integers(ONE)),
        (BLOCK, [(s_[1:, ..., :], ONE)]),
    ],
)
def test_writing(data, program):
    run(data, program)


@pytest.mark.parametrize(
    ("data", "program", "error", "rule"),
    [
        (
            floats(6, 7, 8),
            [((*TRIPLE, below(8, 1, 3, 4, 5)), np.zeros((2, 5), np.float32))],
            IndexError,
            "rank",
        ),
        (floats(6, 7, 8), [(TRIPLE, planes(2, 4, 5))], ValueError, "value-shape"),
        (ROW, [(s_[1:3:-1], 2)], IndexError, "empty-backward-slice"),
        (BLOCK, [(s_[1:3:-1, :], ONE)], IndexError, "empty-backward-slice"),
        (BLOCK, [(s_[1:3:-1, :], 2)], IndexError, "empty-backward-slice"),
        *[(ROW, along_a_row(misfit), ValueError, "value-shape") for misfit in (TWO, NOTHING)],
        *[
            (BLOCK, program(misfit), ValueError, "value-shape")
            for program in (
                through_slices,
                through_an_integer,
                through_two_integers,
                through_an_ellipsis,
            )
            for misfit in (TWO, NOTHING)
        ],
        (BLOCK, through_a_slice_and_an_ellipsis(TWO), ValueError, "value-shape"),
        (floats(1, 3, 4, 5), through_an_integer(ONE), IndexError, "index"),
        (floats(1, 3, 4, 5), through_two_integers(ONE), IndexError, "index"),
        (BLOCK, through_masks(LOW, np.array([True, True]), ONE), ValueError, "mask-shape"),
        (BLOCK, through_masks(np.array([True, True]), HIGH, ONE), ValueError, "mask-shape"),
        (BLOCK, through_masks(LOW, ONE, ONE), IndexError, "index-type"),
        (BLOCK, through_masks(BLOCK, HIGH, ONE), IndexError, "index-type"),
        (BLOCK, through_masks(LOW, HIGH, np.float32([1, 2])), ValueError, "value-shape"),
        (BLOCK, through_comparisons(np.float32([1, 2])), ValueError, "value-shape"),
    ],
)
def test_refused_writing(data, program, error, rule):
    assert refusal(error, run, data, program) == f"mindspore.setitem/{rule}"


@pytest.mark.parametrize("value", [ONE, 5])
@pytest.mark.parametrize(("first", "second"), [(HIGH, LOW), (BLOCK > 8, BLOCK > 5)])
def test_what_a_mask_picks_has_too_few_axes_for_a_second_mask(first, second, value):
    picked = mindspore.getitem(BLOCK, first)
    assert_same(picked, BLOCK[first])
    assert refusal(IndexError, mindspore.setitem, picked, second, value) == "mindspore.setitem/rank"


def test_the_gradients_of_an_assignment_to_a_slice():
    ones, index, value = np.ones((4, 4, 5), np.float32), s_[1:3:1, :], np.float32([3])
    by_row = ones * np.float32([1, 3, 3, 1])[:, None, None]
    assert_same(mindspore.setitem(ones, index, value), by_row)
    # The weight is added afterwards, so its gradient is the incoming one.
    for_data, for_value = refops.setitem_grad(index, value.shape, ones)
    assert_same(for_data, ones * np.float32([1, 0, 0, 1])[:, None, None])
    assert_same(for_value, np.float32([40]))


def test_iteration_walks_the_first_axis():
    data = floats(4, 5, 6)
    for item, expected in zip(mindspore.iterate(data), data, strict=True):
        assert_same(item, expected)
    assert refusal(TypeError, mindspore.iterate, 7) == "mindspore.iterate/rank"


@pytest.mark.parametrize(("given", "arrives"), [(1, 1), (0.1, 0.0999755859375)])
def test_half_precision_goes_into_a_single_precision_parameter(given, arrives):
    value = np.full(5, given, np.float32).astype(np.float16)
    assert_same(mindspore.assign(np.ones(5, np.float32), value), np.full(5, arrives, np.float32))

    parameter = np.ones((5, 5), np.float32)
    expected = parameter.copy()
    expected[1] = arrives
    assert_same(mindspore.scatter_nd_update(parameter, np.int32([1]), value), expected)


@pytest.mark.parametrize(
    ("lower", "higher"),
    [
        *[("float16", "float32"), ("int32", "float32"), ("float32", "float64")],
        *[("int64", "float16"), ("bool", "int8"), (ml_dtypes.bfloat16, "float32")],
    ],
)
def test_a_value_is_cast_up_and_a_parameter_never(lower, higher):
    low, high = np.ones(1, lower), np.zeros(1, higher)
    assert_same(mindspore.assign(high, low), np.ones(1, higher))
    assert_same(mindspore.scatter_nd_update(high, [[0]], low), np.ones(1, higher))
    assert refusal(TypeError, mindspore.assign, low, high) == "mindspore.Assign/dtype"
    rule = refusal(TypeError, mindspore.scatter_nd_update, low, [[0]], high)
    assert rule == "mindspore.ScatterNdUpdate/dtype"


def test_the_departures_from_numpy_go_no_further():
    assert_same(mindspore.getitem(BLOCK, s_[[0, 1], :, [1, 2]]), BLOCK[[0, 1], :, [1, 2]])
    assert_same(mindspore.getitem(ROW, s_[1:3:-1]), NOTHING)
    assert_same(mindspore.setitem(ROW, s_[3:1], 2), ROW)
    rule = refusal(TypeError, mindspore.setitem, BLOCK, s_[np.array([0]), [1]], 2)
    assert rule == "mindspore.setitem/list-beside-tensor"
