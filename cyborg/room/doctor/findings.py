"""What a probe is given, and what it tells. A probe tries one part of the PC."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import JsonValue

from cyborg.record.messages.base import Message

Level = Literal["ok", "warning", "failed", "untried"]


class DoctorRun(Message):
    """One run of the doctor."""

    folder: Path
    """Where sessions will be stored. Nothing in it is changed."""
    scratch: Path | None
    """A new folder inside it, or None if none could be made."""
    screen: int
    deadline: float
    """The Unix time at which any probe that is left is ended."""

    @property
    def left_s(self) -> float:
        return self.deadline - time.time()


class Finding(Message):
    """The verdict on one thing that was tried."""

    name: str
    level: Level
    text: str
    """What was found, and the remedy. Only cyborg's own words and figures go here."""
    error: str = ""
    """Words from elsewhere, which may name people and places."""


class Figures(Message):
    """Raw measurements by name, for the report alone."""

    values: dict[str, JsonValue]


Result = Finding | Figures


def in_ms(seconds: Iterable[float]) -> list[JsonValue]:
    """Return durations as the report lists them."""
    return [round(1e3 * float(each), 4) for each in seconds]
