"""The time before the start: gathers what the checks need, and says whether all of them pass."""

import shutil
from collections.abc import Iterator, Mapping
from functools import cache, partial

from cyborg.decoding.health.amplifier_watch import SILENT_S
from cyborg.decoding.health.quality import BATTERY_LOW, read_status
from cyborg.experiment.script import TrialStep, expected_duration_s, write_script
from cyborg.protocol.rig import Seat
from cyborg.record.messages import roles
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.room import NEW_RUN, Check
from cyborg.record.messages.seat import Clock, Seated
from cyborg.record.state.session import SessionState
from cyborg.room.preflight import checks
from cyborg.room.preflight.checks import ROLES, STREAM, Finding
from cyborg.runtime.fingerprint import fingerprint, software
from cyborg.runtime.operator_watch import RESERVE_BYTES, OperatorWatch
from cyborg.runtime.roster import Roster
from cyborg.runtime.starting_models import prior_misfit
from cyborg.runtime.stream_feed import StreamFeed, Wish
from cyborg.runtime.streams.lab_config import lab_configs
from cyborg.runtime.topology import roles_of
from cyborg.storage.folder import SessionFolder
from cyborg.storage.xdf.format import sample_type


class Readiness:
    """Makes the list of checks from the streams, the seats and the disk.

    `remote` says what is amiss with each seat on its own PC that has not joined.
    """

    def __init__(
        self,
        folder: SessionFolder,
        feed: StreamFeed,
        room: OperatorWatch,
        roster: Roster,
        remote: Mapping[str, Finding],
        state: SessionState,
    ) -> None:
        self._folder, self._feed, self._room = folder, feed, room
        self._roster, self._remote, self._state = roster, remote, state
        self._fingerprint = fingerprint(folder)
        self._steps = write_script(folder.protocol, folder.schedule)
        self._lab_configs = [] if folder.info.apart else lab_configs(folder.rig.all_hosts)
        self._prior_misfit = cache(partial(prior_misfit, folder))
        self._seated: dict[str, Seated] = {}
        self._clocks: dict[str, Clock] = {}
        self._asked_for: dict[tuple[str | None, str], Check] = {}
        self.checks = [Check(seat=None, name=ROLES, level="pending", text="Starting.")]

    def hear(self, envelope: Envelope) -> None:
        match body := envelope.body:
            case Seated():
                self._seated[body.seat] = body
            case Clock():
                self._clocks[body.seat] = body
            case Check():  # such as a blink test
                self._asked_for[body.seat, body.name] = body
            case _ if body == NEW_RUN:
                self._asked_for.clear()
                self._seated.clear()

    def review(self, now: float) -> list[Check]:
        found = checks.as_checks(None, self._of_room())
        for seat in self._folder.rig.seats:
            if not self._state.goes_without(seat.name):
                found += checks.as_checks(seat.name, self._of_seat(seat, now))
                if not self._state.goes_without(seat.name, "eeg"):
                    found += [each for each in self._asked_for.values() if each.seat == seat.name]
        self.checks = found
        return found

    def _of_room(self) -> Iterator[Finding]:
        folder = self._folder
        own = (r for r in roles_of(folder) if r != roles.OPERATOR and not roles.is_display(r))
        if starting := [role for role in own if not self._roster.is_ready(role)]:
            yield ROLES, "pending", f"Starting: {', '.join(starting)}."
        yield checks.disk(shutil.disk_usage(folder.path).free, self._needed_bytes() + RESERVE_BYTES)
        if configs := self._lab_configs:
            conflict = any(config.conflicts for config in configs)
            yield "lsl_api.cfg", "warning" if conflict else "ok", " ".join(map(str, configs))
        yield from self._further("")

    def _needed_bytes(self) -> float:
        protocol, steps = self._folder.protocol, self._steps
        trials = sum(isinstance(step, TrialStep) for step in steps)
        seconds = expected_duration_s(protocol, steps, protocol.simulation.response_ms)
        streams = [
            self._feed.bindings[name].description if further is None else inlet.description
            for (name, further), inlet in list(self._feed.inlets.items())
        ]
        each_second = sum(s.rate_hz * sample_type(len(s.labels)).itemsize for s in streams)
        settled = sum(trial.settled for trial in self._state.trials.values())
        return each_second * seconds * (1 - settled / trials)

    def _of_seat(self, seat: Seat, now: float) -> Iterator[Finding]:
        yield from self._display(seat)
        if seat.eeg and not self._state.goes_without(seat.name, "eeg"):
            yield from self._eeg(seat, now)
        yield from self._further(seat.name)

    def _display(self, seat: Seat) -> Iterator[Finding]:
        found = self._seated.get(seat.name)
        if found is None or not self._roster.is_ready(roles.display(seat.name)):
            yield self._remote.get(seat.name, ("display", "pending", "Starting."))
            return
        if (found.software, found.fingerprint) != (software(), self._fingerprint):
            what = "protocol or stimuli" if found.software == software() else "software"
            yield "files", "failed", f"Its {what} differ from this PC's; restart this seat."
        elif seat.host:
            yield "files", "ok", f"The same protocol and stimuli (hash {found.fingerprint})."
        if clock := self._clocks.get(seat.name):
            offset_s = clock.offset_s - self._folder.info.clock_shift_s
            yield checks.clock("seat's clock", offset_s, clock.round_trip_s)
        yield from checks.screen(self._folder.protocol, seat, found)

    def _eeg(self, seat: Seat, now: float) -> Iterator[Finding]:
        wish, recent = (seat.name, None), self._room.recent_eeg.get(seat.name)
        yield (stream := self._stream(STREAM, wish))
        if stream[1] != "ok":
            return
        if recent is None or now - recent.arrived > SILENT_S:
            yield (
                "samples",
                "failed" if recent else "pending",
                "No samples arrive; check the amplifier.",
            )
            return
        yield from checks.signal(recent, self._state.bad.get(seat.name, ()))
        if misfit := self._prior_misfit(seat.name, recent.binding.montage):
            yield "prior", "failed", misfit
        latest, stream_now = recent.latest(), recent.binding.description
        if latest and seat.eeg and read_status(latest.samples, stream_now, seat.eeg).battery_low:
            yield "battery", "warning", BATTERY_LOW
        inlet = self._feed.inlets[wish]
        if inlet.local:
            yield "clock", "ok", "The amplifier is on this PC's clock."
        elif inlet.clock.settled:
            offset_s = recent.offset_s - self._folder.info.clock_shift_s
            yield checks.clock("clock", offset_s, inlet.clock.round_trip_s)
        else:
            yield "clock", "pending", "Measuring the offset, over a slow network."
        if self._folder.info.for_real and not recent.binding.montage.scene_lag_s:
            yield "lags", "warning", "The lags are unknown; `cyborg timing` measures them."

    def _further(self, owner: str) -> Iterator[Finding]:
        for name, further in self._feed.wishes:
            if further and name == owner:
                yield self._stream(f"{STREAM} {further.stream}", (name, further))

    def _stream(self, name: str, wish: Wish) -> Finding:
        if fault := self._feed.faults.get(wish):
            return name, "pending" if self._folder.info.apart else "failed", fault
        inlet = self._feed.inlets.get(wish)
        return (name, "ok", str(inlet.description)) if inlet else (name, "pending", "Looking.")
