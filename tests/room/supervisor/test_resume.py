"""Power cuts on the virtual clock: the folder as it was on the disk at some moment."""

import random
import shutil
import stat
import sys
from pathlib import Path

import pytest
import pyxdf

from cyborg.record.messages.conductor import Closed
from cyborg.record.messages.room import BadChannels, Drop, Synced
from cyborg.record.messages.seat import Shown
from cyborg.room.supervisor.run import reopen, run_session
from cyborg.runtime.operator import Operator
from cyborg.storage.folder import SessionFolder
from cyborg.storage.locks import sole_use
from cyborg.storage.recorded import RecordedSession
from cyborg.study.new_session import virtual_session
from cyborg.study.replay.verify import Verifier
from cyborg.util.errors import InputError
from tests.support import cyborg, read_tsv, write_protocol

MOMENTS = {"scene": (Shown, 7), "synced": (Synced, 7), "first": (Shown, 1), "last": (Closed, 10)}


@pytest.fixture(scope="module")
def cuts(tmp_path_factory):
    home = tmp_path_factory.mktemp("cuts")
    changes = {"stimuli": {"draw": {"scenes_per_block": 10}}, "decoder": {"fewest_trials": 4}}
    protocol = write_protocol(home, machines={"engine": "default"}, **changes)
    folder = virtual_session(protocol, None, None, 2, home / "whole", 0, 256)

    def watch(body, state):
        if isinstance(body, Closed) and body.trial == 2:
            operator.say(BadChannels(seat="seat1", channels=("Cz", "EX2")))
        for name, (kind, trial) in MOMENTS.items():
            if isinstance(body, kind) and body.trial == trial and not (home / name).exists():
                shutil.copytree(folder.path, home / name)

    operator = Operator(watch)
    run_session(folder, operator)
    return home


def resumed(path, *watchers):
    folder = reopen(path, headless=True)
    operator = Operator(*watchers)
    record = run_session(folder, operator)
    assert record.complete and not Verifier(SessionFolder.open(path), record).run().faults
    return record


@pytest.mark.parametrize(
    ("moment", "broken"), [("scene", [7]), ("synced", []), ("first", [1]), ("last", [])]
)
def test_resume_goes_on_at_the_next_trial_and_marks_the_broken_one(cuts, tmp_path, moment, broken):
    path = shutil.copytree(cuts / moment, tmp_path / "s")
    for file in path.rglob("*.xdf"):  # what a disk can hold of writes that were never synced
        with file.open("ab") as torn:
            torn.write(b"\4\x50\0\0\0\3\0\2\0\0\0" + bytes(random.Random(0).randrange(200)))
    record = resumed(path)
    assert [trial.number for trial in record.closed()] == [
        n for n in range(1, 11) if n not in broken
    ]
    rows = read_tsv(path / "trials.tsv")
    assert [int(row["trial"]) for row in rows] == [n for n in range(1, 11) for _ in range(3)]
    assert {(int(r["trial"]), r["vote"]) for r in rows if r["status"] == "broken"} == {
        (number, "") for number in broken
    }
    assert not {n for model in record.models.values() for n in model.trials} & set(broken)
    assert len([pyxdf.load_xdf(file) for file in path.rglob("*.xdf")]) == 6
    assert {gap.seat for gap in record.gaps} == {"seat1", "seat2"} or moment == "last"


def test_the_models_and_the_bad_channels_are_as_they_were(cuts, tmp_path):
    whole = RecordedSession(SessionFolder.open(cuts / "whole")).trials[8]
    again = resumed(shutil.copytree(cuts / "synced", tmp_path / "s")).trials[8]
    assert again.machines == whole.machines and again.first.decision.learnt_from == 7
    for seat, said in again.confidences.items():
        before = whole.confidences[seat]
        assert (said.status, said.model, said.bad) == ("decoded", before.model, before.bad)
    assert again.confidences["seat1"].bad == ("Cz", "EX2")


def test_a_dropped_seat_sits_out_and_is_scored_on_what_it_did(cuts, tmp_path):
    path = shutil.copytree(cuts / "scene", tmp_path / "s")
    folder, operator = reopen(path, headless=True), Operator()
    operator.say(Drop(seat="seat2", part="seat"))
    operator.say(Drop(seat="seat1", part="eeg"))
    run_session(folder, operator)
    rows = {row["member"]: row for row in read_tsv(path / "trials.tsv") if row["trial"] == "9"}
    assert (rows["sim02"]["status"], rows["sim02"]["vote"]) == ("dropped", "")
    assert (rows["sim01"]["weight"], rows["sim01"]["late"]) == ("0.72", "")
    assert "everything matches" in cyborg("replay", path)
    assert "trials and their labels: 0 of 9" in cyborg("replay", path, "--out", tmp_path / "again")


def test_the_command_resumes_once_and_leaves_a_finished_or_running_session_alone(cuts, tmp_path):
    path = shutil.copytree(cuts / "scene", tmp_path / "s")
    with sole_use(SessionFolder.open(path)):
        assert "still running" in cyborg("resume", path, "--headless", status=2)
    assert "broken trials: 1" in cyborg("resume", path, "--headless")
    before = {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}
    assert "nothing to resume" in cyborg("resume", path)
    assert before == {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}
    if sys.platform != "win32":
        assert not any(
            stat.S_IMODE(each.stat().st_mode) & 0o77 for each in (path, *path.rglob("*"))
        )


def test_damage_further_back_is_neither_cut_off_nor_passed_as_whole(cuts, tmp_path):
    path = shutil.copytree(cuts / "last", tmp_path / "s")
    file = path / "sub-sim01/sub-sim01.xdf"
    whole = file.read_bytes()
    file.write_bytes(damaged := whole[:99_000] + bytes(4096) + whole[103_096:])
    assert not run_session(reopen(path, headless=True), Operator()).complete
    with pytest.raises(InputError, match=r"sub-sim01\.xdf"):
        reopen(path, headless=True)
    assert file.read_bytes() == damaged


def test_a_table_that_excel_holds_does_not_stop_a_session(cuts, tmp_path, monkeypatch):
    """Only Windows locks a file against being replaced, so that refusal is imitated."""
    path = shutil.copytree(cuts / "last", tmp_path / "s")
    (path / "trials.tsv").write_text("of an earlier run")
    replace = Path.replace

    def held(draft, target):
        if target.name == "trials.tsv":
            raise PermissionError(13, "Access is denied", str(target))
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", held)
    resumed(path)
    assert len(read_tsv(path / "trials-newer.tsv")) == 30
    assert (path / "trials.tsv").read_text() == "of an earlier run"
