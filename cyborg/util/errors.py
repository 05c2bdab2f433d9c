"""Errors that a user can mend. The command line prints them without a traceback."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Fault:
    """One thing that is wrong with the input: what was found and what to do about it."""

    message: str
    file: Path | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        return f"{place}: {self.message}" if place else self.message


class InputError(Exception):
    """Bad input, with every fault that was found. Commands exit with status 2."""

    def __init__(self, *faults: Fault) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))


def refusal(message: str, file: Path | None = None, line: int | None = None) -> InputError:
    """Return the error for a single fault."""
    return InputError(Fault(message, file, line))
