"""Asks whoever is there to click and to turn the wheel, and sees what a session would get."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from pydantic import JsonValue

from cyborg.experiment.screens import Input, InputDevice, Key, Press, Screen, Scroll
from cyborg.room.doctor.findings import DoctorRun, Figures, Finding, Result, in_ms
from cyborg.runtime.streams.network import now

if TYPE_CHECKING:
    from cyborg.experiment.window import Window

NOTCHES = 3
_PATIENCE_S = 8.0  # for each request
_STILL_S = 1.2  # after which a wheel has stopped
_LAST_S = 2.0  # before the deadline, to close the window in
_KEPT_POLLS = 200
_AGAIN = "run the doctor again, and do as its window asks"


class _Asker:
    def __init__(self, window: "Window", device: InputDevice, doctor_run: DoctorRun) -> None:
        self._window, self._device, self._doctor_run = window, device, doctor_run
        self.skipped = False
        self.polls: list[float] = []
        self.wheel: list[JsonValue] = []
        """Each of the system's own events: ms after the first request, sideways and upwards."""
        self._began = now()
        window.handle.push_handlers(on_mouse_scroll=self._on_scroll)

    def ask(self, request: str, enough: Callable[[Sequence[Input]], bool]) -> list[Input]:
        """Show a request, and return what comes until that is `enough` or the time is up."""
        screen = Screen("text", f"{request}\n\nEscape skips this.", trial=1, wants_click=True)
        self._device.poll(now())
        self._device.see(screen, asked := self._window.show(screen, now()))
        until, came = asked + min(_PATIENCE_S, self._doctor_run.left_s - _LAST_S), list[Input]()
        self.polls = []
        while not self.skipped and not enough(came) and now() < until:
            time.sleep(max(0, min(self._device.wake_at(), until) - now()))
            came += self._device.poll(now())
            self.polls.append(now())
            self.skipped = Key("escape") in came
        return came

    def click(self, button: str) -> list[str]:
        def pressed(came: Sequence[Input]) -> list[str]:
            return [each.button for each in came if isinstance(each, Press)]

        request = f"Click the {button} mouse button."
        return pressed(self.ask(request, lambda came: bool(pressed(came))))

    def turn(self, way: str) -> list[float]:
        def stopped(came: Sequence[Input]) -> bool:
            times = [each.time for each in came if isinstance(each, Scroll)]
            return bool(times) and now() - times[-1] > _STILL_S

        came = self.ask(f"Turn the wheel {NOTCHES} notches {way} you.", stopped)
        return [each.notches for each in came if isinstance(each, Scroll)]

    def _on_scroll(self, x: int, y: int, sideways: float, upwards: float) -> None:
        self.wheel.append([*in_ms([now() - self._began]), sideways, upwards])


def try_mouse(window: "Window", device: InputDevice, doctor_run: DoctorRun) -> Iterator[Result]:
    """Ask the person at this PC for clicks and a turn of the wheel."""
    asker = _Asker(window, device, doctor_run)
    left = asker.click("left")
    gaps = [after - before for before, after in pairwise(asker.polls[:_KEPT_POLLS])]
    yield Figures(values={"between_polls_ms": in_ms(gaps)})
    if not left:
        text = f"No click came, so neither buttons nor wheel were tried; {_AGAIN}."
        yield Finding(name="mouse", level="untried", text=text)
        return
    right = asker.click("right")
    yield Figures(values={"asked_left": [*left], "asked_right": [*right]})
    yield judge_buttons(left, right)
    away = asker.turn("away from")
    back = asker.turn("towards") if away else []
    yield Figures(
        values={"notches_away": [*away], "notches_back": [*back], "wheel_events": asker.wheel}
    )
    yield judge_wheel(away, back)


def judge_buttons(left: Sequence[str], right: Sequence[str]) -> Finding:
    """Both are the buttons that were pressed when that one was asked for."""
    if not right:
        return Finding(name="mouse", level="untried", text=f"No second click came; {_AGAIN}.")
    if (left[0], right[0]) == ("left", "right"):
        return Finding(name="mouse", level="ok", text="Both buttons arrive as what they are.")
    text = (
        f"The left button arrived as {left[0]} and the right as {right[0]}, which would change "
        "answers; make the left the primary one in the system's mouse settings."
    )
    return Finding(name="mouse", level="warning", text=text)


def judge_wheel(away: Sequence[float], back: Sequence[float]) -> Finding:
    """Both are the steps that came of NOTCHES notches in that direction."""
    if not (away and back):
        text = f"The wheel was not turned both ways, and ratings need it; {_AGAIN}."
        return Finding(name="wheel", level="untried", text=text)
    steps = round(sum(away), 2), round(sum(back), 2)
    if steps == (NOTCHES, -NOTCHES):
        return Finding(name="wheel", level="ok", text="Each notch is one step of a rating.")
    remedy = (
        "turn off reversed or natural scrolling in the system's mouse settings"
        if steps[0] < 0 < steps[1]
        else "if you counted rightly, turn off smooth scrolling, or use a mouse with plain notches"
    )
    text = f"{NOTCHES} notches each way made {steps[0]:+g} and {steps[1]:+g} steps; {remedy}."
    return Finding(name="wheel", level="warning", text=text)
