"""The recorder role: a file for each person's EEG and messages, and one for the group."""

import math
from collections.abc import Collection, Mapping, Sequence

from cyborg.messages.bodies import (
    Closed,
    Confidence,
    Decision,
    End,
    Finished,
    Flowing,
    MachineVote,
    Rating,
    Ready,
    Response,
    Synced,
    member_of,
)
from cyborg.messages.core import Core, Event
from cyborg.messages.eeg import Chunk, StreamDescription
from cyborg.messages.envelope import Envelope
from cyborg.messages.roles import DECODER, RECORDER, is_display
from cyborg.storage.folder import SessionFolder
from cyborg.storage.xdf_writer import XdfWriter

_SEAL_EVERY_S = 1.0
_OFFSET_EVERY_S = 5.0
_OFFSET_STEP_S = 1e-4
_LAST_WORDS_S = 5.0  # how long a role that has died can hold up the end


class Recorder(Core):
    """`streams` describes each seat's EEG. The files close once all `speakers` have finished."""

    def __init__(
        self,
        folder: SessionFolder,
        streams: Mapping[str, StreamDescription],
        speakers: Collection[str],
        now: float,
    ) -> None:
        notes = {"session": folder.info.id, "data": folder.info.data}
        self._files = {
            seat: XdfWriter(folder.recording(seat), notes, now) for seat in (None, *folder.members)
        }
        self._eeg = {seat: self._files[seat].add_eeg_stream(s) for seat, s in streams.items()}
        self._texts: dict[tuple[str | None, str], int] = {}
        self._offsets: dict[str, tuple[float, float]] = {}
        self._durable = folder.info.clock == "live"
        self._decoder_listens = False
        self._written: set[tuple[type, int, str | None]] = set()
        self._decisions: dict[int, Decision] = {}
        self._unsynced: list[int] = []
        self._speakers = set(speakers)
        self._now, self._seal_at, self._close_at = now, now, math.inf

    def receive(self, item: Envelope | Chunk, now: float) -> Sequence[Event]:
        self._now = now
        if not self._files:
            return ()
        if isinstance(item, Chunk):
            return self._samples(item, now)
        body = item.body
        seat = getattr(body, "seat", None)
        self._message(item, seat, now)
        match body:
            case Ready():
                self._decoder_listens |= body.role == DECODER
            case Response() | Confidence() | Rating() | MachineVote():
                self._written.add((type(body), body.trial, member_of(body)))
            case Decision():
                self._decisions[body.trial] = body
            case Closed():
                self._unsynced.append(body.trial)
            case End():
                self._close_at = min(self._close_at, now + _LAST_WORDS_S)
            case Finished():
                self._speakers.discard(body.role)
                self._close_at = self._close_at if self._speakers else now
        return self._sync_closed_trials(now)

    def wake_at(self) -> float:
        return min(self._seal_at, self._close_at) if self._files else math.inf

    def tick(self, now: float) -> Sequence[Event]:
        self._now = now
        if now >= self._close_at:
            self.close()
            return [Finished(role=RECORDER)]
        self._seal(now)
        return ()

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close(self._now)

    def _samples(self, chunk: Chunk, now: float) -> list[Event]:
        """The record begins once the decoder listens, so its filter starts soon after."""
        if not self._decoder_listens:
            return []
        seat, first_stamp = chunk.source, float(chunk.stamps[0])
        is_first = seat not in self._offsets
        noted_at, offset_s = self._offsets.get(seat, (-math.inf, 0.0))
        if now - noted_at >= _OFFSET_EVERY_S or abs(chunk.offset_s - offset_s) > _OFFSET_STEP_S:
            self._offsets[seat] = (now, chunk.offset_s)
            self._files[seat].write_offset(self._eeg[seat], float(chunk.stamps[-1]), chunk.offset_s)
        self._files[seat].write_samples(self._eeg[seat], chunk.samples, chunk.stamps)
        return [Flowing(seat=seat, first_stamp=first_stamp)] if is_first else []

    def _message(self, envelope: Envelope, seat: str | None, now: float) -> None:
        file, key = self._files[seat], (seat, envelope.sender)
        if key not in self._texts:
            kind = "Markers" if seat and is_display(envelope.sender) else "Messages"
            self._texts[key] = file.add_text_stream(envelope.sender, kind, now)
        stamp = getattr(envelope.body, "time", envelope.sent)
        file.write_text(self._texts[key], envelope.model_dump_json(), stamp)

    def _sync_closed_trials(self, now: float) -> list[Event]:
        whole = [trial for trial in self._unsynced if self._has_all_of(trial)]
        if whole:
            self._seal(now)
        for trial in whole:
            self._unsynced.remove(trial)
            del self._decisions[trial]
            self._written = {entry for entry in self._written if entry[1] > trial}
        return [Synced(trial=trial) for trial in whole]

    def _has_all_of(self, trial: int) -> bool:
        """Streams are not in step: a trial's truth can get here before what was counted."""
        if trial not in self._decisions:
            return False
        inputs = self._decisions[trial].inputs
        needed: dict[type, Sequence[str | None]] = {
            Response: inputs.votes,
            Confidence: inputs.confidences,
            Rating: inputs.ratings,
            MachineVote: inputs.machines,
        }
        return all(
            (kind, trial, seat) in self._written for kind, seats in needed.items() for seat in seats
        )

    def _seal(self, now: float) -> None:
        self._seal_at = now + _SEAL_EVERY_S
        for file in self._files.values():
            file.seal(now)
            if self._durable:
                file.sync()
