import pytest

from cyborg.experiment.conductor import Conductor
from cyborg.experiment.script import PageStep, write_script
from cyborg.messages.bodies import (
    Closed,
    Command,
    Decision,
    Done,
    End,
    Filtering,
    Inputs,
    Page,
    Ready,
    Start,
    Synced,
)
from cyborg.protocol.schedule import Item, build_schedule
from tests.support import protocol_with

BLOCKS = {
    name: [Item(image=f"{n}_T", scene=f"{name}{n}", target="t", present=True) for n in range(2)]
    for name in "xyz"
}
NOTHING = Inputs(votes=(), confidences=(), ratings=(), machines=())
DECISION = Decision(trial=1, rule="majority", outcomes={}, inputs=NOTHING)


def tell(conductor, *events):
    return [body for event in events for body in conductor.handle(event, 10.0)]


def both_done(step):
    return Done(seat="a", step=step), Done(seat="b", step=step)


@pytest.fixture
def conductor():
    """At the first trial."""
    protocol = protocol_with(blocks={"practice_blocks": 0})
    schedule = build_schedule(protocol, BLOCKS, 0)
    conductor = Conductor(protocol, schedule, ["a", "b"], ["a"], ["fusion"])
    assert tell(conductor, Ready(role="fusion")) == []
    assert tell(conductor, Filtering(seat="a")) == [Page(step=0, page="instructions")]
    preview, start = tell(conductor, *both_done(0), *both_done(1))
    assert "present" not in preview.model_dump_json() + start.model_dump_json()
    assert "_T" not in preview.model_dump_json() + start.model_dump_json()
    return conductor


def test_the_truth_follows_the_decision_and_the_next_trial_waits_for_all(conductor):
    assert tell(conductor, Done(seat="a", step=2), Done(seat="b", step=1)) == []
    assert tell(conductor, DECISION, DECISION) == [Closed(trial=1, present=True)]
    assert tell(conductor, Synced(trial=1)) == []
    (start,) = tell(conductor, Done(seat="b", step=2))
    assert isinstance(start, Start) and start.trial == 2


def test_a_pause_lets_the_trial_close_and_skips_none(conductor):
    said = tell(conductor, Command(action="pause"), DECISION, Synced(trial=1), *both_done(2))
    assert said == [Closed(trial=1, present=True), Page(step=2, page="paused")]
    assert tell(conductor, *both_done(2)) == []
    assert conductor.tick(11)[0].phase == "paused"
    assert tell(conductor, Command(action="resume"))[0].trial == 2


def test_an_abort_ends_at_once_and_tells_no_truth(conductor):
    assert tell(conductor, Command(action="abort"), DECISION) == [End(status="aborted")]


def test_the_pages_between_trials():
    protocol = protocol_with(blocks={"practice_blocks": 1, "break_every_blocks": 2})
    steps = write_script(protocol, build_schedule(protocol, BLOCKS, 0))
    block = ["preview", "score"]
    assert [step.page for step in steps if isinstance(step, PageStep)] == [
        "instructions", *block, *block, *block, "break", *block, "end",
    ]  # fmt: skip
