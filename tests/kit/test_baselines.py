import shutil

import pytest

from command import check, check_cases, smoke
from refops_conformance import UsageError
from refops_conformance.formats.baseline import read_baseline


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("baseline")
    assert smoke(folder, "faulty:wrong", "--write-baseline", "known.toml").status == 0
    return folder / "known.toml"


def test_it_is_short_and_holds_under_another_seed_and_profile(tmp_path, written):
    assert len(read_baseline(written).known) == 1
    assert len(written.read_text().partition("[pins]")[0].splitlines()) < 25
    words = ("--op", "slice", "--op", "strided_slice", "--seed", "3", "--shard", "2/12")
    ran = check(tmp_path, "faulty:wrong", "--baseline", written, *words)
    assert (ran.status, [f["known"] for f in ran.report["findings"]]) == (0, [True])
    assert "KNOWN" in ran.output


@pytest.mark.parametrize(
    ("backend", "new"), [("wrong_twice", "wrong_values"), ("raises", "rejected_valid")]
)
def test_another_fault_in_the_same_operator_still_fails(tmp_path, written, backend, new):
    ran = smoke(tmp_path, f"faulty:{backend}", "--baseline", written)
    assert ran.status == 1
    assert [f["verdict"] for f in ran.report["findings"] if not f["known"]] == [new]


def test_the_entry_for_a_race_does_not_hide_a_fault_that_always_shows(tmp_path, written):
    entries = written.read_text().partition("[pins]")[0]
    race = entries.replace('traits = ["negative_step"]', "intermittent = true")
    (tmp_path / "flaky.toml").write_text(race)
    ran = smoke(tmp_path, "faulty:wrong", "--baseline", "flaky.toml")
    assert [(f["known"], f["intermittent"]) for f in ran.report["findings"]] == [(False, False)]


def test_a_backend_that_never_works_is_not_accepted_and_fixes_nothing(tmp_path, written):
    file = shutil.copy(written, tmp_path / "known.toml")
    ran = smoke(tmp_path, "faulty:forgets_to_return", "--write-baseline", file)
    assert (ran.status, ran.report["stale"]) == (2, [])
    assert file.read_text() == written.read_text()


@pytest.mark.parametrize(
    ("seed", "profile", "stale"), [(0, "smoke", 1), (1, "smoke", 0), (0, "standard", 0)]
)
def test_a_rare_entry_is_stale_only_among_the_cases_that_met_it(tmp_path, seed, profile, stale):
    writing = ("--write-baseline", "rare.toml", "--profile", "smoke")
    assert check_cases(tmp_path, "faulty:wrong", *writing).status == 0
    words = ("--baseline", "rare.toml", "--seed", seed, "--shard", "1/100", "--op", "onnx.Slice")
    ran = check(tmp_path, "faulty:right", *words, "--profile", profile)
    assert len(ran.report["unmet"]) == stale


def test_an_entry_that_passes_is_stale(tmp_path, written):
    ran = smoke(tmp_path, "faulty:right", "--baseline", written)
    assert (ran.status, len(ran.report["stale"])) == (0, 1)
    assert "stale: the baseline lists a fault that did not show" in ran.output
    assert smoke(tmp_path, "faulty:right", "--baseline", written, op="trilu").report["stale"] == []


def test_refusing_a_dtype_does_not_turn_green(tmp_path, written):
    ran = smoke(tmp_path, "faulty:refuses_int16", "--baseline", written)
    (finding,) = ran.report["findings"]
    assert (ran.status, finding["verdict"], finding["dtypes"]) == (1, "unsupported", ["int16"])
    replay = ("--cases", tmp_path / "report" / finding["reproducer"], "--baseline", written)
    assert check(tmp_path, "faulty:refuses_int16", *replay, report=None).status == 1


def test_rewriting_keeps_reasons_and_what_the_run_did_not_look_at(tmp_path, written):
    file = shutil.copy(written, tmp_path / "known.toml")
    file.write_text(file.read_text().replace('reason = ""', "reason = 'ticket \"é\" \\ 7'"))
    for backend, op in (("faulty:wrong_twice", "slice"), ("faulty:right", "trilu")):
        assert smoke(tmp_path, backend, "--write-baseline", file, op=op).status == 0
    baseline = read_baseline(file)
    assert [entry.reason for entry in baseline.known] == ['ticket "é" \\ 7', ""]
    assert set(baseline.supported) == {"onnx.Slice", "onnx.Trilu"}
    ran = smoke(tmp_path, "faulty:wrong_elsewhere", "--write-baseline", file)
    assert [entry.traits for entry in read_baseline(file).known] == [["negative_axis"]]
    assert "ticket" in ran.output


def test_a_file_that_is_no_baseline_is_not_overwritten(tmp_path):
    (tmp_path / "notes.toml").write_text("mine = 1")
    assert smoke(tmp_path, "faulty:wrong", "--write-baseline", "notes.toml").status == 2
    assert (tmp_path / "notes.toml").read_text() == "mine = 1"


def test_as_people_type_it(tmp_path, written):
    text = written.read_text().replace('["negative_step"]', '"Negative_Step"').replace("\n", "\r\n")
    text = text.replace("wrong_values", "WRONG_VALUES").replace('"onnx.Slice"', '"ONNX.slice"')
    (tmp_path / "typed.toml").write_bytes(text.encode("utf-8-sig"))
    assert read_baseline(tmp_path / "typed.toml") == read_baseline(written)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("traits =", "trait =", "`trait`"),
        ("wrong_values", "bad", "'bad'"),
        ("negative_step", "negativ_step", "did you mean negative_step"),
        ("verdicts =", "#", "verdicts"),
    ],
)
def test_errors_name_the_entry(tmp_path, written, old, new, said):
    (tmp_path / "bad.toml").write_text(written.read_text().replace(old, new))
    with pytest.raises(UsageError, match=f"bad.toml: entry 1.*{said}"):
        read_baseline(tmp_path / "bad.toml")
