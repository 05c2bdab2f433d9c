"""What this PC is, and which libraries it has."""

import platform
import re
from collections.abc import Iterator
from importlib.metadata import distributions, requires

import psutil
from pydantic import JsonValue

from cyborg.room.doctor.findings import DoctorRun, Figures, Finding, Result

_FEWEST_CORES, _LEAST_MEMORY_GB = 2, 2.0  # what a room of ten seats was measured to need


def probe(doctor_run: DoctorRun) -> Iterator[Result]:
    """List the PC's cores, memory and libraries, and say whether they will do."""
    cores, memory = psutil.cpu_count() or 1, psutil.virtual_memory()
    battery, free_gb = psutil.sensors_battery(), memory.available / 1e9
    unplugged = battery is not None and battery.power_plugged is False
    yield Figures(
        values={
            "platform": platform.platform(),
            "processor": platform.processor() or platform.machine(),
            "cores": cores,
            "memory_gb": round(memory.total / 1e9, 1),
            "free_memory_gb": round(free_gb, 1),
            "on_battery": unplugged,
            "python": platform.python_version(),
            "libraries": _libraries(),
        }
    )
    text = f"{platform.system()}, with {cores} cores and {free_gb:.1f} GB of memory free"
    if cores < _FEWEST_CORES or free_gb < _LEAST_MEMORY_GB:
        remedy = (
            f"a session wants {_FEWEST_CORES} cores and {_LEAST_MEMORY_GB:g} GB, so close other "
            "programs or use another PC"
        )
        yield Finding(name="system", level="warning", text=f"{text}; {remedy}.")
    else:
        yield Finding(name="system", level="ok", text=f"{text}.")
    if unplugged:
        text = "This PC runs on its battery, which slows it; plug it in."
        yield Finding(name="power", level="warning", text=text)


def _libraries() -> dict[str, JsonValue]:
    """Only those that cyborg asks for: a lab's own package may bear its name."""

    def plain(name: str) -> str:
        return re.split(r"[^\w.-]", name)[0].lower().replace("_", "-")

    installed = {plain(each.name or ""): each.version for each in distributions()}
    wanted = {*map(plain, requires("cyborg-groups") or ()), "pyglet"}
    return {name: installed.get(name) for name in sorted(wanted)}
