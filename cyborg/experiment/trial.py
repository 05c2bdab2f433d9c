"""One trial at one seat: gap, cross, scene, response, rating."""

import math
from dataclasses import replace
from typing import Literal

from cyborg.experiment.pacing import Exposure
from cyborg.experiment.screens import Input, Press, Screen, Scroll
from cyborg.experiment.wording import word
from cyborg.messages.bodies import Body, Hidden, Rating, Response, Shown, Start
from cyborg.protocol.protocol import Protocol

_Phase = Literal["gap", "fixation", "scene", "response", "rating", "over"]


class TrialTask:
    """Says what to show and when it next acts; is told of flips, input and the time."""

    def __init__(
        self, protocol: Protocol, seat: str, people: int, start: Start, refresh_hz: float | None
    ) -> None:
        self._protocol, self._seat, self._start = protocol, seat, start
        self._limit_s = protocol.fusion.response_limit_s(people)
        self._exposure = Exposure(protocol.trial.scene_ms, refresh_hz)
        # A flip waits for the next refresh, half a frame on average.
        self._lead_s = 0.5 / refresh_hz if refresh_hz else 0.0
        self._phase: _Phase = "gap"
        self._asked_at = math.inf
        self._notches = 0.0
        self.step = start.step
        self.screen = Screen()
        self.flip_again = False
        self.wake_at = start.at - self._lead_s

    @property
    def over(self) -> bool:
        return self._phase == "over"

    def tick(self, now: float) -> list[Body]:
        start = self._start
        if now < self.wake_at:
            return []
        self.wake_at = math.inf
        match self._phase:
            case "gap":
                self._enter("fixation", Screen("cross", image=start.scene))
            case "fixation":
                self._enter("scene", Screen("scene", image=start.scene))
            case "scene" if self._exposure.over:
                text = word(self._protocol, self._protocol.texts.response)
                self._enter("response", Screen("target", text, start.target, wants_click=True))
            case "scene":
                self.flip_again = True
            case "response":
                self._enter("over", Screen())
                return [self._response(now, None)]
            case "rating":
                percent = self.screen.percent
                self._enter("over", Screen())
                return [Rating(seat=self._seat, trial=start.trial, percent=percent)]
        return []

    def flipped(self, time: float) -> list[Body]:
        self.flip_again = False
        exposure, trial = self._exposure, self._start.trial
        match self._phase:
            case "fixation":
                self.wake_at = time + self._protocol.trial.fixation_ms / 1e3 - self._lead_s
            case "scene":
                exposure.flips.append(time)
                self.wake_at = exposure.next_flip_at()
                if len(exposure.flips) == 1:
                    return [Shown(seat=self._seat, trial=trial, time=time)]
            case "response":
                exposure.flips.append(time)
                self._asked_at, self.wake_at = time, exposure.flips[0] + self._limit_s
                return [
                    Hidden(
                        seat=self._seat,
                        trial=trial,
                        time=time,
                        scene_ms=exposure.stood_ms,
                        frames=exposure.frames,
                        late=exposure.late,
                    )
                ]
        return []

    def take(self, action: Input) -> list[Body]:
        if self._phase == "response" and isinstance(action, Press):
            return self._click(action)
        if self._phase == "rating" and isinstance(action, Scroll) and action.time <= self.wake_at:
            self._turn(action.notches)
        return []

    def _click(self, press: Press) -> list[Body]:
        protocol = self._protocol
        answers = {protocol.trial.present_button: True, protocol.trial.absent_button: False}
        present = next((said for button, said in answers.items() if button == press.button), None)
        if present is None or not self._asked_at <= press.time <= self.wake_at:
            return []
        if protocol.rating.window_ms:
            text = word(protocol, protocol.texts.rating)
            self._enter("rating", Screen("rating", text, percent=protocol.rating.start_percent))
            self.wake_at = press.time + protocol.rating.window_ms / 1e3
        else:
            self._enter("over", Screen())
        return [self._response(press.time, present)]

    def _turn(self, notches: float) -> None:
        """Some wheels report fractions of a notch, which have to add up."""
        self._notches += notches
        whole = math.trunc(round(self._notches, 6))
        self._notches -= whole
        percent = self.screen.percent + whole * self._protocol.rating.step_percent
        self.screen = replace(self.screen, percent=min(100, max(0, percent)))

    def _enter(self, phase: _Phase, screen: Screen) -> None:
        self._phase = phase
        self.screen = screen if phase == "over" else replace(screen, trial=self._start.trial)

    def _response(self, time: float, present: bool | None) -> Response:
        rt_ms = None if present is None else (time - self._exposure.flips[0]) * 1e3
        trial = self._start.trial
        return Response(seat=self._seat, trial=trial, time=time, present=present, rt_ms=rt_ms)
