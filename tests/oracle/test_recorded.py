"""Every row recorded from TensorFlow 2.22, OpenVINO 2026.5 and the text of ONNX Slice 13."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import refops
from refops.dialects import onnx, openvino, tensorflow

MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


def strided(function):
    return lambda data, row: function(
        data, row["begin"], row["end"], row["strides"], *(row[mask] for mask in MASKS)
    )


def sliced(function):
    return lambda data, row: function(
        data, row["starts"], row["ends"], row.get("axes"), row.get("steps")
    )


def scattered(function):
    return lambda data, row: function(
        data,
        np.array(row["indices"], np.int64).reshape(row["indices_shape"]),
        np.array(row["updates"], np.int32).reshape(row["updates_shape"]),
        row["reduction"],
    )


@pytest.mark.parametrize(
    ("file", "count", "call"),
    [
        ("tf_strided_slice", 1000, strided(refops.strided_slice)),
        ("tf_strided_slice", 1000, strided(tensorflow.strided_slice)),
        ("ov_strided_slice", 334, strided(openvino.strided_slice)),
        ("onnx_slice", 500, sliced(refops.slice)),
        ("onnx_slice", 500, sliced(onnx.slice)),
        ("ov_scatter_nd", 200, scattered(openvino.scatter_nd_update_15)),
        ("ov_scatter_nd", 200, scattered(refops.scatter_nd_update)),
    ],
)
def test_every_row(file, count, call):
    lines = (Path(__file__).parent / "recorded" / f"{file}.jsonl").read_text().splitlines()
    assert len(lines) == count
    for row in map(json.loads, lines):
        data = np.arange(math.prod(row["shape"]), dtype=np.int32).reshape(row["shape"])
        if row.get("error"):
            with pytest.raises(refops.InvalidArgument):
                call(data, row)
            continue
        result = call(data, row)
        assert result.dtype == np.int32, row
        assert list(result.shape) == row.get("out_shape", row["shape"]), row
        assert result.ravel().tolist() == row["out"], row
