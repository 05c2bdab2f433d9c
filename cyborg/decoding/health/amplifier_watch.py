"""Tells the operator whenever a seat's EEG stops, dies, loses a channel or comes back.

The recorder runs it on the samples that it has written, so what it says holds for the disk.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cyborg.decoding.health.dead import block_size, commonest_cause, dead_causes, mostly_dead
from cyborg.decoding.health.quality import (
    BATTERY_LOW,
    HIGH_OFFSET,
    advise,
    common_leads,
    high_offset_uv,
    read_status,
)
from cyborg.decoding.preprocessing.binding import bind
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.preprocessing.stamps import STALE_S, is_stale
from cyborg.protocol.rig import Eeg, Rig
from cyborg.record.messages import roles
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import End
from cyborg.record.messages.eeg import Chunk
from cyborg.record.messages.room import NEW_RUN, START, Alarm, Presence
from cyborg.record.state.session import SessionState

SILENT_S = 1.5
_STEADY_S = 2.0  # before a trouble is over; also for the filter to start and hold an epoch
_BLOCKS_A_LOOK = 4


@dataclass(frozen=True)
class _Concern:
    """One thing that can be wrong with a seat. `trouble` is None while it is not."""

    about: str
    trouble: str | None
    all_clear: str
    minor: bool = False


class _SeatWatch:
    def __init__(self, seat: str, eeg: Eeg, state: SessionState) -> None:
        self._seat, self._eeg, self._state = seat, eeg, state
        self._montage: Montage | None = None
        self._waiting: list[Chunk] = []
        self.arrived = self._steady_from = self._stale_at = -math.inf
        self._dead_from = self._dead_at = self._cms_off_at = self._battery_low_at = -math.inf
        self._cause, self._has_cms = "", False
        self._channels: dict[str, tuple[str, float]] = {}
        """Each channel's latest trouble, and when it was last seen."""

    @property
    def bad(self) -> tuple[str, ...]:
        return self._state.bad.get(self._seat, ())

    @property
    def dropped(self) -> bool:
        return self._state.goes_without(self._seat, "eeg")

    def push(self, chunk: Chunk, now: float) -> None:
        if is_stale(chunk, now):
            self._stale_at = now
            return
        if now - self.arrived > SILENT_S:
            self._steady_from, self._waiting = now + _STEADY_S, []
        assert chunk.stream is not None
        self._montage = self._montage or bind(self._seat, self._eeg, chunk.stream).montage
        self.arrived = now
        self._waiting.append(chunk)
        size = block_size(self._montage.rate_hz)
        if sum(len(each.stamps) for each in self._waiting) >= _BLOCKS_A_LOOK * size:
            samples = np.concatenate([each.samples for each in self._waiting])
            whole = len(samples) // size * size
            self._waiting = [Chunk(self._seat, samples[whole:], np.empty(len(samples) - whole))]
            self._judge(samples[:whole].T[list(self._montage.columns)], self._montage, now)
            status = read_status(samples, chunk.stream, self._eeg)
            self._has_cms |= status.cms_in_range  # only then does a bit of 0 mean anything
            if self._has_cms and not status.cms_in_range:
                self._cms_off_at = now
            if status.battery_low:
                self._battery_low_at = now

    def _judge(self, raw: np.ndarray, montage: Montage, now: float) -> None:
        causes = dead_causes(raw, block_size(montage.rate_hz), montage)
        if mostly_dead(causes.max(axis=1) > 0, montage, self.bad):
            if now - self._dead_at > _STEADY_S:
                self._dead_from, self._cause = now, commonest_cause(causes)
            self._dead_at = now
            self._channels = {name: (kind, now) for name, kind in self._troubled()}
            return
        high = np.abs(raw[:, -1]) * montage.microvolts > high_offset_uv(montage)
        for row in np.flatnonzero(causes.any(axis=1) | high):
            self._channels[montage.names[row]] = (commonest_cause(causes[row]) or HIGH_OFFSET, now)

    def is_silent(self, now: float, was: bool) -> bool:
        return now - self.arrived > SILENT_S or (was and self.arrived < self._steady_from)

    def is_dead(self, at_least_s: float = 0.0) -> bool:
        return self._lasts(self._dead_at) and self._dead_at - self._dead_from >= at_least_s

    def silence(self, now: float, stream_fault: str | None) -> str:
        cause = "Check the amplifier's battery, its cable and its LSL app"
        if now - self._stale_at < SILENT_S:
            cause = f"Its stamps are over {STALE_S:g} s old: restart the amplifier's LSL app"
        elif stream_fault:
            cause = f"The cause: {stream_fault}"
        return f"No EEG is arriving, so the group waits. {cause}, or go on without this EEG."

    def death(self) -> str:
        return (
            f"The EEG is dead, and is not decoded: most channels are {self._cause}. Check "
            f"{common_leads(self._eeg.is_biosemi)}, the cap's cables, the battery, and that the "
            f"LSL app still sends {self._eeg.unit}; or go on without this EEG."
        )

    def lesser_concerns(self) -> list[_Concern]:
        troubles = [(name, kind) for name, kind in self._troubled() if name not in self.bad]
        left_out = ["A dead channel is left out meanwhile."]
        channels = " ".join(
            advise(troubles) + left_out * any(t != HIGH_OFFSET for _, t in troubles)
        )
        cms = "The amplifier reports CMS out of range. Gel CMS and DRL, and check their leads."
        return [
            _Concern("channels", channels or None, "No channel in use is in trouble now.", True),
            _Concern("CMS", cms if self._lasts(self._cms_off_at) else None, "CMS is in range."),
            _Concern(
                "battery",
                BATTERY_LOW if self._lasts(self._battery_low_at) else None,
                "The amplifier's battery is good.",
                minor=True,
            ),
        ]

    def _troubled(self) -> list[tuple[str, str]]:
        return [(name, kind) for name, (kind, seen) in self._channels.items() if self._lasts(seen)]

    def _lasts(self, seen_at: float) -> bool:
        return self.arrived - seen_at < _STEADY_S


