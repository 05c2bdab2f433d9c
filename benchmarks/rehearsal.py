"""Times `simulate` of a whole session of three people, beside another install of cyborg.

python benchmarks/rehearsal.py [--against PYTHON] [--tiny]

PYTHON is that of the other install, such as an earlier commit's. Drawn scenes and simulated data.
A session at 2048 Hz needs 6 GB in the temporary folder.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STUDIES = {"advice": ("--template", "advice"), "default": ()}
TINY = "stimuli: {draw: {blocks: 1, scenes_per_block: 4}}\nmachines: none\n"


def seconds(python, folder, *arguments):
    began, command = time.perf_counter(), [python, "-m", "cyborg", *map(str, arguments)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - began


def compare(name, pythons, folder, rate_hz):
    options, times = ("--participants", 3, "--eeg-rate", rate_hz, "--out", "session"), []
    for python in pythons:
        times.append(seconds(python, folder, "simulate", "protocol.yaml", *options))
        shutil.rmtree(folder / "session")
    other = f"; the other {times[1]:.1f} s, {times[1] / times[0]:.2f}x" if times[1:] else ""
    print(f"{name} at {rate_hz} Hz: {times[0]:.1f} s{other}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="PYTHON")
    parser.add_argument("--tiny", action="store_true", help="Only show that this runs.")
    given = parser.parse_args()
    pythons = [sys.executable, *filter(None, [given.against])]
    with tempfile.TemporaryDirectory() as scratch:
        if given.tiny:
            Path(scratch, "protocol.yaml").write_text(TINY)
            compare("tiny", pythons, Path(scratch), 128)
        for name, options in () if given.tiny else STUDIES.items():
            seconds(sys.executable, scratch, "init", name, *options)
            for rate_hz in (128, 2048):
                compare(name, pythons, Path(scratch, name), rate_hz)


if __name__ == "__main__":
    main()
