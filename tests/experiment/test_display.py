"""A seat's screens and timing, on a monitor that exists only in numbers."""

from itertools import groupby

import pytest

from cyborg.experiment.display import Display
from cyborg.experiment.layout import Layout
from cyborg.experiment.screens import InputDevice, Key, Press, Renderer, Scroll
from cyborg.protocol.rig import Monitor
from cyborg.record.messages.conductor import Page
from cyborg.record.messages.room import Command
from cyborg.record.messages.seat import Done, Hidden, Rating, Response, Shown
from tests.experiment.room import Room
from tests.support import of_kind, protocol_with


def test_a_trial_runs_as_published():
    room = Room([Press("left", 2.0), Scroll(8, 3.0), Scroll(-1, 4.0), Scroll(1, 6.1)])
    shown, hidden, response, rating, stepped, done = room.run()
    firsts = {kind: next(flips)[0] for kind, flips in groupby(room.flips, lambda f: f[1].kind)}
    assert list(firsts) == ["blank", "cross", "scene", "target", "rating"]
    assert firsts["scene"] - firsts["cross"] == pytest.approx(1.0)
    assert shown == Shown(seat="a", trial=1, time=firsts["scene"])
    assert (hidden.time, hidden.frames, hidden.late) == (firsts["target"], 18, False)
    assert (response.time, response.present) == (2.0, True)
    assert response.rt_ms == pytest.approx((2.0 - shown.time) * 1e3)
    assert firsts["blank"] == pytest.approx(6.0, abs=0.02)
    assert [(each.name, round(each.ms, -2)) for each in stepped.steps] == [
        ("fixation", 1000),
        ("scene", 300),
        ("answer", 700),
        ("rating", 4000),
    ]
    assert (rating.percent, done) == (70, Done(seat="a", step=3))


@pytest.mark.parametrize(
    ("refresh_hz", "frames", "scene_ms"),
    [(60, 18, 300), (59.94, 18, 300.3), (120, 36, 300), (144, 43, 298.6), (None, None, 300)],
)
def test_the_scene_is_counted_in_frames_and_its_true_length_recorded(refresh_hz, frames, scene_ms):
    room = Room(refresh_hz=refresh_hz)
    (hidden,) = of_kind(room.run(), Hidden)
    assert (hidden.frames, round(hidden.scene_ms, 1), hidden.late) == (frames, scene_ms, False)
    assert sum(screen.kind == "scene" for _, screen in room.flips) == (frames or 1)


@pytest.mark.parametrize(
    ("presses", "answer"),
    [
        ([("left", 0.5), ("left", 1.2), ("right", 2.0)], (False, 2.0)),
        ([("middle", 1.8), ("right", 2.0)], (False, 2.0)),
        ([("left", 2.0), ("right", 2.0), ("right", 2.5)], (True, 2.0)),
    ],
    ids=["pressed before the question", "the middle button", "both at once"],
)
def test_only_the_first_new_press_of_an_answer_button_counts(presses, answer):
    (response,) = of_kind(Room(Press(*press) for press in presses).run(), Response)
    assert (response.present, response.time) == answer


def test_a_group_s_deadline_passes_and_a_person_alone_has_none():
    said = Room([Press("left", 60)]).run()
    assert [(r.present, round(r.time, 1)) for r in of_kind(said, Response)] == [(None, 6.0)]
    assert not of_kind(said, Rating) and of_kind(said, Done)
    assert of_kind(Room([Press("left", 60)]).run(people=1), Response)[0].present


@pytest.mark.parametrize(("turns", "percent"), [([0.25] * 9, 20), ([15, -1], 90), ([-3, 1], 10)])
def test_the_wheel_adds_up_fractions_and_stops_at_the_ends(turns, percent):
    room = Room([Press("left", 2), *(Scroll(turn, 3 + n / 10) for n, turn in enumerate(turns))])
    assert of_kind(room.run(), Rating)[0].percent == percent


def test_a_double_click_skips_no_page_and_a_break_has_its_shortest_length():
    assert not Room([Press("left", 0.1)]).run(Page(step=0, page="instructions"))
    rest, blocks = Page(step=0, page="break"), {"shortest_break_ms": 9000}
    assert not Room([Press("left", 8)]).run(rest, blocks=blocks)
    assert Room([Press("left", 10)]).run(rest, blocks=blocks) == [Done(seat="a", step=0)]


def test_the_last_page_shows_the_seat_s_own_pay():
    room = Room()
    room.run(Page(step=0, page="end", scores={"a": 0.75, "b": 0.5}))
    assert "75% and have earned GBP 19.00" in room.flips[0][1].text


def test_a_stray_key_cannot_abort():
    def press(key, page):
        device = InputDevice()
        device.poll = lambda now: [Key(key)]
        display = Display(protocol_with(), "a", 1, Renderer(), device)
        display.handle(Page(step=0, page=page), 0)
        return [command.action for command in of_kind(display.tick(0), Command)]

    assert (press("q", "break"), press("escape", "break")) == ([], ["pause"])
    assert (press("q", "paused"), press("escape", "paused")) == (["abort"], ["resume"])


def test_sizes_follow_from_degrees_and_odd_shapes_are_not_stretched():
    layout = Layout(Monitor(width_cm=48, distance_cm=80), 1920)
    box = layout.px(14.4), layout.px(11.0)
    assert layout.fit((800, 600), box) == (808, 616)  # 20.21 x 15.41 cm at 40 px a cm
    assert layout.fit((1600, 900), box) == (808, 454)
