"""The experiment's own log, with a row for each scene in the order shown."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path

from cyborg.exchange.importing.trials import MarkedTrial
from cyborg.exchange.recordings.markers import tidy
from cyborg.util.errors import refusal
from cyborg.util.tables import stand_ins, task_logs
from cyborg.util.tables.codes import PRESENT, RIGHT, answers_among, code, meanings
from cyborg.util.tables.csv_rows import Row
from cyborg.util.tables.sheet import Sheet

MOST_ROWS, MOST_MB = 10_000, 10
_ANSWER = ("vote", "correct", "rating")
_PERSONAL = re.compile(r"participant|subj|name|date|time|birth|file|path", re.IGNORECASE)
_KNOWN = ("image", "target", "block", "present", *_ANSWER)


def apply_table(
    path: Path, trials: Sequence[MarkedTrial], scale: Sequence[float] = ()
) -> list[str]:
    """Give the trials what the table says of them, and return remarks.

    What both table and markers say must agree, which shows them in step. `scale` has the ends
    of the ratings.
    """
    sheet = task_logs.open_log(path, _KNOWN, MOST_ROWS, MOST_MB)
    if len(trials[0].answers) > 1 and (own := set(_ANSWER) & set(sheet.names)):
        sheet.fault(sheet.header, f"whose is {min(own)}? With several people, remove that column")
    pairs = _in_step(sheet, trials)
    others = len(sheet.rows) - len(pairs)
    pairs = [(row, trial) for row, trial in pairs if not trial.skipped]
    _explain_codes(sheet, pairs)
    named = [(row, trial, sheet.cells(row, ("image",))) for row, trial in pairs]
    ratings = {
        row.line: sheet.number(row, cells, "rating") for row, t, cells in named if _answered(t)
    }
    sure, doubtful = stand_ins.among_ratings(n for n in ratings.values() if n is not None)
    unreal = {n for n in sure | doubtful if not scale or not min(scale) <= n <= max(scale)}
    ratings = {line: rating for line, rating in ratings.items() if rating not in unreal}
    compared = sum(_apply(sheet, row, cells, t, ratings.get(row.line)) for row, t, cells in named)
    sheet.finish()
    personal = _of_the_person(sheet)
    for _, trial, cells in named:
        trial.extra |= {name: cells[name] for name in cells if name not in (*_KNOWN, *personal)}
    remarks = {
        f"{', '.join(personal)}: the same in every row, and left out.": personal,
        f"{others} rows are no trials, and are left out.": others,
        f"a rating of {stand_ins.listed(unreal)} counts as missing.": unreal,
        "no marker confirms that its rows are in the order shown.": not compared,
    }
    return [f"{path}: {remark}" for remark, applies in remarks.items() if applies]


def _of_the_person(sheet: Sheet) -> list[str]:
    """Return the columns that tell who sat when. A log has its whole dialog box in every row."""
    is_log = any(map(task_logs.LOG_COLUMN.search, sheet.names))
    further = (name for name in sheet.names if name and name not in _KNOWN)
    constant = (name for name in further if len(set(sheet.column(name)) - {""}) == 1)
    return [name for name in constant if is_log or _PERSONAL.search(name)]


def _answered(trial: MarkedTrial) -> bool:
    return trial.answers[0].click_s is not None


def _in_step(sheet: Sheet, trials: Sequence[MarkedTrial]) -> list[tuple[Row, MarkedTrial]]:
    """Pair the scenes with the rows that are trials, with or without those of practice."""

    def having(names: Sequence[str]) -> set[Row]:
        return {row for name in names for row in compress(sheet.rows, sheet.filled(name))}

    signs = ["image"] if "image" in sheet.names else ["present", *_ANSWER, *_scores(sheet)]
    rows, signed, practice = (
        sheet.rows,
        having(signs),
        having(task_logs.practice_loops(sheet.names)),
    )
    shown = [row for row in rows if row in signed] or rows
    real = [row for row in shown if row not in practice]
    kept = [trial for trial in trials if not trial.skipped]
    for own in (shown, real, rows):
        for scenes in (trials, kept):
            if len(own) == len(scenes):
                return list(zip(own, scenes, strict=True))
    skipping = f" ({len(kept)} without those skipped)" if len(kept) < len(trials) else ""
    unit = "rows of trials" if len(shown) < len(rows) else "rows"
    raise refusal(
        f"it has {len(shown)} {unit}, but the recording has "
        f"{len(trials)} scenes{skipping}; give each scene one row, in the order shown",
        sheet.path,
    )


def _explain_codes(sheet: Sheet, pairs: Sequence[tuple[Row, MarkedTrial]]) -> None:
    """Where a column has codes such as 1 and 2, the markers may show what they mean."""
    for name, words in (("present", PRESENT), ("vote", PRESENT), ("correct", RIGHT)):
        own = [(row, trial) for row, trial in pairs if name == "present" or _answered(trial)]
        sheet.rows = [row for row, _ in own]
        codes = list(map(code, sheet.column(name)))
        yes: list[str] = []
        if not meanings(set(codes), words).keys() >= set(codes):
            if name == "correct" and _scores(sheet):
                sheet.disregard(name)  # the key that was due, from PsychoPy's conditions
                continue
            marked = Counter(zip(codes, (_marked(trial, name) for _, trial in own), strict=True))
            yes = [c for c in answers_among(codes) if marked[c, True] > 4 * marked[c, False]]
        sheet.explain(name, words, yes=yes)
    sheet.rows = [row for row, _ in pairs]


def _marked(trial: MarkedTrial, name: str) -> bool | None:
    """Return what the markers say under this name. Of the three, any two give the third."""
    answer = trial.answers[0]
    values = {"present": trial.truth, "vote": answer.vote, "correct": answer.right}
    value = values.pop(name)
    first, second = values.values()
    return first == second if value is None and None not in (first, second) else value


def _scores(sheet: Sheet) -> list[str]:
    return [own["correct"] for own in task_logs.responders(sheet.names) if "correct" in own]


def _logged_verdict(sheet: Sheet, cells: Mapping[str, str]) -> str | None:
    """Return the row's column such as `key_resp.corr`, if it has just one."""
    filled = [name for name in _scores(sheet) if code(cells[name]) in RIGHT]
    return filled[0] if len(filled) == 1 else None


