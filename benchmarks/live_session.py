"""Run a simulated session in real time, watch its processes, then audit what it recorded.

    python benchmarks/live_session.py PROTOCOL --stimuli SET --seats 3 --out DIR

The seats are headless, and the console is open in Chromium. Exits with 1 if anything was lost or
overdue.
"""

import argparse
import shutil
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from kills import role_of
from playwright.sync_api import sync_playwright

from cyborg.record.messages.conductor import Closed
from cyborg.runtime.streams.network import now
from cyborg.storage.eeg import recorded_eeg
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from cyborg.storage.rows import trial_rows

# The simulated stamps jitter by up to 6.5 ms; losing one chunk would move them by 13.
LARGEST_JITTER_MS = 7.0


def look_on(session):
    """Keep the console open in Chromium, whose own cost is not counted, until the command ends."""
    url = next(line.split()[1] for line in session.stdout if line.startswith("Console: "))
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        page.goto(url, timeout=120_000)
        session.stdout.read()


def watch(command):
    """Return the exit status, and by role its (time, MB, CPU seconds) every two seconds."""
    pipes = {"stdout": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    session = subprocess.Popen(command, text=True, **pipes)
    onlooker = threading.Thread(target=look_on, args=(session,))
    onlooker.start()
    usage = defaultdict(list)
    while session.poll() is None:
        with suppress(psutil.Error):
            parent = psutil.Process(session.pid)
            for process in (parent, *parent.children(recursive=True)):
                cpu_s = sum(process.cpu_times()[:2])
                usage[role_of(process)].append((now(), process.memory_info().rss / 1e6, cpu_s))
        time.sleep(2)
    onlooker.join()
    return session.returncode, {role: np.array(rows) for role, rows in usage.items()}


def losses(folder, record):
    numbers = defaultdict(list)
    for envelope in record.envelopes:
        numbers[envelope.sender].append(envelope.sequence)
    messages = sum(max(each) - len(set(each)) for each in numbers.values())
    print(f"messages: {sum(map(len, numbers.values()))} recorded, {messages} missing")
    trials = len(folder.schedule.items) - len(record.closed())
    print(f"trials: {len(record.closed())} closed, {trials} missing")
    broken = 0
    for seat in folder.eeg_seats:
        stamps = np.concatenate([c.stamps for c in recorded_eeg(folder, seat, 10)])
        index = np.arange(len(stamps))
        off_ms = 1e3 * np.abs(stamps - np.polyval(np.polyfit(index, stamps, 1), index)).max()
        print(f"{seat}: {len(stamps)} samples, at most {off_ms:.2f} ms from a steady rate")
        broken += off_ms > LARGEST_JITTER_MS
    return messages + trials + broken + len(record.gaps) + (not record.complete)


def lateness(folder, record):
    rows = list(trial_rows(folder, record, record.closed()))
    for name, kind, column in (
        ("epoch's end to confidence", "person", "latency_ms"),
        ("scene's onset to machine vote", "machine", "latency_ms"),
        ("scene on screen", "person", "scene_ms"),
    ):
        values = [r[column] for r in rows if r["kind"] == kind and r[column] is not None]
        if values:
            figures = "median {:.1f}, p99 {:.1f}, most {:.1f}"
            print(f"{name}, ms: " + figures.format(*np.percentile(values, [50, 99, 100])))
    late = sum(bool(row["late"]) or row["status"] in ("no_eeg", "no_response") for row in rows)
    print(f"overdue or missing inputs: {late} in {len(rows)} rows")
    return late


def resources(folder, record, usage):
    blocks = [block for block in folder.schedule.blocks if not block.practice]
    begin = record.trials[min(record.trials)].start.at
    ends = [record.trials[max(block.trials)].sent[Closed, None] for block in blocks]
    print(f"\n| role | MB after each of {len(ends)} blocks | % of a core |\n| --- | --- | --- |")
    total = np.zeros(len(ends) + 1)
    for role, rows in sorted(usage.items()):
        rows = rows[(begin <= rows[:, 0]) & (rows[:, 0] <= ends[-1])]
        memory = np.interp(ends, rows[:, 0], rows[:, 1])
        cpu = 100 * (rows[-1, 2] - rows[0, 2]) / (rows[-1, 0] - rows[0, 0])
        total += (*memory, cpu) if role != "amplifiers" else 0
        print(f"| {role} | {' '.join(f'{mb:.0f}' for mb in memory)} | {cpu:.1f} |")
    memory = " ".join(f"{mb:.0f}" for mb in total[:-1])
    print(f"| all but the simulated amplifiers | {memory} | {total[-1]:.1f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("protocol")
    parser.add_argument("--seats", type=int, default=3)
    parser.add_argument("--out", type=Path, required=True)
    arguments, passed_on = parser.parse_known_args()
    codes = [f"sim{number:02}" for number in range(1, arguments.seats + 1)]
    command = [
        sys.executable,
        "-m",
        "cyborg",
        "run",
        arguments.protocol,
        "--simulate",
        "--headless",
    ]
    command += passed_on
    began = now()
    status, usage = watch([*command, "--out", str(arguments.out), "--participants", *codes])
    if status:
        return status
    print(f"{arguments.seats} seats, {(now() - began) / 60:.1f} minutes, simulated data")
    folder = SessionFolder.open(arguments.out)
    record = RecordedSession(folder)
    faults = losses(folder, record) + lateness(folder, record)
    resources(folder, record, usage)
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
