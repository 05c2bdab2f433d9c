"""Where things stand on a screen, in a font whose letters are all alike."""

from dataclasses import replace

import pytest

from cyborg.experiment.drawing.composer import Composer
from cyborg.experiment.drawing.marks import (
    RIGHT_TO_LEFT_MARK,
    Line,
    PictureMark,
    ShapeMark,
    wrapped,
)
from cyborg.experiment.layout import Layout
from cyborg.experiment.screens import Press, Screen, Scroll, Tile
from cyborg.protocol.rig import Monitor
from cyborg.record.messages.conductor import Advice, Opinion
from tests.experiment.room import Room
from tests.support import of_kind, protocol_with

CROWD = tuple(Tile(f"Teammate {n}", "not there", bool(n % 2), 100, 100) for n in range(19))


def width_of(text, px):
    return 0.6 * px * len(text)


def composer(window_px=(1280, 720), side=-1):
    layout = Layout(Monitor(), window_px[0])
    return Composer(protocol_with(), layout, window_px, side, width_of, lambda *_: (130, 130))


@pytest.mark.parametrize(
    "screen",
    [
        Screen("text", "确定" * 1000),
        Screen("text", "Donaudampf" * 200, "p", heading="word " * 40),
        Screen("target", "line\n" * 40, "t", footer="keys " * 60),
        Screen("target", "Well?", "t", tiles=CROWD, labels=("rating", "x" * 300)),
        Screen("scene", "word " * 200, images=("a", "b")),
        Screen("rating", "Sure?", labels=("low " * 40, "high", "hint " * 90), percent=100),
    ],
)
def test_nothing_runs_off_the_screen(screen):
    marks = composer().marks(screen)
    for line in of_kind(marks, Line):
        assert abs(line.x) + width_of(line.text, line.px) / 2 <= 640
        assert abs(line.y) + line.px / 2 <= 360
    corners = [corner for shape in of_kind(marks, ShapeMark) for corner in shape.corners]
    assert all(abs(x) <= 640 and abs(y) <= 360 for x, y in corners)
    assert "".join(screen.text.split()) in "".join(
        "".join(m.text for m in of_kind(marks, Line)).split()
    )


def test_lines_break_between_words_or_ideographs_and_keep_their_direction():
    def lines(text):
        return list(wrapped(text, lambda line: len(line) <= 6))

    assert lines("ab cd efg\n\nh") == ["ab cd", "efg", "", "h"]
    assert lines("一二三四五六。七") == ["一二三四五", "六。七"]
    assert lines("F שלום עולם") == [RIGHT_TO_LEFT_MARK + each for each in ("F שלום", "עולם")]


def test_pictures_stand_in_the_middle_and_a_pair_from_the_left():
    assert composer().marks(Screen("scene", images=("a",))) == [PictureMark("a", "scene", 0, 0)]
    first, second = of_kind(
        composer().marks(Screen("scene", "Same?", images=("a", "b"))), PictureMark
    )
    assert (first.key, first.y, second.y) == ("a", 0, 0) and -first.x == second.x > 488 / 2


@pytest.mark.parametrize("side", [-1, 1])
def test_advice_points_to_its_answer_s_side_and_stays_put_as_the_question_joins_it(side):
    tiles = (Tile("You", "there", True, own=True), Tile("Other", "not there", False, rating=40))
    question = Screen("target", "Well?", "t", tiles=tiles, labels=("rating", "decoded"))
    advice = composer(side=side).marks(replace(question, kind="advice"))
    assert composer(side=side).marks(question)[: len(advice)] == advice
    places = {line.text: line.x * side for line in of_kind(advice, Line)}
    assert places.keys() == {"You", "there", "Other", "not there", "40%", "rating"}
    assert places["40%"] < places["not there"] < places["You"] == 0 < places["there"]
    assert not of_kind(advice, PictureMark)


def test_every_text_of_a_trial_was_made_before_its_block_began():
    advice = {"advice": {"from": ["teammates", "machine", "group"], "with": ["rating", "decoded"]}}
    opinions = [
        Opinion(source="person", name="a", present=True, rating=30, confidence=0.57),
        Opinion(source="person", name="c", present=None),
        Opinion(source="machine", name="machine", present=False, confidence=0.93),
        Opinion(source="group", present=True, confidence=0.61),
    ]
    told = Advice(trial=1, stage=2, at=6, opinions=opinions, asked=["a"])
    room = Room([Press("left", 1), Scroll(3, 2)], refresh_hz=None)
    room.run(
        people=3,
        later=[(6, told)],
        trial={"steps": ["scene", "answer", "rating", advice, "answer"]},
    )

    def texts(screens):
        lines = (line for each in screens for line in of_kind(composer().marks(each), Line))
        return {(line.text, line.px, line.colour) for line in lines}

    shown = texts(screen for _, screen in room.seen())
    assert {"57%", "no answer", "Too slow."} <= {text for text, *_ in shown}
    assert shown <= texts(room.warmed)


def test_with_a_gamma_pixel_values_stand_for_light_and_without_one_for_themselves():
    assert [Layout(Monitor(), 1920).level(n) for n in range(256)] == list(range(256))
    layout = Layout(Monitor(gamma=2.2), 1920)
    dark, light = ((layout.level(n) / 255) ** 2.2 for n in (115, 141))
    assert (light - dark) / (light + dark) == pytest.approx(13 / 128, abs=0.005)
    assert layout.grey(50) == (layout.level(128),) * 3 == (186,) * 3
