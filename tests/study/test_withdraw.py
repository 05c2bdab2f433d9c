"""Recorded teammates, and erasing a person from every session that holds them."""

import re
import shutil
import sys

import pytest
import pyxdf

from cyborg.record.messages.conductor import Closed
from cyborg.record.messages.room import Note
from cyborg.room.supervisor.run import run_session
from cyborg.runtime.operator import Operator
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from cyborg.study import withdraw as erasing
from cyborg.study.new_session import virtual_session
from cyborg.study.replay.verify import Verifier
from cyborg.util.errors import InputError
from tests.support import cyborg, read_tsv, write_protocol

CHANGES = {
    "stimuli": {"draw": {"blocks": 2, "scenes_per_block": 4}},
    "blocks": {"score_ms": 100},
    "feedback": {"show": ["teammates", "group"]},
    "decoder": {"fewest_trials": 4},
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    home = tmp_path_factory.mktemp("original")
    folder = virtual_session(write_protocol(home, **CHANGES), None, None, 3, home / "s", 0, 256)

    def watch(body, state):
        if isinstance(body, Closed) and body.trial == 1:
            operator.say(Note(text="SIM02 has a headache"))
            operator.say(Note(text="sneezed", seat="seat2"))
            operator.say(Note(text="the door slammed"))

    operator = Operator(watch)
    run_session(folder, operator)
    return home


@pytest.fixture
def home(original, tmp_path):
    return shutil.copytree(original, tmp_path / "home")


def traces(path, *words):
    pattern = re.compile("|".join(words).encode(), re.IGNORECASE)
    return [
        file.name
        for file in path.rglob("*")
        if pattern.search(file.name.encode() + (file.read_bytes() if file.is_file() else b""))
    ]


def faults(path):
    folder = SessionFolder.open(path)
    return Verifier(folder, RecordedSession(folder)).run().faults


def test_nothing_of_the_person_stays_and_the_others_still_replay(home):
    path = home / "s"
    cyborg("train", path, "--out", home / "lab.npz")
    assert sys.platform == "win32" or (home / "lab.npz").stat().st_mode & 0o077 == 0
    (path / "my notes.txt").write_text("")
    trials, decisions = read_tsv(path / "trials.tsv"), read_tsv(path / "decisions.tsv")
    others = (path / "sub-sim01/sub-sim01.xdf").read_bytes()
    assert len(traces(path, "sim02", "seat2")) > 5

    output = cyborg("withdraw", path, "SIM02")
    assert f"a trained prior: {home / 'lab.npz'}" in output and "my notes.txt" in output
    assert traces(path, "sim02", "seat2", "headache", "sneezed") == []
    assert "group.xdf" in traces(path, "the door slammed") and pyxdf.load_xdf(path / "group.xdf")
    assert read_tsv(path / "trials.tsv") == [row for row in trials if row["member"] != "sim02"]
    blank = {"margin": "", "p_present": "", "verifiable": "0"}
    assert read_tsv(path / "decisions.tsv") == [row | blank for row in decisions]
    assert (path / "sub-sim01/sub-sim01.xdf").read_bytes() == others
    output = cyborg("replay", path)
    assert "16 confidences" in output and "unverifiable" in output
    assert "sim02 is not in this session" in cyborg("withdraw", path, "sim02", status=2)


def test_a_withdrawal_that_is_cut_short_shuts_the_session_until_it_is_run_again(home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(erasing, "_results", lambda folder: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            erasing.withdraw(home / "s", "sim02")
    with pytest.raises(InputError, match="sim02 was cut short"):
        SessionFolder.open(home / "s")
    erasing.withdraw(home / "s", "sim02")
    assert traces(home / "s", "sim02", "seat2") == [] and not faults(home / "s")


def test_everyone_can_withdraw(home):
    for code in ("sim01", "sim02", "sim03"):
        erasing.withdraw(home / "s", code)
    assert traces(home / "s", "sim0") == [] and not faults(home / "s")
    assert traces(home / "s", '"outcomes"') == [] and read_tsv(home / "s/decisions.tsv") == []


def test_it_names_all_else_that_must_go_and_a_stale_export_is_refused(home):
    cyborg("export", home / "s", "--bids", home / "bids")
    told = cyborg("withdraw", home / "s", "sim02")
    assert "withdraw sim01, sim03" in told
    folders = re.findall(r"(?m)^    delete (.+)", told)
    assert folders == [str(home / f"bids/sub-sim0{n}/ses-01") for n in (1, 2, 3)]
    shutil.rmtree(folders.pop(1))
    assert "delete it" in cyborg("export", home / "s", "--bids", home / "bids", status=2)
    for folder in folders:
        shutil.rmtree(folder)
    cyborg("export", home / "s", "--bids", home / "bids")
    assert len(list(home.glob("bids/sub-*/ses-*"))) == 2


def test_a_code_that_may_mean_anything_erases_a_note_only_when_asked(tmp_path):
    protocol = write_protocol(tmp_path)
    folder = virtual_session(protocol, None, None, 2, tmp_path / "s", 0, 256)
    first, second = folder.info.members
    folder = folder.amend(members=(first, second.model_copy(update={"participant": "2"})))
    (folder.path / "sub-sim02").rename(folder.path / "sub-2")
    operator = Operator()
    operator.say(Note(text="the light failed in block 2"))
    run_session(folder, operator)
    assert erasing.withdraw(folder.path, "2").doubtful_notes == ["the light failed in block 2"]
    assert "group.xdf" in traces(folder.path, "light failed")
    assert erasing.withdraw(folder.path, "2", notes=True).doubtful_notes == []
    assert traces(folder.path, "light failed") == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"present":true', b'"present":null'),
        (b'"seat2"', b"\"seat2'"),
        (
            b"<name>fusion</name><type>Messages</type><channel_count>1</channel_count><nominal_srate>0</nominal_srate><channel_format>string",
            None,
        ),
    ],
    ids=["a value", "a message", "a header"],
)
def test_a_damaged_session_loses_the_person_and_keeps_its_damage_on_record(home, old, new):
    content = (file := home / "s/group.xdf").read_bytes()
    assert old in content
    file.write_bytes(content.replace(old, new or old[:-1] + b"G", 1))
    assert "group.xdf was damaged" in cyborg("withdraw", home / "s", "sim02")
    assert traces(home / "s", "sim02", "seat2") == []
    assert "checksum fails" in str(faults(home / "s")[0])


def test_recorded_teammates_answer_each_scene_as_they_did_in_any_order_of_blocks(home):
    options = "--participants", 1, "--seed", 1, "--eeg-rate", 256, "--out", home / "t"
    mates = [word for n in (2, 3) for word in ("--teammates", home / f"s/sub-sim0{n}")]
    cyborg("simulate", home / "protocol.yaml", *options, *mates)
    old, new = (read_tsv(home / name / "trials.tsv") for name in "st")

    def said(rows):
        columns = ("member", "image", "vote", "rt_ms", "rating", "weight", "eeg_evidence")
        return sorted(tuple(map(r.get, columns)) for r in rows if r["member"] in ("sim02", "sim03"))

    assert said(new) == said(old) and old[0]["block"] != new[0]["block"]
    assert [row["kind"] for row in new[:3]] == ["person", "recorded", "recorded"]
    majority = [row for row in read_tsv(home / "t/decisions.tsv") if row["rule"] == "majority"]
    for decision in majority:
        votes = [int(row["vote"]) for row in new if row["trial"] == decision["trial"]]
        assert float(decision["margin"]) == 2 * sum(votes) - 3
    assert not faults(home / "t")

    assert erasing.withdraw(home / "s", "sim02").to_redo[0][1] == str(home / "t")
    erasing.withdraw(home / "t", "sim02")
    assert traces(home / "t", "sim02") == [] and not faults(home / "t")


def test_teammates_who_saw_other_scenes_or_sit_here_themselves_are_refused(home):
    other = write_protocol(home, "other.yaml", seed=5, **CHANGES)
    for protocol, seed, cause in (
        (other, 1, "answered only 0 of"),
        (home / "protocol.yaml", 0, "already"),
    ):
        with pytest.raises(InputError, match=cause):
            virtual_session(protocol, None, None, 1, home / "t", seed, 256, [home / "s"])
    assert not (home / "t").exists()


def test_a_session_that_started_from_the_persons_own_model_is_listed(home):
    learning = {"prior": "s/sub-sim02/model.npz"}
    protocol = write_protocol(home, "later.yaml", learning=learning, **CHANGES)
    virtual_session(protocol, None, None, 1, home / "t", 1, 256)
    assert [place for _, place in erasing.withdraw(home / "s", "sim02").to_redo] == [
        str(home / "t")
    ]


def test_a_later_session_loses_the_prior_that_learnt_from_the_person(home):
    cyborg("train", home / "s", "--out", home / "lab.npz")
    protocol = write_protocol(home, "later.yaml", learning={"prior": "lab.npz"}, **CHANGES)
    run_session(virtual_session(protocol, None, None, 1, home / "t", 1, 256), Operator())
    assert erasing.withdraw(home / "s", "sim02").to_redo[-1][1] == str(home / "t")
    assert erasing.withdraw(home / "t", "sim02").prior_erased
    assert not list((home / "t").rglob("prior.npz")) and not faults(home / "t")
