"""Amplifiers that send what BioSemi's LSL app sends, for the streams that a rig names."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from cyborg.arrays import Floats
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import MICROVOLTS, Eeg, Seat, cap_labels
from cyborg.protocol.schedule import Schedule
from cyborg.protocol.simulation import Simulation
from cyborg.record.messages.conductor import Start
from cyborg.record.messages.core import Core, Event
from cyborg.record.messages.eeg import Chunk, StreamDescription
from cyborg.record.messages.results import is_final
from cyborg.record.messages.room import Unplug
from cyborg.record.messages.seat import Response, Shown
from cyborg.simulation.behaviour import RATING_MEAN, RATING_SD, viewing_ms
from cyborg.simulation.head import EARLOBE, EYE, Head
from cyborg.simulation.people import SimulatedPerson, generator

CHUNK_S = 27 / 2048
TRIGGER_IDLE = -8_191_999
RAILED_UV = 262_143  # an input with nothing plugged in
_JITTER_S = 0.0065  # either way
_SURELY_SAMPLED_S = 0.06  # a chunk, its jitter and a usual lag
_CRYSTAL_ERROR = 1e-4
_BUFFER_S = 5.0  # an amplifier whose PC stands still for longer loses those samples


def _sites(eeg: Eeg) -> dict[str, str]:
    """Return what each electrode is, by its label. A labelled cap has BioSemi's 32 sites."""
    usual = cap_labels("biosemi32") if eeg.cap == "labelled" else {}
    sites = {site: site for site in usual if site not in eeg.sites}
    sites |= {label: site for site, label in eeg.sites.items()}
    return sites | dict.fromkeys(eeg.earlobes, EARLOBE) | dict.fromkeys(eeg.eye_labels, EYE)


def _box_labels(eeg: Eeg) -> list[str]:
    standard = [*cap_labels(eeg.cap).values()]
    standard += [f"EX{number}" for number in range(1, 9)] if standard else []
    return [*standard, *_sites(eeg)]


def _in_box(label: str, box: int | None) -> str:
    return f"{label}_Box{box}" if box else label


class Amplifier:
    """One stream, with a head for each of the seats that share it."""

    def __init__(self, seats: Mapping[str, Eeg], settings: Simulation, seed: int) -> None:
        name, first = next(iter(seats.items()))
        boxes = {eeg.box: eeg for eeg in seats.values() if eeg.box}
        labels = ["Trig1"]
        for box in range(1, max(boxes, default=0) + 1):
            labels += [_in_box(label, box) for label in _box_labels(boxes.get(box, first))]
        labels += [label for eeg in seats.values() if not eeg.box for label in _box_labels(eeg)]
        labels = list({label.lower(): label for label in labels}.values())
        columns = {label.lower(): column for column, label in enumerate(labels)}
        self.description = StreamDescription(
            name=first.stream,
            source_id=first.source_id or f"simulated-{name}",
            rate_hz=first.rate_hz,
            labels=tuple(labels),
            units=("microvolts",) * len(labels),
            stand_in=True,
        )
        self.heads: dict[str, Head] = {}
        self._columns: dict[str, list[int]] = {}
        for seat, eeg in seats.items():
            sites, rng = _sites(eeg), generator(seed, seat, "head")
            self.heads[seat] = Head([*sites.values()], eeg, settings, rng)
            self._columns[seat] = [columns[_in_box(label, eeg.box).lower()] for label in sites]
        self._rng = generator(seed, name, "amplifier")
        self._true_rate_hz = first.rate_hz * (1 + self._rng.uniform(-1, 1) * _CRYSTAL_ERROR)
        self._chunk = max(1, round(CHUNK_S * first.rate_hz))
        self._microvolts = MICROVOLTS[first.unit]
        self._began: float | None = None
        self._sent = 0

    def until(self, now: float) -> Chunk | None:
        """Return the whole chunks that have been sampled by now and not yet sent."""
        if self._began is None:
            self._began = now
        chunks = (int((now - self._began) * self._true_rate_hz) - self._sent) // self._chunk
        if chunks < 1:
            return None
        numbers = np.arange(self._sent, self._sent + chunks * self._chunk)
        times = self._began + numbers / self._true_rate_hz
        self._sent += len(times)
        samples = np.full((len(times), len(self.description.labels)), RAILED_UV, np.float32)
        samples[:, 0] = TRIGGER_IDLE
        for seat, head in self.heads.items():
            samples[:, self._columns[seat]] = head.record(times) / self._microvolts
        return Chunk(self.description.source_id, samples, self._stamps(times, chunks))

    def skip_to(self, now: float) -> None:
        """Lose all that has been sampled and not yet sent."""
        if self._began is not None:
            self._sent = int((now - self._began) * self._true_rate_hz)

    def _stamps(self, times: Floats, chunks: int) -> Floats:
        """The app stamps a chunk's last sample, and LSL counts back at the nominal rate."""
        lasts = times[self._chunk - 1 :: self._chunk]
        lasts = lasts + self._rng.uniform(-_JITTER_S, _JITTER_S, chunks)
        back = np.arange(1 - self._chunk, 1) / self.description.rate_hz
        stamps: Floats = (lasts[:, None] + back).ravel()
        return stamps


