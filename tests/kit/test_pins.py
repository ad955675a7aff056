"""A baseline accepts what it saw, and nothing else that merely looks like it."""

import re
import shutil

import pytest

from command import THREE_CASES, brief, check, check_cases, refops, smoke
from refops_conformance import UsageError
from refops_conformance.evaluate.pins import VARIES, case_keys
from refops_conformance.formats.baseline import read_baseline
from refops_conformance.formats.cases import read_cases

SLICE = {"op": "onnx.Slice"}


def accept(folder, backend, *words):
    ran = brief(folder, f"faulty:{backend}", "--write-baseline", "known.toml", *words, **SLICE)
    assert ran.status == 0, ran.output
    return folder / "known.toml"


def gate(folder, backend, baseline, *words):
    return brief(folder, f"faulty:{backend}", "--baseline", baseline, *words, **SLICE)


def new(ran):
    return {(f["verdict"], f["before"]) for f in ran.report["findings"] if not f["known"]}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    return accept(tmp_path_factory.mktemp("pins"), "wrong")


@pytest.mark.parametrize("words", [[], ["--jobs", "2"], ["--shard", "3/4"]])
def test_the_same_build_passes_on_evidence_alone(tmp_path, written, words):
    ran = gate(tmp_path, "wrong", written, *words)
    counts = ran.report["counts"]
    assert (ran.status, counts["loosely_known"], counts["better"]) == (0, 0, 0)
    assert counts["known"] == counts["failed"] > 0


@pytest.mark.parametrize(
    ("backend", "finding"),
    [
        ("wrong_otherwise_at_one_step", ("wrong_values", "gave another wrong answer")),
        ("wrong_at_random", ("wrong_shape", "gave another wrong answer")),
        ("wrong_and_refuses", ("unsupported", "passed")),
    ],
)
def test_a_second_fault_fails_the_gate_and_so_does_its_replay(tmp_path, written, backend, finding):
    ran = gate(tmp_path, backend, written)
    assert ran.status == 1
    assert any(verdict == finding[0] and finding[1] in before for verdict, before in new(ran))
    assert len({f["id"] for f in ran.report["findings"]}) == len(ran.report["findings"])
    words = ran.output.rpartition("refops-check")[2].splitlines()[0].split()
    assert refops(tmp_path, "check", *words, report=None).status == 1


@pytest.mark.parametrize("narrower", ["wrong_but_at_one_step", "wrong_in_float32"])
def test_a_fault_that_widens_fails_the_gate(tmp_path, narrower):
    ran = gate(tmp_path, "wrong", accept(tmp_path, narrower))
    assert (ran.status, new(ran)) == (1, {("wrong_values", "passed")})


def test_a_fix_passes_and_is_held_once_it_is_written(tmp_path, written):
    file = shutil.copy(written, tmp_path / "known.toml")
    ran = gate(tmp_path, "wrong_but_at_one_step", file)
    assert (ran.status, ran.report["counts"]["better"] > 0) == (0, True)
    accept(tmp_path, "wrong_but_at_one_step")
    assert gate(tmp_path, "wrong", file).status == 1


def test_an_answer_that_varies_is_pinned_by_its_verdict(tmp_path):
    file = accept(tmp_path, "wrong_at_random")
    assert {pin.answer for pin in read_baseline(file).pins.modes[""].cases.values()} == {VARIES}
    ran = gate(tmp_path, "wrong_at_random", file)
    assert (ran.status, ran.report["counts"]["loosely_known"]) == (0, 0)
    assert gate(tmp_path, "raises", file, "--fail-fast").status == 1


def test_a_known_crash_does_not_shield_the_cases_that_passed(tmp_path):
    text = "format = 1\n" + "".join(
        f"[[case]]\nop = 'Slice'\ninputs.data = [1, 2, 3, {n}]\n"
        f"constants = {{ starts = [3], ends = [0], axes = [0], steps = [-{3 - n // 45}] }}\n"
        for n in range(40, 50)
    )
    words = ("faulty:segfaults_at_one_step", "--write-baseline", "known.toml")
    assert check_cases(tmp_path, *words, text=text.replace("-3", "-2", 4)).status == 0
    file = tmp_path / "known.toml"
    file.write_text(re.sub(r"traits = .*", "", file.read_text()))  # now all look like the crash
    ran = check_cases(tmp_path, "faulty:wrong_or_raises", "--baseline", file, text=text)
    assert ("wrong_values", "passed") in new(ran)


