import pytest

from cyborg.protocol.loading import dump, load
from cyborg.protocol.protocol import Protocol
from cyborg.util.errors import InputError


@pytest.fixture
def read(tmp_path):
    def read(*steps, more=""):
        lines = "".join(f"    - {step}\n" for step in steps)
        (tmp_path / "p.yaml").write_text(f"trial:\n  steps:\n{lines}{more}")
        return load(Protocol, tmp_path / "p.yaml")

    return read


def test_the_default_steps_take_their_times_from_the_other_settings(read):
    listed = read("Fixation", "scene:", "answer", "rating", "feedback")
    assert listed == Protocol()
    assert [step.planned_ms for step in listed.timeline().steps] == [1000, 300, 0, 4000]
    assert Protocol(rating={"window_ms": 0}).timeline().places("rating") == []


def test_steps_and_a_condition_s_own_texts_are_the_same_once_frozen(read, tmp_path):
    more = (
        "answers: [same, different]\ntexts: {rest: Pause}\n"
        "conditions: [{name: c, texts: {rating: Sure}, machines: none, steps: [scene, answer]}]"
    )
    advice = "advice: {from: [Teammates, machine], with: decoded}"
    protocol = read("fixation: {ms: [800, 1200]}", "scene", "answer", advice, "answer", more=more)
    (tmp_path / "frozen.yaml").write_text(dump(protocol))
    assert load(Protocol, tmp_path / "frozen.yaml") == protocol
    own = load(Protocol, tmp_path / "frozen.yaml").under("c")
    assert (own.texts.rest, own.texts.rating, own.machines) == ("Pause", "Sure", ())
    assert (own.timeline().stages, protocol.timeline().stages) == (1, 2)
    assert protocol.answer_words == {True: "same", False: "different"}


def test_a_deadline_counts_from_the_scene_or_from_the_question_after_advice(read):
    machine, target = "advice: {from: machine, ms: 500}", "scene: {image: target, ms: 200}"
    line = read(machine, target, "scene", "answer", "blank: {ms: 100}", "answer").timeline()
    assert (line.main_scene, line.onset(10, None), line.onset(10, 12)) == (2, float("inf"), 12.7)
    assert (line.deadline_from(1, 12.7, 12), line.deadline_from(2, 12.7, 20)) == (12.7, 20.1)
    line = read("scene", machine, "answer").timeline()
    assert (line.onset(10, None), line.deadline_from(1, 10, 11)) == (10, 11.5)


@pytest.mark.parametrize(
    ("steps", "line", "remedy"),
    [
        (["scene"], 2, "add the step answer"),
        (["answer", "scene"], 3, "put a scene before"),
        (["scene", "rating", "answer"], 4, "straight after one"),
        (["scene", "feedback", "answer"], 4, "make it the last step"),
        (["scene", "advice", "answer"], 4, "from: machine"),
        (["scene", "answer", "advice"], 5, "feedback.show"),
        (["scene", "answer", "advice: {with: rating}", "answer"], 5, "no rating to show"),
        (["scene", "answer: {by: one}"], 4, "to a second"),
        (["scene", "answer", "answer", "answer"], 6, "at most two"),
        (["scene: {until: answer}", "fixation", "answer"], 3, "put answer straight after"),
        (["fixation: {ms: [9, 5]}", "scene", "answer"], 3, "shortest first"),
        (["scene", "mask", "answer"], 4, "The steps are fixation, scene"),
        (["scene", "blank", "answer"], 4, "ms: it is missing"),
        (["scene", "answer", "advice: {form: group}", "answer"], 5, "did you mean from"),
        (["scene", "blank: {ms: 6000}", "answer"], 1, "6300 ms until the question"),
    ],
)
def test_an_impossible_order_is_refused_with_its_line_and_the_remedy(read, steps, line, remedy):
    with pytest.raises(InputError) as caught:
        read(*steps)
    (fault,) = caught.value.faults
    assert fault.line == line and remedy in fault.message