class AmplifierWatch:
    """`stream_fault` says why a seat's stream is not being read, if that is known.

    Without it the amplifiers are played back from a recording, and nobody waits for them.
    """

    def __init__(self, rig: Rig, stream_fault: Callable[[str], str | None] | None) -> None:
        self.state = SessionState()
        """Its owner keeps this up to date."""
        self._seats = {
            seat.name: _SeatWatch(seat.name, seat.eeg, self.state) for seat in rig.seats if seat.eeg
        }
        self._stream_fault, self._wait_s = stream_fault, rig.stream_wait_ms / 1e3
        self._expected_by: float | None = None
        """When every amplifier should have been found. None unless a run is under way."""
        self._alarms: dict[str, str] = {}
        self._down: set[str] = set()

    def hear(self, body: Body, now: float) -> None:
        """Takes its own words too, so that it goes on from them after a restart."""
        match body:
            case _ if body == NEW_RUN:
                self._expected_by, self._alarms, self._down = None, {}, set()
            case _ if body == START:
                self._expected_by = now + self._wait_s
            case End():
                self._expected_by = None
            case Alarm(about=str(about), over=False):
                self._alarms[about] = body.text
            case Alarm(about=str(about)):
                self._alarms.pop(about, None)
            case Presence():
                (self._down.discard if body.state == "up" else self._down.add)(body.role)

    def push(self, chunk: Chunk, now: float) -> None:
        self._seats[chunk.source].push(chunk, now)

    def review(self, now: float) -> list[Body]:
        """Return what has changed since the last call."""
        out: list[Body] = []
        for seat, watch in self._seats.items() if self._expected_by is not None else ():
            if math.isfinite(watch.arrived) or now > (self._expected_by or 0):
                out += self._review_seat(seat, watch, now)
        return out

    def _review_seat(self, seat: str, watch: _SeatWatch, now: float) -> list[Body]:
        role, out = roles.amplifier(seat), list[Body]()
        trouble, was_down = watch.death() if watch.is_dead() else None, role in self._down
        if self._stream_fault:
            if now - watch.arrived > SILENT_S:
                trouble = watch.silence(now, self._stream_fault(seat))
            elif watch.is_silent(now, was_down):
                trouble = trouble or self._alarms.get(role)
            # A moment of dead EEG costs its trial. Stopping the group for it would cost more.
            down = watch.is_silent(now, was_down) or watch.is_dead(0 if was_down else SILENT_S)
            if down != was_down:
                out.append(Presence(role=role, state="down" if down else "up"))
        concerns = [_Concern(role, trouble, "EEG is arriving again.")]
        concerns += [
            _Concern(f"{each.about} {seat}", each.trouble, each.all_clear, each.minor)
            for each in watch.lesser_concerns()
        ]
        for each in concerns:
            text = None if watch.dropped else each.trouble
            if text != self._alarms.get(each.about):
                all_clear = "This EEG is no longer watched." if watch.dropped else each.all_clear
                alarm = {"text": text or all_clear, "over": not text, "minor": each.minor}
                out.append(Alarm.model_validate(alarm | {"seat": seat, "about": each.about}))
        return out
