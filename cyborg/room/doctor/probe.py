"""One probe's process: python -m cyborg.room.doctor.probe MODULE RESULTS PARENT_PID DOCTOR_RUN.

Each result is a line of JSON in the file RESULTS, written at once, so that a crash loses none.
"""

import os
import sys
import threading
import traceback
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from cyborg.room.doctor.findings import DoctorRun, Figures, Finding, Result
from cyborg.runtime.processes import follow_parent
from cyborg.util.errors import InputError


def _results(module: str, doctor_run: DoctorRun) -> Iterator[Result]:
    name = module.rpartition(".")[2]
    try:
        yield from import_module(module).probe(doctor_run)
    except InputError as error:
        yield Finding(name=name, level="failed", text="cyborg refuses this PC.", error=str(error))
    except Exception as error:  # whatever it is, it is what the doctor is there to find
        frames = traceback.walk_tb(error.__traceback__)
        places = (f"{frame.f_globals.get('__name__')}:{line}" for frame, line in frames)
        yield Figures(values={"raised_at": list(places)})
        text = "An error stopped this part; install cyborg again, and send the report if it stays."
        yield Finding(
            name=name, level="failed", text=text, error=f"{type(error).__name__}: {error}"
        )


def main(module: str, results: str, parent: str, doctor_run: str) -> None:
    """Run one probe, and write each of its results as it comes."""
    follow_parent(int(parent), threading.Event())
    with Path(results).open("a", encoding="utf-8") as file:
        for result in _results(module, DoctorRun.model_validate_json(doctor_run)):
            print(result.model_dump_json(), file=file, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
    os._exit(0)  # the teardown of liblsl or of a graphics driver can take seconds
