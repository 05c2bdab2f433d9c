"""A desk without a session behind it: recorded messages, simulated caps and a clock to turn."""

from dataclasses import replace
from itertools import count

import numpy as np

from cyborg.decoding.health.recent_eeg import KEPT_S, RecentEeg
from cyborg.decoding.preprocessing.binding import bind
from cyborg.protocol.rig import Eeg
from cyborg.protocol.simulation import Simulation
from cyborg.record.messages.conductor import State
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.room import Check, Command, Presence
from cyborg.room.console.context import ConsoleContext
from cyborg.room.console.server import Console
from cyborg.simulation.amplifier import Amplifier
from cyborg.storage.recorded import history

DISK = Check(seat=None, name="disk", level="ok", text="There is room for the session.")


class Caps:
    """Simulated heads, which pass for people who can be asked to blink."""

    def __init__(self, seats, now, seed=0, eeg=None, **simulation):
        eeg = eeg or Eeg(rate_hz=256)
        self.now, self.recent_eeg, self.amplifiers = now, {}, {}
        self.unplugged, self.spoil = set(), {}
        for seat in seats:
            amplifier = self.amplifiers[seat] = Amplifier(
                {seat: eeg}, Simulation(**simulation), seed
            )
            amplifier.until(now)
            stream = replace(amplifier.description, stand_in=False)
            self.recent_eeg[seat] = RecentEeg(bind(seat, eeg, stream))

    def run(self, seconds=KEPT_S, blinks=None, size_uv=150):
        """`blinks` has, for some seats, the seconds from now at which the person blinks."""
        began, end = self.now, self.now + seconds
        for seat, recent in self.recent_eeg.items():
            chunk, montage = self.amplifiers[seat].until(end), recent.binding.montage
            for at in (blinks or {}).get(seat, ()):
                wave = size_uv * np.exp(-0.5 * ((chunk.stamps - began - at) / 0.06) ** 2)
                chunk.samples[:, montage.eyes] += wave[:, None]
            if chunk is None or seat in self.unplugged:
                continue
            columns = dict(zip(montage.names, (*montage.rows, *montage.earlobes), strict=True))
            for name, change in self.spoil.get(seat, {}).items():
                chunk.samples[:, columns[name]] = change(chunk.samples[:, columns[name]])
            for rows in np.array_split(np.arange(len(chunk.stamps)), max(1, round(seconds * 8))):
                recent.push(
                    replace(chunk, samples=chunk.samples[rows], stamps=chunk.stamps[rows]), end
                )
        self.now = end  # last, since the console's thread is watching the clock


class Stage:
    def __init__(self, folder, **caps):
        self.folder, self.said, self.checks = folder, [], [DISK]
        self.recorded = [e for e in history(folder) if not isinstance(e.body, Presence | Command)]
        self.caps = Caps(folder.eeg_seats, self.recorded[0].sent - 3, **caps)
        self.caps.run(3)
        self._numbers = count()
        self.context = ConsoleContext(
            folder, self.say, lambda: self.caps.recent_eeg, lambda: self.checks, self.now
        )
        self.console = Console(self.context)
        self.tell(Presence(role="operator", state="up"))

    def now(self):
        return self.caps.now

    def say(self, body):
        self.said.append(body)
        if isinstance(body, Check):
            self.checks = [*(c for c in self.checks if c.name != body.name), body]
        self.tell(body)

    def tell(self, *bodies):
        for body in bodies:
            header = {"session": self.folder.info.id, "sender": "test", "start": 1}
            number = next(self._numbers)
            self.console.hear(Envelope(**header, sequence=number, sent=self.now(), body=body))

    def state(self, phase, *waiting_for):
        self.tell(State(phase=phase, step=0, closed_trials=0, waiting_for=waiting_for))

    def start(self):
        self.tell(Command(action="start"))
        self.state("running")

    def play_until(self, kind, **fields):
        """Pass on the recorded messages up to the next such one, and return it."""
        while True:
            envelope = self.recorded.pop(0)
            self.console.hear(envelope)
            body = envelope.body
            if isinstance(body, kind) and all(getattr(body, f) == v for f, v in fields.items()):
                return body