def test_another_seed_falls_back_to_causes_and_says_so(tmp_path, written):
    ran = gate(tmp_path, "wrong", written, "--seed", "1")
    loosely = ran.report["counts"]["loosely_known"]
    assert (ran.status, loosely > 0) == (0, True)
    assert f"{loosely:,} failed cases accepted loosely" in ran.output
    assert gate(tmp_path, "wrong_twice", written, "--seed", "1").status == 1


@pytest.mark.parametrize("words", [["--shard", "1/4"], ["--opset", "13"], ["--seed", "1"]])
def test_a_narrower_rewrite_keeps_what_it_did_not_look_at(tmp_path, written, words):
    before = read_baseline(shutil.copy(written, tmp_path / "known.toml"))
    after = read_baseline(accept(tmp_path, "wrong", *words))
    assert before.pins.modes[""].batches.items() <= after.pins.modes[""].batches.items()
    assert before.pins.modes[""].cases.items() <= after.pins.modes[""].cases.items()
    assert (after.known, after.supported) == (before.known, before.supported)


def test_a_rewrite_at_an_old_opset_keeps_the_reductions(tmp_path):
    for words in ([], ["--opset", "13"]):
        smoke(tmp_path, "faulty:right", "--write-baseline", "b.toml", *words, op="onnx.ScatterND")
    assert "onnx.ScatterND max" in read_baseline(tmp_path / "b.toml").supported


def test_a_run_that_is_cut_short_pins_only_what_it_saw(tmp_path):
    words = ("--profile", "exhaustive", "--time-limit", "3", "--write-baseline", "known.toml")
    ran = check(tmp_path, "faulty:right", *words)
    counts = ran.report["counts"]
    assert (ran.status, "the baseline is partial" in ran.output) == (0, True)
    assert (
        read_baseline(tmp_path / "known.toml").pins.seen
        == counts["checked"] + counts["unsupported"] + counts["unspecified"]
    )


def test_a_deleted_entry_is_no_longer_accepted(tmp_path, written):
    text = re.sub(r"\[\[known\]\].*?\n\n", "", written.read_text(), flags=re.DOTALL)
    (tmp_path / "known.toml").write_text(text)
    assert gate(tmp_path, "wrong", "known.toml", "--fail-fast").status == 1


def test_a_case_file_that_grows_is_still_held_to_its_pins(tmp_path):
    assert check_cases(tmp_path, "faulty:wrong", "--write-baseline", "known.toml").status == 0
    more = THREE_CASES + THREE_CASES.partition("\n")[2].replace("5, 4", "6, 4")
    ran = check_cases(tmp_path, "faulty:wrong", "--baseline", "known.toml", text=more)
    assert (ran.status, ran.report["counts"]["loosely_known"]) == (0, 1)
    ran = check_cases(tmp_path, "faulty:wrong_otherwise", "--baseline", "known.toml", text=more)
    assert new(ran) == {("wrong_values", "gave another wrong answer")}


@pytest.mark.parametrize(
    "as_an_older_release",
    [
        lambda text: re.sub(r'(?m)^"onnx\.slice[/"].*\n', "", text),  # without the operator
        lambda text: re.sub(r'= "[0-9a-f]{12} of', '= "000000000000 of', text),  # with other cases
    ],
)
def test_an_upgrade_alone_does_not_turn_the_gate_red(tmp_path, as_an_older_release):
    file = accept(tmp_path, "right")
    file.write_text(as_an_older_release(file.read_text()))
    ran = gate(tmp_path, "wrong", file)
    assert (ran.status, [f["unreviewed"] for f in ran.report["findings"]]) == (0, [True])
    assert "NOT YET REVIEWED" in ran.output
    assert "cases came with an upgrade" in ran.output
    accept(tmp_path, "wrong")
    assert gate(tmp_path, "wrong_otherwise", file, "--fail-fast").status == 1


def test_keys_never_change(tmp_path):
    (tmp_path / "cases.toml").write_text(THREE_CASES)
    assert case_keys(read_cases([tmp_path / "cases.toml"])) == [
        "ef7cbce293ec",
        "547133c24b2e",
        "58582ec7b67d",
    ]


def test_damaged_pins_are_named_with_the_cure(tmp_path, written):
    (tmp_path / "bad.toml").write_text(written.read_text().replace(" of ", " off ", 9))
    with pytest.raises(UsageError, match=r"bad.toml: pins: the line for .*--write-baseline"):
        read_baseline(tmp_path / "bad.toml")


def test_cases_that_were_skipped_for_a_crash_can_fail_once_it_is_gone(tmp_path):
    words = ("--write-baseline", "known.toml")
    assert brief(tmp_path, "faulty:segfaults_below", *words, op="trilu").report["counts"]["skipped"]
    for backend, status in (("segfaults_below", 0), ("wrong_far_below", 1)):
        ran = brief(tmp_path, f"faulty:{backend}", "--baseline", "known.toml", op="trilu")
        assert ran.status == status


