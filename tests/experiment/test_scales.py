"""Labelled scales, an answer with its rating in one click, and a rating again after advice."""

import pytest

from cyborg.experiment.screens import Key, Press, Scroll
from cyborg.record.messages.conductor import Advice, Opinion
from cyborg.record.messages.seat import Rating, Response, SecondRating, SecondResponse
from tests.experiment.room import Room
from tests.support import of_kind

FOUR = {"scale": ["guess", "unsure", "sure", "certain"]}
KEYS = {"present": "f", "absent": "j", "up": "up", "down": "down", "continue": "space"}
ONE_CLICK = {"steps": ["scene", {"answer": {"with_rating": True}}]}


@pytest.mark.parametrize(
    ("actions", "keys", "percent"),
    [
        ([Press("left", 2), Scroll(1, 2.5), Press("left", 3)], None, 67),
        ([Press("left", 2), Scroll(-9, 2.5), Press("left", 3)], None, 0),
        ([Key("f", 2), Key("down", 2.5), Key("space", 3)], KEYS, 33),
        ([Key("f", 2), Key("5", 2.5), Key("4", 3)], KEYS, 100),
    ],
    ids=["wheel", "past the end", "arrows", "its own key"],
)
def test_a_point_is_chosen_and_timed_from_the_scale_s_onset(actions, keys, percent):
    room = Room(actions)
    (rating,) = of_kind(room.run(keys=keys, rating=FOUR), Rating)
    onset, screen = next(each for each in room.seen() if each[1].kind == "rating")
    assert (screen.options, screen.chosen) == (tuple(FOUR["scale"]), None)
    assert (rating.percent, rating.rt_ms) == (percent, pytest.approx(1e3 * (3 - onset)))


def test_an_untouched_scale_gives_no_rating():
    (rating,) = of_kind(Room([Press("left", 2), Press("left", 3)]).run(rating=FOUR), Rating)
    assert (rating.percent, rating.rt_ms) == (None, None)


@pytest.mark.parametrize(
    ("notches", "present", "percent"),
    [(-1, True, 0), (-4, True, 100), (1, False, 0), (3, False, 67)],
)
def test_one_click_gives_the_side_and_how_far_out(notches, present, percent):
    room = Room([Press("right", 0.8), Scroll(notches, 1), Press("left", 1.5)])
    said = room.run(trial=ONE_CLICK, rating=FOUR)
    (answer,), (rating,) = of_kind(said, Response), of_kind(said, Rating)
    assert (answer.present, answer.time, rating.percent) == (present, 1.5, percent)


def test_after_advice_the_same_answer_is_rated_again():
    steps = ["scene", "answer", "rating", {"advice": {"ms": 500}}, "rating"]
    told = Advice(trial=1, stage=2, at=3, opinions=[Opinion(source="person", name="b", present=0)])
    room = Room([Key("f", 1), Key("4", 2), Key("2", 4)])
    said = room.run(later=[(3, told)], keys=KEYS, trial={"steps": steps}, rating=FOUR)
    (first,), (again,) = of_kind(said, Rating), of_kind(said, SecondRating)
    assert (first.percent, again.percent) == (100, 33) and not of_kind(said, SecondResponse)
    assert again.rt_ms == pytest.approx(500, abs=35)
