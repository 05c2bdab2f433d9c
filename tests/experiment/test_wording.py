"""What participants read, for each protocol and seat."""

import json
from pathlib import Path

import matplotlib
import pytest
from PIL import Image

from cyborg.experiment.instructions import instruction_screens
from cyborg.experiment.screens import Press
from cyborg.experiment.script import PageStep, write_script
from cyborg.experiment.wording import Wording
from cyborg.protocol import fonts
from cyborg.protocol.facts import changes, completed, protocol_facts
from cyborg.protocol.keys import Keys
from cyborg.protocol.protocol import AS_IN_FORMAT_1
from cyborg.protocol.schedule import Item, Schedule
from cyborg.protocol.scheduling import build_schedule
from cyborg.protocol.texts import PUBLISHED
from cyborg.record.messages.conductor import Page
from cyborg.record.messages.seat import Done
from cyborg.storage.folder import SessionFolder
from cyborg.study.new_session import virtual_session
from cyborg.study.plan import open_plan
from cyborg.util.errors import InputError
from tests.experiment.room import Room
from tests.support import protocol_with, write_protocol

AGAIN = [{"advice": {"with": "rating"}}, {"answer": {"only_if": "disagree", "by": "one"}}]


def instructions(wording, targets="block"):
    return " ".join(screen.text for screen in instruction_screens(wording, targets))


def test_the_instructions_explain_this_group_its_advice_and_its_limits():
    protocol = protocol_with(trial={"steps": ["scene", "answer", "rating", *AGAIN]})
    text = instructions(Wording(protocol, people=3, others=("b", "c")))
    told = ("2 teammates and 1 machine", "within 5 seconds", "4 seconds", "filled bar", "in turn")
    assert [each for each in told if each not in text] == [] and "hollow" not in text


@pytest.mark.parametrize(("rule", "heeds"), [("reported", False), ("majority_resnet", True)])
def test_the_instructions_say_whether_the_machine_counts_in_the_decision(rule, heeds):
    wording = Wording(protocol_with(fusion={"announce": rule}), people=2, others=("b",))
    text = instructions(wording)
    assert ("All answers are combined" in text) == heeds
    assert ("made from the people's answers" in text) != heeds


def test_default_texts_name_no_mouse_face_group_or_rating_that_is_not_there():
    steps = [{"scene": {"image": ["image", "other"], "until": "answer"}}, "answer"]
    protocol = protocol_with(trial={"steps": steps}, answers=["same", "{odd}"], machines="none")
    wording = Wording(protocol, Keys(present="f", absent="j"))
    counts = {"block": 1, "blocks": 2, "trials": 8}
    others = (wording.say(name, False, **counts) for name in ("preview", "back", "rest"))
    text = " ".join([instructions(wording, "none"), wording.say("response", False), *others])
    untrue = ("click", "button", "face", "person", "group", "sure", "glimpse", "seconds", "fast")
    assert [each for each in untrue if each in text.lower()] == []
    assert "F key: same      J key: {odd}" in text and "Press the F key to begin" in text


def test_a_text_that_is_set_stays_as_it_is_with_the_buttons_called_as_wished():
    texts = {"response": "{present_button} Maustaste: ja", "buttons": {"left": "linke"}}
    assert Wording(protocol_with(texts=texts)).say("response") == "linke Maustaste: ja"


def test_a_study_under_way_is_told_of_the_new_words_in_one_line_and_can_keep_the_old():
    then = protocol_with(**AS_IN_FORMAT_1)
    before = {k: v for k, v in protocol_facts(then).items() if not k.startswith("texts.")}
    before |= {f"texts.{name}": json.dumps(text) for name, text in PUBLISHED.items()}
    for texts, lines in ((then.texts, []), ({}, ["texts.as_published: was true, is false"])):
        facts = protocol_facts(then.changed(texts=texts))
        assert changes(completed(before, facts), facts) == lines


