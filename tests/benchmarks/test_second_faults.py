"""A quick part of the benchmark of second faults."""

import second_faults

FIRST, SECOND = "trilu_column_minus_saturated_k_overflows", "trilu_row_found_by_float_reciprocal"


def test_another_wrong_answer_is_caught():
    trial = ("onnx.Trilu", "smoke", FIRST, "another_wrong_answer", SECOND)
    assert second_faults.changes_a_case(*trial)
    assert second_faults.trial(*trial) == "caught"
