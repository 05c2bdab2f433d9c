"""The display role: shows at one seat what the conductor says, and reports the answers."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice

from cyborg.experiment import key_test
from cyborg.experiment.bindings import Bindings
from cyborg.experiment.desktop_share import DesktopShare
from cyborg.experiment.feedback import feedback_samples
from cyborg.experiment.form_task import FormTask
from cyborg.experiment.page_task import PageTask
from cyborg.experiment.screens import Focus, InputDevice, Key, Press, Renderer, Screen, Uncovered
from cyborg.experiment.trial_task import TrialTask, samples
from cyborg.experiment.wording import Wording
from cyborg.protocol.keys import OPERATORS_KEYS, Keys
from cyborg.protocol.protocol import Protocol
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Advice, End, Page, Start, State
from cyborg.record.messages.core import Core, Event
from cyborg.record.messages.room import Check, Command
from cyborg.record.messages.seat import Done, Stored

_MOUSE = Keys()
_WARM_ITEMS = 30  # whose texts are made as a form opens
_KEYS = "Operator: Escape resumes, Q aborts, C shows the console."


class Display(Core):
    """Runs the page or trial that the conductor has named, on one seat's screen and device.

    A `simulated` person uses the mouse, whatever the seat's `keys`.
    """

    def __init__(
        self,
        protocol: Protocol,
        seat: str,
        people: int,
        renderer: Renderer,
        device: InputDevice,
        keys: Keys = _MOUSE,
        simulated: bool = False,
        has_eeg: bool = False,
    ) -> None:
        self._wording, self._seat = Wording(protocol, keys, people, has_eeg=has_eeg), seat
        self._renderer, self._device = renderer, device
        self._bindings = Bindings(protocol, _MOUSE if simulated else keys)
        self._task: TrialTask | PageTask | FormTask | None = None
        self._wanted = self._wording.page("waiting")
        self._showing: Screen | None = None
        """It flips whenever this differs from the screen that is `_wanted`."""
        self._desktop = DesktopShare(seat, renderer)
        self._paused = self._pausing = False
        self._absent = False
        """Whether the group goes on without this seat."""
        self._uncovered = False
        """Whether something has lain over the window, which must then be drawn again."""
        self._loaded: Sequence[str] = ()
        """The scenes of the block."""
        self._begun: int | None = None
        """The step of the last trial that began here."""
        self._trial: TrialTask | None = None
        """The latest."""
        self._keys = keys
        self._key_test: key_test.KeyTest | None = None

    def handle(self, event: Event, now: float) -> Sequence[Event]:
        match event:
            case Page() | Start() if self._seat in event.absent:
                self._task, self._wanted = None, self._wording.page("waiting")
                self._absent = True
                self._desktop.leave()
            case Page():
                others = tuple(name for name in event.voters if name != self._seat)
                self._wording = replace(self._wording, others=others)
                wording = self._wording.under(event.condition)
                if event.scenes:
                    self._renderer.load(event.target or "", event.scenes)
                    screens = samples(wording, self._seat, event)
                    self._renderer.warm(
                        chain(screens, feedback_samples(wording, self._seat, event))
                    )
                    self._loaded = event.scenes
                own = self._trial.last_answer if self._trial else None
                self._device.hear(event)
                if event.page == "form":
                    self._task = FormTask(wording, self._seat, event)
                    self._renderer.warm(islice(self._task.screens, _WARM_ITEMS))
                else:
                    self._task = PageTask(wording, self._seat, event, own)
                self._paused, self._absent = event.page == "paused", False
                if not self._paused:
                    self._take_desktop()
                else:
                    self._desktop.release()
                    if self._renderer.on_operators_desktop and isinstance(self._task, PageTask):
                        self._task.screen = replace(self._task.screen, footer=_KEYS)
            # A restarted display lacks the block's scenes, and a Start may be sent twice.
            case Start() if event.scene in self._loaded and event.step != self._begun:
                wording = self._wording.under(event.condition)
                self._device.hear(event)
                self._task = self._trial = TrialTask(wording, self._seat, event, self._renderer)
                self._paused, self._absent, self._begun = False, False, event.step
                self._take_desktop()
            case Advice() if isinstance(self._task, TrialTask):
                self._task.advise(event)
            case Stored() if event.seat == self._seat and isinstance(self._task, FormTask):
                self._task.stored(event)
            case State():
                self._pausing = event.phase == "pausing"
                # A pause that is called off before it began brings no new page.
                if event.phase == "running" and not (self._desktop.taken or self._absent):
                    self._take_desktop()
            case Check() if event == key_test.request(self._seat):
                self._key_test = key_test.KeyTest(self._seat, self._keys, now)
                self._take_desktop()
            case End():
                self._task, self._wanted = None, Screen()
                self._desktop.leave()
        if self._task:
            self._wanted = self._task.screen
        return ()

    def wake_at(self) -> float:
        if self._must_flip():
            return -math.inf
        return min(self._device.wake_at(), self._task.wake_at if self._task else math.inf)

    def tick(self, now: float) -> Sequence[Event]:
        out: list[Body] = []
        task = self._task
        for action in self._device.poll(now):
            match action:
                case Key() | Press() if self._key_test:
                    self._key_test.take(action)
                case Key() if action.name in OPERATORS_KEYS:
                    out += self._operator_key(action.name)
                case Focus():
                    self._desktop.focus(action.got)
                case Uncovered():
                    self._uncovered = True
                case _ if task:
                    out += task.take(list(self._bindings.intents(action)))
        if test := self._key_test:
            test.tick(now)
            self._wanted = self._wording.page("waiting") if test.result else test.screen
            if test.result:
                out.append(test.result)
                self._key_test = None
                self._desktop.leave()
        out += self._desktop.alarms()
        if task:
            out += task.tick(now)
            self._wanted = task.screen
            if task.over:
                out.append(Done(seat=self._seat, step=task.step))
                self._task = None
        # A flip blocks for up to a frame, so what is to be sent goes first.
        if self._must_flip() and not out:
            out += self._flip(now)
        return out

    def close(self) -> None:
        self._renderer.close()

    def _take_desktop(self) -> None:
        self._uncovered |= not self._desktop.taken
        self._desktop.take(for_trial=isinstance(self._task, TrialTask))

    def _must_flip(self) -> bool:
        again = self._uncovered or bool(self._task and self._task.flip_again)
        return again or self._wanted != self._showing

    def _flip(self, now: float) -> list[Body]:
        screen, is_new = self._wanted, self._wanted != self._showing
        time = self._renderer.show(screen, now)
        self._showing, self._uncovered = screen, False
        if is_new:
            self._device.see(screen, time)
            if screen.upcoming:
                self._renderer.prepare(screen.upcoming)
                if self._trial and self._trial.target:
                    self._renderer.prepare_target(self._trial.target)
        return self._task.flipped(time) if self._task else []

    def _operator_key(self, name: str) -> list[Body]:
        """For an operator whose terminal is behind the window. One stray key cannot abort."""
        if name == "escape":
            return [Command(action="resume" if self._paused else "pause")]
        between_trials = self._pausing and not isinstance(self._task, TrialTask)
        if name == "c" and (between_trials or not self._desktop.taken):
            self._desktop.release(hide=True)
        return [Command(action="abort")] if name == "q" and self._paused else []
