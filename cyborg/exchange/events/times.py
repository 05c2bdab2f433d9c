"""The response times of a table of events, in seconds, and the checks on all its times."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from cyborg.arrays import Floats
from cyborg.exchange.events.columns import Columns, TimeColumn
from cyborg.exchange.events.rows import HOW_TO_CHOOSE
from cyborg.util.tables import stand_ins, task_logs
from cyborg.util.tables.sheet import Sheet

_USUAL_STEP_S = (0.02, 120)  # from one onset to the next
_USUAL_RESPONSE_S = (0.02, 60)
_FEWEST_STEPS = 10


def stated_times(
    sheet: Sheet, columns: Columns, onset: TimeColumn
) -> tuple[Floats, str, list[str]]:
    """Return each row's response time, with NaN for none; its column; and remarks."""
    onsets_s = onset.seconds(sheet)
    if moment := columns.time("response_at"):
        times = moment.seconds(sheet) - onsets_s
        return np.where(times > 0, times, np.nan), f"{moment} less the onset", []
    if (column := columns.time("response_time")) is None:
        raise sheet.refusal(
            f"the column response_time is missing; {sheet.found}. Name it with --column "
            f"response_time=NAME, or {HOW_TO_CHOOSE}. For bare marker codes, use `cyborg import`"
        )
    stated = sheet.numbers(column.name, is_time=True)
    sheet.finish()
    if not (given := stated[~np.isnan(stated)]).any():
        return stated, str(column), [f"{column.name} is 0 throughout: onsets count as responses."]
    unreal = stand_ins.among_response_times(given.tolist())
    times = np.where(np.isin(stated, list(unreal)), np.nan, stated / column.per_second)
    _check_unit(sheet, column, times, onsets_s)
    remark = f"A {column.name} of {stand_ins.listed(unreal)} counts as no response."
    times = np.round(times + _delays_s(sheet, columns, onset), 9)
    return np.where(times > 0, times, np.nan), str(column), [remark] if unreal else []


def _delays_s(sheet: Sheet, columns: Columns, onset: TimeColumn) -> Floats | float:
    """Return how long after the scene the response's clock began, as a keyboard's does."""
    if (start := columns.time("response_start")) is None:
        return 0.0
    on_one_clock = task_logs.is_start(onset.name) or not task_logs.is_start(start.name)
    scene = onset if on_one_clock else columns.scene_start() or start
    delays_s = start.seconds(sheet) - scene.seconds(sheet)
    if np.mean(np.abs(delays_s) > _USUAL_RESPONSE_S[1] / 2) > 0.5:
        raise sheet.refusal(
            f"{start.name} is not on the clock of {scene.name}, so it is unknown when responses "
            f"count from; name that moment's column, as in --column response_start={scene.name}"
        )
    return delays_s


def _check_unit(sheet: Sheet, column: TimeColumn, times: Floats, onsets_s: Floats) -> None:
    if (timed := np.isfinite(times + onsets_s)).sum() < 2 or not np.ptp(times[timed]):
        return
    usual, (least, most) = float(np.median(times[timed])), _USUAL_RESPONSE_S
    if 10 * np.ptp(times[timed] - onsets_s[timed]) < np.ptp(times[timed]) > most:
        advice = "it rises with the onsets. If it is on their clock, add --column response_at="
        advice += column.name
    elif usual > most:
        advice = _unit_advice("response_time", column)
    elif usual < least:
        advice = f"if it is in seconds, add --column response_time={column.name}/1"
    else:
        return
    raise sheet.refusal(
        f"{column} is about {usual:g}, which cannot be seconds from the onset; {advice}"
    )


def check_trials(
    sheet: Sheet, scenes: Sequence[int], onsets_s: Floats, times: Floats, onset: TimeColumn
) -> None:
    """Refuse trials whose times cannot be true. Each array is (trials,), in the order of time."""
    steps = np.diff(onsets_s)
    for n, step in enumerate(steps):
        row = sheet.rows[scenes[n]]
        if not step:
            message = f"the trial on line {row.line} has the same onset; keep one row a trial"
            sheet.fault(sheet.rows[scenes[n + 1]], message, "same onset")
        elif times[n] > max(_USUAL_RESPONSE_S[1], step):
            message = f"a response time of {times[n]:g} s ends after the next trial began"
            sheet.fault(row, f"{message}; give it in seconds, or empty it", "slow")
    sheet.finish()
    least, most = _USUAL_STEP_S
    if len(steps) >= _FEWEST_STEPS and not least <= (step := np.median(steps)) <= most:
        result = "runs past the recording's end" if step > most else "leaves no time to answer"
        raise sheet.refusal(
            f"{onset} rises by about {step:g} a trial, which as seconds {result}; "
            f"{_unit_advice('onset', onset)}"
        )
    if 10 * (overlaps := np.sum(times[:-1] > steps)) > len(scenes) and min(np.diff(scenes)) < 0:
        raise sheet.refusal(
            f"{onset} starts anew part way down, and {overlaps} trials overlap the next; keep the "
            "rows of this recording only, or choose them with --where NAME=VALUE"
        )


def time_limit(times: Floats, right: Floats) -> float | None:
    """Return the slowest time, if a program wrote that as the time of each missed trial."""
    counts = Counter(times[times > 0].tolist())
    slowest = max(counts, default=0)
    often = counts.pop(slowest, 0) > max(2, *counts.values(), 0) and len(counts) > 2
    return slowest if often and not (right[times == slowest] == 1).any() else None


def _unit_advice(role: str, column: TimeColumn) -> str:
    name = f'"{role}={column.name}/{{}}"' if " " in column.name else f"{role}={column.name}/{{}}"
    return (
        f"give it in seconds, or add --column {name.replace('{}', '1000')} if it is in ms, or "
        f"--column {name.replace('{}', '512')} for samples at 512 Hz"
    )
