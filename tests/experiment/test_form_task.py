"""A form at one seat."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyborg.experiment.bindings import Adjust, Continue, Type
from cyborg.experiment.form_task import FormTask
from cyborg.experiment.wording import Wording
from cyborg.record.messages.conductor import Page
from cyborg.record.messages.seat import Stored
from tests.support import protocol_with

ITEMS = [
    {"id": "age", "text": "Age?", "number": [18, 99]},
    {"id": "hand", "text": "Hand?", "choice": ["left", "right", "both"]},
    {"id": "calm", "text": "Calm?", "scale": ["no", "a little", "yes"]},
]
WORDING = Wording(protocol_with(forms={"f": ITEMS}, session=[{"form": "f"}, "blocks"]), people=1)
INTENTS = {"^": Adjust(1, 0), "v": Adjust(-1, 0), ".": Continue(0), "<": Type(None, 0)}


def form(answered=0):
    return FormTask(WORDING, "a", Page(step=1, page="form", part=0, answered={"a": answered}))


def press(task, keys, stored=True):
    said = []
    for key in keys:
        for answer in task.take([INTENTS.get(key) or Type(int(key), 0)]):
            said.append((answer.item, answer.value))
            if stored:
                task.stored(Stored(seat="a", answered_at=answer.time))
    return said


@pytest.mark.parametrize(
    ("keys", "answers"),
    [
        ("34.2.vvv.", [(0, 34), (1, 2), (2, 3)]),
        ("^^^.v.3.", [(0, 20), (1, 1), (2, 3)]),
        ("39<4.", [(0, 34)]),
        ("...7.<120.", []),
        ("v.vvvv.", [(0, None), (1, None)]),
        ("34.vvvvv.^.", [(0, 34), (0, 35)]),
    ],
    ids=["keys", "wheel", "erased", "unmarked or out of range", "skipped", "back"],
)
def test_what_a_person_does_gives_these_answers(keys, answers):
    assert press(form(), keys) == answers


def test_the_next_item_shows_only_once_the_answer_is_on_the_disk():
    task = form()
    assert press(task, "34.2.", stored=False) == [(0, 34)]
    task.stored(Stored(seat="a", answered_at=-1))
    assert task.screen.text == "Age?"
    task.stored(Stored(seat="a", answered_at=0))
    assert (task.screen.text, task.screen.chosen) == ("Hand?", None)


def test_after_a_restart_nothing_is_asked_twice():
    task = form(answered=2)
    assert (task.screen.text, task.screen.ways) == ("Calm?", ("Skip this question",))
    assert press(task, "1.") == [(2, 1)] and task.over
    assert form(answered=3).over


@given(st.text("^v.<0123456789", max_size=60))
def test_whatever_is_pressed_only_an_offered_answer_is_given(keys):
    offered = [range(18, 100), range(1, 4), range(1, 4)]
    assert all(value is None or value in offered[item] for item, value in press(form(), keys))
