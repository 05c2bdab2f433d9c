"""What `run` refuses, so that a study's sessions can be pooled."""

import json

import pytest

from cyborg.stimuli.drawn import draw_set
from cyborg.storage import engine_versions
from cyborg.study import admission
from cyborg.study.new_session import lab_session
from cyborg.study.register import Register
from cyborg.study.withdraw import withdraw
from cyborg.util.errors import InputError
from tests.support import cyborg, write_protocol, write_yaml

RIG = {"operator": "localhost", "seats": [{"name": "a", "host": "localhost", "eeg": "none"}]}


@pytest.fixture
def study(tmp_path):
    """With one real session, of P01."""
    draw_set(tmp_path / "set", blocks=2, scenes_per_block=4, seed=0, size_px=(480, 360), faces=1)
    write_yaml(tmp_path / "rig.yaml", RIG)
    sit(tmp_path, "P01")
    return tmp_path


def sit(home, code, data="real", reason=None, visit=1, **changes):
    """Make a session's folder, and enter it in the register as its first trial would."""
    protocol = write_protocol(home, stimuli={"draw": None, "folder": "set"}, **changes)
    out = home / "sessions" / (f"{data}-{code}" + f"-{visit}" * (visit > 1))
    folder = lab_session(
        protocol, home / "rig.yaml", None, [code], out, data, True, (), reason, visit
    )
    Register.of(folder).enter(folder)
    return folder


def test_a_code_is_used_once_in_any_letter_case_and_is_not_in_the_register(study):
    options = "--rig", "rig.yaml", "--participants", "p01"
    output = cyborg("run", "protocol.yaml", *options, cwd=study, status=2)
    assert "p01 has taken part, in real-P01" in output
    assert json.loads((study / "sessions/study.jsonl").read_text())["codes"] != ["P01"]
    assert sit(study, "P02").info.order_row == 1


def test_a_changed_setting_label_or_model_is_shown_and_needs_a_reason(study):
    manifest = study / "set/manifest.csv"
    manifest.write_text(manifest.read_text().replace(",0\n", ",1\n", 1))
    changes = {"trial": {"scene_ms": 250}, "decoder": {"engine": "paper"}}
    with pytest.raises(InputError) as refused:
        sit(study, "P02", reason=" ", **changes)
    for line in ("trial.scene_ms: was 300", 'engine: was "default", is "paper"', "absent, is"):
        assert line in str(refused.value)
    info = sit(study, "P02", reason="the first was too easy", **changes).info
    assert info.reason == "the first was too easy" and len(info.differences) >= 3
    assert sit(study, "P03", **changes).info.differences == ()


def test_moving_the_stimuli_or_changing_the_simulation_is_no_difference(study):
    assert sit(study, "P02", simulation={"response_ms": 999}).info.differences == ()


@pytest.mark.parametrize("data", ["pilot", "rehearsal", "simulated"])
def test_pilots_and_rehearsals_use_up_neither_codes_nor_orders(study, data):
    for code in ("P01", "P02"):
        assert sit(study, code, data, trial={"scene_ms": 250}).info.data == data
    assert sit(study, "P02").info.order_row == 1


@pytest.mark.parametrize("code", ["CON", "nul", "Com1"])
def test_a_code_that_windows_keeps_for_a_device_is_refused(study, code):
    with pytest.raises(InputError, match="names a device on Windows"):
        sit(study, code)


def test_a_new_version_of_an_engine_needs_a_reason_once(study, monkeypatch):
    monkeypatch.setitem(engine_versions._BUILT_IN["rule"], "majority", 99)
    with pytest.raises(InputError, match=r"rule majority: had version 1, has 99"):
        sit(study, "P02")
    sit(study, "P02", reason="upgraded")
    assert sit(study, "P03").info.differences == ()


def test_a_session_that_never_began_leaves_only_the_operators_own_files(study):
    folder = sit(study, "P02", "pilot")
    own = [
        folder.path / "consent.pdf",
        folder.path / "sub-P02/cap.jpg",
        folder.path / "logs/my.log",
    ]
    for file in own:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")
    folder.discard()
    assert sorted(file for file in folder.path.rglob("*") if file.is_file()) == sorted(own)


def test_an_edit_of_cyborgs_source_needs_a_reason_and_a_release_as_such_does_not(
    study, monkeypatch
):
    release = admission.software().partition("+")[0]
    monkeypatch.setattr(admission, "software", lambda: f"{release}+edited")
    with pytest.raises(InputError, match=r"cyborg's source: was .*edited"):
        sit(study, "P02")
    monkeypatch.setattr(admission, "software", lambda: "99.0+other")
    assert sit(study, "P02").info.differences == ()


def test_a_withdrawal_takes_the_codes_hash_and_every_reason_that_names_it(study):
    later = sit(study, "P02", reason="p01 found it too easy", trial={"scene_ms": 250})
    withdraw(study / "sessions/real-P01", "P01")
    first, _ = map(json.loads, (study / "sessions/study.jsonl").read_text().splitlines())
    assert first["codes"] == []
    for file in (study / "sessions/study.jsonl", *later.path.glob("*.*")):
        assert b"p01" not in file.read_bytes().lower()


def test_a_person_returns_once_for_each_visit_in_turn_and_keeps_their_row(study):
    sit(study, "P02")
    for code, visit, words in (("P01", 3, "not made visit 2"), ("P09", 2, "not made visit 1")):
        with pytest.raises(InputError, match=words):
            sit(study, code, visit=visit)
    again = sit(study, "p01", visit=2)
    assert (again.schedule.visit, again.info.order_row, again.info.differences) == (2, 0, ())
    with pytest.raises(InputError, match=r"has taken part.*--visit 3"):
        sit(study, "P01", visit=2)
    assert sit(study, "P03").info.order_row == 2
