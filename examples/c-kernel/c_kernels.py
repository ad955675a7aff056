"""A kernel in C, behind ctypes. In this folder:

cc -O2 -shared -fPIC -o strided_slice.so strided_slice.c
refops-check --backend c_kernels
"""

import ctypes
from ctypes import byref, c_int64, c_uint32, c_void_p
from pathlib import Path

import numpy as np

_LIBRARY = ctypes.CDLL(str(Path(__file__).with_name("strided_slice.so")))
_Axes = c_int64 * 64


class _View(ctypes.Structure):
    _fields_ = (("rank", c_int64), ("offset", c_int64), ("shape", _Axes), ("strides", _Axes))


def _longs(values):
    longs = _Axes()
    longs[: len(values)] = values
    return longs


def strided_slice(
    data, begin, end, strides, begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
):
    if data.dtype == object:
        raise NotImplementedError("strings")
    steps = [1] * len(begin) if strides is None else strides.tolist()
    bounds = map(_longs, (begin.tolist(), end.tolist(), steps))
    masks = (c_uint32 * 5)(begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    whole, view = _View(data.ndim, 0, _longs(data.shape), _longs(data.strides)), _View()
    _LIBRARY.select_view(byref(whole), c_int64(len(begin)), *bounds, masks, byref(view))
    result = np.empty(view.shape[: view.rank], data.dtype)
    source, target = c_void_p(data.ctypes.data), c_void_p(result.ctypes.data)
    _LIBRARY.copy_view(byref(view), source, c_int64(data.itemsize), target)
    return result


KERNELS = {"tensorflow.StridedSlice": strided_slice}
