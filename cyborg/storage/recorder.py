"""The recorder role: a file for each person's EEG and messages, and one for the group."""

import math
from collections.abc import Collection, Sequence

from cyborg.decoding.health.amplifier_watch import AmplifierWatch
from cyborg.decoding.preprocessing.gaps import GapFinder
from cyborg.record.messages.conductor import Broken, Closed, End, Start
from cyborg.record.messages.core import Core, Event
from cyborg.record.messages.eeg import Chunk, Further
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.results import is_final
from cyborg.record.messages.roles import RECORDER
from cyborg.record.messages.room import NEW_RUN, Drop, Finished, Flowing, Gap, Note, Synced
from cyborg.record.messages.seat import FormAnswer, Stored
from cyborg.storage.folder import SessionFolder
from cyborg.storage.xdf.plain_markers import PlainMarkers
from cyborg.storage.xdf.repair import mend
from cyborg.storage.xdf.writer import SampledStream, XdfWriter
from cyborg.util.files.private import sync_names

_SEAL_EVERY_S = 0.5
_LAST_WORDS_S = 5.0  # how long a role that has died can hold up the end
_JITTER_S = 0.01
_SILENT_S, _EEG_WITHIN_S = 1.0, 5.0  # a dead or a slow amplifier cannot hold up a trial for good


