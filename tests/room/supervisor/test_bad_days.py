"""Live sessions on a PC that sleeps, and with an amplifier of another program's that misbehaves."""

import re
import secrets
import socket
import threading
import time
from contextlib import contextmanager

import numpy as np
import psutil
import pylsl
import pytest

from cyborg.record.messages.room import Alarm
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from tests.support import (
    cyborg,
    finish,
    of_kind,
    read_tsv,
    read_until,
    start,
    write_protocol,
    write_yaml,
)

pytestmark = pytest.mark.slow
SITES, RATE_HZ = ("Fp1", "Fp2", "Fz", "Cz", "Pz", "Oz"), 256


@contextmanager
def running(*arguments):
    process = start(*arguments)
    try:
        yield process
    finally:
        process.kill()


def stand_still(processes, seconds):
    for each in processes:
        each.suspend()
    time.sleep(seconds)
    for each in processes:
        each.resume()


@pytest.mark.posix
def test_a_pc_that_sleeps_leaves_a_marked_gap_and_ctrl_z_a_true_terminal(tmp_path, network):
    protocol = write_protocol(tmp_path, stimuli={"draw": {"scenes_per_block": 12}})
    options = "--participants", "Anna7", "--simulate", "--headless", "--out", tmp_path / "Anna7"
    with running("run", protocol, *options) as session:
        output, command = read_until(session, "trial 1 "), psutil.Process(session.pid)
        stand_still([command, *command.children(recursive=True)], 7)
        output += read_until(session, "trial 4 ")
        stand_still([command], 6)
        output += finish(session)
    assert output.count("stood still for") == 2 and "has stopped" not in output
    record = RecordedSession(SessionFolder.open(tmp_path / "Anna7"))
    assert len(record.gaps) == 1 and len(record.closed()) >= 11
    assert len(re.findall(r"^trial \d+ +\| Anna7 (yes|no)", output, re.M)) == len(record.closed())
    assert "everything matches" in cyborg("replay", tmp_path / "Anna7")
    logs = {log.stem: log.read_text() for log in (tmp_path / "Anna7/logs").glob("*.log")}
    assert "Gap(" in logs["recorder"] and "Busy or stopped for" in logs["conductor"]
    assert len(logs) == 7 and not any("anna7" in text.lower() for text in logs.values())


class OutsideAmplifier:
    """Sends noise through pylsl alone. `labels` may be changed, which restarts its stream."""

    def __init__(self):
        self.source_id, self.labels, self.gain = secrets.token_hex(4), (*SITES, "EX1", "EX2"), 1.0
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._send)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._over.set()
        self._thread.join()

    def _send(self):
        rng, labels, began, sent = np.random.default_rng(0), None, pylsl.local_clock(), 0
        while not self._over.wait(0.02):
            if labels != self.labels:
                labels = self.labels
                info = pylsl.StreamInfo("BioSemi", "EEG", len(labels), RATE_HZ, 1, self.source_id)
                info.set_channel_labels(list(labels))
                outlet = pylsl.StreamOutlet(info)
            if count := int((pylsl.local_clock() - began) * RATE_HZ) - sent:
                sent += count
                samples = self.gain * rng.normal(0, 10, (count, len(labels)))
                outlet.push_chunk(samples.astype(np.float32), began + sent / RATE_HZ)


def test_an_amplifier_that_turns_to_volts_or_returns_changed_holds_the_group_and_says_why(
    tmp_path, network
):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    protocol = write_protocol(tmp_path, stimuli={"draw": {"scenes_per_block": 12}})
    with OutsideAmplifier() as amplifier:
        eeg = {"source_id": amplifier.source_id, "cap": "custom", "rate_hz": RATE_HZ}
        seat = {"name": "a", "host": "127.0.0.1", "eeg": eeg | {"channels": {s: s for s in SITES}}}
        rig = {"operator": "127.0.0.1", "port": port, "seats": [seat]}
        options = "--rig", write_yaml(tmp_path / "rig.yaml", rig), "--headless"
        who = "--participants", "P1", "--rehearsal", "--out", tmp_path / "s"
        with (
            running("seat", "a", *options, "--simulate") as person,
            running("run", protocol, *options, *who) as session,
        ):
            read_until(session, "trial 1 ")
            amplifier.gain = 1e-6
            read_until(session, "most channels are too faint for EEG")
            read_until(session, "The group waits")
            amplifier.gain = 1.0
            read_until(session, "EEG is arriving again")
            read_until(session, "| P1 ")
            amplifier.labels = (*(usual := amplifier.labels), "AUX1", "AUX2")
            assert "arriving again" not in read_until(session, "had 8 other channels earlier")
            amplifier.labels = usual
            read_until(session, "EEG is arriving again")
            assert "clicks with dead EEG" in finish(session)
            finish(person)
    statuses = [row["status"] for row in read_tsv(tmp_path / "s/trials.tsv")]
    assert "dead_eeg" in statuses and statuses[-1] in ("untrained", "decoded")
    assert statuses.count("no_eeg") <= 2
    diary = RecordedSession(folder := SessionFolder.open(tmp_path / "s")).envelopes
    assert of_kind([each.body for each in diary], Alarm)[-1].over
    assert "Linked to conductor" in folder.log("display-a").read_text()
    assert "everything matches" in cyborg("replay", tmp_path / "s")
