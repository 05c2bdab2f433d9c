"""Puts measured lags into a lab's rig file, which keeps its comments and layout."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from cyborg.protocol.loading import load
from cyborg.protocol.rig import Rig
from cyborg.room.timing.yaml_editing import with_number
from cyborg.util.errors import InputError, refusal
from cyborg.util.files.drafts import write_whole


def with_lags(file: Path, seat: str, lags_ms: Mapping[str, float]) -> bytes:
    """Return the file's content with a seat's `lag_ms` set in these sections, monitor or eeg."""
    wanted, content = load(Rig, file).model_dump(), file.read_bytes()
    places = [index for index, each in enumerate(wanted["seats"]) if each["name"] == seat]
    for index in places:
        for section, lag_ms in lags_ms.items():
            content = with_number(content, ("seats", index, section, "lag_ms"), lag_ms)
            wanted["seats"][index][section]["lag_ms"] = lag_ms
    # A seat that shares this one's settings through an anchor keeps the lags that it had.
    for index, each in enumerate(wanted["seats"]):
        for section in (name for name in lags_ms if each[name]):
            now = _meaning(content, file).model_dump()["seats"][index][section]
            if now["lag_ms"] != (lag_ms := each[section]["lag_ms"]):
                content = with_number(content, ("seats", index, section, "lag_ms"), lag_ms)
    if not places or _meaning(content, file).model_dump() != wanted:
        raise refusal(
            f"the lags of {seat} cannot be put here without changing other settings, so nothing "
            "was stored; write that seat out in full, or add them yourself",
            file,
        )
    return content


def store(file: Path, content: bytes) -> None:
    """The file stays whole, readable by the same people, and behind any link that led to it."""
    if not os.access(file, os.W_OK):
        raise refusal("this is read-only, so nothing was stored; add the lags yourself", file)
    mode = file.stat().st_mode
    write_whole(file.resolve(), content)
    file.chmod(mode)


def _meaning(content: bytes, file: Path) -> Rig:
    with tempfile.TemporaryDirectory() as folder:
        (draft := Path(folder) / file.name).write_bytes(content)
        try:
            return load(Rig, draft)
        except InputError as error:
            message = f"nothing was stored, since it would not load: {error.faults[0].message}"
            raise refusal(message, file) from error