class Recorder(Core):
    """Writes every sample and message, and says `Synced` once all of a trial is on the disk.

    Closes what an earlier recorder left open, and begins new files. They close once all `speakers`
    have finished. `watch` is given all the EEG that is written.
    """

    hears_itself = True

    def __init__(
        self, folder: SessionFolder, speakers: Collection[str], watch: AmplifierWatch, now: float
    ) -> None:
        notes = {"session": folder.info.id, "data": folder.info.data}
        self._seats, self._watch = folder.eeg_seats, watch
        self._last_stamps = {
            seat: mend(folder.recordings(seat), seat in self._seats, now)
            for seat in (None, *folder.voters)
        }
        self._files = {
            seat: XdfWriter(folder.next_recording(seat), notes, now) for seat in self._last_stamps
        }
        self._markers = PlainMarkers(
            {seat: self._files[seat] for seat in folder.members}, watch.state
        )
        self._durable = folder.info.clock == "live"
        self._eeg: dict[str, SampledStream] = {}
        self._finders: dict[str, GapFinder] = {}
        self._further: dict[tuple[str, str], SampledStream] = {}
        self._texts: dict[tuple[str | None, str], int] = {}
        self._state = watch.state
        self._latest_trial: int | None = None
        self._unsynced: set[int] = set()
        self._announced: set[str] = set()
        self._speakers, self._unfinished = frozenset(speakers), set(speakers)
        self._now, self._close_at = now, math.inf
        self._seal(now)
        for seat in self._files if self._durable else ():
            sync_names(folder.recording(seat).parent)

    def recall(self, past: Sequence[Envelope]) -> None:
        for envelope in past:
            self._follow(envelope, self._now)

    def receive(self, item: Envelope | Chunk, now: float) -> Sequence[Event]:
        self._now = now
        if not self._files:
            return ()
        out = self._samples(item, now) if isinstance(item, Chunk) else self._message(item, now)
        return out + self._sync_decided_trials(now)

    def wake_at(self) -> float:
        return min(self._seal_at, self._close_at) if self._files else math.inf

    def tick(self, now: float) -> Sequence[Event]:
        self._now = now
        if now >= self._close_at:
            self.close()
            return [Finished(role=RECORDER)]
        self._seal(now)
        return [*self._watch.review(now), *self._sync_decided_trials(now)]

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close(self._now)

    def _samples(self, chunk: Chunk, now: float) -> list[Event]:
        seat = chunk.source
        if not isinstance(chunk, Further):
            self._watch.push(chunk, now)
        if self._has_left(seat):
            return []
        if isinstance(chunk, Further):
            key = (seat, repr(chunk.stream))
            if key not in self._further:
                self._further[key] = SampledStream(self._files[seat or None], chunk)
            self._further[key].write(chunk, now)
            return []
        eeg, out = self._seats[seat].eeg, list[Event]()
        assert eeg is not None
        gaps = []
        if seat not in self._eeg:
            self._eeg[seat] = SampledStream(self._files[seat], chunk)
            self._finders[seat] = GapFinder(self._eeg[seat].description.rate_hz, eeg.gap_ms / 1e3)
            gaps = [(self._last_stamps[seat], chunk.stamps[0])]  # since an earlier recorder's
        if seat not in self._announced:
            self._announced.add(seat)
            out.append(Flowing(seat=seat, first_stamp=chunk.stamps[0]))
        self._eeg[seat].write(chunk, now)
        gaps += [(run.gap_after, run.stamps[0]) for run in self._finders[seat].push(chunk.stamps)]
        return out + [
            Gap(seat=seat, last_stamp=last, next_stamp=following)
            for last, following in gaps
            if last is not None
        ]

    def _message(self, envelope: Envelope, now: float) -> list[Event]:
        body = envelope.body
        seat = getattr(body, "seat", None)
        file, key = self._files[seat], (seat, envelope.sender)
        if key not in self._texts:
            self._texts[key] = file.add_text_stream(envelope.sender, "Messages", now)
        stamp = getattr(body, "time", envelope.sent)
        file.write_text(self._texts[key], envelope.model_dump_json(), stamp)
        self._markers.note(body, stamp)
        if is_final(body) and not self._state.trial(body.trial).final:
            self._unsynced.add(body.trial)
        # After a power cut, these say which scenes may have been seen and which trials count.
        if isinstance(body, Start | Synced | Closed | Broken | Gap | Note | FormAnswer):
            self._seal_file(file, now)
        elif self._durable:
            file.flush()  # for a role that restarts
        self._follow(envelope, now)
        return (
            [Stored(seat=body.seat, answered_at=body.time)] if isinstance(body, FormAnswer) else []
        )

    def _has_left(self, seat: str) -> bool:
        """Nothing is recorded of a dropped seat, once the trial that it was in is over."""
        trial = self._state.trial(self._latest_trial)
        in_trial = trial.start is not None and not trial.settled and trial.took_part(seat)
        return self._state.goes_without(seat) and not in_trial

    def _follow(self, envelope: Envelope, now: float) -> None:
        body = envelope.body
        if isinstance(body, Drop) and not body.dropped and self._state.goes_without(body.seat):
            self._announced.discard(body.seat)
        self._state.hear(body, envelope.sent)
        self._watch.hear(body, now)
        if isinstance(body, Start):
            self._latest_trial = body.trial
        elif isinstance(body, Closed | Broken):
            self._unsynced.discard(body.trial)
        elif body == NEW_RUN:  # an earlier run's end is not this one's
            self._unfinished, self._close_at = set(self._speakers), math.inf
        elif isinstance(body, End):
            self._close_at = min(self._close_at, now + _LAST_WORDS_S)
        elif isinstance(body, Finished):
            self._unfinished.discard(body.role)
            self._close_at = self._close_at if self._unfinished else now

    def _sync_decided_trials(self, now: float) -> list[Event]:
        whole = sorted(trial for trial in self._unsynced if self._has_all_of(trial, now))
        if whole:
            self._seal(now)
            self._unsynced -= set(whole)
        return [Synced(trial=trial) for trial in whole]

    def _has_all_of(self, number: int, now: float) -> bool:
        """Streams are not in step: a decision can get here before its inputs, or its EEG."""
        trial = self._state.trial(number)
        decided_at = trial.sent[type(trial.final), None]

        def lacks_eeg(seat: str, track: SampledStream) -> bool:
            said = trial.confidences.get(seat)
            if said and said.last_stamp is not None:
                return track.last_stamp < said.last_stamp
            return track.reaches < decided_at + _JITTER_S

        behind = any(
            lacks_eeg(seat, track) and now - track.arrived < _SILENT_S
            for seat, track in self._eeg.items()
            if trial.took_part(seat)
        )
        return trial.whole and not (behind and now < decided_at + _EEG_WITHIN_S)

    def _seal(self, now: float) -> None:
        self._seal_at = now + _SEAL_EVERY_S
        for file in self._files.values():
            self._seal_file(file, now)

    def _seal_file(self, file: XdfWriter, now: float) -> None:
        file.seal(now)
        if self._durable:
            file.sync()
        else:
            file.flush()
