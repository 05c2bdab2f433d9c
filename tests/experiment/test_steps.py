"""Each kind of step and each device, at one seat."""

import pytest
from pydantic import ValidationError

from cyborg.experiment.screens import Key, Press, Scroll
from cyborg.protocol.keys import Keys
from cyborg.protocol.trial import RatingScale
from cyborg.record.messages.conductor import Advice, Opinion, Page, TrialFeedback
from cyborg.record.messages.seat import (
    Advised,
    Done,
    Hidden,
    Rating,
    Response,
    SecondResponse,
    Stepped,
)
from tests.experiment.room import START, Room
from tests.support import of_kind

KEYS = {"present": "f", "absent": "j", "up": "up", "down": "down", "continue": "space"}
TWICE = {"steps": ["scene", "answer", {"advice": {"ms": 500}}, "answer"]}
OPINIONS = (
    Opinion(source="person", name="a", present=True, rating=70),
    Opinion(source="person", name="c", present=False, confidence=0.814),
)


def stood(said):
    return [(each.name, round(each.ms)) for each in of_kind(said, Stepped)[0].steps]


def second(at, asked="a"):
    return at, Advice(trial=1, stage=2, at=at, opinions=OPINIONS, asked=(*asked,))


def test_a_drawn_fixation_a_mask_and_a_delay_stand_as_planned_and_take_no_answer():
    steps = [{"fixation": {"ms": [500, 900]}}, "scene", {"scene": {"image": "mask", "ms": 100}}]
    start = START.model_copy(update={"drawn_ms": {0: 650}, "images": {"mask": "m"}})
    room = Room([Press("left", 1.5), Press("right", 2.5)])
    said = room.run(start, trial={"steps": [*steps, {"blank": {"ms": 1000}}, "answer"]})
    assert stood(said)[:4] == [("fixation", 650), ("scene", 300), ("scene", 100), ("blank", 1000)]
    assert [screen.images for _, screen in room.seen() if screen.images] == [("s",), ("m",)]
    assert [(at < 0.1, pictures) for at, pictures in room.prepared] == [(True, ("s", "m"))]
    assert [each.present for each in of_kind(said, Response)] == [False]


def test_a_self_paced_pair_stays_with_its_question_under_the_advice_that_came_first():
    pair = {"scene": {"image": ["target", "image"], "until": "answer"}}
    steps = [{"advice": {"from": "machine", "ms": 500}}, pair, "answer"]
    told = Advice(trial=1, stage=1, at=1, opinions=[Opinion(source="machine", present=False)])
    room = Room([Press("left", 1.2), Press("left", 4)])
    said = room.run(later=[(1, told)], trial={"steps": steps}, answers=["same", "different"])
    (shown_at, advice), (onset, question) = room.seen()[-3:-1]
    assert (advice.kind, question.kind, question.images) == ("advice", "scene", ("t", "s"))
    assert advice.tiles == question.tiles and question.tiles[0].answer == "different"
    assert question.text.endswith("left button: same      right button: different")
    assert of_kind(said, Advised)[0].time == shown_at == pytest.approx(onset - 0.5)
    (response,), (hidden,) = of_kind(said, Response), of_kind(said, Hidden)
    assert response.rt_ms == hidden.scene_ms == pytest.approx(1e3 * (4 - onset))


def test_advice_between_answers_leads_with_one_s_own_and_teammates_keep_their_numbers():
    room = Room([Press("left", 1), Press("right", 2.2), Press("right", 3)])
    said = room.run(people=3, later=[second(2)], trial=TWICE)
    asked_at, question = room.seen()[-2]
    assert [(t.label, t.answer, t.rating, t.confidence, t.own) for t in question.tiles] == [
        ("You", "there", 70, None, True),
        ("Teammate 2", "not there", None, 81, False),
    ]
    assert of_kind(said, Advised)[0].time == pytest.approx(2, abs=1.01 / 60)
    (again,) = of_kind(said, SecondResponse)
    assert (again.present, again.rt_ms) == (False, pytest.approx(1e3 * (3 - asked_at)))


def test_whoever_is_not_asked_sees_the_advice_and_then_waits():
    room = Room([Press("left", 1), Press("right", 3)])
    said = room.run(later=[second(2, asked="b")], trial=TWICE)
    assert stood(said)[-1][0] == "advice" and room.seen()[-1][1].text == "Please wait."
    assert not of_kind(said, SecondResponse) and of_kind(said, Done)


def test_whoever_does_not_answer_for_the_group_keeps_the_advice_and_is_told_why():
    at, advice = second(2, asked="b")
    room = Room([Press("left", 1)])
    room.run(later=[(at, advice.model_copy(update={"for_group": True}))], trial=TWICE)
    assert len(room.seen()[-1][1].tiles) == 2 and "A teammate now answers" in room.texts()[-1]


def test_a_missed_deadline_is_said_at_either_answer():
    assert stood((room := Room()).run())[-1] == ("too_slow", pytest.approx(750, abs=17))
    assert room.texts()[-1] == "Too slow."
    (room := Room()).run(later=[second(6)], trial=TWICE)
    assert [screen.text for _, screen in room.seen()].count("Too slow.") == 2


