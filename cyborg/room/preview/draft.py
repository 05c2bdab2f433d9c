"""A study's files as they now stand: their last good plan, and what is wrong with them since."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from cyborg.protocol.loading import load
from cyborg.protocol.rig import Rig
from cyborg.study.futile_plans import judge_plan
from cyborg.study.plan import Faults, Plan, open_plan
from cyborg.study.register import Register
from cyborg.util.errors import Fault, InputError
from cyborg.util.hashing import version_of

_LOOK_AGAIN_S = 1.0  # for what is not watched, such as a picture that was missing


@dataclass(frozen=True)
class ShownFault:
    """A fault, with the line of the file at which it stands."""

    fault: Fault
    line: str


class Draft:
    """`version` rises whenever there is something new to show. Drawn scenes go into `scratch`."""

    def __init__(
        self, protocol: Path, rig: Path | None, stimuli: Path | None, scratch: Path
    ) -> None:
        self.file, self._rig, self._stimuli, self._scratch = protocol, rig, stimuli, scratch
        self.plan: Plan | None = None
        self.faults: list[ShownFault] = []
        self.warnings: list[str] = []
        self.version = 0
        self._saved: dict[Path, tuple[int, ...]] = {}
        self._pictures: dict[Path, tuple[int, ...]] = {}
        self._looked_at = 0.0
        self._read(saved=True)

    def refresh(self) -> None:
        """Read the files again if one has been saved."""
        if _changed(self._saved):
            self._read(saved=True)
        elif time.monotonic() - self._looked_at > _LOOK_AGAIN_S:
            if self.faults or _changed(self._pictures):
                self._read(saved=not self.faults)
            self._looked_at = time.monotonic()

    def _read(self, saved: bool) -> None:
        """Versions are taken first, so that a save during the reading is not missed."""
        before, faults = self.faults, Faults()
        self._saved = _versions([self.file, self._rig, *self._saved])
        rig = faults.attempt(partial(load, Rig, self._rig)) if self._rig else None
        try:
            with open_plan(self.file, rig, self._stimuli, faults, drawings=self._scratch) as plan:
                self.warnings, self.faults = judge_plan(plan, self.file), []
            study = Register.beside(self.file, plan.protocol.name, "real")
            self.plan = replace(plan, began_in_format_1=study.began_in_format_1)
            votes = (self.file.parent / m.votes for m in plan.protocol.machines if m.votes)
            tables = (part.manifest for part in (plan.stimuli.parts if plan.stimuli else ()))
            self._saved = _versions([*tables, *votes]) | self._saved
            self._pictures = _versions([*plan.images.values()])
        except InputError as error:
            self.faults = [ShownFault(fault, _line_of(fault)) for fault in error.faults]
            self._saved = _versions([fault.file for fault in error.faults]) | self._saved
        self.version += saved or self.faults != before
        self._looked_at = time.monotonic()


def _versions(files: list[Path | None]) -> dict[Path, tuple[int, ...]]:
    return {file: version_of(file) for file in files if file}


def _changed(versions: dict[Path, tuple[int, ...]]) -> bool:
    return any(version_of(file) != version for file, version in versions.items())


def _line_of(fault: Fault) -> str:
    if fault.file and fault.line and fault.file.suffix.lower() in (".yaml", ".yml", ".csv"):
        with suppress(OSError, IndexError):
            return fault.file.read_text("utf-8-sig", "replace").split("\n")[fault.line - 1][:200]
    return ""
