"""A recorded seat's clicks with their epochs, cut again from the raw EEG."""

from collections import defaultdict

import numpy as np

from cyborg.decoding.epochs import Epoch, Epocher
from cyborg.decoding.montage import Montage
from cyborg.decoding.training import Answer
from cyborg.protocol.protocol import Decoder
from cyborg.session.binding import bind
from cyborg.session.playback import recorded_stream
from cyborg.storage.folder import SessionFolder
from cyborg.storage.ledger import Record
from cyborg.storage.xdf_reader import read_eeg


def montage_of(folder: SessionFolder, seat: str) -> Montage:
    eeg = folder.eeg_seats[seat].eeg
    assert eeg is not None
    return bind(seat, eeg, recorded_stream(folder, seat)).montage


def recorded_answers(
    folder: SessionFolder, record: Record, seat: str, settings: Decoder
) -> dict[int, Answer]:
    """Each epoch is cut from the filter start, and with the clock offset, that its trial names."""
    montage = montage_of(folder, seat)
    epochers: dict[float, Epocher] = defaultdict(lambda: Epocher(montage, settings))
    for number, trial in sorted(record.trials.items()):
        said = trial.confidences.get(seat)
        if said is None or said.filter_start is None or said.clock_offset_s is None:
            continue
        if seat in trial.shown and seat in trial.responses:
            epocher = epochers[said.filter_start]
            epocher.scene(number, trial.shown[seat].time - said.clock_offset_s)
            epocher.click(number, trial.responses[seat].time - said.clock_offset_s)
    answers: dict[int, Answer] = {}
    current: Epocher | None = None
    for chunk in read_eeg(folder.recording(seat), seat, batch_s=1.0):
        starts = np.flatnonzero(np.isin(chunk.stamps, list(epochers))).tolist()
        for begin, end in zip([0, *starts], [*starts, len(chunk.stamps)], strict=True):
            if begin < end:
                current = epochers.pop(float(chunk.stamps[begin]), current)
            part = slice(begin, end)
            for cut in current.push(chunk.samples[part], chunk.stamps[part]) if current else ():
                if isinstance(cut, Epoch) and cut.data is not None:
                    click = record.trials[cut.trial].responses[seat]
                    answers[cut.trial] = Answer(
                        cut.trial, cut.data, bool(click.present), click.rt_ms
                    )
    return answers
