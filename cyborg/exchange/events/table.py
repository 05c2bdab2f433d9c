"""Reads the table of trials that goes with a recording."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cyborg.analysis.continuous.events import UNRECORDED
from cyborg.arrays import Flags, Floats
from cyborg.exchange.events import rows, times
from cyborg.exchange.events.answers import AnswerReader
from cyborg.exchange.events.columns import (
    ROLES,
    Columns,
    TableOptions,
    TimeColumn,
    known_names,
    values_by_column,
)
from cyborg.util.errors import refusal
from cyborg.util.tables import task_logs
from cyborg.util.tables.csv_rows import named_columns
from cyborg.util.tables.sheet import Sheet

MOST_TRIALS, MOST_MB = 20_000, 20
_EXPORTED = {"trial_type", "scene_id", "data"}  # the columns by which cyborg knows its own export
_SAMPLE_S = 0.01  # at the lowest rate
_EXPORTED_RESPONSES = ("response", f"response{UNRECORDED}")


@dataclass(frozen=True)
class TrialEvent:
    """One trial. Without a response it has no `response_s`, `correct` or `vote`."""

    trial: str
    line: int
    onset_s: float
    response_s: float | None
    correct: bool | None
    vote: bool | None
    recorded: bool = True
    """If not, the table says that no EEG was recorded then, and it has no `response_s`."""
    rating: float | None = None


@dataclass(frozen=True)
class EventTable:
    """The trials of a table, in the order of time. Without a column `trial` they count from 1."""

    path: Path
    events: list[TrialEvent]
    remarks: list[str]
    """What was understood of the table."""
    onset_column: str

    @property
    def has_ratings(self) -> bool:
        return any(event.rating is not None for event in self.events)

    @property
    def has_votes(self) -> bool:
        return any(event.vote is not None for event in self.events)


@dataclass(frozen=True)
class _Timed:
    """Each trial's rows and response time, in the order of time."""

    scenes: list[int]
    responses: list[int]
    """The scene's own row, where no other is its response."""
    response_s: Floats
    source: str
    remarks: list[str]


def read_event_table(path: Path, options: TableOptions | None = None) -> EventTable:
    """Return the trials, with their onsets on the table's own clock."""
    options = options or TableOptions()
    sheet, columns, where, responses = _open(path, options)
    onset = columns.onset()
    timed = _time(sheet, columns, onset, where, responses)
    onsets_s, response_s = onset.seconds(sheet)[timed.scenes], timed.response_s
    times.check_trials(sheet, timed.scenes, onsets_s, response_s, onset)
    answered = np.flatnonzero(np.isfinite(response_s))
    reader = AnswerReader(
        sheet, columns, options, [(timed.scenes[n], timed.responses[n]) for n in answered]
    )
    correct = reader.correct()
    votes = reader.votes(correct.values)
    right, voted = np.full((2, len(response_s)), np.nan)
    right[answered], remarks = np.array(correct.values, float), timed.remarks
    if votes:
        voted[answered] = np.array(votes.values, float)
        response_s = np.where(np.isnan(voted), np.nan, response_s)
        if voteless := votes.values.count(None):
            remarks.append(f"{voteless} trials have a response time but no vote: no response.")
    if limit := times.time_limit(response_s, right):
        response_s = np.where(response_s == limit, np.nan, response_s)
        remarks.append(f"{limit:g} s, the slowest time, recurs and is never right: no response.")
    events = _events(sheet, columns, timed, np.column_stack([onsets_s, response_s, right, voted]))
    if rated := columns.find("rating"):
        stated = sheet.numbers(rated)
        sheet.finish()
        ratings = np.fmax(stated[timed.scenes], stated[timed.responses]).tolist()
        events = [
            replace(e, rating=None if np.isnan(r) else r)
            for e, r in zip(events, ratings, strict=True)
        ]
        remarks.append(f"The decoder learns the ratings in {rated}, from the EEG after the scene.")
    missed = sum(event.response_s is None and event.recorded for event in events)
    others = len(sheet.rows) - len({*timed.scenes, *timed.responses})
    understood = [
        f"{path}: {len(events)} trials, {missed} without a response; {others} other rows.",
        f"Columns with few values, for --where - {rows.few_valued(sheet)}.",
        f"Onsets from {onset}; response times from {timed.source}; correctness from "
        f"{correct.source}; {f'votes from {votes.source}' if votes else 'no votes'}.",
    ]
    return EventTable(path, events, understood + remarks, onset.name)


