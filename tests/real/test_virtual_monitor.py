"""Recorded onsets and durations against what a monitor lit, on a virtual clock."""

import math
import random
from itertools import groupby, pairwise

import pytest

from cyborg.experiment.display import Display
from cyborg.experiment.pacing import frames_for
from cyborg.experiment.refresh import FrameClock, measure_refresh
from cyborg.experiment.screens import InputDevice, Renderer
from cyborg.record.messages.conductor import Page, Start
from cyborg.record.messages.seat import Hidden, Shown, Stepped
from cyborg.room.timing.flashes import Flasher
from cyborg.util.errors import InputError
from tests.real.driver.refreshes import Refreshes
from tests.support import of_kind, protocol_with

FRAMES = {59.94: 18, 60: 18, 75: 22, 85: 25, 144: 43, 165: 49, 240: 72}
FURTHER = {"second": "second", "mask": "mask"}
DRAWING_S = 0.0005
EITHER_DRIVER = pytest.mark.parametrize("queued", [0, 1], ids=["direct", "queued"])


class Monitor(Renderer):
    """`stall` is asked before each flip, with the frames so far, how many seconds it is held up."""

    def __init__(self, hz, queued=0, jitter_ms=0, seed=0):
        self.refreshes = Refreshes(hz, queued, jitter_ms, seed)
        self.now, self.frames, self.stall = 1000 + random.Random(seed).random(), [], lambda _: 0
        self.late_return = lambda: 0

    def flip(self, kind="blank"):
        self.now += DRAWING_S + self.stall(self.frames)
        refresh, self.now = self.refreshes.swap(self.now)
        self.frames.append((refresh, kind))
        self.now += self.late_return()
        return self.now

    def sleep(self, seconds):
        self.now += seconds

    def measured(self):
        refresh = measure_refresh(self.flip, self.sleep)
        self.refresh_hz, self.queued, self._clock = refresh.hz, refresh.queued, FrameClock(refresh)
        return self

    def show(self, screen, now):
        return self._clock.lit(self.flip(FURTHER.get("".join(screen.images), screen.kind)))

    def prepare(self, pictures):
        self.now += 0.03 * len(pictures)

    def lit(self, kind):
        """Return when each such screen lit up, and for how many frames."""
        changes = [next(same) for _, same in groupby(self.frames, lambda frame: frame[1])]
        spans = [(at, after - at) for (at, each), (after, _) in pairwise(changes) if each == kind]
        return [(at / self.refreshes.hz, frames) for at, frames in spans]

    def trials(self, count, **trial):
        """Return each trial's Shown and Hidden. Nobody answers, so the flips stop for seconds."""
        display, said = Display(protocol_with(trial=trial), "a", 2, self, InputDevice()), []
        display.handle(Page(step=0, page="preview", target="t", scenes=("s",)), self.now)
        self.frames.clear()
        self.said_at = []
        for step in range(1, count + 1):
            at = self.now + 0.05
            start = Start(step=step, trial=step, block="1", scene="s", target="t", at=at)
            display.handle(start.model_copy(update={"images": FURTHER}), 0)
            while (due := display.wake_at()) < math.inf:
                self.now = max(self.now, due)
                said += (news := display.tick(self.now))
                self.said_at += [self.now for _ in of_kind(news, Shown)]
        self.stepped = of_kind(said, Stepped)
        return list(zip(of_kind(said, Shown), of_kind(said, Hidden), strict=True))


def compare(monitor, trials, within_ms):
    """Assert that each trial without a flag is what was lit, and return how many have one."""
    hz = monitor.refreshes.hz
    for (shown, hidden), (onset, frames) in zip(trials, monitor.lit("scene"), strict=True):
        assert hidden.frames == FRAMES[hz]
        if not hidden.late:
            assert frames == FRAMES[hz]
            assert shown.time == pytest.approx(onset, abs=within_ms / 1e3)
            assert hidden.scene_ms == pytest.approx(1e3 * frames / hz, abs=within_ms)
    return sum(hidden.late for _, hidden in trials)


