"""Every row recorded from TensorFlow 2.22, OpenVINO 2026.5 and the text of ONNX Slice 13."""

import json
from pathlib import Path

import numpy as np
import pytest

import refops
from oracle.arrays import assert_same, numbered
from refops.dialects import mindspore, onnx, openvino, tensorflow

MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


def rows(file):
    """Yield each row with its data, in which every element is its own flat position."""
    for line in (Path(__file__).parent / "recorded" / f"{file}.jsonl").read_text().splitlines():
        row = json.loads(line)
        yield row, numbered(row["shape"]).astype(np.int32)


def strided(function):
    return lambda data, row: function(
        data, row["begin"], row["end"], row["strides"], **{mask: row[mask] for mask in MASKS}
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
    assert len(list(rows(file))) == count
    for row, data in rows(file):
        if row.get("error"):
            with pytest.raises(refops.InvalidArgument):
                call(data, row)
            continue
        result = call(data, row)
        assert result.dtype == np.int32, row
        assert list(result.shape) == row.get("out_shape", row["shape"]), row
        assert result.ravel().tolist() == row["out"], row


def fresh_values(row):
    return -numbered(row["out_shape"], first=1).astype(np.int32)


def written(data, row):
    """The recorded output of a slice lists the positions to which its update must go."""
    expected = data.copy()
    expected.reshape(-1)[row["out"]] = fresh_values(row).reshape(-1)
    return expected


def test_the_update_and_the_gradient_write_where_tensorflow_reads():
    for row, data in rows("tf_strided_slice"):
        bounds, masks = [row["begin"], row["end"], row["strides"]], [row[mask] for mask in MASKS]
        if row.get("error"):
            with pytest.raises(refops.InvalidArgument):
                tensorflow.tensor_strided_slice_update(data, *bounds, 0, *masks)
            with pytest.raises(refops.InvalidArgument) as raised:
                refops.strided_slice_grad(data.shape, *bounds, 0, *masks)
            assert not raised.value.rule.endswith("/dy-shape")
            continue
        updated = tensorflow.tensor_strided_slice_update(data, *bounds, fresh_values(row), *masks)
        assert_same(updated, written(data, row))
        gradient = refops.strided_slice_grad(data.shape, *bounds, fresh_values(row), *masks)
        assert_same(gradient, written(np.zeros_like(data), row))


def test_slice_scatter_writes_where_slice_reads():
    for row, data in rows("onnx_slice"):
        steps = row.get("steps") or [1] * len(row["starts"])
        bounds = (row["starts"], row["ends"], steps, row.get("axes"))
        if row.get("error"):
            with pytest.raises(refops.InvalidArgument) as raised:
                openvino.slice_scatter(data, data, *bounds)
            assert raised.value.rule != "openvino.SliceScatter/updates-shape"
        else:
            updated = openvino.slice_scatter(data, fresh_values(row), *bounds)
            assert_same(updated, written(data, row))


def test_recorded_masks_go_to_a_subscript_and_back():
    for row, data in rows("tf_strided_slice"):
        if not row.get("error"):
            expected = np.array(row["out"], np.int32).reshape(row["out_shape"])
            index = refops.index_from_masks(*(row[k] for k in ("begin", "end", "strides", *MASKS)))
            assert_same(np.asarray(data[index]), expected)
            assert_same(refops.strided_slice(data, **refops.masks_from_index(index)), expected)


def test_mindspore_is_tensorflow_unless_a_shrink_is_masked():
    for row, data in rows("tf_strided_slice"):
        if not (row.get("error") or row["begin_mask"] & row["shrink_axis_mask"]):
            assert strided(mindspore.strided_slice)(data, row).ravel().tolist() == row["out"]
