"""Arrays in which a wrong element shows, and the one meaning of equal."""

import math

import numpy as np


def numbered(shape, first=0):
    return np.arange(first, first + math.prod(shape)).reshape(shape)


def assert_same(actual, expected):
    assert isinstance(actual, np.ndarray)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == expected.tobytes(), f"{actual} is not {expected}"
