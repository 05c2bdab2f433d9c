"""The doctor's report: one JSON file, which names no person, PC or folder."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from datetime import date
from itertools import count
from pathlib import Path
from typing import TextIO

from cyborg.room.doctor.examination import Part
from cyborg.room.doctor.privacy import Scrubber
from cyborg.runtime.fingerprint import software

VERSION = 1
_NUMBERS = re.compile(r"\[\n[-+\d.e,\s]+\]")


def report_text(parts: Sequence[Part], scrubber: Scrubber) -> str:
    def scrubbed(part: Part) -> dict[str, object]:
        findings = [
            each.model_dump() | {"error": scrubber.error(each.error)} for each in part.findings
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
