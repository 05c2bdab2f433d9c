"""Forms in a dataset's folder phenotype: a table for each, with a row for each showing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from cyborg.exchange.bids.columns import cell
from cyborg.exchange.bids.text_files import read_tsv, write_json, write_tsv
from cyborg.protocol.forms import Question
from cyborg.storage.folder import SessionFolder
from cyborg.storage.form_rows import form_rows
from cyborg.storage.recorded import RecordedSession

_KEYS = {
    "session_id": "The session's folder.",
    "showing": "Which showing of the form in that session.",
    "condition": "That of the block before it.",
}


def write_forms(
    root: Path, folder: SessionFolder, places: Mapping[str, tuple[str, str]], names: Sequence[str]
) -> None:
    """Add a session's answers to these forms. `places` has each participant's two folders."""
    showings: dict[tuple[str, str, int], dict[str, object]] = defaultdict(dict)
    for row in form_rows(folder, RecordedSession(folder, checked=False)):
        cells = showings[row["form"], row["member"], row["showing"]]
        cells |= {"condition": row["condition"], _column(row["item"]): cell(row["value"])}
    for name in (name for name in names if name in folder.protocol.forms):
        path, items = root / "phenotype" / f"{name}.tsv", folder.protocol.forms[name]
        empty = dict.fromkeys(("participant_id", *_KEYS, *(_column(item.id) for item in items)))
        new = [
            empty | dict(zip(empty, (*places[member], showing), strict=False)) | cells
            for (form, member, showing), cells in showings.items()
            if form == name
        ]
        old = read_tsv(path) if path.exists() else []
        kept = [r for r in old if (r["participant_id"], r["session_id"]) not in places.values()]
        if new:
            path.parent.mkdir(exist_ok=True)
            write_tsv(path, [*kept, *new])
            described = {key: {"Description": text} for key, text in _KEYS.items()}
            write_json(
                path.with_suffix(".json"), described | {_column(i.id): _sidecar(i) for i in items}
            )
            folder.note_use("a table of forms, with rows of theirs", path)


def _column(item: str) -> str:
    return f"item_{item}" if item.lower() in ("participant_id", *_KEYS) else item


def _sidecar(item: Question) -> dict[str, object]:
    levels = {str(point): label for point, label in enumerate(item.scale, start=1)}
    reverse = " It counts backwards in the form's score." if item.reverse else ""
    return {"Description": item.text + reverse} | ({"Levels": levels} if levels else {})
