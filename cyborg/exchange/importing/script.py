"""Writes a recording down as if cyborg's conductor, displays and amplifiers had made it.

The real decoder, vision, fusion and recorder then run over that, as in any replay.
"""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np

from cyborg.exchange.importing.reading import MappedRecording
from cyborg.exchange.importing.seats import Share
from cyborg.exchange.recordings.track import Track
from cyborg.record.messages import roles
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Closed, End, Page, Start
from cyborg.record.messages.eeg import Chunk
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.seat import Rating, Response, Shown
from cyborg.storage.eeg import PlayedSource
from cyborg.storage.folder import SessionFolder
from cyborg.storage.xdf.writer import XdfWriter

RATING_WINDOW_S = 30.0
_AHEAD_S = 0.001
_AFTER_S = 1.0  # for the last epoch
_CHUNK_S, _CHUNKS_A_READ = 0.25, 16
Script = Iterator[tuple[float, Body]]


def write_source(folder: SessionFolder, reading: MappedRecording) -> PlayedSource:
    """Only the messages are written. The EEG is played from where it is."""
    eeg = {seat: share for seat, share in reading.shares.items() if share}
    source = PlayedSource(**vars(folder), samples=lambda seat: _chunks(seat, eeg[seat].track))
    _write(source, None, roles.CONDUCTOR, _conductor(reading)).close(0)
    for index, seat in enumerate(reading.shares):
        file = _write(source, seat, roles.display(seat), _display(reading, index, seat))
        if seat in eeg:
            file.add_eeg_stream(eeg[seat].track.description)
        file.close(0)
    return source


def _write(source: SessionFolder, seat: str | None, sender: str, script: Script) -> XdfWriter:
    path = source.recording(seat)
    path.parent.mkdir(exist_ok=True)
    file = XdfWriter(path, {}, 0)
    stream = file.add_text_stream(sender, "Messages", 0)
    for number, (time, body) in enumerate(sorted(script, key=lambda pair: pair[0]), start=1):
        envelope = Envelope(
            session=source.info.id, sender=sender, start=1, sequence=number, sent=time, body=body
        )
        file.write_text(stream, envelope.model_dump_json(), time)
    return file


def _chunks(seat: str, track: Track) -> Iterator[Chunk]:
    """Each segment comes at an even pace, which is what the live decoder expects.

    No chunk reaches across a gap, or the samples before it would wait for those after.
    """
    size = math.ceil(_CHUNK_S * track.description.rate_hz)
    for first, after in track.segments:
        for begin in range(first, after, _CHUNKS_A_READ * size):
            numbers = np.arange(begin, min(begin + _CHUNKS_A_READ * size, after))
            stamps = np.interp(numbers, [first, after - 1], track.times[[first, after - 1]])
            samples = track.read(begin, begin + len(stamps)).astype(np.float32, copy=False)
            for n in range(0, len(stamps), size):
                yield Chunk(seat, samples[n : n + size], stamps[n : n + size])


def _stamp_at(time: float, share: Share | None) -> float:
    """Return the stamp that `_chunks` gives this time's sample. They differ if a rate drifts."""
    if share is None or np.isnan(position := share.track.position(np.array([time]))[0]):
        return time
    first, after = next(each for each in share.track.segments if position <= each[1])
    begin_s, end_s = share.track.times[[first, after - 1]]
    return float(begin_s + (end_s - begin_s) * (position - first) / max(1, after - 1 - first))


def _conductor(reading: MappedRecording) -> Script:
    """A truth is due at once; playback holds it back until its trial has been decided."""
    steps, blocks = count(1), reading.schedule.blocks
    for place, block in enumerate(blocks, start=1):
        for number, item in block.trials.items():
            onset_s = reading.trials[number - 1].onset_s
            if number == next(iter(block.trials)):
                preview = Page(
                    step=next(steps),
                    page="preview",
                    block_number=place,
                    block_count=len(blocks),
                    target=item.target,
                    scenes=tuple(trial.scene for trial in block.trials.values()),
                )
                yield onset_s - _AHEAD_S, preview
            start = Start(
                step=next(steps),
                trial=number,
                block=block.name,
                scene=item.scene,
                target=item.target,
                at=onset_s,
            )
            yield onset_s - _AHEAD_S, start
            yield onset_s, Closed(trial=number, present=None)
    yield _end_s(reading), End(status="complete")


def _end_s(reading: MappedRecording) -> float:
    last = reading.trials[-1]
    answered = (
        time for answer in last.answers for time in (answer.click_s, answer.rated_s) if time
    )
    ends = (float(share.track.times.max()) for share in reading.shares.values() if share)
    return max([max([last.onset_s, *answered]) + _AFTER_S, *ends])


def _display(reading: MappedRecording, index: int, seat: str) -> Script:
    longest_s, end_s = reading.map.trials.longest_response_ms / 1e3, _end_s(reading)
    for number, trial in enumerate(reading.trials, start=1):
        shown_s = _stamp_at(trial.onset_s, reading.shares[seat])
        yield trial.onset_s, Shown(seat=seat, trial=number, time=shown_s)
        answer = trial.answers[index]
        if answer.click_s is None or answer.vote is None:
            time = min(trial.end_s, trial.onset_s + longest_s, end_s - _AHEAD_S)
            yield time, Response(seat=seat, trial=number, time=time, present=None, rt_ms=None)
            continue
        time, rt_ms = answer.click_s, 1e3 * (answer.click_s - trial.onset_s)
        stamp = _stamp_at(time, reading.shares[seat])
        yield time, Response(seat=seat, trial=number, time=stamp, present=answer.vote, rt_ms=rt_ms)
        if answer.rating is not None:
            rated_s = min(answer.rated_s or time, time + RATING_WINDOW_S)
            yield rated_s, Rating(seat=seat, trial=number, percent=round(answer.rating))
