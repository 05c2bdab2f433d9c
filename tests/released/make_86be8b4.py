"""Made 86be8b4.zip, in a checkout of that commit.

A study under way: its preregistered plan, its register, and one session of two simulated people
on drawn scenes. The deadline is so short that some answers for the pair are missed.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image

PROTOCOL = """name: stored
stimuli: {folder: stimuli}
blocks: {practice_blocks: 0, score_ms: 0, end_ms: 0}
trial:
  steps: [{fixation: {ms: [300, 400]}}, scene, answer, rating, {advice: {ms: 100}}, answer]
rating: {window_ms: 600}
conditions:
  - {name: informed, texts: {preview: Look closely.}}
  - name: alone
    steps: [{fixation: {ms: [300, 400]}}, scene, answer, rating, {advice: {from: none}}, answer]
  - {name: joint, steps: [fixation, scene, answer, {answer: {by: one}}], response_deadline_ms: 700}
machines: none
simulation: {response_ms: 700, reading_ms: 300}
analysis:
  primary: {outcome: accuracy, of: bayes, contrast: [informed, alone]}
  exclude: {fastest_ms: 200}
"""
SITES = ("Fp1", "Fp2", "Fz", "FCz", "Cz", "Pz", "T7", "T8")
CAP = f"rate_hz: 128, cap: custom, channels: {{{', '.join(f'{s}: {s}' for s in SITES)}}}"
RIG = f"seats:\n  - {{name: seat1, eeg: {{{CAP}}}}}\n  - {{name: seat2, eeg: none}}\n"
HOME = Path("86be8b4")


def cyborg(line):
    command = [sys.executable, "-m", "cyborg", *line.split()]
    return subprocess.run(command, cwd=HOME, check=True, stdout=subprocess.PIPE).stdout


HOME.mkdir()
(HOME / "protocol.yaml").write_text(PROTOCOL)
(HOME / "rig.yaml").write_text(RIG)
cyborg("stimuli draw --out stimuli --blocks 3 --scenes 8")
for file in HOME.glob("stimuli/images/*"):
    Image.open(file).reduce(8).save(file)
(HOME / "plan.txt").write_bytes(cyborg("check protocol.yaml --plan"))
cyborg(
    "run protocol.yaml --rig rig.yaml --participants P01 P02 --simulate --headless "
    "--out sessions/session"
)
cyborg("train sessions/session --out lab.npz")
shutil.rmtree(HOME / "sessions/session/logs")  # these two hold paths
(HOME / "sessions/session/uses.jsonl").unlink()
shutil.make_archive(HOME.name, "zip", HOME)
