"""Kill a live session's processes at seeded random moments, then audit what it recorded.

    python benchmarks/kills.py --kills 100 --out DIR

Simulated people and amplifiers, two seats at 2048 Hz, over real LSL on loopback. Each victim in
turn gets SIGKILL, whatever the session is doing then, recovering included. When the command
itself has died, `resume` is run. Exits with 1 on any fault. It takes about 20 minutes.
"""

import argparse
import csv
import logging
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil
import pyxdf
import yaml

from cyborg.record.messages.results import Decision
from cyborg.record.messages.seat import Shown
from cyborg.runtime.streams.network import Network, now
from cyborg.storage.eeg import recorded_eeg
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession

VICTIMS = (
    "conductor", "decoder", "vision", "fusion", "recorder", "display-seat1", "all", "amplifiers",
    "operator", "refits",
)  # fmt: skip
SIZE = {"width_px": 480, "height_px": 360, "faces": 1}
PROTOCOL = {
    "blocks": {"practice_blocks": 0, "score_ms": 200, "end_ms": 0, "shortest_page_ms": 0},
    "trial": {"fixation_ms": 250},
    "rating": {"window_ms": 300},
    "feedback": {"show": ["group"], "duration_ms": 100},
    "decoder": {"fewest_trials": 4},
    "simulation": {"response_ms": 400, "reading_ms": 50},
}
CYBORG = (sys.executable, "-m", "cyborg")
LONGEST_S = 600


def role_of(process):
    words = process.cmdline()
    if "cyborg.runtime.role_process" in words:
        return words[words.index("cyborg.runtime.role_process") + 1]
    return "refits" if "cyborg.runtime.refit_worker" in words else "operator"


