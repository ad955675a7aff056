"""A quick part of the kill table: one fault of each kind."""

import pytest

import planted
from command import check
from kill_table import node_tests_catch

SAMPLE = [
    "trilu_column_minus_saturated_k_overflows",
    "trilu_constant_k_clamped_to_placeholder_rows",
    "trilu_row_found_by_float_reciprocal",
    "trilu_mask_reused_for_equal_area",
]


def test_the_sample_has_every_kind():
    assert {planted.FAULTS[name].kind for name in SAMPLE} == {
        f.kind for f in planted.FAULTS.values()
    }


@pytest.mark.parametrize("name", SAMPLE)
def test_standard_kills_what_the_node_tests_miss(tmp_path, name):
    op = planted.FAULTS[name].op
    assert not node_tests_catch(name, op)
    ran = check(tmp_path, "planted", "-o", f"fault={name}", "--op", op, "--fail-fast")
    assert 1 <= len(ran.report["findings"]) <= 2
    for finding in ran.report["findings"]:
        replay = ("--cases", f"report/{finding['reproducer']}")
        assert check(tmp_path, "planted", "-o", f"fault={name}", *replay, report=None).status == 1
        assert check(tmp_path, "planted", *replay, report=None).status == 0
