"""A session's tables, which can always be rebuilt from its recordings."""

import csv
import io
from pathlib import Path

from cyborg.storage.advice_rows import advice_columns, advice_rows, gives_advice
from cyborg.storage.folder import SessionFolder
from cyborg.storage.form_rows import FORM_COLUMNS, form_rows
from cyborg.storage.recorded import RecordedSession
from cyborg.storage.rows import all_trial_rows, decision_columns, decision_rows, trial_columns
from cyborg.util.errors import Fault
from cyborg.util.files.drafts import spare, write_beside
from cyborg.util.tables.csv_rows import as_text


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, float):
        return repr(round(value, 7))
    return "" if value is None else as_text(str(value))


def _tables(folder: SessionFolder, record: RecordedSession) -> dict[Path, list[list[str]]]:
    """Practice has a table of its own, so that it cannot slip into a result."""
    contents = {
        "trials.tsv": (trial_columns(folder), all_trial_rows(folder, record, practice=False)),
        "decisions.tsv": (
            decision_columns(folder),
            list(decision_rows(folder, record)),
        ),
        "practice.tsv": (trial_columns(folder), all_trial_rows(folder, record, practice=True)),
    }
    if gives_advice(folder):
        contents["advice.tsv"] = (advice_columns(folder), list(advice_rows(folder, record)))
    if any(part.form for part in folder.protocol.session):
        contents["forms.tsv"] = (FORM_COLUMNS, list(form_rows(folder, record)))
    return {
        folder.path / name: [
            [_cell(value) for value in values]
            for values in (rows[0] if rows else columns, *(row.values() for row in rows))
        ]
        for name, (columns, rows) in contents.items()
    }


def rebuild(folder: SessionFolder, record: RecordedSession, replace: bool = False) -> list[Path]:
    """Write the tables that are not there yet, or all of them, and return where they went."""
    written = []
    for path, rows in _tables(folder, record).items():
        if replace or not path.exists():
            text = io.StringIO()
            csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
            written.append(write_beside(path, text.getvalue().encode()))
    return written


def differences(folder: SessionFolder, record: RecordedSession) -> list[Fault]:
    """Return the first line of each table that no longer says what the recordings do."""
    faults = []
    for path, expected in _tables(folder, record).items():
        path = newer if (newer := spare(path)).exists() else path
        if not path.exists():
            continue
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            found = list(csv.reader(file, delimiter="\t"))
        if found != expected:
            pairs = enumerate(zip([*found, None], [*expected, None], strict=False), start=1)
            line = next(number for number, (one, other) in pairs if one != other)
            message = "this differs from the recordings; move the table away to have it rebuilt"
            faults.append(Fault(message, path, line))
    return faults