@EITHER_DRIVER
@pytest.mark.parametrize("hz", FRAMES)
def test_onsets_and_durations_are_those_that_were_lit(hz, queued):
    monitor = Monitor(hz, queued).measured()
    assert (monitor.refresh_hz, monitor.queued) == (pytest.approx(hz, abs=0.005), queued)
    assert compare(monitor, monitor.trials(4), within_ms=0.05) == 0
    assert {frames for _, frames in monitor.lit("cross")} == {round(hz)}
    # The trigger code goes out as the onset is reported.
    assert monitor.said_at == pytest.approx([at for at, _ in monitor.lit("scene")], abs=1e-4)


@EITHER_DRIVER
@pytest.mark.parametrize("hz", [59.94, 75, 144, 240])
def test_jitter_in_the_flips_returns_does_not_reach_the_record(hz, queued):
    monitor = Monitor(hz, queued, jitter_ms=1).measured()
    assert compare(monitor, monitor.trials(20), within_ms=0.5) <= 1


@pytest.mark.parametrize("hz", [75, 85, 165])
def test_a_tie_between_two_counts_of_frames_falls_the_same_way_at_each_launch(hz):
    rates = [Monitor(hz, jitter_ms=1, seed=seed).measured().refresh_hz for seed in range(8)]
    assert min(rates) < hz < max(rates)
    assert {frames_for(300, rate) for rate in rates} == {FRAMES[hz]}


def stall_once(kind, after_flips, seconds):
    def stall(frames):
        kinds = [each for _, each in frames]
        return seconds * (kinds[-1:] == [kind] and kinds.count(kind) == after_flips)

    return stall


@EITHER_DRIVER
@pytest.mark.parametrize("hz", [59.94, 240])
def test_a_frame_missed_at_the_scene_s_end_is_flagged_with_the_true_duration(hz, queued):
    monitor = Monitor(hz, queued).measured()
    monitor.stall = stall_once("scene", FRAMES[hz], (1.2 + queued) / hz)
    ((_, hidden),), ((_, frames),) = monitor.trials(1), monitor.lit("scene")
    assert hidden.late and frames == FRAMES[hz] + 1
    assert hidden.scene_ms == pytest.approx(1e3 * frames / hz, abs=0.05)


@EITHER_DRIVER
def test_a_frame_missed_inside_the_scene_does_not_lengthen_it(queued):
    monitor = Monitor(60, queued).measured()
    monitor.stall = stall_once("scene", 9, (1.2 + queued) / 60)
    assert compare(monitor, monitor.trials(1), within_ms=0.05) == 0
    assert sum(kind == "scene" for _, kind in monitor.frames) == 17


@EITHER_DRIVER
@pytest.mark.parametrize("hz", [59.94, 144])
def test_on_a_busy_pc_every_wrong_scene_is_flagged(hz, queued):
    monitor, rng = Monitor(hz, queued, jitter_ms=0.3).measured(), random.Random(1)
    monitor.stall = lambda _: rng.uniform(0, 4 / hz) * (rng.random() < 0.1)
    assert 3 < compare(monitor, monitor.trials(60, fixation_ms=400), within_ms=0.5) < 40


@EITHER_DRIVER
def test_a_flip_that_returns_frames_late_misdates_no_scene(queued):
    monitor, rng = Monitor(60, queued).measured(), random.Random(2)
    monitor.stall = lambda _: rng.uniform(0, 0.005)
    monitor.late_return = lambda: rng.uniform(0, 2 / 60) * (len(monitor.frames) % 13 == 0)
    assert 20 < compare(monitor, monitor.trials(300, fixation_ms=250), within_ms=0.5) < 200


def test_a_driver_that_stops_waiting_for_the_refresh_is_flagged():
    monitor = Monitor(60).measured()
    monitor.refreshes.swap = lambda now: (0, now)
    ((_, hidden),) = monitor.trials(1)
    assert hidden.late


@EITHER_DRIVER
def test_a_trial_without_a_fixation_has_a_true_onset(queued):
    monitor = Monitor(60, queued).measured()
    assert compare(monitor, monitor.trials(4, fixation_ms=0), within_ms=0.05) == 0


