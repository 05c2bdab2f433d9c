"""Who is there: what the conductor knows of the other roles, and whom it must wait for."""

import math
from collections.abc import Collection, Sequence

from cyborg.record.messages import roles
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.results import Filtering
from cyborg.record.messages.room import NEW_RUN, Drop, Flowing, Presence, Ready, Synced
from cyborg.record.state.session import SessionState


class Attendance:
    """Knows which roles, seats and amplifiers are ready for a trial.

    A role's start count rises with each restart. Messages of different senders can arrive in any
    order, so those counts, and not that order, tell which news is the later.
    """

    def __init__(
        self,
        seats: Sequence[str],
        eeg_seats: Collection[str],
        others: Collection[str],
        state: SessionState,
    ) -> None:
        self._state = state
        self.seats, self.eeg_seats = seats, eeg_seats
        self._others = [role for role in others if role != roles.OPERATOR]
        self._run_began = -math.inf
        self._ready: dict[str, Envelope] = {}
        self._presence: dict[str, Presence] = {}
        self._flowing: dict[str, Envelope] = {}
        """By seat: the recorder's word that it writes the EEG."""
        self._filtering: dict[str, tuple[int, float]] = {}
        """By seat: the decoder's start count, and the first stamp of the recording it reads."""
        self._dropped_at: dict[str, float] = {}
        self._synced: dict[int, int] = {}

    def hear(self, envelope: Envelope) -> None:
        match body := envelope.body:
            case Ready():
                self._ready[body.role] = envelope
            case Presence() if body == NEW_RUN:
                self._run_began, self._presence = envelope.sent, {}
            case Presence():
                self._presence[body.role] = body
            case Flowing():
                self._flowing[body.seat] = envelope
            case Filtering():
                self._filtering[body.seat] = (envelope.start, body.recorded_from)
            case Synced():
                self._synced.setdefault(body.trial, envelope.start)
            case Drop(part="seat", dropped=True):
                self._dropped_at[body.seat] = envelope.sent

    @property
    def absent(self) -> tuple[str, ...]:
        return tuple(filter(self._state.goes_without, self.seats))

    @property
    def without_eeg(self) -> tuple[str, ...]:
        undecoded = self._given_up(roles.DECODER)
        return tuple(s for s in self.eeg_seats if undecoded or (s, "eeg") in self._state.dropped)

    def synced_by(self, trial: int) -> int:
        """Return which start of the recorder has put a trial on the disk, or 0 if none has."""
        return self._synced.get(trial, 0)

    def start_counts(self) -> dict[str, int | None]:
        """Return the start count of each role that takes part; None for one that is not there."""
        excused = {roles.display(seat) for seat in self.absent}
        needed = (role for role in self._others if role not in excused and not self._given_up(role))
        return {role: self.start_of(role) for role in needed}

    def missing(self) -> tuple[str, ...]:
        """Return all without which no trial may begin."""
        starts = self.start_counts()
        missing = [role for role, start in starts.items() if start is None]
        if len(self.absent) == len(self.seats):
            missing += map(roles.display, self.seats)
        for seat in self.eeg_seats:
            if self._state.goes_without(seat, "eeg"):
                continue
            amplifier = self._presence.get(roles.amplifier(seat))
            recorder, first_stamp = self._recording(seat)
            if amplifier and amplifier.state != "up":
                missing.append(amplifier.role)
            elif recorder != starts.get(roles.RECORDER):
                missing.append(roles.RECORDER)
            elif roles.DECODER in starts and self._filtering.get(seat) != (
                starts[roles.DECODER],
                first_stamp,
            ):
                missing.append(roles.DECODER)
        return tuple(dict.fromkeys(missing))

    def _recording(self, seat: str) -> tuple[int, float]:
        """Return which start of the recorder is writing the seat's EEG, and from which stamp."""
        said = self._flowing.get(seat)
        if said is None or said.sent < self._dropped_at.get(seat, -math.inf):
            return 0, 0.0  # a seat that was dropped is recorded anew when it is taken back
        assert isinstance(said.body, Flowing)
        return said.start, said.body.first_stamp

    def _given_up(self, role: str) -> bool:
        return role in self._presence and self._presence[role].state == "gone"

    def start_of(self, role: str) -> int | None:
        """Return the start count of the role's running process, or None if there is none."""
        ready, death = self._ready.get(role), self._presence.get(role)
        if ready is None or ready.sent < self._run_began or (death and death.start >= ready.start):
            return None
        return ready.start
