from collections import Counter

import pytest

from cyborg.experiment.conductor import Conductor
from cyborg.experiment.script import PageStep, write_script
from cyborg.protocol.schedule import Item
from cyborg.protocol.scheduling import build_schedule
from cyborg.record.messages.conductor import Broken, Closed, End, Page, Start, State
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.results import Decision, Filtering, Inputs, Outcome
from cyborg.record.messages.room import (
    NEW_RUN,
    START,
    Command,
    Drop,
    Flowing,
    Presence,
    Ready,
    Synced,
)
from cyborg.record.messages.seat import Done, Shown
from tests.support import protocol_with

BLOCKS = {
    name: [Item(image=f"{n}_T", scene=f"{name}{n}", target="t", present=True) for n in range(3)]
    for name in "xyz"
}
NOTHING = Inputs(votes=(), confidences=(), ratings=(), machines=())
ROLES = ("recorder", "decoder", "fusion", "display-a", "display-b")
SENDERS = {Synced: "recorder", Flowing: "recorder", Filtering: "decoder", Decision: "fusion"}


def decided(trial):
    return Decision(trial=trial, rule="majority", outcomes={}, inputs=NOTHING), Synced(trial=trial)


class Room:
    """Seats a and b, of which a has EEG. All that is said goes on record."""

    def __init__(self, **sections):
        self.sections = sections
        self.record, self.starts, self.now = [], Counter(dict.fromkeys(ROLES, 1)), 0.0
        self.new_conductor()

    def new_conductor(self):
        protocol = protocol_with(blocks={"practice_blocks": 0}, **self.sections)
        schedule = build_schedule(protocol, BLOCKS, 0)
        self.conductor = Conductor(protocol, schedule, ["a", "b"], ["a"], [*ROLES, "operator"])
        self.conductor.recall(self.record)

    def _post(self, body, sender):
        self.now += 0.001
        header = {"session": "s", "sender": sender, "start": self.starts[sender], "sequence": 0}
        self.record.append(Envelope(**header, sent=self.now, body=body))
        return self.record[-1]

    def tell(self, *bodies):
        """Return what the conductor then says, but for its state."""
        for body in bodies:
            sender = body.role if isinstance(body, Ready) else SENDERS.get(type(body), "operator")
            self.conductor.receive(self._post(body, sender), self.now)
        said = self.conductor.tick(self.now) if self.conductor.wake_at() <= self.now else []
        for body in said:
            self._post(body, "conductor")
            self.state = body if isinstance(body, State) else getattr(self, "state", None)
            self.step = body.step if isinstance(body, Page | Start) else getattr(self, "step", 0)
        return [body for body in said if not isinstance(body, State)]

    def done(self, seats="ab"):
        return [Done(seat=seat, step=self.step) for seat in seats]

    def dies(self, role):
        return self.tell(Presence(role=role, state="down", start=self.starts[role]))

    def arrive(self, *roles, again=True):
        self.starts.update(roles if again else ())
        flow = {"seat": "a", "first_stamp": self.starts["recorder"]}
        filtering = Filtering(seat="a", recorded_from=flow["first_stamp"])
        return self.tell(*(Ready(role=role) for role in roles), Flowing(**flow), filtering)


def gist(said):
    return [(body.kind, getattr(body, "page", None) or getattr(body, "trial", 0)) for body in said]


@pytest.fixture
def room():
    return at_first_trial()


def at_first_trial(**sections):
    room = Room(**sections)
    assert room.tell(NEW_RUN) + room.arrive(*ROLES, again=False) == []
    assert gist(room.tell(START)) == [("page", "instructions")]
    (preview,), (start,) = room.tell(*room.done()), room.tell(*room.done())
    assert "present" not in preview.model_dump_json() + start.model_dump_json()
    assert "_T" not in preview.model_dump_json() + start.model_dump_json()
    return room


def test_a_trial_through_which_the_pc_slept_is_broken_and_everyone_goes_on_when_ready(room):
    room.now += 30
    said = room.tell(*decided(1))
    assert gist(said) == [("broken", 1), ("page", "return")]
    assert said[0].reason == "the PC stood still"
    assert gist(room.tell(*room.done())) == [("start", 2)]


def test_the_truth_waits_for_the_disk_and_the_next_trial_for_every_seat(room):
    decision, synced = decided(1)
    assert room.tell(*room.done("a"), Done(seat="b", step=1), decision, decision) == []
    assert room.tell(synced, synced) == [Closed(trial=1, present=True)]
    assert gist(room.tell(*room.done("b"))) == [("start", 2)]


