"""The doctor's report: one JSON file, which names no person, PC or folder."""

import getpass
import json
import os
import re
import socket
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import date
from itertools import count
from pathlib import Path
from typing import TextIO

from pydantic import JsonValue

from cyborg.room.doctor.examination import Part
from cyborg.runtime.fingerprint import software

REMOVED = "[removed]"
_NAMING_VARIABLES = (
    "USER", "USERNAME", "LOGNAME", "SUDO_USER", "COMPUTERNAME", "HOSTNAME", "USERDOMAIN",
    "USERDNSDOMAIN",
)  # fmt: skip
# A path may hold spaces and quotes, so its end is known only from what Python or cyborg put there.
_PATH = re.compile(r"\S*[/\\].*?(?=: (?![^/\\]*[/\\])|$)", re.MULTILINE)
_QUOTED = re.compile(r"""(?<!No module named )(?<!\w)(['"]).*?\1(?!\w)""")
_PLAIN = re.compile(
    r"""[(\['"]*([A-Za-z_']+|--[a-z]+|-?\d+([.-]\d+)?%?|0x[0-9a-fA-F]+)[)\]'".,;:!?]*"""
)

VERSION = 1
_NUMBERS = re.compile(r"\[\n[-+\d.e,\s]+\]")


def own_names() -> set[str]:
    """Return what this PC and its user are called."""
    names = {socket.gethostname(), *(os.environ.get(each, "") for each in _NAMING_VARIABLES)}
    with suppress(KeyError, ImportError, RuntimeError):  # an account may have no name, or no home
        names.add(getpass.getuser())
        names.add(Path.home().name)
    return names


class Scrubber:
    """Takes names, paths and addresses out of texts that cyborg did not write itself."""

    def __init__(self, names: Iterable[str]) -> None:
        words = {word for name in names for word in re.findall(r"[^\W\d_]{3,}", name)}
        longest_first = sorted(filter(None, {*names, *words}), key=len, reverse=True)
        any_name = "|".join(map(re.escape, longest_first)) or "(?!)"
        self._names = re.compile(rf"(?<![^\W\d_])({any_name})(?![^\W\d_])", re.IGNORECASE)

    def error(self, text: str) -> str:
        """Keep only plain words and numbers, since a host or a file can be called anything."""
        text = _PATH.sub(REMOVED, _QUOTED.sub(REMOVED, text))
        words = (word if _PLAIN.fullmatch(word) else REMOVED for word in text.split())
        return self._names.sub(REMOVED, " ".join(words))

    def figure(self, value: JsonValue) -> JsonValue:
        """The texts among figures are versions and drivers. One built on this PC may name it."""
        if isinstance(value, dict):
            return {name: self.figure(each) for name, each in value.items()}
        if isinstance(value, list):
            return [self.figure(each) for each in value]
        return self._names.sub(REMOVED, value) if isinstance(value, str) else value


def report_text(parts: Sequence[Part], scrubber: Scrubber) -> str:
    """Return the report as JSON."""

    def scrubbed(part: Part) -> dict[str, object]:
        findings = [
            finding.model_dump() | {"error": scrubber.error(finding.error)}
            for finding in part.findings
        ]
        return asdict(part) | {"findings": findings, "figures": scrubber.figure(part.figures)}

    report = {"version": VERSION, "cyborg": software(), "parts": [scrubbed(each) for each in parts]}
    # A list of numbers goes on one line, so that a lab can read all that it sends.
    return (
        _NUMBERS.sub(lambda found: "".join(found[0].split()), json.dumps(report, indent=2)) + "\n"
    )


def new_report(folder: Path) -> TextIO:
    """Open a file under a name that is not yet taken."""
    numbers = count(1)
    while True:
        path = folder / f"cyborg-doctor-{date.today()}-{next(numbers)}.json"
        try:
            return path.open("x", encoding="utf-8")
        except FileExistsError:
            continue