def _apply(
    sheet: Sheet, row: Row, cells: Mapping[str, str], trial: MarkedTrial, rating: float | None
) -> int:
    """Return how many of the row's values the markers had too."""
    answer = trial.answers[0]
    values: list[tuple[str, object, str, object]] = [
        ("image", trial, "name", tidy(cells.get("image", "")) or None),
        ("target", trial, "target", tidy(cells.get("target", "")) or None),
        ("present", trial, "truth", sheet.flag(row, cells, "present")),
    ]
    if _answered(trial):
        values += [
            ("vote", answer, "vote", sheet.flag(row, cells, "vote")),
            ("correct", answer, "right", sheet.flag(row, cells, "correct")),
            ("rating", answer, "rating", rating),
        ]
        alone = len(trial.answers) == 1 and sheet.flag(row, cells, "correct") is None
        if alone and (logged := _logged_verdict(sheet, cells)):
            values.append((logged, answer, "right", RIGHT[code(cells[logged])]))
    compared = 0
    for column, holder, name, value in values:
        if value is not None:
            if (marked := getattr(holder, name)) is not None:
                compared += 1
                if str(marked).lower() != str(value).lower():
                    sheet.fault(
                        row, f"{column} is {cells[column]}, unlike the markers of {trial}", column
                    )
            setattr(holder, name, value)
    trial.block = tidy(cells.get("block", "")) or trial.block
    return compared
