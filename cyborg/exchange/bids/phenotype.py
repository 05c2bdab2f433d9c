"""Forms in a dataset's folder phenotype: a table for each showing, since a person has one row."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from cyborg.exchange.bids.columns import cell
from cyborg.exchange.bids.text_files import read_tsv, write_json, write_tsv
from cyborg.protocol.forms import Question
from cyborg.storage.folder import SessionFolder
from cyborg.storage.form_rows import form_rows
from cyborg.storage.recorded import RecordedSession

_KEYS = {"session_id": "The session's folder.", "condition": "That of the block before it."}


def write_forms(
    root: Path, folder: SessionFolder, places: Mapping[str, tuple[str, str]], names: Sequence[str]
) -> None:
    """Add a session's answers to these forms. `places` has each participant's two folders."""
    tables: dict[tuple[str, str], dict[str, dict[str, object]]] = defaultdict(dict)
    for row in form_rows(folder, RecordedSession(folder, checked=False)):
        if (form := row["form"]) in names:
            subject, session = places[row["member"]]
            name = form + (f"_{session}" if session != "ses-01" else "")
            name += f"_showing-{row['showing']}" if row["showing"] > 1 else ""
            keys = {"participant_id": subject, "session_id": session, "condition": row["condition"]}
            empty = keys | dict.fromkeys(_column(item.id) for item in folder.protocol.forms[form])
            tables[form, name].setdefault(subject, empty)[_column(row["item"])] = cell(row["value"])
    for (form, name), rows in tables.items():
        path = root / "phenotype" / f"{name}.tsv"
        path.parent.mkdir(exist_ok=True)
        old = read_tsv(path) if path.exists() else []
        write_tsv(
            path, [*(row for row in old if row["participant_id"] not in rows), *rows.values()]
        )
        described = {key: {"Description": text} for key, text in _KEYS.items()}
        items = {_column(item.id): _sidecar(item) for item in folder.protocol.forms[form]}
        write_json(path.with_suffix(".json"), described | items)
        folder.note_use("a table of forms, with rows of theirs", path)


def _column(item: str) -> str:
    return f"item_{item}" if item.lower() in ("participant_id", *_KEYS) else item


def _sidecar(item: Question) -> dict[str, object]:
    levels = {str(point): label for point, label in enumerate(item.scale, start=1)}
    reverse = " It counts backwards in the form's score." if item.reverse else ""
    return {"Description": item.text + reverse} | ({"Levels": levels} if levels else {})
