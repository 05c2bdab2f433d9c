"""Lags from made-up photodiode and trigger channels, whose true lags are known."""

import numpy as np
import pytest
from scipy import signal

from cyborg.protocol.rig import Seat
from cyborg.record.messages.eeg import Chunk, StreamDescription
from cyborg.room.timing.flashes import DARK_S, LIT_S, Flash
from cyborg.room.timing.lags import timing_of
from cyborg.simulation.amplifier import TRIGGER_IDLE
from cyborg.util.errors import InputError

MONITOR_S, AMPLIFIER_S, OFFSET_S = 0.031, 0.007, -500.0
BOX = {"port": "none", "scene": 2}


def measured(diode=lambda light, t, rng: light, *, rate_hz=2048, late_s=0.0, lose=None,
             triggers=None, wired=True, sent=lambda words: words, **eeg):  # fmt: skip
    """The amplifier has another clock, and stamps that jitter as BioSemi's do."""
    rng = np.random.default_rng(0)
    spells = np.column_stack([rng.uniform(*DARK_S, 40), rng.uniform(*LIT_S, 40)])
    flips = (103 + spells.cumsum()).reshape(-1, 2)
    t = 100 + np.arange(27 * int(30 * rate_hz / 27)) / (rate_hz * 1.00005)
    light = np.searchsorted((flips + MONITOR_S + np.c_[late_s + 0 * flips[:, 0]]).ravel(), t) % 2
    code = np.searchsorted((flips[:, :1] + np.array([0, 0.008])).ravel(), t) % 2
    words = TRIGGER_IDLE + 2 * code * bool(triggers and wired) + 1024 * (1 - light)
    samples = np.column_stack([sent(words), diode(light.astype(float), t, rng)]).astype(np.float32)
    stamps = t + AMPLIFIER_S - OFFSET_S + rng.uniform(-0.0065, 0.0065, len(t) // 27).repeat(27)
    parts = np.array_split(np.arange(len(t)), 100)
    chunks = [Chunk("a", samples[p], stamps[p], OFFSET_S) for n, p in enumerate(parts) if n != lose]
    seat = Seat(name="a", eeg={"photodiode": "aux1", "box": 2} | eeg, triggers=triggers)
    stream = StreamDescription("BioSemi", "pc", rate_hz, ("Trig1", "AUX1_Box2"), ("", ""))
    return timing_of(seat, stream, chunks, [Flash(*each) for each in flips], 4.0)


def slow(light, t, rng):
    return signal.lfilter([1 / 25], [1, -24 / 25], light)  # a time constant of 12 ms


def at_changes(words):
    return np.where(np.diff(words, prepend=words[0]), words & 0xFFFE, -1)


BRAIN_PRODUCTS = {
    "a word at each change": at_changes,
    "a word while any line is high": lambda words: np.where(words & 0xFFFE, words & 0xFFFE, -1),
}
DIODES = {
    "clean": lambda light, t, rng: light,
    "inverted, with an offset": lambda light, t, rng: 200_000 - 900 * light,
    "slow": slow,
    "noisy, with mains": lambda light, t, rng: (
        light + rng.normal(0, 0.05, len(t)) + 0.03 * np.sin(314 * t)
    ),
    "dimmed at 240 Hz": lambda light, t, rng: -light * (240 * t % 1 < 0.4),
    "drifting": lambda light, t, rng: light + 0.3 * (t - 100),
    "with NaN": lambda light, t, rng: np.where(rng.random(len(t)) < 0.01, np.nan, light),
}


@pytest.mark.parametrize("diode", DIODES.values(), ids=DIODES)
def test_the_lag_is_found_within_2_ms_whatever_the_photodiode(diode):
    found = measured(diode)
    assert found.light.median_ms == pytest.approx(38, abs=2)
    assert found.light.missing == 0 and found.light.spread_ms < 1.5


@pytest.mark.parametrize("late_s", [-0.1, 0.4])
def test_a_lag_as_long_as_a_flash_is_not_taken_for_the_other_polarity(late_s):
    found = measured(late_s=late_s, rate_hz=512)
    assert found.light.median_ms == pytest.approx(38 + 1e3 * late_s, abs=2)


@pytest.mark.parametrize("photodiode", ["AUX1", "trig1"])
def test_triggers_tell_the_amplifier_s_lag_from_the_monitor_s(photodiode):
    found = measured(triggers=BOX, photodiode=photodiode, lag_ms=50)
    assert (found.monitor_lag_ms, found.eeg_lag_ms) == pytest.approx((31, 7), abs=0.7)


def test_without_triggers_the_amplifier_keeps_its_lag_and_the_sum_is_right():
    found = measured(lag_ms=5)
    assert (found.trigger, found.eeg_lag_ms) == (None, 5)
    assert found.monitor_lag_ms == pytest.approx(33, abs=0.7)


def test_one_dropped_frame_is_shown_and_moves_nothing():
    found = measured(late_s=(np.arange(40) == 9) / 60).light
    assert (found.median_ms, found.worst_ms) == pytest.approx((38, 54.7), abs=1)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        (
            {"diode": lambda light, t, rng: 0 * t + 262_143},
            "no clear signal of the flashes in aux1",
        ),
        ({"diode": lambda light, t, rng: t * np.nan}, "no clear signal"),
        ({"diode": lambda light, t, rng: rng.normal(0, 9, len(t)).cumsum()}, "no clear signal"),
        ({"diode": lambda light, t, rng: np.sin(628 * t)}, "no clear signal"),
        ({"diode": lambda light, t, rng: light + rng.normal(0, 1, len(t))}, "no clear signal"),
        ({"diode": lambda light, t, rng: light * (t < 120)}, "no clear signal"),
        ({"late_s": np.arange(40) % 4 // 3 / 60}, "varies by more than 4 ms"),
        ({"triggers": BOX, "wired": False}, "no clear signal of the code 2 in Trig1 .0 of 40"),
        ({"photodiode": "AUX2"}, "has no channel AUX2"),
        ({"lose": 50}, "were lost"),
    ],
)
def test_what_cannot_be_trusted_is_refused(setting, cause):
    with pytest.raises(InputError, match=cause):
        measured(**setting)


@pytest.mark.parametrize("photodiode", ["AUX1", "trig1"])
@pytest.mark.parametrize("sent", BRAIN_PRODUCTS.values(), ids=BRAIN_PRODUCTS)
def test_a_trigger_channel_that_idles_at_minus_one_gives_the_same_lags(sent, photodiode):
    found = measured(triggers=BOX, photodiode=photodiode, sent=sent)
    assert (found.monitor_lag_ms, found.eeg_lag_ms) == pytest.approx((31, 7), abs=0.7)
    assert (found.trigger.missing, found.light.missing) == (0, 0)
