"""Runs the probes, each in a process of its own, so that one may crash or hang."""

import os
import secrets
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import JsonValue, TypeAdapter

from cyborg.room.doctor.findings import DoctorRun, Figures, Finding, Result
from cyborg.runtime.processes import spawn, stop

# Each probe's module, with the seconds of a minute for which it has the PC to itself. One that
# takes longer goes on beside the next. The window comes last, since it waits for a person.
PROBES = {
    "cyborg.room.doctor.system": 3.0,
    "cyborg.room.doctor.clock": 4.0,
    "cyborg.room.doctor.disk": 3.0,
    "cyborg.room.doctor.permissions": 2.0,
    "cyborg.room.doctor.lsl": 5.0,
    "cyborg.room.doctor.models": 8.0,
    "cyborg.room.doctor.window": 0.0,
}
MINUTE_S = 60.0
_LAST_S = 8.0  # to start up, and to end a probe that resists
_LOOK_EVERY_S = 0.1
_RESULT: TypeAdapter[Result] = TypeAdapter(Result)


@dataclass
class Part:
    """All that came of one probe."""

    name: str
    began_s: float
    """After the first probe's start. It shows which probes ran side by side."""
    took_s: float | None = None
    """None if it had to be ended."""
    findings: list[Finding] = field(default_factory=list)
    figures: dict[str, JsonValue] = field(default_factory=dict)


class _Running:
    def __init__(self, module: str, doctor_run: DoctorRun, notes: Path, began_s: float) -> None:
        self.part = Part(module.rpartition(".")[2], round(began_s, 1))
        self._results, self._log = (notes / f"{module}.{end}" for end in ("jsonl", "log"))
        self._results.touch()
        self._read, self._began = 0, time.monotonic()
        self.over = False
        arguments = (module, str(self._results), str(os.getpid()), doctor_run.model_dump_json())
        with self._log.open("wb") as log:
            pipes = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = spawn("cyborg.room.doctor.probe", *arguments, **pipes)

    def news(self, overdue: bool) -> Iterator[Finding]:
        """Yield what it has found since the last call, and how it ended if that was badly."""
        status = self.process.poll()
        lines = self._results.read_bytes().split(b"\n")[self._read : -1]
        self._read += len(lines)
        for result in map(_RESULT.validate_json, lines):
            if isinstance(result, Figures):
                self.part.figures |= result.values
            else:
                yield result
        self.over = overdue or status is not None
        if status is not None:
            self.part.took_s = round(time.monotonic() - self._began, 1)
        if status:
            said = self._log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
            text = (
                f"This part crashed with status {status}; install cyborg again, update the PC's "
                "drivers, and send the report if it stays."
            )
            yield Finding(name=self.part.name, level="failed", text=text, error="".join(said[-1:]))
        elif status is None and overdue:
            text = (
                "This part did not end in time. A first start can be slow, as under a virus "
                "scanner: close other programs, try again with more --seconds, and send the report "
                "if it stays."
            )
            yield Finding(name=self.part.name, level="failed", text=text)


def examine(
    folder: Path,
    screen: int,
    tell: Callable[[Finding], None],
    probes: Mapping[str, float] = PROBES,
    seconds: float = MINUTE_S,
) -> list[Part]:
    """Try this PC, with `folder` as the place for sessions, and `tell` each finding as it comes."""
    running: list[_Running] = []
    began, limit_s = time.monotonic(), seconds - _LAST_S

    def follow(done: Callable[[], bool]) -> None:
        while not done():
            time.sleep(_LOOK_EVERY_S)
            for each in (each for each in running if not each.over):
                for finding in each.news(overdue=time.monotonic() > began + limit_s):
                    each.part.findings.append(finding)
                    tell(finding)

    with ExitStack() as stack:
        notes, scratch = _new_folder(stack, None), None
        with suppress(OSError):  # which the probe of permissions reports
            scratch = _new_folder(stack, folder)
        stack.callback(lambda: stop([each.process for each in running]))
        doctor_run = DoctorRun(
            folder=folder, scratch=scratch, screen=screen, deadline=time.time() + limit_s
        )
        for module, turn_s in probes.items():
            running.append(_Running(module, doctor_run, notes, time.monotonic() - began))
            turn_ends = time.monotonic() + turn_s * seconds / MINUTE_S
            follow(lambda: running[-1].over or time.monotonic() > turn_ends)  # noqa: B023
        follow(lambda: all(each.over for each in running))
    return [each.part for each in running]


def _new_folder(stack: ExitStack, parent: Path | None) -> Path:
    """Not by tempfile, which on Windows tries names for hours in a folder that is barred."""
    path = (parent or Path(tempfile.gettempdir())) / f".cyborg-doctor-{secrets.token_hex(4)}"
    path.mkdir(mode=0o700)
    stack.callback(shutil.rmtree, path, ignore_errors=True)
    return path
