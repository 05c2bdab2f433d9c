"""A real mouse and keyboard. Polling would miss short presses, so this takes pyglet's events."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

from pyglet.event import EVENT_HANDLED
from pyglet.window import mouse

from cyborg.experiment.keyboard import go_by_place, name_of
from cyborg.experiment.screens import (
    Focus,
    Input,
    InputDevice,
    Key,
    Press,
    Screen,
    Scroll,
    Uncovered,
)
from cyborg.experiment.wheel import notches
from cyborg.record.messages.conductor import Page, Start

_BUTTONS = {mouse.LEFT: "left", mouse.MIDDLE: "middle", mouse.RIGHT: "right"}
# An event is stamped when it is pumped, so this is the resolution of a response time.
_RESPONSE_PUMP_S = 0.001
_IDLE_PUMP_S = 0.01


class Mouse(InputDevice):
    """Collects a window's clicks, wheel turns and keys, each with its time.

    With a `stand_in`, such as a simulated person, its own clicks and turns are left out.
    """

    def __init__(
        self, window: Any, clock: Callable[[], float], stand_in: InputDevice | None = None
    ):
        self._window, self._clock, self._stand_in = window, clock, stand_in
        self._events: list[Input] = []
        self._pump_every_s, self._pumped_at = _IDLE_PUMP_S, 0.0
        go_by_place(window)
        window.push_handlers(
            on_mouse_press=self._on_press,
            on_mouse_scroll=self._on_scroll,
            on_key_press=self._on_key,
            on_close=lambda: self._add(Key("escape")),
            on_activate=lambda: self._add(Focus(got=True)),
            on_deactivate=lambda: self._add(Focus(got=False)),
            on_expose=lambda: self._add(Uncovered()),
        )

    def hear(self, coming: Page | Start) -> None:
        if self._stand_in:
            self._stand_in.hear(coming)

    def see(self, screen: Screen, time: float) -> None:
        timed = screen.wants_click and screen.trial is not None
        self._pump_every_s = _RESPONSE_PUMP_S if timed else _IDLE_PUMP_S
        if self._stand_in:
            self._stand_in.see(screen, time)

    def poll(self, now: float) -> Sequence[Input]:
        self._window.dispatch_events()
        self._pumped_at = self._clock()
        events, self._events = self._events, []
        if self._stand_in:
            events = [event for event in events if not isinstance(event, Press | Scroll)]
            events += self._stand_in.poll(now)
        return events

    def wake_at(self) -> float:
        pump_at = self._pumped_at + self._pump_every_s
        return min(pump_at, self._stand_in.wake_at()) if self._stand_in else pump_at

    def _add(self, event: Input) -> object:
        self._events.append(event)
        return EVENT_HANDLED

    def _on_press(self, x: int, y: int, button: int, modifiers: int) -> object:
        return self._add(Press(_BUTTONS.get(button, "other"), self._clock()))

    def _on_scroll(self, x: int, y: int, sideways: float, upwards: float) -> object:
        if sys.platform == "darwin":
            from pyglet.libs.darwin.cocoapy import ObjCClass

            upwards = notches(ObjCClass("NSApplication").sharedApplication().currentEvent())
        return self._add(Scroll(upwards, self._clock()))

    def _on_key(self, symbol: int, modifiers: int) -> object:
        return self._add(Key(name_of(symbol), self._clock()))