INTERVALS = [
    {"scene": {"ms": 85}},
    {"blank": {"ms": 500}},
    {"scene": {"image": "second", "ms": 85}},
    {"scene": {"image": "mask", "ms": 50}},
    "answer",
]


@EITHER_DRIVER
@pytest.mark.parametrize("first", [[], ["fixation"]], ids=["at once", "after a cross"])
@pytest.mark.parametrize(("hz", "frames"), [(59.94, (5, 30, 5, 3)), (144, (12, 72, 12, 7))])
def test_two_intervals_and_a_mask_are_exact_to_the_frame(hz, frames, first, queued):
    monitor = Monitor(hz, queued).measured()
    monitor.trials(3, steps=first + INTERVALS)
    lit = zip(*map(monitor.lit, ("scene", "second", "mask")), strict=True)
    for stepped, (scene, second, mask) in zip(monitor.stepped, lit, strict=True):
        assert (
            scene[1],
            round((second[0] - scene[0]) * hz) - scene[1],
            second[1],
            mask[1],
        ) == frames
        scenes = [each for each in stepped.steps if each.name == "scene"]
        for stood, (onset, count) in zip(scenes, (scene, second, mask), strict=True):
            assert stepped.time + stood.after_s == pytest.approx(onset, abs=5e-5)
            assert (stood.ms, stood.late) == (pytest.approx(1e3 * count / hz, abs=0.05), False)


@EITHER_DRIVER
def test_a_second_interval_that_stayed_too_long_is_flagged(queued):
    monitor = Monitor(60, queued).measured()
    monitor.stall = stall_once("second", 5, (1.2 + queued) / 60)
    monitor.trials(1, steps=INTERVALS)
    assert monitor.lit("second")[0][1] == 6
    assert [each.late for each in monitor.stepped[0].steps[:3]] == [False, False, True]


@EITHER_DRIVER
def test_the_photodiode_s_patch_is_stamped_as_a_scene_is(queued):
    monitor, told = Monitor(144, queued, jitter_ms=1).measured(), []
    flasher = Flasher(monitor, InputDevice(), lambda: monitor.now)
    flasher.rest(1)
    flashes = [flasher.flash(told.append, lambda _: None) for _ in range(5)]
    onsets = pytest.approx([at for at, _ in monitor.lit("scene")], abs=5e-4)
    assert [flash.on for flash in flashes] == told == onsets


def test_a_pc_that_is_busy_for_a_moment_gets_another_try():
    monitor, rng = Monitor(144), random.Random(0)
    monitor.stall = lambda frames: rng.uniform(0.03, 0.05) * (len(frames) < 40)
    assert monitor.measured().refresh_hz == pytest.approx(144, abs=0.005)


def test_a_pc_that_is_slow_after_each_pause_is_not_taken_for_a_queue():
    monitor, rng = Monitor(75), random.Random(0)

    def late_return():
        refreshes = [refresh for refresh, _ in monitor.frames[-2:]]
        return rng.uniform(0, 1 / 75) * (refreshes[-1] - refreshes[0] > 2)

    monitor.late_return = late_return
    with pytest.raises(InputError, match="close other programs"):
        monitor.measured()


def steady_drawing():
    return lambda now: (0, now + 1 / 90)


def variable_refresh():
    lit = [0.0]

    def swap(now):
        lit[0] = max(now, lit[0] + 1 / 144)
        return 0, lit[0]

    return swap


@pytest.mark.parametrize("display", [steady_drawing, variable_refresh])
def test_a_display_that_only_keeps_a_steady_pace_is_refused(display):
    monitor = Monitor(60)
    monitor.refreshes.swap = display()
    with pytest.raises(InputError, match=r"do not follow any refresh.*vertical sync on"):
        monitor.measured()


@pytest.mark.parametrize(
    ("hz", "queued", "reason"),
    [(30, 0, "measures 30 Hz"), (500, 0, "measures 500 Hz"), (60, 2, "queues several frames")],
)
def test_a_monitor_whose_frames_cannot_be_counted_is_refused_with_the_cause(hz, queued, reason):
    with pytest.raises(InputError, match=reason):
        Monitor(hz, queued).measured()