@pytest.mark.parametrize(
    ("actions", "as_published", "percent", "ms"),
    [
        ([], False, None, 4000),
        ([Press("left", 2.1)], False, None, 4000),
        ([Press("left", 3)], False, 0, 1000),
        ([Scroll(2, 2.5), Press("left", 3)], False, 20, 1000),
        ([Press("left", 3)], True, 0, 4000),
    ],
    ids=["untouched", "a double click", "a chosen 0", "confirmed", "as published"],
)
def test_a_rating_is_missing_unless_moved_or_confirmed(actions, as_published, percent, ms):
    room = Room([Press("left", 2), *actions])
    said = room.run(rating={"as_published": as_published})
    assert of_kind(said, Rating)[0].percent == percent
    assert stood(said)[-1] == ("rating", pytest.approx(ms, abs=20))
    assert bool(room.seen()[-2][1].labels) != as_published


def test_keys_answer_and_rate_with_their_own_stamps_and_the_mouse_then_gives_no_answer():
    presses = [("j", 2), ("up", 2.2), ("up", 2.3), ("f", 2.8), ("down", 2.9), ("space", 3)]
    room = Room([Press("left", 1.8), Key("x", 1.9), *(Key(*each) for each in presses)])
    said = room.run(keys=KEYS)
    assert [(each.present, each.time) for each in of_kind(said, Response)] == [(False, 2)]
    assert of_kind(said, Rating)[0].percent == 10 and stood(said)[-1][1] < 1000
    assert room.texts()[0].endswith("F key: yes      J key: no")
    assert of_kind(Room([Press("left", 2)]).run(keys=KEYS, simulated=True), Response)[0].present


def test_on_a_box_of_three_buttons_the_answer_does_not_also_move_the_rating():
    box = {"present": 1, "absent": 2, "up": 2, "down": 1, "continue": 3}
    said = Room([Key("2", 2), Key("2", 2.5), Key("3", 3)]).run(keys=box)
    assert (of_kind(said, Response)[0].present, of_kind(said, Rating)[0].percent) == (False, 10)


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        (KEYS | {"present": "Q"}, "operator's keys"),
        (KEYS | {"up": "wheel"}, "no key is called"),
        (KEYS | {"absent": "F"}, "give each its own"),
        (KEYS | {"continue": "up"}, "also moves the rating"),
        ({"present": "f"}, "both or neither"),
        ({"present": 1, "absent": 2, "up": 2, "down": 1}, "add a key for continue"),
    ],
)
def test_keys_that_could_not_work_are_refused(keys, reason):
    with pytest.raises(ValidationError, match=reason):
        Keys.model_validate(keys)


def test_feedback_leads_with_one_s_own_last_answer_unless_it_is_as_published():
    def feedback(**texts):
        page = Page(
            step=4, page="feedback", told=TrialFeedback(duration_ms=500, truth=True, group=True)
        )
        room = Room([Press("left", 1), Press("right", 3)])
        room.run(later=[second(2), (4, page)], trial=TWICE, texts=texts)
        return room.seen()[-1][1]

    assert (feedback().heading, feedback().tiles[0].label) == ("Wrong", "You said: not there.")
    assert feedback(as_published=True).text == "The group decided: there.\nThe person was there."


def test_a_click_during_the_scene_is_called_too_early_and_the_next_one_counts():
    room = Room([Press("left", 1), Press("right", 5)])
    said = room.run(people=1, trial={"steps": [{"scene": {"ms": 4000}}, "answer"]})
    (response,) = of_kind(said, Response)
    assert (response.present, response.early) == (False, True)
    assert room.seen()[-2][1].text.endswith("Too early. Please answer again now.")


@pytest.mark.parametrize(("click_s", "scene_ms"), [(1, 950), (4.5, 2000)])
def test_a_scene_goes_at_the_answer_or_at_its_time_whichever_is_first(click_s, scene_ms):
    steps = [{"scene": {"ms": 2000, "until": "answer"}}, "answer"]
    said = Room([Press("left", click_s)]).run(trial={"steps": steps})
    (response,), (hidden,) = of_kind(said, Response), of_kind(said, Hidden)
    assert hidden.scene_ms == pytest.approx(scene_ms, abs=35) and not hidden.late
    assert response.rt_ms == pytest.approx(1e3 * click_s - 50, abs=35) and not response.early


@pytest.mark.parametrize(("version", "target"), [(3, None), (2, "t")])
def test_a_target_that_a_scene_has_shown_returns_only_in_an_older_protocol(version, target):
    room = Room([Press("left", 2)])
    room.run(
        version=version, trial={"steps": [{"scene": {"image": ["target", "image"]}}, "answer"]}
    )
    assert (
        next(screen.image for _, screen in room.seen() if screen.kind == "target" and screen.trial)
        == target
    )


def test_a_step_that_all_but_reaches_the_end_of_the_scale_goes_to_it():
    assert RatingScale(step_percent=33).points == [0, 33, 66, 100]