def test_a_rewrite_against_another_baseline_keeps_its_own_pins(tmp_path, written):
    file = shutil.copy(written, tmp_path / "known.toml")
    check_cases(tmp_path, "faulty:wrong", "--write-baseline", "other.toml")
    check_cases(tmp_path, "faulty:wrong", "--baseline", "other.toml", "--write-baseline", file)
    assert read_baseline(file).pins.seen == read_baseline(written).pins.seen + 3


def test_a_death_that_is_known_to_come_and_go_may_meet_a_case_that_passed(tmp_path):
    assert check_cases(tmp_path, "faulty:right", "--write-baseline", "known.toml").status == 0
    file = tmp_path / "known.toml"
    entry = '[[known]]\nop = "onnx.Slice"\nverdicts = "crash"\nintermittent = {}\n'
    pins = file.read_text()
    for is_intermittent, status in (("true", 0), ("false", 1)):
        file.write_text(f"{pins}\n{entry.format(is_intermittent)}")
        assert check_cases(tmp_path, "faulty:segfaults", "--baseline", file).status == status


DAMAGES_ITS_HEAP = """
import os
from faulty import arguments, right

def run(model, feeds):
    if any(steps[0] < 0 for steps in arguments(model, feeds, "Slice", 4)):
        os.abort()
    if model.graph.node[0].op_type == "Trilu" and os.path.exists("damaged"):
        os.remove("damaged")
        os.abort()
    return right(model, feeds)
"""


def test_a_crash_that_never_comes_again_may_be_the_doing_of_a_known_one(tmp_path):
    (tmp_path / "mine.py").write_text(DAMAGES_ITS_HEAP)
    text = THREE_CASES + '[[case]]\nop = "onnx.Trilu"\ninputs.data = [[1, 2]]'
    assert check_cases(tmp_path, "mine:run", "--write-baseline", "k.toml", text=text).status == 0
    (tmp_path / "damaged").touch()
    ran = check_cases(tmp_path, "mine:run", "--baseline", "k.toml", text=text)
    assert (ran.status, "1 that failed once and never again" in ran.output) == (0, True)


REMEMBERS = """
from faulty import right, walks_backward, wrong

seen = set()

def run(model, feeds):
    seen.add(walks_backward(model, feeds))
    return (wrong if False in seen else right)(model, feeds)
"""


def test_a_known_fault_that_needs_an_earlier_run_has_one_in_its_reproducer(tmp_path):
    (tmp_path / "mine.py").write_text(REMEMBERS)
    check_cases(tmp_path, "mine:run", "--write-baseline", "known.toml")
    (finding,) = check_cases(tmp_path, "mine:run", "--baseline", "known.toml").report["findings"]
    (case,) = read_cases([tmp_path / "report" / finding["reproducer"]])
    assert (finding["known"], len(case.earlier)) == (True, 1)


TWO_FAULTS = """
import numpy as np
from faulty import right

def run(model, feeds):
    (output,) = right(model, feeds)
    ops = {node.op_type for node in model.graph.node}
    return [output + ("Trilu" in ops) * TRILU + ("Slice" in ops) * SLICE]
"""
SLICE_OF_A_TRIANGLE = """
[[case]]
op = "onnx.Trilu"
inputs.data = [[1, 2], [3, 4]]

[[case]]
inputs.x = [[1, 2], [3, 4]]
constants = { starts = [0], ends = [1] }
node = [
    { op = "onnx.Trilu", inputs = ["x"], output = "t" },
    { op = "onnx.Slice", inputs = ["t", "starts", "ends"], output = "y" },
]
"""


@pytest.mark.parametrize("past", [("--baseline", "known.toml"), ("--against", "old:run")])
def test_a_fix_does_not_fail_the_gate_in_a_graph_that_has_a_second_fault(tmp_path, past):
    text = THREE_CASES + SLICE_OF_A_TRIANGLE
    for name, errors in {"old": (10, 1), "fixed": (0, 1), "changed": (0, 2)}.items():
        (tmp_path / f"{name}.py").write_text(f"TRILU, SLICE = {errors}{TWO_FAULTS}")
    check_cases(tmp_path, "old:run", "--write-baseline", "known.toml", text=text)
    ran = check_cases(tmp_path, "fixed:run", *past, text=text)
    assert (ran.status, sum(f["unreviewed"] for f in ran.report["findings"])) == (0, 1)
    assert check_cases(tmp_path, "changed:run", *past, text=text).status == 1
