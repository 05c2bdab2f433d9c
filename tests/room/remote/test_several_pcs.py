"""`run` and `seat` on PCs with clocks of their own, over a bad network."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import cyborg as package
from cyborg.decoding.preprocessing.stamps import StampSmoother
from cyborg.record.messages.room import Check
from cyborg.record.messages.seat import Clock, Shown
from cyborg.storage.eeg import recorded_eeg
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from tests.room.remote.pcs import RATE_HZ, SITES, WRAP_S, lab_of_namespaces
from tests.support import cyborg, finish, read_until, write_protocol, write_yaml

SEATS = ("ann", "bob")


@pytest.fixture
def lab(tmp_path):
    with lab_of_namespaces(tmp_path) as lab:
        lab.add("op", skew_s=500)
        yield lab


def write_rig(folder, lab, eeg=True):
    def own(seat):
        return {"source_id": seat, "cap": "custom", "channels": {site: site for site in SITES}}

    seats = [
        {"name": seat, "host": lab.addresses[seat], "eeg": own(seat) if eeg else "none"}
        for seat in SEATS
        if seat in lab.addresses
    ]
    rig = {"operator": lab.addresses["op"], "stream_wait_ms": 6000, "seats": seats}
    return write_yaml(folder / "rig.yaml", rig)


def sit(lab, seat, rig):
    return lab.start(seat, "cyborg", "seat", seat, "--rig", rig, "--simulate", "--headless")


def run(lab, folder, rig, trials, *codes):
    protocol = write_protocol(folder, stimuli={"draw": {"scenes_per_block": trials}})
    options = "--rig", rig, "--rehearsal", "--headless", "--out", folder / "s"
    return lab.start("op", "cyborg", "run", protocol, *options, "--participants", *codes)


def misplacements_ms(folder, record, seat, skew_s):
    """Return how far the true time of each event's sample is from the event's own."""
    chunks = list(recorded_eeg(folder, seat, 60))
    stamps = np.concatenate([chunk.stamps for chunk in chunks])
    true_s = np.concatenate([chunk.samples[:, -1] for chunk in chunks])
    clocks = [e for e in record.envelopes if isinstance(e.body, Clock) and e.body.seat == seat]
    for trial in record.closed():
        said = trial.state.confidences[seat]
        first = int(np.flatnonzero(stamps == said.filter_start)[0])
        times = StampSmoother(RATE_HZ, said.filter_start).smooth(stamps[first:])
        for event in (trial.state.shown[seat], trial.state.first.responses[seat]):
            added_s = [each.body.offset_s for each in clocks if each.sent < event.time][-1]
            sample = first + np.abs(times - (event.time - said.clock_offset_s)).argmin()
            error_s = float(true_s[sample]) - (event.time - added_s - skew_s)
            yield 1e3 * ((error_s + WRAP_S / 2) % WRAP_S - WRAP_S / 2)


def test_three_pcs_with_skew_loss_and_jitter_lose_no_trial_and_place_events_within_2_ms(
    lab, tmp_path
):
    """ann's amplifier is on her own PC, and bob's on the operator's."""
    lab.add("ann", skew_s=86_400, delay_ms="20+20")
    lab.add("bob", skew_s=7, delay_ms="20+20")
    for pc in lab.addresses:
        lab.filter(pc, "numgen random mod 100 < 1")
    lab.amplifier("ann", "ann")
    lab.amplifier("op", "bob")
    rig = write_rig(tmp_path, lab)
    seats = [sit(lab, seat, rig) for seat in SEATS]
    assert "Session complete" in finish(run(lab, tmp_path, rig, 10, "P1", "P2"))
    assert all("received and verified" in finish(seat) for seat in seats)

    folder = SessionFolder.open(tmp_path / "s")
    record = RecordedSession(folder)
    assert [trial.number for trial in record.closed()] == list(range(1, 11))
    assert sum(isinstance(each.body, Shown) for each in record.envelopes) == 20
    assert all(trial.decision.inputs.votes == SEATS for trial in record.closed())
    proofs = [
        e.body for e in record.envelopes if isinstance(e.body, Check) and e.body.name == "files"
    ]
    assert [(each.seat, each.level) for each in proofs] == [(seat, "ok") for seat in SEATS]
    for seat in SEATS:
        errors_ms = np.abs(list(misplacements_ms(folder, record, seat, lab.skews_s[seat])))
        print(f"{seat}: median {np.median(errors_ms):.2f} ms, worst {errors_ms.max():.2f} ms")
        assert errors_ms.max() < 2
    assert "everything matches" in cyborg("replay", folder.path)


def test_a_seat_whose_pc_loses_power_holds_the_group_until_it_is_back(lab, tmp_path):
    lab.add("ann", skew_s=3000)
    rig = write_rig(tmp_path, lab, eeg=False)
    seat, session = sit(lab, "ann", rig), run(lab, tmp_path, rig, 4, "P1")
    read_until(session, "trial 1 ")
    lab.filter("ann", "")
    seat.kill()
    read_until(session, "Its PC does not answer")
    read_until(session, "The group waits")
    lab.skews_s["ann"] = 11
    lab.filter("ann", None)
    seat = sit(lab, "ann", rig)
    assert "broken trials: 1" in finish(session)
    finish(seat)
    record = RecordedSession(SessionFolder.open(tmp_path / "s"))
    assert [trial.number for trial in record.closed()] == [1, 3, 4]
    assert all(trial.counted.vote("ann") is not None for trial in record.closed())


def test_check_names_a_firewall_and_refuses_other_software(lab, tmp_path, monkeypatch):
    lab.add("ann", skew_s=3000)
    lab.add("bob", skew_s=0)
    lab.amplifier("ann", "ann")
    lab.filter("ann", "tcp flags syn / syn,ack")
    rig = write_rig(tmp_path, lab)
    check = lab.start(
        "op", "cyborg", "check", write_protocol(tmp_path), "--rig", rig, "--rehearsal"
    )
    other = shutil.copytree(Path(package.__file__).parent, tmp_path / "other/cyborg")
    (other / "patch.py").write_text("MENDED = True\n")
    monkeypatch.chdir(other.parent)
    seat, output = sit(lab, "bob", rig), finish(check, status=2)
    assert "ann: BioSemi on ann is there but cannot be opened. The likely cause is a fire" in output
    assert "ann: Start `cyborg seat ann`" in output and "bob: it runs cyborg" in output
    assert "install the same" in finish(seat, status=2)