class Ordeal:
    """One session. `kills` holds each victim with its time on the session's clock."""

    def __init__(self, out, trials, **changes):
        self.out, self.kills, self._log = out, [], out.with_suffix(".log")
        draw = {"blocks": 2, "scenes_per_block": trials // 2, **SIZE}
        protocol = out.with_suffix(".yaml")
        protocol.write_text(yaml.safe_dump(PROTOCOL | {"stimuli": {"draw": draw}} | changes))
        self._deadline = time.monotonic() + LONGEST_S
        self._start("run", protocol, "--participants", "P1", "P2", "--simulate", "--out", out)

    @property
    def output(self):
        return self._log.read_text(encoding="utf-8")

    @property
    def announced(self):
        return [int(number) for number in re.findall(r"(?m)^trial (\d+) +\|", self.output)]

    def _start(self, *words):
        with self._log.open("ab") as log:
            pipes = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = subprocess.Popen([*CYBORG, *map(str, words), "--headless"], **pipes)

    def goes_on(self):
        """Resume if the command was killed. Return whether there is more to come."""
        if time.monotonic() > self._deadline:
            self.process.kill()
            raise TimeoutError(f"the session is stuck:\n{self.output}")
        if self.process.poll() not in (None, 0, 1, 2):  # the command's own statuses
            self._start("resume", self.out)
        return self.process.poll() is None

    def wait_for_trial(self):
        known = len(self.announced)
        while self.goes_on() and len(self.announced) == known:
            time.sleep(0.02)

    def kill(self, victim):
        """Return whether the victim was there to be killed."""
        with suppress(psutil.Error):
            parent = psutil.Process(self.process.pid)
            family = [parent, *parent.children(recursive=True)]
            doomed = [each for each in family if victim == "all" or role_of(each) == victim]
            shift_s = SessionFolder.open(self.out).info.clock_shift_s
            self.kills += [(victim, now() + shift_s)] * bool(doomed)
            for each in doomed:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            if parent in doomed:
                self.process.wait()
            return bool(doomed)
        return False

    def finish(self):
        while self.goes_on():
            time.sleep(0.1)


def audit(ordeal):
    """Return the faults, and what was counted."""
    folder, figures = SessionFolder.open(ordeal.out), Counter()
    record = RecordedSession(folder)
    closed = [trial.number for trial in record.closed()]
    broken = [number for number, trial in record.trials.items() if trial.broken]
    with (folder.path / "trials.tsv").open(encoding="utf-8") as file:
        rows = Counter((int(r["trial"]), r["member"]) for r in csv.DictReader(file, delimiter="\t"))
    shown = Counter((e.body.seat, e.body.trial) for e in record.envelopes if type(e.body) is Shown)
    replay = subprocess.run([*CYBORG, "replay", folder.path], capture_output=True, text=True)
    musts = {
        "the command ends well": ordeal.process.returncode == 0
        and "Traceback" not in ordeal.output,
        "the session is complete": folder.info.status == "complete" and record.complete,
        "each trial is closed or broken": sorted(closed + broken) == sorted(folder.schedule.items),
        "no announced trial is lost": set(ordeal.announced) <= set(closed),
        "no trial is doubled": set(rows.values()) == set(Counter(ordeal.announced).values()) == {1},
        "the table has every trial": {number for number, _ in rows} == set(folder.schedule.items),
        "no scene is shown twice": set(shown.values()) == {1},
        f"replay agrees {replay.stderr}": replay.returncode == 0,
    }
    faults = [must for must, holds in musts.items() if not holds]
    logging.getLogger("pyxdf").setLevel(logging.ERROR)
    for path in folder.path.rglob("*.xdf"):
        figures["files that pyxdf opened"] += bool(pyxdf.load_xdf(path)[0])
    for seat in folder.eeg_seats:
        faults += audit_eeg(folder, record, seat, ordeal.kills, figures)
    figures.update({"closed trials": len(closed), "broken trials": len(broken)})
    return faults, figures


def audit_eeg(folder, record, seat, kills, figures):
    chunks = list(recorded_eeg(folder, seat, 10))
    stamps = np.concatenate([chunk.stamps for chunk in chunks])
    times = np.concatenate([chunk.stamps + chunk.offset_s for chunk in chunks])
    marked = {(gap.last_stamp, gap.next_stamp) for gap in record.gaps if gap.seat == seat}
    windows = {
        trial.number: (trial.state.start.at, trial.state.sent[Decision, None])
        for trial in record.closed()
    }
    covered = times[0] < min(windows.values())[0] and times[-1] > max(windows.values())[1]
    last_victim = kills[-1][0] if kills else None
    if not covered and last_victim != "amplifiers":
        yield f"{seat}: the EEG does not span the closed trials"
    for index in np.flatnonzero(np.abs(np.diff(times)) > 0.03):
        begin, end = times[index : index + 2]
        figures["gaps"] += 1
        if tuple(stamps[index : index + 2]) not in marked:
            yield f"{seat}: the gap at {begin:.2f} is not marked"
        causes = ("recorder", "all", "operator", "amplifiers")
        victim, killed = min(
            (each for each in kills if each[0] in causes), key=lambda each: abs(each[1] - begin)
        )
        lost_ms = round(1e3 * (killed - begin))
        figures["most ms lost before a kill"] = max(figures["most ms lost before a kill"], lost_ms)
        if lost_ms > 1000:
            yield f"{seat}: {lost_ms} ms are lost from before the kill at {killed:.2f}"
        for number, (first, last) in windows.items():
            # An amplifier that is dead records nothing. Its trial closes, and is not decoded.
            if begin < last and end > first and victim == "amplifiers":
                figures["epochs under a dead amplifier"] += 1
            elif begin < last and end > first:
                yield f"{seat}: EEG is missing from trial {number}"


def torment(out, victims, rng, trials):
    """Take victims from the list until it or the session is at its end."""
    ordeal = Ordeal(out, trials)
    ordeal.wait_for_trial()
    while victims and ordeal.goes_on():
        # Most kills meet a running session, and some one that is still recovering.
        if rng.random() < 0.75:
            ordeal.wait_for_trial()
        time.sleep(rng.uniform(0, 3))
        if ordeal.goes_on() and ordeal.kill(victims[0]):
            victims.pop(0)
    ordeal.finish()
    return ordeal


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--trials", type=int, default=30, help="Of each session.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="Keeps the sessions.")
    arguments = parser.parse_args()
    Network()
    rng, total, failed, number = random.Random(arguments.seed), Counter(), 0, 0
    victims = list(islice(cycle(VICTIMS), arguments.kills))
    rng.shuffle(victims)
    with tempfile.TemporaryDirectory() as scratch:
        home = arguments.out or Path(scratch)
        home.mkdir(exist_ok=True)
        while victims:
            number += 1
            ordeal = torment(home / f"s{number}", victims, rng, arguments.trials)
            faults, figures = audit(ordeal)
            print(f"s{number}: {', '.join(victim for victim, _ in ordeal.kills)}: {faults or 'ok'}")
            worst = "most ms lost before a kill"
            total[worst] = max(total[worst], figures.pop(worst, 0))
            total.update(figures, kills=len(ordeal.kills), sessions=1)
            failed += bool(faults)
    print(*(f"{name}: {count}" for name, count in total.items()), sep="\n")
    print(f"sessions with a fault: {failed}")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
