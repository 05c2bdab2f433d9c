"""Whether the disk has room for a session, and takes a recording as quickly as it comes."""

import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import psutil

from cyborg.record.messages.eeg import StreamDescription
from cyborg.room.doctor.findings import DoctorRun, Figures, Finding, Result, in_ms
from cyborg.storage.xdf.writer import XdfWriter

BIOSEMI = StreamDescription(
    "doctor", "doctor", 2048, tuple(f"Ch{n}" for n in range(1, 74)), ("microvolts",) * 73
)
_SEAT_GB = 1.4  # for the published protocol, with its breaks
_SYNC_EVERY_S, _SYNCS = 0.5, 20
_SLOW_SYNC_S = 0.1  # the recorder syncs a file for each seat in turn


def probe(doctor_run: DoctorRun) -> Iterator[Result]:
    """Look for room on the disk, and time how fast EEG is put there."""
    free_gb = shutil.disk_usage(doctor_run.folder).free / 1e9
    yield Figures(
        values={"free_gb": round(free_gb, 1), "file_system": file_system(doctor_run.folder)}
    )
    yield judge_room(free_gb)
    if doctor_run.scratch is None:
        yield Finding(name="sync", level="untried", text="Nothing can be written in this folder.")
        return
    syncs = _sync_times(doctor_run.scratch / "doctor.xdf")
    yield Figures(values={"syncs_ms": in_ms(syncs)})
    yield judge_syncs(syncs)


def judge_room(free_gb: float) -> Finding:
    """Say whether a person's session would fit."""
    text = f"{free_gb:.1f} GB free, and a person's session takes about {_SEAT_GB} GB"
    if free_gb < _SEAT_GB:
        return Finding(name="disk", level="failed", text=f"{text}; make room, or use another disk.")
    return Finding(name="disk", level="ok", text=f"{text}.")


def judge_syncs(syncs_s: Sequence[float]) -> Finding:
    """Say whether the disk keeps up with the recorder."""
    text = (
        f"Half a second of EEG is on the disk in {np.median(syncs_s) * 1e3:.1f} ms, "
        f"and at worst {max(syncs_s) * 1e3:.1f}"
    )
    if max(syncs_s) <= _SLOW_SYNC_S:
        return Finding(name="sync", level="ok", text=f"{text}.")
    remedy = (
        "each trial waits for that, so record to an SSD in this PC, outside any folder that is "
        "shared or synchronised"
    )
    keeps_up = np.mean(syncs_s) < _SYNC_EVERY_S
    return Finding(
        name="sync", level="warning" if keeps_up else "failed", text=f"{text}; {remedy}."
    )


def file_system(folder: Path) -> str:
    """Return the kind that holds a folder, such as NTFS; empty where the system does not say."""
    mounts = psutil.disk_partitions(all=True)
    holding = [each for each in mounts if folder.resolve().is_relative_to(each.mountpoint)]
    return str(max(holding, key=lambda each: len(each.mountpoint)).fstype) if holding else ""


def _sync_times(path: Path) -> list[float]:
    """Write as the recorder does."""
    count = round(_SYNC_EVERY_S * BIOSEMI.rate_hz)
    noise = np.random.default_rng(0).normal(size=(count, len(BIOSEMI.labels))).astype(np.float32)
    file, times = XdfWriter(path, {}, 0), []
    stream = file.add_eeg_stream(BIOSEMI)
    for number in range(_SYNCS):
        began = time.perf_counter()
        file.write_samples(stream, noise, (number * count + np.arange(count)) / BIOSEMI.rate_hz)
        file.seal(number * _SYNC_EVERY_S)
        file.sync()
        times.append(time.perf_counter() - began)
    file.close(_SYNCS * _SYNC_EVERY_S)
    return times
