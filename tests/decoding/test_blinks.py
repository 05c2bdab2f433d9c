import numpy as np
import pytest

from cyborg.decoding.health.blinks import WATCH_S, blink_test, blink_times, in_rhythm
from cyborg.decoding.health.recent_eeg import RecentEeg
from cyborg.protocol.rig import Eeg
from tests.room.console.stage import Caps
from tests.support import simulated_eeg

FIVE = (1.5, 2.4, 3.5, 4.4, 5.3)


def room(*seats, **options):
    return Caps(seats, 100, **{"blinks_per_minute": 0} | options)


def verdict(caps, seat, blinks, bad=None, **options):
    caps.run(WATCH_S, blinks, **options)
    check = blink_test(seat, caps.recent_eeg, caps.now, bad)
    assert (check.seat, check.name) == (seat, "blink test")
    return check


@pytest.mark.parametrize("gap_s", [0.4, 1, 1.5])
@pytest.mark.parametrize("size_uv", [90, 600])
def test_five_blinks_pass_at_any_pace_and_size(gap_s, size_uv):
    blinks = {"a": 1 + gap_s * np.arange(5)}
    assert verdict(room("a", "b"), "a", blinks, size_uv=size_uv).level == "ok"


def test_it_works_at_the_full_rate_and_with_electrodes_below_the_eyes():
    caps = room("a", eeg=Eeg(eyes=("EX3", "EX4")))
    assert verdict(caps, "a", {"a": FIVE}, size_uv=-150).level == "ok"


@pytest.mark.parametrize(
    ("blinks", "words"),
    [
        ({"b": FIVE}, "The cap of b blinked instead"),
        ({"a": FIVE, "c": FIVE}, "Several caps blinked: a, c"),
        ({"a": FIVE[:4]}, "No cap"),
        ({}, "No cap"),
    ],
)
def test_anything_else_fails_and_says_what_was_seen(blinks, words):
    check = verdict(room("a", "b", "c"), "a", blinks)
    assert check.level == "failed"
    assert words in check.text


def test_natural_blinks_in_a_room_of_ten_seldom_spoil_a_test_and_never_hide_a_swap():
    seats = [f"seat{n}" for n in range(10)]
    eeg, passed = Eeg(rate_hz=128, cap="biosemi32"), 0
    natural, asked = room(*seats, eeg=eeg, blinks_per_minute=15), room(*seats, eeg=eeg)
    asked.run(WATCH_S, dict.fromkeys(seats, FIVE))
    for seat in seats:
        natural.run(WATCH_S)
        recent_eeg = natural.recent_eeg | {seat: asked.recent_eeg[seat]}
        recent_eeg[seat].arrived = natural.now
        passed += blink_test(seat, recent_eeg, natural.now).level == "ok"
        swapped = seats[seats.index(seat) - 1]
        assert blink_test(swapped, recent_eeg, natural.now).level == "failed"
    assert passed >= 9


def test_one_dead_forehead_electrode_and_a_loose_earlobe_do_no_harm():
    caps = room("a", "b")
    swaying = lambda x: x + 3000 * np.sin(np.arange(len(x)) / 40)  # noqa: E731
    caps.spoil = {"a": {"Fp1": lambda x: x * np.nan}, "b": {"EX1": swaying, "Fp2": swaying}}
    assert verdict(caps, "a", {"a": FIVE}, bad={"b": ["Fp2"]}).level == "ok"


def test_a_stream_that_stopped_cannot_pass_on_an_earlier_test():
    caps = room("a")
    assert verdict(caps, "a", {"a": FIVE}).level == "ok"
    caps.unplugged = {"a"}
    check = verdict(caps, "a", {})
    assert (check.level, check.text[:21]) == ("failed", "No EEG arrives from a")
    assert blink_test("unfound", caps.recent_eeg, caps.now).level == "failed"


def test_a_simulated_cap_which_cannot_be_asked_bars_no_start():
    binding, chunk = simulated_eeg(8, rate_hz=256)
    recent = RecentEeg(binding)
    recent.push(chunk, 108)
    assert blink_test("seat", {"seat": recent}, 108).level == "warning"


def test_real_roving_eyes_are_never_five_blinks_and_blinks_among_them_are_found(real_eeg):
    sites = np.load(real_eeg)
    eye = (sites["fp2"] - np.median([*sites.values()], axis=0))[::8]
    seconds = np.arange(1000)[:, None] / 125
    blinks = 250 * np.exp(-0.5 * ((seconds - FIVE) / 0.06) ** 2).sum(axis=1)
    windows = [eye[begin : begin + 1000] for begin in range(0, len(eye) - 1000, 25)]
    assert not any(in_rhythm(blink_times(window, 125)) for window in windows)
    assert np.mean([in_rhythm(blink_times(window + blinks, 125)) for window in windows]) > 0.8


def test_a_rhythm_may_have_strays_around_it_but_five_strays_are_none():
    assert in_rhythm(np.array([0.1, 2.2, 3, 4.1, 5, 5.8, 7.9]))
    assert not in_rhythm(np.array([0.5, 0.9, 2.5, 3.2, 6]))