def test_each_page_takes_a_click_of_its_own_and_a_break_shows_the_progress():
    texts = {"instructions": ["one", {"text": "two", "image": "p"}]}
    room = Room([Press("left", 1), Press("left", 1.1), Press("left", 3)])
    assert room.run(Page(step=1, page="instructions"), texts=texts) == [Done(seat="a", step=1)]
    firsts = {screen.text: (round(at), screen.image) for at, screen in reversed(room.seen())}
    assert firsts == {"one": (0, None), "two": (1, "p"), "Please wait.": (3, None)}
    (room := Room()).run(Page(step=1, page="break", block_number=1, block_count=4))
    assert "1 of 4" in room.texts()[0] and room.flips[0][1].percent == 25


@pytest.mark.parametrize(
    ("settings", "pages"),
    [
        ({"texts": {"instructions": "All"}}, [None, "1", "2", "b", "3", "4", "5"]),
        ({"texts": {"instructions": ""}}, ["1", "2", "b", "3", "4", "5"]),
        ({"conditions_assigned": "between"}, ["b", "1", "2", "3", "4", "5"]),
        ({}, ["a", "1", "2", "b", "3", "4", "c", "5"]),
    ],
)
def test_a_condition_s_instructions_come_before_its_first_block(settings, pages):
    conditions = [{"name": "a"}, {"name": "b", "texts": {"instructions": "B"}}]
    conditions.append({"name": "c", "feedback": "truth"})
    protocol = protocol_with(conditions=conditions, blocks={"practice_blocks": 0}, **settings)
    item = Item(image="", scene="s", target="t", present=True)
    schedule = build_schedule(protocol, {name: [item] for name in "12345"}, row=0)
    carried = "bbbbb" if "conditions_assigned" in settings else "aabbc"
    blocks = zip(schedule.blocks, "12345", carried, strict=True)
    schedule = Schedule(
        blocks=[b.model_copy(update={"name": n, "condition": c}) for b, n, c in blocks]
    )
    steps = [each for each in write_script(protocol, schedule) if isinstance(each, PageStep)]
    wanted = (each for each in steps if each.page in ("instructions", "preview"))
    assert [each.block.name if each.block else each.condition for each in wanted] == pages
    if not settings:
        last = [each for each in steps if each.page == "instructions"][-1]
        (page,) = instruction_screens(Wording(protocol.under("c")), last.targets, last.known)
        assert "you will see the correct answer" in page.text


def test_a_picture_of_the_instructions_is_checked_and_kept_among_the_session_s_images(tmp_path):
    own = {"name": "a", "texts": {"instructions": [{"image": "keys.png"}]}}
    file = write_protocol(tmp_path, conditions=[own], texts={"rating": "Sicher?"})
    with pytest.raises(InputError, match=r"yaml:\d+: keys.png: there is no such"), open_plan(file):
        pass
    Image.new("L", (8, 8)).save(tmp_path / "keys.png")
    path = virtual_session(file, None, None, 1, tmp_path / "s", 0, None).path
    folder = SessionFolder.open(path)
    texts = folder.protocol.under("a").texts
    assert folder.images[texts.pictures[0]].read_bytes() == (tmp_path / "keys.png").read_bytes()
    assert texts.rating == "Sicher?"


def test_a_font_is_found_for_the_texts_or_they_are_refused(monkeypatch):
    file = str(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"))
    monkeypatch.setattr(fonts, "_installed", lambda: {"Some": file})
    monkeypatch.setattr(fonts.sys, "platform", "linux")

    def font(text, name=None):
        return fonts.font_for(protocol_with(texts={"rating": text}, look={"font": name}))

    assert (font("Größe"), font("שלום مرحبا"), font("Sure?", "some")) == ("", "Some", "Some")
    for text, name, reason in (
        ("确定", None, "no font on this PC has all"),
        ("确定", "Some", "Some lacks"),
        ("Sure?", "Other", "has no font Other"),
        ("नमस्ते", None, "cannot join"),
    ):
        with pytest.raises(ValueError, match=reason):
            font(text, name)
