"""What tests of several packages share."""

import csv
import os
import subprocess
import sys
import time

import numpy as np
import psutil
import yaml
from typer.testing import CliRunner

from cyborg.cli.app import app
from cyborg.decoding.preprocessing.binding import bind
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import Eeg
from cyborg.protocol.simulation import Simulation
from cyborg.record.messages.eeg import Chunk
from cyborg.simulation.amplifier import Amplifier

# A session of a few seconds: one block of drawn scenes, and nothing to wait for.
QUICK = {
    "stimuli": {
        "draw": {"blocks": 1, "scenes_per_block": 4, "width_px": 480, "height_px": 360, "faces": 1}
    },
    "blocks": {"practice_blocks": 0, "score_ms": 0, "end_ms": 0, "shortest_page_ms": 0},
    "trial": {"fixation_ms": 250},
    "rating": {"window_ms": 300},
    "machines": "none",
    "simulation": {"response_ms": 400, "reading_ms": 10},
}


# What each way of dying makes of (samples, channels), by the name that the operator reads.
DEATHS = {
    "not a number": lambda values: values * np.nan,
    "railed": lambda values: values * 0 + 262_143,
    "swinging by over 20 mV": lambda values: (
        values + 30_000 * (np.arange(len(values)) % 2)[:, None]
    ),
    "too faint for EEG": lambda values: values * 1e-6,
    "flat": lambda values: values * 0,
}


def merged(base, changes):
    both = {
        name: merged(base[name], value)
        for name, value in changes.items()
        if isinstance(value, dict) and isinstance(base.get(name), dict)
    }
    return base | changes | both


def protocol_with(**sections):
    return Protocol.model_validate(sections)


def write_yaml(path, data):
    path.write_text(yaml.safe_dump(data))
    return path


def write_protocol(folder, name="protocol.yaml", **changes):
    return write_yaml(folder / name, merged(QUICK, changes))


def read_tsv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def start(*arguments, display=None, **options):
    """Start the real command, without a screen unless it is given one."""
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    # The browser that a session opens is a program that does nothing.
    environment |= {"COLUMNS": "200", "BROWSER": "true"}
    environment |= {"DISPLAY": display} if display else {}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    command = [sys.executable, "-m", "cyborg", *map(str, arguments)]
    return subprocess.Popen(command, env=environment, text=True, **pipes | options)


def finish(process, status=0):
    try:
        output, _ = process.communicate(timeout=200)
    finally:
        process.kill()
    assert process.returncode == status, output
    assert "Traceback" not in output
    return output


def cyborg(*arguments, status=0, **options):
    return finish(start(*arguments, **options), status)


def in_process(*arguments, status=0):
    """Run a command that starts no session, without the cost of another Python."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def read_until(process, text):
    seen = ""
    while text not in seen:
        line = process.stdout.readline()
        assert line, f"the command ended before it said {text!r}:\n{seen}"
        seen += line
    return seen


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


def alive(processes):
    def lives(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if lives(process)]


def simulated_eeg(seconds, errors=(), rate_hz=2048, seed=0, eeg=None, **simulation):
    """Return a BioSemi's binding and its samples from time 100 on, with errors at these times."""
    eeg = eeg or Eeg(rate_hz=rate_hz)
    amplifier = Amplifier({"seat": eeg}, Simulation(**simulation), seed)
    amplifier.until(100)
    parts = []
    for second in range(101, 101 + seconds):
        for click in errors:
            if second - 1 <= click < second:
                amplifier.heads["seat"].erred(click)
        parts.append(amplifier.until(second))
    samples, stamps = np.vstack([p.samples for p in parts]), np.hstack([p.stamps for p in parts])
    return bind("seat", eeg, amplifier.description), Chunk("seat", samples, stamps)


def of_kind(events, kind):
    return [event for event in events if isinstance(event, kind)]
