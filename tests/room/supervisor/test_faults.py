"""Live sessions in which things break. benchmarks/kills.py does a hundred such kills."""

import os
import random
import shutil
import subprocess
import time

import psutil
import pytest

from benchmarks.kills import Ordeal, audit
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from tests.support import cyborg, finish, read_tsv, read_until, start, wait_for, write_protocol


@pytest.mark.parametrize(
    "victims", [("decoder", "recorder", "fusion"), ("conductor", "all", "vision")], ids="-".join
)
def test_killed_roles_come_back_and_nothing_closed_is_lost(tmp_path, victims):
    ordeal, rng = Ordeal(tmp_path / "s", trials=14), random.Random(0)
    try:
        for victim in victims:
            ordeal.wait_for_trial()
            ordeal.wait_for_trial()
            time.sleep(rng.uniform(0, 1))
            assert ordeal.kill(victim)
        ordeal.finish()
    finally:
        ordeal.process.kill()
    faults, figures = audit(ordeal)
    assert faults == [] and figures["broken trials"] <= 1 and figures["gaps"] == 2
    last = RecordedSession(SessionFolder.open(ordeal.out)).trials[14]
    assert {each.status for each in last.confidences.values()} == {"decoded"} and last.machines


@pytest.fixture
def small_disk(tmp_path):
    if not shutil.which("mount") or os.geteuid():
        pytest.skip("only root on Linux can mount a small disk")
    (disk := tmp_path / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", disk], check=True)
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_disk_that_fills_up_pauses_the_session_until_there_is_room(tmp_path, small_disk):
    protocol = write_protocol(tmp_path, stimuli={"draw": {"scenes_per_block": 5}})
    options = "--participants", "P1", "--simulate", "--headless", "--out", small_disk / "s"
    session = start("run", protocol, *options)
    try:
        read_until(session, "trial 1 ")
        with pytest.raises(OSError, match="No space"):
            (small_disk / "film").write_bytes(bytes(420_000_000))
        said = read_until(session, "MB left, so the session pauses")
        said += read_until(session, "The recorder has stopped") if "recorder" not in said else ""
        (small_disk / "film").unlink()
        read_until(session, "The recorder is back")
        session.stdin.write("r\n")
        assert "Session complete" in finish(session)
    finally:
        session.kill()
    assert len(RecordedSession(SessionFolder.open(small_disk / "s")).closed()) >= 4
    assert "everything matches" in cyborg("replay", small_disk / "s")


def test_an_abort_on_a_full_disk_says_how_to_go_on(tmp_path, small_disk):
    protocol = write_protocol(tmp_path, stimuli={"draw": {"scenes_per_block": 5}})
    options = "--participants", "P1", "--simulate", "--headless", "--out", small_disk / "s"
    session = start("run", protocol, *options)
    try:
        read_until(session, "trial 1 ")
        with pytest.raises(OSError, match="No space"):
            (small_disk / "film").write_bytes(bytes(420_000_000))
        read_until(session, "The recorder has stopped")
        session.stdin.write("q\n")
        output = session.communicate(timeout=60)[0]
    finally:
        session.kill()
    # Cutting off the recordings' torn ends may free enough for the tables and the report.
    assert (session.returncode, "No space left" in output) in ((2, True), (1, False)), output
    assert f'cyborg resume "{small_disk / "s"}"' in output
    (small_disk / "film").unlink()
    assert "Session complete" in cyborg("resume", small_disk / "s", "--headless")
    assert "everything matches" in cyborg("replay", small_disk / "s")


def test_a_form_and_a_rest_outlast_killed_roles_a_dropped_seat_and_an_abort(tmp_path):
    items = [{"id": f"q{n}", "text": "?", "scale": ["no", "yes"]} for n in range(60)]
    parts = {"forms": {"f": items}, "session": [{"form": "f"}, "blocks", {"rest": {"s": 3}}]}
    protocol = write_protocol(tmp_path, **parts, simulation={"reading_ms": 100})
    options = "--participants", "P1,P2", "--simulate", "--headless", "--out", tmp_path / "s"

    def answers():
        files = tmp_path.glob("s/sub-P1/*.xdf")
        return sum(file.read_bytes().count(b'"form_answer"') for file in files)

    session = start("run", protocol, *options)
    try:
        for count, victim in ((5, "recorder"), (15, "conductor"), (25, "display-seat1")):
            wait_for(lambda count=count: answers() >= count, 100)
            roles = psutil.Process(session.pid).children(recursive=True)
            next(each for each in roles if victim in each.cmdline()).kill()
        wait_for(lambda: answers() >= 35, 100)
        print("drop seat2", file=session.stdin, flush=True)
        read_until(session, "Rest.")
        print("q", file=session.stdin, flush=True)
        assert "ended early" in finish(session, status=1)
    finally:
        session.kill()
    assert "Before the rest" in cyborg("resume", tmp_path / "s", "--headless")
    rows = read_tsv(tmp_path / "s/forms.tsv")
    assert [row["item"] for row in rows if row["member"] == "P1"] == [each["id"] for each in items]
    record = RecordedSession(SessionFolder.open(tmp_path / "s"))
    assert record.complete and [round(rest.ms / 1e3) for rest in record.rests] == [3]
    assert answers() == 60
