"""A recorded seat's raw EEG, and its clicks with their epochs, cut from that again."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from cyborg.decoding.preprocessing.binding import bind
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.protocol.engines import Decoder
from cyborg.record.messages.eeg import Chunk, StreamDescription
from cyborg.record.state.session import SessionState
from cyborg.storage.folder import SessionFolder
from cyborg.storage.xdf.reader import read_eeg, read_eeg_description
from cyborg.util.errors import InputError, refusal

if TYPE_CHECKING:  # SciPy takes a second to load, and only epochs need it
    from cyborg.decoding.training import ResponseEpoch


@dataclass(frozen=True, kw_only=True)
class PlayedSource(SessionFolder):
    """A folder to play back whose files hold no samples: those are in another program's file."""

    samples: Callable[[str], Iterator[Chunk]]
    """Of a seat."""


def recorded_stream(folder: SessionFolder, seat: str) -> StreamDescription:
    """Return the description of a seat's recorded EEG."""
    for path in folder.recordings(seat):
        if description := read_eeg_description(path):
            return replace(description, source_id=seat, stand_in=True)
    raise refusal("this recording holds no EEG stream", folder.recording(seat))


def recorded_streams(folder: SessionFolder) -> dict[str, StreamDescription]:
    """Return those of the seats that have any EEG on record."""
    streams = {}
    for seat in folder.eeg_seats:
        with suppress(InputError):
            streams[seat] = recorded_stream(folder, seat)
    return streams


def recorded_eeg(folder: SessionFolder, seat: str, batch_s: float = 0.0) -> Iterator[Chunk]:
    """Yield the raw EEG of all the seat's files, with short chunks joined up to `batch_s`."""
    if isinstance(folder, PlayedSource):
        yield from folder.samples(seat)
        return
    for path in folder.recordings(seat):
        yield from read_eeg(path, seat, batch_s)


def montage_of(
    folder: SessionFolder, seat: str, stream: StreamDescription | None = None
) -> Montage:
    """Return where a recorded seat's electrodes are among its columns."""
    place = folder.eeg_seats[seat]
    assert place.eeg is not None
    stream = stream or recorded_stream(folder, seat)
    return bind(seat, place.eeg, stream, place.monitor.lag_ms).montage


def recorded_montages(folder: SessionFolder) -> dict[str, Montage]:
    """Return the montage of each seat that has any EEG on record."""
    return {seat: montage_of(folder, seat, own) for seat, own in recorded_streams(folder).items()}


def recorded_answers(
    folder: SessionFolder, record: SessionState, seat: str, settings: Decoder
) -> "dict[int, ResponseEpoch]":
    """Return a seat's clicks with their epochs, by trial."""
    return {answer.trial: answer for answer in cut_answers(folder, record, seat, settings)}


def usable_answers(
    folder: SessionFolder, record: SessionState, seat: str, settings: Decoder
) -> "tuple[dict[int, ResponseEpoch], tuple[str, ...]]":
    """Return a seat's answers for learning from all at once, and the channels left out of all.

    Those are the channels that were ever marked bad, or mostly dead. They are made up from their
    neighbours, as is any other for as long as it was dead.
    """
    from cyborg.decoding.training import mostly_dead_channels

    answers, montage = recorded_answers(folder, record, seat, settings), montage_of(folder, seat)
    said = (
        trial.confidences[seat] for trial in record.trials.values() if seat in trial.confidences
    )
    marked = {name for each in said for name in each.bad}
    bad = tuple(sorted({*marked, *mostly_dead_channels(list(answers.values()), montage)}))
    return {number: each.without(bad, montage) for number, each in answers.items()}, bad


def cut_answers(
    folder: SessionFolder, record: SessionState, seat: str, settings: Decoder
) -> "Iterator[ResponseEpoch]":
    """Each epoch is cut from the filter start, and with the clock offset, that its trial names.

    This is the one source of a recorded seat's epochs. It leaves out those of a broken trial, of
    dropped EEG and with most channels dead, even where an earlier decoder took them.
    """
    from cyborg.decoding.preprocessing.epochs import Epoch, Epocher
    from cyborg.decoding.preprocessing.filtered_buffer import LONGEST_PUSH_S
    from cyborg.decoding.training import ResponseEpoch

    montage = montage_of(folder, seat)
    epochers: dict[float, Epocher] = {}
    for number, trial in record.in_order().items():
        said = trial.confidences.get(seat)
        if said is None or said.filter_start is None or said.clock_offset_s is None:
            continue
        if (
            seat in trial.shown
            and seat in trial.first.responses
            and trial.uses_eeg(seat)
            and not trial.broken
        ):
            if said.filter_start not in epochers:
                epochers[said.filter_start] = Epocher(montage, settings)
            epocher = epochers[said.filter_start]
            epocher.scene(number, trial.shown[seat].time - said.clock_offset_s, said.bad)
            epocher.click(number, trial.first.responses[seat].time - said.clock_offset_s)
    current: Epocher | None = None
    for chunk in recorded_eeg(folder, seat, batch_s=4 * LONGEST_PUSH_S):
        starts = np.flatnonzero(np.isin(chunk.stamps, list(epochers))).tolist()
        for begin, end in zip([0, *starts], [*starts, len(chunk.stamps)], strict=True):
            if begin < end:
                current = epochers.pop(float(chunk.stamps[begin]), current)
            part = slice(begin, end)
            for cut in current.push(chunk.samples[part], chunk.stamps[part]) if current else ():
                if isinstance(cut, Epoch) and cut.data is not None:
                    first = record.trials[cut.trial].first
                    click, rating = first.responses[seat], first.ratings.get(seat)
                    yield ResponseEpoch(
                        cut.trial,
                        cut.data,
                        bool(click.present),
                        click.rt_ms,
                        cut.dead,
                        rating.percent if rating else None,
                    )
