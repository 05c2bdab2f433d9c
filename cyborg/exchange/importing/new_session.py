"""The new session's folder, and the source that is played back into it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cyborg.exchange.decode import settings_for
from cyborg.exchange.importing.reading import MappedRecording, read
from cyborg.exchange.importing.script import RATING_WINDOW_S, write_source
from cyborg.exchange.recordings.summary import channel_lines, time_lines
from cyborg.protocol.engines import Machine
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import Monitor, Rig, Seat
from cyborg.runtime.starting_models import ready_engine
from cyborg.storage.folder import Member, SessionFolder, refuse_existing
from cyborg.study.create import describe, participant_faults
from cyborg.util.errors import InputError, refusal
from cyborg.util.files.drafts import scratch_near


class ImportedSession(NamedTuple):
    """An imported session's new folder, and the temporary source that is replayed into it."""

    folder: SessionFolder
    source: SessionFolder
    remarks: list[str]
    """What the user should know before the replay begins."""
    understood: list[str]
    """What was understood of each person's trials and EEG, to be told at the end."""


@contextmanager
def prepared(
    recording: Path, map_file: Path, out: Path, participants: Sequence[str]
) -> Iterator[ImportedSession]:
    """Create the imported session's folder, and a temporary source to replay."""
    refuse_existing(out)
    if faults := list(participant_faults(participants)):
        raise InputError(*faults)
    # Beside the session, since the system's own temporary folder may be small.
    with scratch_near(out.resolve().parent) as scratch:
        reading = read(recording, map_file, scratch)
        codes = _codes(participants, reading, recording)
        folder = _folder(out, reading, codes)
        source = write_source(replace(folder, path=scratch), reading)
        folder.create(reading.schedule, reading.images, {})
        yield ImportedSession(folder, source, reading.remarks, list(_understood(reading, codes)))


def _codes(given: Sequence[str], reading: MappedRecording, recording: Path) -> Sequence[str]:
    """Return the participants' codes: those given, or else ones made from the recording.

    Of a file's name only a BIDS label is taken: the rest may be a name, or the same for all.
    """
    people = len(reading.shares)
    if given and len(given) != people:
        raise refusal(f"the map has {people} people, but --participants names {len(given)}")
    if "machine" in map(str.lower, given):
        raise refusal("the machine is called machine; give that participant another code")
    label = re.match(r"sub-([A-Za-z0-9]{1,28})[_.]", recording.name)
    code = label[1] if label else f"p{reading.recording_id[:8]}"
    return given or [code + (f"-{number}" if people > 1 else "") for number in range(1, people + 1)]


def _folder(out: Path, reading: MappedRecording, codes: Sequence[str]) -> SessionFolder:
    """Return the session, with a protocol and a rig that fit the recording."""
    rules, shares = reading.map.trials, reading.shares
    monitor = Monitor(lag_ms=rules.monitor_lag_ms)
    seats = [Seat(name=seat, monitor=monitor, eeg=s and s.eeg) for seat, s in shares.items()]
    rated = any(answer.rating is not None for trial in reading.trials for answer in trial.answers)
    slowest_hz = min((share.eeg.rate_hz for share in shares.values() if share), default=2048)
    deadlines = ("response_deadline_ms", "solo_response_deadline_ms")
    protocol = Protocol.model_validate(
        {
            "name": "imported",
            "blocks": {"practice_blocks": 0, "order": "listed"},
            "trial": {"gap_ms": 0, "fixation_ms": 0},
            "rating": {"window_ms": RATING_WINDOW_S * 1e3 * rated},
            "decoder": settings_for("default", slowest_hz),
            "machines": [Machine()] if reading.stimuli else [],
            "fusion": dict.fromkeys(deadlines, rules.longest_response_ms)
            | ({} if reading.stimuli else {"target_share": 0.5}),
        }
    )
    for machine in protocol.machines:
        ready_engine(
            machine, {i.target: reading.images[i.target] for i in reading.schedule.items.values()}
        )
    data = reading.map.data
    members = [
        Member(participant=code, seat=seat, simulated=data == "simulated", window=False)
        for code, seat in zip(codes, shares, strict=True)
    ]
    info = describe(data, "virtual", members, 0, protocol, 0, replay_of=reading.recording_id)
    info = info.model_copy(update={"imported": True, "placeholders": reading.stimuli is None})
    return SessionFolder(out, info, protocol, Rig(seats=tuple(seats)))


def _understood(reading: MappedRecording, codes: Sequence[str]) -> Iterator[str]:
    """Yield the lines that tell what was found of each person."""
    for index, (code, share) in enumerate(zip(codes, reading.shares.values(), strict=True)):
        missing = sum(trial.answers[index].vote is None for trial in reading.trials)
        trials = f"{len(reading.trials)} trials, with no answer in {missing} of them"
        if share is None:
            yield f"{code}: {trials}; no EEG."
            continue
        yield f"{code}: {trials}; EEG in {share.eeg.unit}."
        lines = time_lines(share.track) + channel_lines(share.channels, "channels in the map")
        yield from (f"  {line}" for line in lines)
