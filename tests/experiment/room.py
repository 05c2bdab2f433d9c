"""A seat whose monitor exists only in numbers, and a person who does as a list says."""

import math
from itertools import groupby

from cyborg.experiment.display import Display
from cyborg.experiment.screens import InputDevice, Renderer
from cyborg.protocol.keys import Keys
from cyborg.record.messages.conductor import Page, Start
from tests.support import protocol_with

START = Start(step=3, trial=1, block="1", scene="s", target="t", at=0.05)


class Room(Renderer, InputDevice):
    """Flips wait for the refresh."""

    def __init__(self, actions=(), refresh_hz=60):
        self.refresh_hz, self.actions = refresh_hz, list(actions)
        self.now, self.flips, self.prepared, self.warmed = 0.0, [], [], []

    def show(self, screen, now):
        if self.refresh_hz:
            self.now = (math.floor(now * self.refresh_hz + 1e-6) + 1) / self.refresh_hz
        self.flips.append((self.now, screen))
        return self.now

    def poll(self, now):
        due = [action for action in self.actions if action.time <= now]
        self.actions = self.actions[len(due) :]
        return due

    def wake_at(self):
        return self.actions[0].time if self.actions else math.inf

    def prepare(self, pictures):
        self.prepared.append((self.now, pictures))

    def warm(self, screens):
        self.warmed += screens

    def run(self, step=START, people=2, later=(), keys=None, simulated=False, **sections):
        """`later` are further messages, each with the time at which it comes."""
        protocol, keys = protocol_with(**sections), Keys.model_validate(keys)
        display, said = Display(protocol, "a", people, self, self, keys, simulated), []
        preview = Page(step=0, page="preview", target="t", scenes=("s",), voters=(*"abc"[:people],))
        news = [(0, preview), (0, step), *later, (math.inf, None)]
        while (due := min(display.wake_at(), news[0][0])) < math.inf:
            self.now = max(self.now, due)
            if news[0][0] <= self.now:
                display.handle(news.pop(0)[1], self.now)
            else:
                said += display.tick(self.now)
        return said

    def seen(self):
        """Return each screen in turn, with its first flip."""
        return [next(same) for _, same in groupby(self.flips, lambda flip: flip[1])]

    def texts(self):
        return list(dict.fromkeys(screen.text for _, screen in self.flips if screen.text))