def test_a_pause_lets_the_trial_close_and_skips_none(room):
    said = room.tell(Command(action="pause"), *decided(1), *room.done())
    assert gist(said) == [("closed", 1), ("page", "paused")]
    assert room.tell(*room.done()) == [] and room.state.phase == "paused"
    assert gist(room.tell(Command(action="resume"))) == [("page", "return")]
    assert gist(room.tell(*room.done())) == [("start", 2)]


def test_a_pause_during_a_trial_comes_after_its_feedback():
    room = at_first_trial(feedback={"show": "truth"})
    outcomes = {"majority": Outcome(present=True, margin=1)}
    decision, synced = decided(1)
    decision = decision.model_copy(update={"outcomes": outcomes})
    said = room.tell(Command(action="pause"), decision, synced, *room.done())
    said += room.tell(*room.done()) + room.tell(Command(action="resume")) + room.tell(*room.done())
    pages = [("page", name) for name in ("feedback", "paused", "return")]
    assert gist(said) == [("closed", 1), *pages, ("start", 2)]


def test_an_abort_ends_at_once_and_tells_no_truth(room):
    broken, end = room.tell(Command(action="abort"), decided(1)[0])
    assert isinstance(broken, Broken) and end == End(status="aborted")


@pytest.mark.parametrize("role", ["recorder", "display-b"])
def test_without_its_recorder_or_a_display_a_trial_is_broken_and_never_shown_again(room, role):
    assert gist(room.dies(role)) == [("broken", 1), ("page", "paused")]
    assert (room.state.phase, room.state.waiting_for) == ("waiting", (role,))
    assert gist(room.arrive(role)) == [("page", "return")]
    assert gist(room.tell(*decided(1), *room.done())) == [("start", 2)]


@pytest.mark.parametrize("role", ["decoder", "fusion"])
def test_another_role_s_death_costs_no_trial_and_the_next_waits_for_it(room, role):
    assert room.dies(role) == []
    assert gist(room.tell(*decided(1), *room.done())) == [("closed", 1), ("page", "paused")]
    assert gist(room.arrive(role) + room.tell(*room.done())) == [("page", "return"), ("start", 2)]


def test_the_operator_can_go_on_without_an_amplifier_or_a_seat_but_not_without_everyone(room):
    room.tell(Presence(role="amplifier-a", state="down"), *decided(1), *room.done())
    assert room.state.waiting_for == ("amplifier-a",)
    room.tell(Drop(seat="a", part="eeg"), Drop(seat="b", part="seat"))
    (start,) = room.tell(*room.done("a"))
    assert (start.trial, start.without_eeg, start.absent) == (2, ("a",), ("b",))
    assert room.tell(Drop(seat="a", part="seat")) == []
    assert gist(room.tell(*decided(2))) == [("closed", 2), ("page", "paused")]


def test_a_new_conductor_sees_the_open_trial_through(room):
    start = next(each.body for each in room.record if isinstance(each.body, Start))
    room.new_conductor()
    assert room.tell() == [start]
    assert gist(room.tell(*decided(1), *room.done())) == [("closed", 1), ("page", "return")]


def test_a_scene_that_was_shown_on_an_unrecorded_start_is_not_shown_again(room):
    room.tell(*decided(1), *room.done())
    room.record = [each for each in room.record if getattr(each.body, "trial", 0) != 2]
    room.new_conductor()
    assert gist(room.tell(Shown(seat="a", trial=2, time=0))) == [("broken", 2), ("page", "return")]
    assert gist(room.tell(*room.done())) == [("start", 3)]


@pytest.mark.parametrize(("on_disk", "ending"), [(1, "broken"), (2, "closed")])
def test_after_a_power_cut_the_open_trial_counts_only_if_it_was_synced(room, on_disk, ending):
    for body in decided(1)[:on_disk]:
        room._post(body, SENDERS[type(body)])
    room.new_conductor()
    assert room.tell(NEW_RUN) + room.arrive(*ROLES) == []
    assert gist(room.tell(START)) == [(ending, 1), ("page", "return")]
    assert gist(room.tell(*room.done())) == [("start", 2)]


def test_a_decision_whose_inputs_never_reach_the_disk_does_not_stall_the_session(room):
    room.tell(decided(1)[0], *room.done())
    room.now += 60
    assert gist(room.tell()) == [("broken", 1), ("page", "return")]


def test_the_pages_between_trials():
    protocol = protocol_with(blocks={"practice_blocks": 1, "break_every_blocks": 2})
    steps = write_script(protocol, build_schedule(protocol, BLOCKS, 0))
    block = ["preview", "score"]
    assert [step.page for step in steps if isinstance(step, PageStep)] == [
        "instructions", *block, *block, *block, "break", *block, "end",
    ]  # fmt: skip
