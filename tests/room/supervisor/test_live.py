"""Whole sessions over real LSL, in real time."""

import json
import signal
import sys
import time
from collections import defaultdict

import psutil
import pytest

from cyborg.record.messages.room import Finished, Ready
from cyborg.storage.recorded import read_envelopes
from tests.support import (
    alive,
    cyborg,
    finish,
    read_tsv,
    read_until,
    start,
    wait_for,
    write_protocol,
    write_yaml,
)


def launch(folder, out="s", trials=4, **changes):
    stimuli = {"draw": {"scenes_per_block": trials, **changes.pop("draw", {})}}
    protocol = write_protocol(folder, stimuli=stimuli, **changes)
    return start(
        "run", protocol, "--participants", "P1", "P2", "--simulate", "--headless", "--out",
        folder / out,
    )  # fmt: skip


def family(session):
    return psutil.Process(session.pid).children(recursive=True)


def status(folder):
    return json.loads((folder / "session.json").read_text())["status"]


def test_the_demo_closes_the_loop_and_replays(tmp_path):
    session = start("demo", "--headless", "--out", tmp_path / "demo")
    read_until(session, "trial 1 ")
    roles = family(session)
    output = finish(session)
    # On Windows each also has a launcher and a console host.
    assert len(roles) >= 20 if sys.platform == "win32" else len(roles) == 10
    assert not alive(roles)
    assert "44 trials of simulated data" in output and "overdue" not in output
    assert sum(row["status"] == "decoded" for row in read_tsv(tmp_path / "demo/trials.tsv")) > 40

    said = defaultdict(list)
    for recording in (tmp_path / "demo").rglob("*.xdf"):
        for envelope in read_envelopes(recording):
            said[envelope.sender].append(envelope)
    assert len(said) == 10
    for sender, envelopes in said.items():
        envelopes.sort(key=lambda envelope: envelope.sequence)
        assert [each.sequence for each in envelopes] == list(range(1, len(envelopes) + 1))
        assert Ready(role=sender) in [each.body for each in envelopes]
        assert envelopes[-1].body == Finished(role=sender) or sender == "recorder"
    assert "everything matches" in cyborg("replay", tmp_path / "demo")


def test_a_replay_through_the_live_roles_changes_nothing(tmp_path):
    learning = {
        "decoder": {"fewest_trials": 4},
        "simulation": {"specificity": 0.5, "specificity_sd": 0},
        "stimuli": {"draw": {"scenes_per_block": 10}},
    }
    protocol = write_protocol(tmp_path, **learning)
    cyborg("simulate", protocol, "--participants", 2, "--out", tmp_path / "s")
    assert sum(row["status"] == "decoded" for row in read_tsv(tmp_path / "s/trials.tsv")) > 3
    output = cyborg("replay", tmp_path / "s", "--lsl", "--out", tmp_path / "again")
    assert "confidences: 0 of 20" in output and "decisions of bci: 0 of 10" in output


def test_pause_and_abort_keep_the_data_and_the_next_session_takes_the_next_order(tmp_path):
    session = launch(tmp_path, trials=20, draw={"blocks": 2})

    def type_key(key):
        session.stdin.write(f"{key}\n")
        session.stdin.flush()

    read_until(session, "trial 1 ")
    type_key("p")
    read_until(session, "Paused.")
    time.sleep(2)
    type_key("r")
    read_until(session, "trial 3 ")
    type_key("q")
    assert "ended early" in finish(session, status=1)
    rows = [row for row in read_tsv(tmp_path / "s/trials.tsv") if row["member"] == "P1"]
    assert status(tmp_path / "s") == "aborted" and [r["trial"] for r in rows[:3]] == list("123")
    assert float(rows[2]["onset_s"]) - float(rows[0]["onset_s"]) > 3.5
    assert "everything matches" in cyborg("replay", tmp_path / "s")

    second = launch(tmp_path, out="t", trials=20, draw={"blocks": 2})
    read_until(second, "trial 1 ")
    second.communicate("q\n")
    assert {rows[0]["block"], read_tsv(tmp_path / "t/trials.tsv")[0]["block"]} == {"1", "2"}


@pytest.mark.parametrize("hard", [True, False])
def test_no_role_outlives_the_command_and_the_recordings_are_whole(tmp_path, hard):
    session = launch(tmp_path, trials=40)
    read_until(session, "trial 2 ")
    roles = family(session)
    session.send_signal(signal.SIGINT) if not hard and sys.platform != "win32" else session.kill()
    session.communicate()
    wait_for(lambda: not alive(roles), seconds=8)
    assert "everything matches" in cyborg("replay", tmp_path / "s")
    assert len(read_tsv(tmp_path / "s/trials.tsv")) >= 4


def test_a_missing_amplifier_is_named_before_anyone_starts(tmp_path, x_display):
    seat = {"name": "a", "eeg": {"source_id": "unplugged"}}
    rig = write_yaml(tmp_path / "rig.yaml", {"stream_wait_ms": 1000, "seats": [seat]})
    options = "--rig", rig, "--participants", "P1", "--rehearsal", "--out", tmp_path / "s"
    output = cyborg("run", write_protocol(tmp_path), *options, display=x_display, status=2)
    assert "rig.yaml: a: no stream BioSemi with source_id unplugged" in output
    assert not (tmp_path / "s").exists()
