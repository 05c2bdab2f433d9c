"""Every screen of one condition, in order, as the conductor and a seat would make them.

The seat's own tasks are run on a clock that jumps. What the others say is made up: they disagree
with the person, so that every screen that can follow does.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from cyborg.experiment.attendance import Attendance
from cyborg.experiment.bindings import Adjust, Choose, Continue
from cyborg.experiment.feedback import feedback_screen
from cyborg.experiment.form_task import FormTask
from cyborg.experiment.page_task import PageTask
from cyborg.experiment.programme import Programme
from cyborg.experiment.screens import Renderer, Screen
from cyborg.experiment.script import PageStep, TrialStep
from cyborg.experiment.trial_task import TrialTask
from cyborg.experiment.wording import Wording
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import Seat
from cyborg.protocol.schedule import Block, Schedule
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Advice, Start
from cyborg.record.messages.results import (
    Confidence,
    Decision,
    Inputs,
    MachineVote,
    Outcome,
    SecondDecision,
)
from cyborg.record.messages.seat import Rating, Response
from cyborg.record.state.session import SessionState
from cyborg.util.words import capital

_TITLES = {
    "preview": "The block opens",
    "return": "After a pause",
    "end": "The end",
    "before_rest": "Before the rest",
    "after_rest": "After the rest",
}
_TRIAL, _SOMETIMES = "A trial", "Only sometimes"


@dataclass(frozen=True)
class Frame:
    """One screen, under the part of the session to which it belongs."""

    part: str
    title: str
    screen: Screen


class Storyboard:
    """Tells the session of a schedule, in which the first trial of `block` stands for all."""

    def __init__(
        self, protocol: Protocol, schedule: Schedule, block: Block, seat: Seat, people: int
    ) -> None:
        self._protocol, self._block, self._state = protocol, block, SessionState()
        self._seats = [seat.name, *(f"seat {number}" for number in range(2, people + 1))]
        room = Attendance(self._seats, self._seats if seat.eeg else (), (), self._state)
        self._programme = Programme(protocol, schedule, self._state, room, ())
        others = tuple(self._seats[1:])
        self._wording = Wording(protocol, seat.keys, people, others, bool(seat.eeg))
        self._practice = next((each for each in schedule.blocks if each.practice), None)
        self._answer: bool | None = None

    def frames(self) -> list[Frame]:
        """Return each different screen once."""
        frames, seen = [], set[tuple[str, Screen]]()
        for frame in sorted(self._frames(), key=lambda frame: frame.part == _SOMETIMES):
            plain = replace(frame.screen, upcoming=(), trial=None, wants_click=False)
            if frame.title == "Resting":  # its cross is no trial's
                plain = replace(plain, place=-1)
            # The trial is told whole, though the practice has shown its cross.
            if (frame.part if frame.part == _TRIAL else "", plain) not in seen:
                frames.append(frame)
            seen |= {(frame.part, plain), ("", plain)}
        return frames

    def _frames(self) -> Iterator[Frame]:
        for step in self._steps():
            if isinstance(step, TrialStep):
                yield from self._trial(step)
            else:
                yield from self._page(step, self._part_of(step))
        yield Frame(_SOMETIMES, "Waiting", self._wording.page("waiting"))
        for page in (PageStep("paused"), self._programme.way_back(self._block)):
            yield from self._page(page, _SOMETIMES)

    def _steps(self) -> Iterator[PageStep | TrialStep]:
        """Leave out the other blocks, the further trials, and the breaks after the first."""
        rested = False
        for step in self._programme.script:
            if step.block is not None:
                first = next(iter(step.block.trials))
                told = step.block is self._block or step.block is self._practice
                if told and step.trial in (0, first):
                    yield step
            elif isinstance(step, PageStep) and step.page == "break":
                yield from () if rested else (step,)
                rested = True
            elif isinstance(step, PageStep) and (
                step.condition in (None, self._block.condition) or step.page == "form"
            ):
                yield step

    def _part_of(self, step: PageStep) -> str:
        if step.block is None:
            return "Pages"
        return "Practice" if step.block.practice else _TRIAL if step.trial else "Pages"

    def _page(self, step: PageStep, part: str) -> Iterator[Frame]:
        page = self._programme.page(step, 0, 0)
        wording = self._wording.under(page.condition)
        title = _TITLES.get(page.page, capital(page.page))
        if page.page == "form":
            title += f" {self._protocol.session[page.part or 0].form}"
            screens = list(FormTask(wording, self._seats[0], page).screens)
        else:
            screens = PageTask(wording, self._seats[0], page, self._answer).screens
        yield from (Frame(part, title, screen) for screen in screens)

    def _trial(self, step: TrialStep) -> Iterator[Frame]:
        start, closed = self._programme.start(step, 0, 0, 0.0), self._programme.truth(step.trial)
        self._answer = closed.present is not False
        advice = self._make_up(start, self._answer)
        line = self._protocol.under(start.condition).timeline()
        line = line.drawn(line.listed(step.block.trials[step.trial].number))
        for screen in self._run(start, advice, self._answer):
            part = "Practice" if step.block.practice else _TRIAL
            yield Frame(part, capital(line.steps[screen.place].in_plan()), screen)
        for screen in () if step.block.practice else self._run(start, advice, None):
            yield Frame(_SOMETIMES, "An early answer, or none", screen)
        if advice and advice[-1].for_group and len(self._seats) > 1:
            advice[-1] = advice[-1].model_copy(update={"asked": (self._seats[1],)})
            *_, waiting = self._run(start, advice, self._answer, to_the_end=True)
            yield Frame(_SOMETIMES, "A teammate's turn", waiting)
        self._state.hear(closed, 0.0)
        if "decoded" in self._protocol.under(start.condition).shown_as_feedback:
            wording = self._wording.under(start.condition)
            page = self._programme.page(PageStep("feedback", step.block, trial=step.trial), 0, 0)
            assert page.told is not None
            unknown = page.told.model_copy(update={"decoded": {self._seats[0]: None}})
            page = page.model_copy(update={"told": unknown})
            screen = feedback_screen(wording, page, self._seats[0], self._answer)
            yield Frame(_SOMETIMES, "Feedback without a model", screen)

    def _make_up(self, start: Start, own: bool) -> list[Advice]:
        """Have everybody answer and the group decide, and return the advice that follows."""
        protocol, trial = self._protocol.under(start.condition), start.trial
        seats, machines = tuple(self._seats), tuple(machine.name for machine in protocol.machines)
        said: list[Body] = [start]
        for number, seat in enumerate(seats):
            vote, points = own != bool(number % 2), protocol.rating.points
            said += [
                Response(seat=seat, trial=trial, time=0, present=vote, rt_ms=0),
                Rating(
                    seat=seat,
                    trial=trial,
                    percent=points[(2 + number) * len(points) // 3 % len(points)],
                ),
                Confidence(
                    seat=seat,
                    trial=trial,
                    status="decoded",
                    weight=0.8 - number / 20,
                    eeg_evidence=0.5,
                ),
            ]
        figures = {"distance": None, "faces": None, "threshold": None, "learnt_from": 0}
        vote_of = {"trial": trial, "present": not own, "p_present": 0.2 if own else 0.8}
        said += (
            MachineVote(machine=m.name, weight=m.claims or 0.8, **vote_of, **figures)
            for m in protocol.machines
        )
        inputs = Inputs(votes=seats, confidences=seats, ratings=seats, machines=machines)
        outcomes = {"": Outcome(present=own, margin=1, p_present=0.7 if own else 0.3)}
        decided = {"trial": trial, "rule": "", "outcomes": outcomes, "inputs": inputs}
        line = protocol.timeline()
        said.append(Decision(**decided, last=line.stages == 1))
        said += [SecondDecision(**decided)] if line.stages == 2 else []
        for body in said:
            self._state.hear(body, 0.0)
        adviser, given = self._programme.adviser(trial), []
        for _ in filter(line.advice, (1, 2)):
            given.append(adviser.advice(0.0))
            self._state.hear(given[-1], 0.0)
        if given and given[-1].for_group:
            given[-1] = given[-1].model_copy(update={"asked": seats[:1]})
        return given

    def _run(
        self, start: Start, advice: Sequence[Advice], vote: bool | None, to_the_end: bool = False
    ) -> Iterator[Screen]:
        """With no `vote`, the person clicks only while they may not. `to_the_end` adds the screen
        that stays once they are through."""
        wording, now = self._wording.under(start.condition), 0.0
        task = TrialTask(wording, self._seats[0], start, Renderer())
        for given in advice:
            task.advise(given.model_copy(update={"at": 0.0}))
        while not task.over:
            task.flipped(now)
            if (screen := task.screen).kind == "rating":
                task.take(
                    [
                        Adjust(
                            1 if screen.options else 2 * len(wording.protocol.rating.points) // 3,
                            now,
                        )
                    ]
                )
            elif screen.options and vote is not None:
                task.take([Adjust((-1 if vote else 1) * len(screen.options) // 3, now)])
            if screen.trial is not None:
                yield task.screen
            if screen.wants_click == (vote is not None) and screen.kind != "rating":
                task.take([Choose(bool(vote), now), Continue(now)])
            if task.screen.place == screen.place and not task.flip_again:
                now = max(now, task.wake_at)
                if now == math.inf:
                    return
                task.tick(now)
        if to_the_end:
            yield task.screen
