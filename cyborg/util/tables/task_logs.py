"""The logs of PsychoPy and E-Prime, whose columns are named `component.measure`."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cyborg.util.errors import refusal
from cyborg.util.tables.csv_rows import Row
from cyborg.util.tables.sheet import Sheet
from cyborg.util.tables.stand_ins import MISSING

LOG_COLUMN = re.compile(r".\.(rt|time|corr|acc|keys|resp|started|onsettime|thisn)$", re.IGNORECASE)
_PRACTICE_LOOP = re.compile(r"(prac|practi[cs]e)_?(trials?|loop|block)?_?\d*\.thisn", re.IGNORECASE)
_FIRST_ITEM = re.compile(r"\[\s*(?:np\.\w+\()?u?(?:'([^']*)'|\"([^\"]*)\"|([^,\])]*)).*")
_COPY = re.compile(r"_\d+\.")  # Builder calls the copy of `image` `image_2`
_MEASURES = {
    "correct": ("corr", "acc"),
    "vote": ("keys", "resp", "buttons", "clicked_name", "leftbutton", "response"),
    "response_start": ("started", "onsettime"),
}


def open_log(path: Path, known: Sequence[str], max_rows: int, max_mb: float) -> Sheet:
    """Return a task program's table. Of a list such as `['left', 'up']`, the first counts."""
    if path.is_file():
        with path.open("rb") as file:
            if b"*** Header Start" in file.read(64).replace(b"\0", b""):
                raise refusal(
                    "this is E-Prime's raw log, which is no table; open the .edat file beside it "
                    "in E-DataAid, and export it for Excel with Unicode unticked",
                    path,
                )
    sheet = Sheet(path, known, max_rows=max_rows, max_mb=max_mb, like=LOG_COLUMN)
    sheet.finish()
    sheet.rows = [Row(row.line, tuple(map(_first_item, row.cells))) for row in sheet.rows]
    return sheet


def join_routines(sheet: Sheet, response_time: str | None = None) -> dict[str, str]:
    """Return the columns of the keyboard or mouse that takes the task's answers, by role.

    Only the rows of its routine stay in the sheet. Those of the routine's copies, as for later
    blocks, are moved into the same columns. `response_time` names the responder, if it is known.
    """
    found = _answering(sheet, response_time)
    if not found:
        return {}
    places = {name: place for place, name in enumerate(sheet.names)}
    copies = [(places.get(_COPY.sub(".", name), n), n) for name, n in places.items()]
    for own in found[1:]:
        copies += [(places[found[0][role]], places[own[role]]) for role in own.keys() & found[0]]
    wanted, rows = [places[name] for name in found[0].values()], []
    for row in sheet.rows:
        cells = [*row.cells, *[""] * (len(sheet.names) - len(row.cells))]
        for original, copy in copies if found[1:] else ():
            cells[original] = cells[original] or cells[copy]
        if any(cells[place] for place in wanted):
            rows.append(Row(row.line, tuple(cells)))
    sheet.rows = rows
    return found[0]


def responders(names: Sequence[str]) -> list[dict[str, str]]:
    """Return the columns of each keyboard, mouse or button box, by role."""
    by_lower, found = {name.lower(): name for name in names}, []
    for lower, name in by_lower.items():
        component, _, measure = lower.rpartition(".")
        # PsychoPy repeats `key_resp.rt` as `trials.key_resp.rt`.
        repeat = "." in component and lower.partition(".")[2] in by_lower
        if component and measure in ("rt", "time") and not repeat:
            stems = component, component.rpartition(".")[2]
            columns = {"response_time": name}
            for role, measures in _MEASURES.items():
                own = (by_lower.get(f"{stem}.{each}") for stem in stems for each in measures)
                if column := next(filter(None, own), None):
                    columns[role] = column
            found.append(columns)
    return found


def _answering(sheet: Sheet, response_time: str | None) -> list[dict[str, str]]:
    """Return those that take the task's answers: not a rating, nor a key that turns a page."""
    found = [
        own for own in responders(sheet.names) if response_time in (None, own["response_time"])
    ]
    found = [own for own in found if "correct" in own] or found
    filled = {own["response_time"]: sheet.filled(own["response_time"]) for own in found}
    counts = {name: rows.sum() for name, rows in filled.items()}
    least = max(counts.values(), default=0) / (10 if found and "correct" in found[0] else 2)
    names = [name for name in counts if counts[name] >= least]
    if np.any(sum(filled[name].astype(int) for name in names) > 1):
        raise sheet.refusal(
            f"{' and '.join(names)} answer in the same rows; name the decision's, as in "
            f"--column response_time={names[0]}"
        )
    return [own for own in found if own["response_time"] in names]


def is_start(name: str) -> bool:
    """Return whether the column holds times on the task program's own clock."""
    return name.lower().endswith((".started", ".onsettime"))


def practice_loops(names: Sequence[str]) -> list[str]:
    """Return the counters of loops that bear a usual name for practice."""
    return list(filter(_PRACTICE_LOOP.fullmatch, names))


def _first_item(cell: str) -> str:
    listed = _FIRST_ITEM.fullmatch(cell) if cell.lower() not in MISSING else None
    return (listed[1] or listed[2] or listed[3] or "").strip() if listed else cell
