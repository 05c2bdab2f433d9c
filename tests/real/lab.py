"""A lab for real mode: X screens with a refresh, amplifiers, people, and the unchanged command."""

import json
import os
import random
import secrets
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path

from tests.real.makers import MAKERS
from tests.support import write_yaml

HERE = Path(__file__).parent
MONITOR = {"width_cm": 28, "distance_cm": 80}  # on which a scene fills most of a small screen
LEFT, MIDDLE, RIGHT, WHEEL_UP = "1234"


@dataclass(frozen=True)
class Lit:
    """A scene as the stand-in showed it."""

    onset_s: float
    frames: int


class Desk:
    """An X screen, its mouse, and what the stand-in has lit on it."""

    def __init__(self, display, folder, hz):
        self.display, self._hz = display, hz
        self._log = folder / f"lit{display[1:]}.txt"
        self._log.touch()

    def do(self, *words):
        environment = os.environ | {"DISPLAY": self.display}
        command = ["xdotool", *map(str, words)]
        return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True).stdout

    def frames(self, last_bytes=None):
        """Return the refresh and the kind of each frame."""
        with self._log.open("rb") as file:
            file.seek(max(0, self._log.stat().st_size - last_bytes) if last_bytes else 0)
            lines = file.read().decode().split("\n")[bool(last_bytes) : -1]
        return [(int(refresh), kind) for refresh, kind in map(str.split, lines)]

    def scenes(self):
        changes = [next(same) for _, same in groupby(self.frames(), lambda frame: frame[1])]
        return [
            Lit(first / self._hz, after - first)
            for (first, kind), (after, _) in pairwise(changes)
            if kind == "scene"
        ]

    def lit_near(self, onsets_s):
        """Return the scene that lit up nearest to each time."""
        scenes = self.scenes()
        return [min(scenes, key=lambda lit: abs(lit.onset_s - each)) for each in onsets_s]


class Run:
    """A command with its input open, and all that it has printed."""

    def __init__(self, process):
        self.process, self.lines = process, []
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def output(self):
        return "".join(self.lines)

    def says(self, text, within_s=200):
        deadline = time.monotonic() + within_s
        while text not in self.output and self._reader.is_alive() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert text in self.output, f"it never said {text!r}:\n{self.output}"

    def type(self, line):
        self.process.stdin.write(f"{line}\n")
        self.process.stdin.flush()

    def start(self):
        self.says("The checks have passed")
        self.type("s")

    def ends(self, status=0, within_s=120):
        self._reader.join(within_s)
        assert not self._reader.is_alive(), f"it did not end:\n{self.output}"
        assert self.process.wait() == status and "Traceback" not in self.output, self.output
        return self.output

    def _read(self):
        for line in self.process.stdout:
            self.lines.append(line)


class Lab(ExitStack):
    """Ends all that it started. `refresh` are the settings of the stand-in in driver/."""

    def __init__(self, folder, **refresh):
        super().__init__()
        self.folder, self.refresh, self._senders = folder, refresh, {}

    def desk(self, width=320, height=240):
        options = "-displayfd", "1", "-nolisten", "tcp", "-noreset"
        server = self._start("Xvfb", "-screen", "0", f"{width}x{height}x24", *options)
        return Desk(f":{server.stdout.readline().strip()}", self.folder, self.refresh["hz"])

    def amplifier(self, maker="biosemi", *file):
        """Return its settings for a rig. `mishap` takes the same source_id."""
        source_id = secrets.token_hex(4)
        command = sys.executable, HERE / "sender.py", maker, source_id, *file
        self._senders[source_id] = self._start(*command)
        return {"source_id": source_id, "rate_hz": MAKERS[maker].rate_hz}

    def mishap(self, amplifier, *lines):
        print(*lines, sep="\n", file=self._senders[amplifier["source_id"]].stdin, flush=True)

    def stand_ins(self, eegs):
        """Write rig.yaml with a seat for each of these amplifiers, and let a stand-in take it."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            rig = {"operator": "127.0.0.1", "port": free.getsockname()[1]}
        rig["seats"] = [
            {"name": name, "host": "127.0.0.1", "monitor": {"x_display": f":{n}"}, "eeg": eeg}
            for n, (name, eeg) in enumerate(eegs.items(), 900)  # which no window will open
        ]
        write_yaml(self.folder / "rig.yaml", rig)
        for name in eegs:
            self.cyborg("seat", name, "--rig", "rig.yaml", "--simulate", "--headless")

    def person(self, desk, buttons=(LEFT,), notches=(3,), think_s=0.1):
        """Seat someone who answers and rates each scene. The middle button turns their pages."""
        gone, rng = threading.Event(), random.Random(desk.display)

        def answer():
            while not gone.wait(0.1):
                kinds = [kind for _, kind in desk.frames(100)]
                if kinds[-2:] == ["scene", "page"]:
                    gone.wait(think_s * rng.uniform(1, 2))
                    turns = ["click", "--delay", 0, WHEEL_UP] * rng.choice(notches)
                    desk.do("click", "--delay", 0, rng.choice(buttons), *turns)
                    gone.wait(0.8)
                elif kinds[-1:] == ["page"]:
                    desk.do("click", MIDDLE)
                    gone.wait(0.5)

        self._in_background(answer, gone)

    def presser(self, desk, *words):
        """Seat someone who does the same five times a second, whatever the screen shows."""
        gone = threading.Event()

        def press():
            while not gone.wait(0.2):
                desk.do(*words)

        self._in_background(press, gone)

    def _in_background(self, act, gone):
        (thread := threading.Thread(target=act, daemon=True)).start()
        self.callback(thread.join)
        self.callback(gone.set)

    def cyborg(self, *arguments, desk=None):
        """Start the command, with the operator at `desk`."""
        environment = os.environ | {"BROWSER": "true", "COLUMNS": "200"}
        environment |= (
            {}
            if desk is None
            else {
                "DISPLAY": desk.display,
                "PYTHONPATH": str(HERE / "driver"),
                "STAND_IN": json.dumps(self.refresh | {"folder": str(self.folder)}),
                "LP_NUM_THREADS": "0",  # a software renderer's threads would wait for a free core
            }
        )
        command = sys.executable, "-m", "cyborg", *arguments
        return Run(self._start(*command, env=environment, stderr=subprocess.STDOUT))

    def _start(self, *command, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = subprocess.Popen(list(map(str, command)), cwd=self.folder, **pipes | options)
        self.callback(_end, process)
        return process


def _end(process):
    process.terminate()
    try:
        process.wait(30)
    finally:
        process.kill()
        process.stdin.close()
