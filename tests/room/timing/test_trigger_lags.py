"""Triggers against markers, in a recording made for the purpose."""

from types import SimpleNamespace

import numpy as np
import pytest

from cyborg.analysis.continuous.person import Channel, PersonEeg
from cyborg.analysis.continuous.trigger_lags import trigger_lags
from cyborg.analysis.continuous.trigger_words import codes
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import Rig
from cyborg.record.messages.eeg import StreamDescription
from cyborg.record.messages.seat import Response, Shown
from cyborg.record.state.session import SessionState
from cyborg.simulation.amplifier import TRIGGER_IDLE
from cyborg.storage.folder import SessionFolder
from cyborg.storage.xdf.writer import XdfWriter
from cyborg.study.create import describe, seat_members

RATE, OFFSET_S, CODES = 2048, 70.0, {"scene": 8, "present": 2, "absent": 6}


def session(path, idle, show, label="Trig1"):
    """Ten trials with a lag of 6 ms: the third scene's code is lost, the sixth is 20 ms later,
    nobody clicks in the last, and the amplifier drops out for half a second after the fifth."""
    seats = [
        {"name": "a", "eeg": {"lag_ms": 5, "source_id": "1"}, "triggers": {"port": "x", **CODES}},
        {"name": "b", "eeg": {"source_id": "2"}},
    ]
    rig, record = Rig(seats=seats), SessionState()
    members = seat_members(rig, ["p1", "p2"], simulated=True, windows=False)
    folder = SessionFolder(
        path, describe("simulated", "live", members, 0, Protocol(), 0), Protocol(), rig
    )
    t = 100 + np.arange(27 * 4000) / RATE
    words = np.full(len(t), idle)
    for n in range(1, 11):
        at, present = 100 + 4.7 * n, None if n == 10 else n % 2 == 0
        record.trials[n].shown["a"] = Shown(seat="a", trial=n, time=at)
        click = Response(seat="a", trial=n, time=at + 0.8, present=present, rt_ms=800)
        record.trials[n].first.responses["a"] = click
        pulses = [(at + 0.02 * (n == 6), 8)] * (n != 3) + [(click.time, 2 if present else 6)]
        for time, code in pulses:
            words[(t >= time) & (t < time + 0.008)] = show(idle, code)
    words ^= 4096 * (t % 1 < 0.5) * (idle != -1)  # a photodiode on another line
    stamps = t + 0.006 - OFFSET_S + np.random.default_rng(0).uniform(-4e-3, 4e-3, 4000).repeat(27)
    folder.recording("a").parent.mkdir()
    file = XdfWriter(folder.recording("a"), {}, 0)
    stream = file.add_eeg_stream(StreamDescription("BioSemi", "1", RATE, (label,), ("",)))
    file.write_offset(stream, stamps[0], OFFSET_S)
    for part in np.array_split(np.flatnonzero(np.abs(t - 125) > 0.25), 200):
        file.write_samples(stream, words[part, None].astype(np.float32), stamps[part])
    file.close(0)
    return folder, record


@pytest.mark.parametrize(
    ("idle", "show"),
    [
        (TRIGGER_IDLE, np.bitwise_or),
        (0, np.bitwise_or),
        (0xFFFF, np.bitwise_xor),
        (4, np.bitwise_or),
        (-1, lambda idle, code: code),
        (-1, np.bitwise_xor),
    ],
    ids=["BioSemi's idle word", "zero", "inverted", "a stuck line", "Brain Products", "signed"],
)
def test_lags_are_counted_for_scenes_and_clicks(tmp_path, idle, show):
    (found,) = trigger_lags(*session(tmp_path, idle, show))
    scenes, clicks = found.scenes, found.clicks
    assert (scenes.count, scenes.missing, clicks.count, clicks.missing) == (10, 1, 9, 0)
    assert (scenes.median_ms, scenes.worst_ms, clicks.median_ms) == pytest.approx((6, 26, 6), abs=1)
    assert clicks.spread_ms < 1 < scenes.spread_ms
    assert str(found).startswith("a: ") and "9 of 10 found" in str(found)


def test_a_dead_or_absent_trigger_channel_is_reported_and_ends_nothing(tmp_path_factory):
    (dead,) = trigger_lags(
        *session(tmp_path_factory.mktemp("s"), TRIGGER_IDLE, lambda idle, _: idle)
    )
    assert "for scenes 0 of 10 found; for clicks 0 of 9 found" in str(dead)
    (absent,) = trigger_lags(*session(tmp_path_factory.mktemp("s"), 0, np.bitwise_or, "Status"))
    assert "has no channel Trig1" in str(absent) and absent.scenes.missing == 10


@pytest.mark.parametrize("samples", [1, 16], ids=["for one sample", "while it lasts"])
@pytest.mark.parametrize("after", [0, -1], ids=["then 0", "then nothing"])
@pytest.mark.parametrize("bits", [0xFFFF, 0xFF])
def test_import_finds_no_code_in_minus_one(samples, after, bits):
    sent, words = [8, 8, 255, 1, 2], np.full(250, -1)
    for index, code in enumerate(sent):
        words[50 * index + 5 :][:samples], words[50 * index + 21] = code, after
    begins, found = codes(words, bits)
    assert (list(begins), list(found)) == (list(range(5, 250, 50)), sent)


def test_an_exported_trigger_channel_is_0_where_it_had_no_code():
    values = np.array([[-1], [8], [-1], [TRIGGER_IDLE]], np.float32)
    samples = SimpleNamespace(read=lambda begin, end: values[begin:end])
    eeg = PersonEeg("real", None, None, (Channel("a", "a", "trigger"),), (), (), samples)
    assert list(eeg.read(0, 4)[:, 0]) == [0, 8, 0, TRIGGER_IDLE & 0xFFFF]