def _open(path: Path, options: TableOptions) -> tuple[Sheet, Columns, rows.Wanted, rows.Wanted]:
    """Return the table, its columns, and the values of its scenes' and responses' rows."""
    named = named_columns(options.column, ROLES)
    typed = {o: values_by_column(getattr(options, o), f"--{o}") for o in ("where", "responses")}
    known = [*known_names([*named.values(), *typed["where"], *typed["responses"]]), "trial_type"]
    sheet = task_logs.open_log(path, known, MOST_TRIALS, MOST_MB)
    columns = Columns(sheet, named)
    where, responses = (
        {columns.require(name, f"--{option}"): values for name, values in own.items()}
        for option, own in typed.items()
    )
    if _EXPORTED.issubset(sheet.names):
        kinds = set(sheet.column("trial_type"))
        if "trial_type" not in where:
            where["trial_type"] = sorted(kinds & {"scene", f"scene{UNRECORDED}"}) or ["scene"]
        clicks = [kind for kind in kinds if kind.endswith(_EXPORTED_RESPONSES)]
        responses = responses or {"trial_type": clicks}
    return sheet, columns, where, responses


def _time(
    sheet: Sheet, columns: Columns, onset: TimeColumn, where: rows.Wanted, responses: rows.Wanted
) -> _Timed:
    onsets_s, scored = onset.seconds(sheet), sheet.filled(columns.of("correct"))
    chosen = rows.rows_with(sheet, where, "--where")
    remarks = []
    for loop in set(task_logs.practice_loops(sheet.names)) - where.keys():
        chosen &= ~sheet.filled(loop)
        remarks.append(f"The rows of {loop} are left out as practice.")
    answered = scored & sheet.filled(columns.of("response_time"))
    for row in np.flatnonzero(chosen & answered & ~np.isfinite(onsets_s)):
        sheet.fault(sheet.rows[row], f"{onset.name} is empty; fill it in, or see --where")
    sheet.finish()
    chosen &= np.isfinite(onsets_s)
    if responses:
        clicks = rows.rows_with(sheet, responses, "--responses") & np.isfinite(onsets_s)
        chosen &= ~clicks
        for name in where.keys() - responses.keys():  # a response of another run is none
            clicks &= rows.rows_with(sheet, {name: where[name]}, "--where") | ~sheet.filled(name)
        scenes = _in_order(sheet, chosen, onsets_s)
        kinds = sheet.column(next(iter(responses)))
        found = rows.response_rows(scenes, clicks, onsets_s, kinds)
        response_s = np.round(onsets_s[found] - onsets_s[scenes], 9)
        response_s[response_s == 0] = np.nan
        source = "the rows of the responses"
        if _EXPORTED.issubset(sheet.names):  # its rows stand on samples, and have the rig's lags
            stated_s = sheet.numbers("response_time", is_time=True)[scenes]
            response_s = np.where(np.abs(stated_s - response_s) < _SAMPLE_S, stated_s, response_s)
    else:
        stated_s, source, told = times.stated_times(sheet, columns, onset)
        if not rows.names_kinds(where):
            chosen = rows.without_marks(sheet, chosen, stated_s, scored)
        found = scenes = _in_order(sheet, chosen, onsets_s)
        response_s, remarks = stated_s[scenes], remarks + told
    if np.isnan(response_s).all():
        raise sheet.refusal(
            f"no trial has a time from {source}; {rows.HOW_TO_CHOOSE}. Columns with few values: "
            f"{rows.few_valued(sheet)}"
        )
    return _Timed(scenes, found, response_s, source, remarks)


def _in_order(sheet: Sheet, chosen: Flags, onsets_s: Floats) -> list[int]:
    if not chosen.any():
        raise refusal("no row with an onset is left as a trial", sheet.path)
    rows.check_one_recording(sheet, chosen, onsets_s)
    return sorted(np.flatnonzero(chosen).tolist(), key=onsets_s.__getitem__)


def _events(sheet: Sheet, columns: Columns, timed: _Timed, values: Floats) -> list[TrialEvent]:
    """`values` is (trials, 4): onset, response time, right and vote."""
    names, named = sheet.column(columns.of("trial")), sheet.filled(columns.of("trial"))
    kinds, events = sheet.column("trial_type"), []
    for n, (onset_s, response_s, *answer) in enumerate(values.tolist()):
        scene, answered = timed.scenes[n], response_s > 0
        name = re.sub(r"^(\d+)\.0$", r"\1", names[scene]) if named[scene] else str(n + 1)
        recorded = not any(kinds[row].endswith(UNRECORDED) for row in (scene, timed.responses[n]))
        right, vote = (bool(flag) if answered and flag >= 0 else None for flag in answer)
        response_s = response_s if answered and recorded else None
        line = sheet.rows[scene].line
        events.append(TrialEvent(name, line, onset_s, response_s, right, vote, recorded))
    return events
