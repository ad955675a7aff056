"""A quick part of the benchmark of second faults."""

import second_faults

# The first shows only after an earlier run, so run alone its answer seems to vary.
FIRST, SECOND = "trilu_mask_reused_for_equal_area", "trilu_vector_tail_not_masked"


def test_another_wrong_answer_is_caught():
    trial = ("onnx.Trilu", "smoke", FIRST, "another_wrong_answer", SECOND)
    assert second_faults.changes_a_case(*trial)
    assert second_faults.trial(*trial) == "caught"
