"""Made e32fd37.zip. It runs only in a checkout of that commit, whose inner names it uses.

Two simulated people on drawn scenes. Every channel of seat1 rails from trial 9 to trial 11, the
operator drops the EEG of seat2 after trial 12 while its amplifier streams on, and aborts after
trial 16 of 20. `lab.npz` is what `train` made of that session.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from cyborg.messages.bodies import Closed, Command, Drop
from cyborg.session.conduct import conduct
from cyborg.session.operator import Operator
from cyborg.session.requests import virtual_session

from cyborg.simulation.amplifier import RAILED_UV, Amplifier

PROTOCOL = """version: 1
name: stored
stimuli: {draw: {blocks: 1, scenes_per_block: 20, width_px: 480, height_px: 360, faces: 1}}
blocks: {practice_blocks: 1, practice_trials: 2, score_ms: 0, end_ms: 0}
trial: {fixation_ms: 700}
rating: {window_ms: 600}
simulation: {response_ms: 600, reading_ms: 300}
"""
SITES = ("Fp1", "Fp2", "Fz", "FCz", "Cz", "Pz", "C3", "C4")
CAP = f"rate_hz: 128, cap: custom, channels: {{{', '.join(f'{s}: {s}' for s in SITES)}}}"
RIG = "version: 1\nseats:\n" + "".join(
    f"  - {{name: seat{n}, eeg: {{source_id: amp{n}, {CAP}}}}}\n" for n in (1, 2)
)
railed, healthy = set(), Amplifier.until


def until(amplifier, now):
    chunk = healthy(amplifier, now)
    if chunk and railed & amplifier.heads.keys():
        chunk.samples[:, 1:] = RAILED_UV
    return chunk


def act(body, ledger):
    match body:
        case Closed(trial=8):
            railed.add("seat1")
        case Closed(trial=11):
            railed.clear()
        case Closed(trial=12):
            operator.say(Drop(seat="seat2", part="eeg"))
        case Closed(trial=16):
            operator.say(Command(action="abort"))


Amplifier.until, operator, home = until, Operator(act), Path("e32fd37")
home.mkdir()
(home / "protocol.yaml").write_text(PROTOCOL)
(home / "rig.yaml").write_text(RIG)
files = home / "protocol.yaml", home / "rig.yaml"
conduct(virtual_session(*files, None, 2, home / "session", 0, None), operator)
train = ["train", "session", "--out", "lab.npz"]
subprocess.run([sys.executable, "-m", "cyborg", *train], cwd=home, check=True)
(home / "session" / "uses.jsonl").unlink()  # which holds a path
shutil.make_archive("e32fd37", "zip", home)
