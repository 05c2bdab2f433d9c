"""What has been made of people's data, so that `withdraw` can list it."""

import json
from contextlib import suppress
from pathlib import Path

from cyborg.util.files.private import private

USES_FILE = "uses.jsonl"


def uses_of_model(model: Path) -> Path:
    """Return the file that lists what was made with a model."""
    return model.with_suffix(f".{USES_FILE}")


def note_use(uses: Path, what: str, place: Path) -> None:
    """Add to a list of uses what was made and where it went, if the list can be written."""
    line = json.dumps({"version": 1, "what": what, "place": str(place.resolve())})
    with suppress(OSError), private(uses, "ab") as file:  # its folder may be read-only
        file.write(line.encode() + b"\n")


def read_uses(uses: Path) -> list[tuple[str, str]]:
    """Return what was made and where it went, and in turn what was made of any model among that."""
    lines = map(json.loads, uses.read_bytes().splitlines() if uses.is_file() else [])
    found = list(dict.fromkeys((use["what"], use["place"]) for use in lines))
    return found + [use for _, place in found for use in read_uses(uses_of_model(Path(place)))]
