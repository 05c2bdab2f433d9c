"""The findings before a start, on simulated EEG and through `check --rig`."""

import subprocess

import numpy as np
import pytest

from cyborg.decoding.health.recent_eeg import RecentEeg
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import Seat
from cyborg.record.messages.eeg import Chunk
from cyborg.record.messages.seat import Seated
from cyborg.room.preflight import checks
from tests.support import cyborg, simulated_eeg, write_protocol, write_yaml

BINDING, EEG = simulated_eeg(4, rate_hz=512)


def findings(samples=EEG.samples, stamps=EEG.stamps):
    scope = RecentEeg(BINDING)
    for begin in range(0, len(stamps), 7):
        scope.push(Chunk("seat", samples[begin : begin + 7], stamps[begin : begin + 7]), 0)
    return {name: (level, text) for name, level, text in checks.signal(scope)}


def test_a_good_cap_passes_and_its_mains_are_found():
    found = findings()
    assert {level for level, _ in found.values()} == {"ok"} and "50 Hz" in found["mains"][1]


@pytest.mark.parametrize(("factor", "cause"), [(1e-6, "really volts"), (0, "flat or railed")])
def test_samples_that_cannot_be_microvolts_of_eeg_fail(factor, cause):
    failed = [text for level, text in findings(EEG.samples * factor).values() if level == "failed"]
    assert len(failed) == 1 and cause in failed[0]


def test_a_stream_that_is_slower_than_it_claims_fails():
    level, text = findings(stamps=100 + (EEG.stamps - 100) * 512 / 500)["rate"]
    assert level == "failed" and "where it claims 512" in text


def test_each_kind_of_bad_electrode_is_named():
    samples = EEG.samples.copy()
    samples[:, 1], samples[:, 48] = 262_143, 60_000 + samples[:, 48] - samples[0, 48]
    samples[:, 31] += np.random.default_rng(0).normal(0, 80, len(samples))
    level, text = findings(samples)["channels"]
    assert level == "warning"
    assert all(each in text for each in ("Fp1 is railed", "Cz is at a high offset", "Pz is noisy"))


def test_the_scene_s_size_and_frames_come_from_the_window_and_scaling_is_named():
    sizes = {"screen_px": (1920, 1080), "scene_px": (730, 558)}
    found = Seated(seat="a", software="", fingerprint="", refresh_hz=144, scaling=1.5, **sizes)
    texts = " ".join(
        text for *_, text in checks.screen(Protocol(), Seat(name="a", eeg=None), found)
    )
    assert "43 frames, 298.6 ms" in texts and "14.4 x 11.0 degrees" in texts
    assert "Display scaling is at 150%" in texts


@pytest.mark.parametrize(("free", "level"), [(9, "failed"), (11, "warning"), (13, "ok")])
def test_the_disk_must_hold_the_whole_session(free, level):
    assert checks.disk(free * 1e9, 10e9)[1] == level


@pytest.fixture
def other_display(x_display):
    """A second X server, since the screens of one share a pointer."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp"]
    with subprocess.Popen([*command, "-noreset"], stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


def test_check_tries_the_room_and_leaves_nothing(tmp_path, x_display, other_display, biosemi_app):
    good, few = biosemi_app(), biosemi_app(cap="biosemi32")
    volts = biosemi_app(unit="volts")
    screens = {"a": (good, x_display), "b": (volts, other_display)}
    seats = [
        {"name": name, "eeg": {"source_id": app.source_id}, "monitor": {"x_display": display}}
        for name, (app, display) in screens.items()
    ]
    seats += [{"name": "c", "host": "127.0.0.1", "eeg": {"source_id": few.source_id}}]
    rig = {"operator": "127.0.0.1", "port": 16_871, "stream_wait_ms": 3000, "seats": seats}
    arguments = "check", write_protocol(tmp_path), "--rig", write_yaml(tmp_path / "rig.yaml", rig)
    before = sorted(tmp_path.iterdir())
    output = cyborg(*arguments, "--rehearsal", status=2)
    passed = {tuple(line.split()[1:3]) for line in output.splitlines() if line.startswith("ok ")}
    assert {("a", name) for name in ("stream", "rate", "units", "clock", "scene")} <= passed
    assert ("room", "disk") in passed and sorted(tmp_path.iterdir()) == before
    assert "rig.yaml: b: the channels vary" in output and "lacks 32 of the 64 electrodes" in output
