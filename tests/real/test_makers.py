"""The shipped rigs against imitations of their makers' streams, which carry real EEG."""

import time
from pathlib import Path

import mne
import numpy as np
import pytest
import pyxdf
import yaml

from cyborg import open_recording, open_session
from cyborg.decoding.health.recent_eeg import RecentEeg
from cyborg.protocol.loading import load
from cyborg.protocol.rig import Rig
from cyborg.room.preflight import checks
from cyborg.runtime.stream_feed import StreamFeed
from tests.real.lab import Lab
from tests.real.makers import MAKERS
from tests.support import cyborg, read_tsv, wait_for, write_protocol

pytestmark = pytest.mark.usefixtures("network")
CONFIGS = Path(__file__).parents[2] / "configs"
OTHERS = [name for name in MAKERS if name != "biosemi"]


def shipped(maker):
    return yaml.safe_load((CONFIGS / f"{maker}.yaml").read_text())["seats"][0]["eeg"]


def printed_by_streams():
    """Return each stream's lines, read as YAML, by its name."""
    blocks = (yaml.safe_load(block) for block in cyborg("streams").split("\n\n"))
    return {block["eeg"]["stream"]: block["eeg"] for block in blocks if block}


def rehearse(lab, eegs, trials=8):
    """Let simulated people answer at seats with these settings. Return the session's folder."""
    lab.stand_ins(eegs)
    protocol = write_protocol(lab.folder, stimuli={"draw": {"scenes_per_block": trials}})
    options = "--rig", "rig.yaml", "--rehearsal", "--headless", "--out", "session"
    lab.cyborg("run", protocol, "--participants", *eegs, *options).ends()
    assert "everything matches" in cyborg("replay", lab.folder / "session")
    return lab.folder / "session"


@pytest.fixture(scope="module")
def room(network, real_eeg, tmp_path_factory):
    """Each maker's checks and last seconds of EEG by its rig, and what `streams` printed."""
    rigs = {name: load(Rig, CONFIGS / f"{name}.yaml") for name in OTHERS}
    seats, recent = [rig.seats[0].changed(name=name) for name, rig in rigs.items()], {}

    def take(chunk):
        recent.setdefault(chunk.source, RecentEeg(feed.bindings[chunk.source])).push(chunk, 0)

    def findings():
        time.sleep(0.5)
        found = {name: list(checks.signal(own)) for name, own in list(recent.items())}
        levels = {level for own in found.values() for _, level, _ in own}
        return found if len(found) == len(OTHERS) and "pending" not in levels else None

    feed = StreamFeed(network, Rig(seats=seats), take)
    with Lab(tmp_path_factory.mktemp("makers")) as lab:
        for name in OTHERS:
            lab.amplifier(name, real_eeg)
        lab.callback(feed.close)
        feed.start()
        return wait_for(findings, 90), recent, printed_by_streams()


@pytest.mark.parametrize("maker", OTHERS)
def test_a_shipped_rig_passes_the_checks_and_reads_true_microvolts(room, real_eeg, maker):
    findings, recent = room[0][maker], room[1][maker]
    # A busy PC makes late stamps look like a slightly odd rate.
    assert [f for f in findings if f[1] == "failed" or (f[1] != "ok" and f[0] != "rate")] == []
    assert "CMS" not in str(findings)
    real, names = np.load(real_eeg), list(map(str.upper, recent.binding.montage.names))
    sent = (real["c3"] - real["c4"])[:: 1000 // MAKERS[maker].rate_hz]
    got = np.subtract(*recent.last(1)[[names.index("C3"), names.index("C4")]])
    windows = np.lib.stride_tricks.sliding_window_view(np.tile(sent, 2), len(got))
    assert (windows - got).std(axis=1).min() < 0.2


@pytest.mark.parametrize("maker", OTHERS)
def test_streams_prints_what_the_stream_shows_and_asks_for_the_rest(room, maker):
    wanted = shipped(maker)
    lines = room[2][wanted["stream"]]
    for name, usual in {"rate_hz": None, "cap": None, "unit": "microvolts"}.items():
        assert lines[name] == wanted.get(name, usual)
    assert lines.get("trigger") == wanted.get("trigger")
    assert lines.get("reference") == ("Cz" if maker == "egi" else None)
    assert ("range_mv" in lines) == (maker == "unicorn")


def test_three_makers_run_one_live_session_that_replays(tmp_path, real_eeg):
    with Lab(tmp_path) as lab:
        for maker in ("brainamp", "unicorn", "egi"):
            lab.amplifier(maker, real_eeg)
        folder = rehearse(lab, {maker: shipped(maker) for maker in ("brainamp", "unicorn", "egi")})
    rows = read_tsv(folder / "trials.tsv")
    assert {row["status"] for row in rows} <= {"untrained", "decoded"} and len(rows) == 24
    assert {row["bad_channels"] for row in rows} == {""}
    session = open_session(folder)
    for person in ("brainamp", "egi"):
        assert 10 < 1e6 * session.raw(person).get_data("Pz").std() < 120
    [file] = folder.rglob("*brainamp*.xdf")
    [eeg] = (stream for stream in pyxdf.load_xdf(file)[0] if stream["info"]["type"] == ["EEG"])
    details = eeg["info"]["desc"][0]
    assert details["channels"][0]["channel"][0]["scaling_factor"] == ["0.1"]
    assert details["reference"][0]["label"] == ["FCz"]
    assert "reference FCz" in str(open_recording(file))
    cyborg("export", folder, "--bids", tmp_path / "bids")
    [sidecar] = (tmp_path / "bids/sub-brainamp").rglob("*_eeg.json")
    assert yaml.safe_load(sidecar.read_text())["EEGReference"] == "FCz"
    exported = mne.io.read_raw(sidecar.with_suffix(".vhdr"), verbose="error")
    assert 10 < 1e6 * exported.get_data("Pz").std() < 120


def test_another_maker_s_recording_goes_through_play_into_a_rehearsal(tmp_path, shared_data):
    with Lab(tmp_path) as lab:
        file = shared_data / "eeg-background/S001R03.edf"
        lab.cyborg("play", file, "--name", "Played", "--loop").says("Waiting for a program")
        lines = printed_by_streams()["Played"]
        folder = rehearse(lab, {"P01": lines | {"reference": "A1"}})
    assert {row["status"] for row in read_tsv(folder / "trials.tsv")} <= {"untrained", "decoded"}
    names = open_session(folder).decoder_epochs("P01").ch_names
    assert len(names) == 64 and {"FCz", "Fp1", "Iz"} <= set(names)
