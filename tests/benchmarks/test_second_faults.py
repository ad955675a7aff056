"""A quick part of the benchmark of second faults."""

import pytest

import second_faults

# Each first fault shows only after an earlier run, so run alone its answer seems to vary.
TRIALS = [
    ("onnx.Trilu", "trilu_mask_reused_for_equal_area", "another_wrong_answer"),
    ("onnx.EyeLike", "eye_like_reused_buffer_not_cleared", "wider_by_argument"),
]


@pytest.mark.parametrize(("op", "first", "kind"), TRIALS)
def test_a_change_in_a_fault_that_needs_an_earlier_run_is_caught(op, first, kind):
    trial = (op, "smoke", first, kind, first)  # these kinds ask only that there is a second
    assert second_faults.changes_a_case(*trial)
    assert second_faults.trial(*trial) == "caught"
