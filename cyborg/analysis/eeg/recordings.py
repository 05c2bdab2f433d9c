"""Reads each recording once: its checksums, and what its EEG says when it is decoded by 8 folds."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

from cyborg.analysis.continuous.trigger_lags import trigger_lags
from cyborg.analysis.eeg.averages import averages_of, patterns_of
from cyborg.analysis.eeg.folds import DECODED, against_average, decoded
from cyborg.analysis.table.answers import Answers
from cyborg.analysis.table.sessions import Reading, Session
from cyborg.decoding.training import as_trials
from cyborg.protocol.engines import Decoder
from cyborg.record.state.session import SessionState
from cyborg.storage.eeg import montage_of, usable_answers
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import damage
from cyborg.util.errors import InputError, refusal
from cyborg.util.plugins import DECODER

_WORTH_A_PROCESS_BYTES = 200e6


@dataclass(frozen=True)
class Job:
    """One seat's files; with `seat` None, the group's. Without `settings`, nothing is decoded."""

    session: str
    path: Path
    seat: str | None
    settings: Decoder | None
    answers: pd.DataFrame
    """The person's rows of the tidy table."""
    record: SessionState
    excluded: bool = False
    """Whether the person is left out anyway, so that damage to their file stops nothing."""


def jobs_for(
    sessions: Sequence[Session], answers: Answers, refit: bool, excluded: Collection[str]
) -> list[Job]:
    """The earliest session's protocol gives the decoder."""
    settings = sessions[0].folder.protocol.decoder if refit else None
    if settings and (reason := DECODER.why_not(settings.engine)):
        raise refusal(f"{reason}. Or add --as-recorded", sessions[0].folder.path)
    jobs, named = [], {code.casefold() for code in excluded}
    voted = answers.people.dropna(subset="vote")[["session", "trial", "member", "truth"]]
    for session in sessions:
        trials, path = SessionState(), session.folder.path
        trials.trials = session.record.trials  # the rest is not worth sending to a worker
        own = voted[voted["session"] == session.name]
        jobs.append(Job(session.name, path, None, None, own[:0], SessionState()))
        for seat, member in session.folder.members.items():
            code = member.participant.casefold()
            rows = own[own["member"].str.casefold() == code]
            jobs.append(Job(session.name, path, seat, settings, rows, trials, code in named))
    return jobs


def read_all(jobs: Sequence[Job], workers: int, advance: Callable[[], None]) -> list[Reading]:
    """With several workers, a calling script needs the usual guard round its main code."""
    size = sum(
        f.stat().st_size for path in {job.path for job in jobs} for f in path.glob("*/*.xdf")
    )
    epochs = sum(len(job.answers) for job in jobs if job.settings)
    several = sum(job.seat is not None for job in jobs) > 1
    worth = workers > 1 and several and (size > _WORTH_A_PROCESS_BYTES or epochs > 1000)
    pool = ProcessPoolExecutor(workers, get_context("spawn")) if worth else None
    try:
        readings = []
        for reading in (pool.map if pool else map)(read, jobs):
            readings.append(reading)
            advance()
        return readings
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


def read(job: Job) -> Reading:
    """Read one seat's recorded EEG for the analysis."""
    folder, seat, state = SessionFolder.open(job.path), job.seat, job.record
    faults, cut = damage(folder, seat)
    told = tuple(f"{fault.file and fault.file.name}: {fault.message}" for fault in faults + cut)
    if faults and not job.excluded:
        remedy = "restore a backup"
        remedy += f", or add --exclude {folder.members[seat].participant}" if seat else ""
        raise InputError(*(replace(f, message=f"{f.message}; {remedy}") for f in faults))
    found = Reading(job.session, told, damaged=bool(faults))
    if faults or seat is None or seat not in folder.eeg_seats:
        return found
    found = replace(found, trigger_lags=tuple(map(str, trigger_lags(folder, state, seat))))
    said = [trial.confidences.get(seat) for trial in state.trials.values() if trial.uses_eeg(seat)]
    taken = {each.trial for each in said if each and each.filter_start is not None}
    if job.settings is None or not taken:
        return found
    epochs, bad = usable_answers(folder, state, seat, job.settings)
    usable = job.answers["trial"].isin(epochs)
    found = replace(found, dead_epochs=int((job.answers["trial"].isin(taken) & ~usable).sum()))
    if (rows := job.answers[usable]).empty:
        return found
    trials, montage = as_trials([epochs[n] for n in rows["trial"]]), montage_of(folder, seat)
    correct, member = trials.votes == rows["truth"].to_numpy(), rows["member"].iloc[0]
    columns = decoded(trials, correct, montage, job.settings)
    evidence, (trials, montage) = columns["eeg_evidence"], against_average(trials, montage)
    return replace(
        found,
        member=member,
        decoded=pd.DataFrame(columns, rows.index),
        averages=averages_of(trials, correct, montage, job.settings, bad).assign(member=member),
        patterns=patterns_of(trials, evidence, montage, job.settings, bad).assign(member=member),
    )


def with_decoded(answers: Answers, readings: Sequence[Reading]) -> Answers:
    """Return the table with what the readings decoded in place of what was decoded live."""
    rows, people = answers.rows.copy(), answers.people.index
    found = [reading.decoded for reading in readings if reading.decoded is not None]
    rows.loc[people, DECODED] = pd.concat(found).reindex(people) if found else float("nan")
    return replace(answers, rows=rows)
