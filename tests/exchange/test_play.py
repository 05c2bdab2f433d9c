"""`play`, heard by mne-lsl: another client, with its own copy of liblsl."""

import secrets
import time

import mne
import numpy as np
import pytest
import pyxdf

from cyborg.runtime.streams.network import configuration
from tests.support import cyborg, finish, read_until, start


@pytest.fixture(scope="module")
def lsl():
    from mne_lsl import lsl

    lsl.set_config_content(configuration())
    return lsl


def original(path):
    """Return (samples, channels), the times and the rate of a file's first sampled stream."""
    if path.suffix == ".xdf":
        streams = [s for s in pyxdf.load_xdf(path)[0] if isinstance(s["time_series"], np.ndarray)]
        stream = next(each for each in streams if len(each["time_stamps"]))
        return (
            stream["time_series"],
            stream["time_stamps"],
            float(stream["info"]["nominal_srate"][0]),
        )
    raw = mne.io.read_raw(path, verbose="error")
    return raw.get_data(units={"eeg": "uV"}).T.astype(np.float32), raw.times, raw.info["sfreq"]


@pytest.mark.parametrize(
    ("name", "speed"),
    [
        ("formats/biosemi64_2048hz.bdf", 1),
        ("formats/biosemi16_triggers.bdf", 40),
        ("formats/test.vhdr", 8),
        ("formats/eeg8_no_markers.xdf", 8),
        ("formats/minimal.xdf", 1),
        ("formats/empty_streams.xdf", 8),
        ("formats/clock_resets.xdf", 200),
        ("eeg-background/S001R08.edf", 100),
    ],
)
def test_an_independent_client_receives_the_same_samples(lsl, shared_data, name, speed):
    expected, times, rate_hz = original(shared_data / name)
    source_id = secrets.token_hex(4)
    player = start("play", shared_data / name, "--source-id", source_id, "--speed", speed)
    try:
        read_until(player, "Waiting")
        (info,) = lsl.resolve_streams(timeout=10, source_id=source_id)
        inlet, parts = lsl.StreamInlet(info), []
        inlet.open_stream(timeout=10)
        while player.poll() is None:
            parts.append([each.copy() for each in inlet.pull_chunk(max_samples=8192)])
            time.sleep(0.01)
        finish(player)
    finally:
        player.kill()
    samples = np.concatenate([samples for samples, stamps in parts if len(stamps)])
    stamps = np.concatenate([stamps for _, stamps in parts])
    assert info.sfreq == rate_hz
    np.testing.assert_array_equal(samples, expected)
    assert np.ptp(stamps) * speed == pytest.approx(np.ptp(times), rel=0.01)


@pytest.mark.parametrize("name", ["a.bdf", "a.xdf", "a.vhdr", "a.txt"])
def test_what_is_no_recording_is_refused_by_name(tmp_path, name):
    (tmp_path / name).write_text("hello")
    assert name in cyborg("play", tmp_path / name, status=2)
