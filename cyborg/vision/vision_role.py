"""The vision role: each machine's vote on a scene, once it is on a screen or awaited as advice."""

import math
from collections.abc import Callable, Sequence

from cyborg.arrays import Pixels
from cyborg.protocol.protocol import Protocol
from cyborg.record.messages.conductor import Broken, Closed, Page, Start
from cyborg.record.messages.core import Core, Event
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.labels import LabelQueue
from cyborg.record.messages.results import MachineVote
from cyborg.record.messages.room import Alarm
from cyborg.record.messages.seat import Shown
from cyborg.util.errors import InputError
from cyborg.vision.machines import MachineMember


class Vision(Core):
    """Has each machine vote on a scene, and passes it the labels of closed trials.

    `read` returns the pixels of a content hash.
    """

    def __init__(
        self,
        machines: Sequence[MachineMember],
        label_queue: LabelQueue,
        read: Callable[[str], Pixels],
        protocol: Protocol | None = None,
    ) -> None:
        self._machines, self._label_queue, self._read = machines, label_queue, read
        self._protocol = protocol or Protocol()
        self._pixels: dict[str, Pixels] = {}
        self._started: Start | None = None
        self._begun: set[int] = set()
        self._to_vote: list[MachineMember] = []
        self._shown: set[int] = set()

    def recall(self, past: Sequence[Envelope]) -> None:
        """An engine remembers the scenes that it has seen, so it sees them all again."""
        bodies = [envelope.body for envelope in past]
        machines = {machine.name: machine for machine in self._machines}
        starts = {body.trial: body for body in bodies if isinstance(body, Start)}
        votes = [b for b in bodies if isinstance(b, MachineVote) and b.trial in starts]
        # Before any truth: a vote that was overdue is on record after its trial's.
        for vote in votes:
            start = starts[vote.trial]
            machines[vote.machine].vote(
                vote.trial, start.scene, start.target, self._read(start.scene)
            )
        scenes: Sequence[str] = ()
        for body in bodies:
            if isinstance(body, Page):
                scenes = body.scenes or scenes
                self._learn(body)
            else:
                self.handle(body, 0.0)
        self._load(scenes)
        cast = {v.machine for v in votes if self._started and v.trial == self._started.trial}
        self._to_vote = [machine for machine in self._to_vote if machine.name not in cast]

    def handle(self, event: Event, now: float) -> Sequence[Event]:
        self._learn(event)
        match event:
            case Page() if event.scenes:
                return self._load(event.scenes)
            case Start() if event.trial not in self._begun:
                self._begun.add(event.trial)
                self._started, line = event, self._protocol.under(event.condition).timeline()
                self._to_vote = [m for m in self._machines if m.name not in event.without_machines]
                if line.onset(event.at, None) == math.inf:  # the scene waits for their advice
                    self._shown.add(event.trial)
            case Shown():
                self._shown.add(event.trial)
            case Closed() | Broken() if self._started and event.trial == self._started.trial:
                self._to_vote = []
        return ()

    def wake_at(self) -> float:
        """The work is done in a tick, after the backlog: a closed trial is not worth the time."""
        on_screen = self._started is not None and self._started.trial in self._shown
        return -math.inf if on_screen and self._to_vote else math.inf

    def tick(self, now: float) -> Sequence[Event]:
        """One machine a tick, so that each vote leaves as soon as it is cast."""
        assert self._started is not None
        start, machine = self._started, self._to_vote.pop(0)
        try:
            return [machine.vote(start.trial, start.scene, start.target, self._pixels[start.scene])]
        except Exception as error:  # whatever it is, it must cost one vote and not the session
            cause = str(error) if isinstance(error, InputError) else repr(error)
            return [Alarm(text=f"{machine.name} abstains on trial {start.trial}: {cause}")]

    def _learn(self, event: Event) -> None:
        for closed in self._label_queue.due(event):
            for machine in self._machines:
                machine.closed(closed.trial, closed.present)

    def _load(self, scenes: Sequence[str]) -> list[Event]:
        self._pixels.clear()
        alarms: list[Event] = []
        for scene in scenes:
            try:
                self._pixels[scene] = self._read(scene)
            except InputError as error:
                alarms.append(Alarm(text=f"The machines will abstain on a scene: {error}"))
        return alarms