class Amplifiers(Core):
    """All of a session's amplifiers. They know who has erred.

    They send every `every_s`, and as soon as they have the samples that somebody waits for.
    """

    def __init__(
        self,
        seats: Sequence[Seat],
        protocol: Protocol,
        schedule: Schedule,
        seed: int,
        every_s: float = CHUNK_S,
    ) -> None:
        streams: dict[tuple[str, str], dict[str, Eeg]] = {}
        for seat in seats:
            if seat.eeg:
                stream = (seat.eeg.stream.lower(), (seat.eeg.source_id or "").lower())
                streams.setdefault(stream, {})[seat.name] = seat.eeg
        self._amplifiers = [
            Amplifier(group, protocol.simulation, seed) for group in streams.values()
        ]
        self.descriptions = [amplifier.description for amplifier in self._amplifiers]
        self._heads = {
            s: head for amplifier in self._amplifiers for s, head in amplifier.heads.items()
        }
        self._protocol, self._seed, self._every_s = protocol, seed, every_s
        self._trials = {n: (item, block.condition) for n, block, item in schedule.trials()}
        self._visit = schedule.visit
        self._next_at, self._awaited_at = -math.inf, list[float]()
        self._onsets: dict[str, float] = {}
        self._unplugged: dict[str, bool] = {}

    def handle(self, event: Event, now: float) -> Sequence[Event]:
        match event:
            case Unplug():
                self._unplugged[event.seat] = event.unplugged
            case Start() if event.trial in self._trials:
                item = self._trials[event.trial][0].as_shown(event.key)
                self._trials[event.trial] = item, event.condition
            case Shown():
                self._onsets[event.seat] = event.time
            case Response() if event.seat in self._onsets:
                end = self._protocol.decoder.epoch_end(self._onsets[event.seat], event.time)
                self._awaited_at.append(end + _SURELY_SAMPLED_S)
            case _ if is_final(event):  # the recorder then wants all up to now
                self._awaited_at.append(now + _SURELY_SAMPLED_S)
        if isinstance(event, Shown | Response) and (head := self._heads.get(event.seat)):
            if isinstance(event, Shown):
                self._respond_to(event, head)
            truth = self._trials[event.trial][0].present
            if isinstance(event, Response) and event.present == (not truth):
                head.erred(event.time)
        return ()

    def _respond_to(self, scene: Shown, head: Head) -> None:
        """Give the head the potentials that go with what its person is about to say."""
        settings, (item, condition) = self._protocol.simulation, self._trials[scene.trial]
        if not (settings.scene_potential_uv or settings.rating_potential_uv):
            return
        person = SimulatedPerson(settings, self._seed, scene.seat, self._visit)
        seen_ms = viewing_ms(self._protocol.under(condition).timeline(), item)
        said = person.answer(scene.trial, item, condition, seen_ms)
        if settings.scene_potential_uv and said.present == item.present:
            head.recognised(scene.time)
        if settings.rating_potential_uv:
            head.felt_sure(scene.time, (said.rating_percent - RATING_MEAN) / RATING_SD)

    def wake_at(self) -> float:
        return min([self._next_at, *self._awaited_at])

    def tick(self, now: float) -> Sequence[Event]:
        for amplifier in self._amplifiers if now - self._next_at > _BUFFER_S else ():
            amplifier.skip_to(now)
        self._next_at = now + self._every_s
        self._awaited_at = [time for time in self._awaited_at if time > now]
        return [
            chunk
            for amplifier in self._amplifiers
            if (chunk := amplifier.until(now))
            and not any(map(self._unplugged.get, amplifier.heads))
        ]
