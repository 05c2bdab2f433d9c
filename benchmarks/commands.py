"""Times each command on a small input and on one ten times as large: `commands.py [NAME...]`.

Every input is drawn or simulated here. Time and memory should grow no faster than the job, so
neither ratio should pass 10. With `--set SET`, `check` is also timed on that set.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import mne
import numpy as np
import yaml
from cost import Cost, cyborg

from cyborg.protocol.caps import cap_labels
from cyborg.protocol.reference import config_folder
from cyborg.stimuli.manifest import load_set

SCENES, TRIALS = 48, 48
_RATE_HZ = 256


# Each takes the factor by which the job grows. A later one may use what an earlier one wrote.


@cache
def draw(factor: int) -> Cost:
    return cyborg("stimuli", "draw", "--blocks", 2, "--scenes", 24 * factor, "--out", f"s{factor}")


def scenes(factor: int) -> list[tuple[Path, Path, bool]]:
    draw(factor)
    return [(s.image, s.target, s.present) for s in load_set(Path(f"s{factor}")).scenes]


def import_(factor: int) -> Cost:
    (folder := Path(f"authors{factor}")).mkdir()
    for number, (image, target, present) in enumerate(scenes(factor)):
        sequence, label = target.stem[-1], "_T" * present
        name = f"bg{sequence}_{number:04}{'LCR'[number % 3]}{label}.jpg"
        (folder / name).write_bytes(image.read_bytes())
        (folder / f"target_bg{sequence}.pgm").write_bytes(target.read_bytes())
    return cyborg("stimuli", "import", folder, "--out", f"imported{factor}")


def build(factor: int) -> Cost:
    rows = [f'"{image}","{target}",{present}' for image, target, present in scenes(factor)]
    Path("labels.csv").write_text("\n".join(["image,target,present", *rows]), encoding="utf-8")
    return cyborg("stimuli", "build", "labels.csv", "--out", f"built{factor}")


def check(factor: int) -> Cost:
    draw(factor)
    return cyborg("check", config_folder() / "cyborg.yaml", "--stimuli", f"s{factor}")


def vision(factor: int) -> Cost:
    draw(factor)
    return cyborg("vision", f"s{factor}", "--out", "votes.csv")


def decode(factor: int) -> Cost:
    rng, count = np.random.default_rng(0), TRIALS * factor
    info = mne.create_info(list(cap_labels("biosemi64")), _RATE_HZ, "eeg")
    volts = rng.normal(0, 1e-5, (64, (3 * count + 6) * _RATE_HZ))
    mne.io.RawArray(volts, info, verbose="error").save(f"{factor}_raw.fif", verbose="error")
    rows = [f"{3 * n + 3},0.8,{rng.random() < 0.7}" for n in range(count)]
    Path("events.csv").write_text("\n".join(["onset,response_time,correct", *rows]))
    options = "--events", "events.csv", "--train", count // 2, "--out", "decoded.csv"
    return cyborg("decode", f"{factor}_raw.fif", *options)


@cache
def simulate(factor: int) -> Cost:
    """Half of each set, since this is by far the slowest. The decoder refits after every trial."""
    draw(factor)
    blocks = {"trials": 12 * factor, "practice_blocks": 0}
    Path("p.yaml").write_text(yaml.safe_dump({"blocks": blocks, "rating": {"window_ms": 500}}))
    options = "--participants", 1, "--eeg-rate", _RATE_HZ, "--stimuli", f"s{factor}"
    return cyborg("simulate", "p.yaml", *options, "--out", f"session{factor}")


def train(factor: int) -> Cost:
    simulate(factor)
    return cyborg("train", f"session{factor}", "--out", f"model{factor}.npz")


GROWING: dict[str, tuple[Callable[[int], Cost], int, str]] = {
    "draw": (draw, SCENES, "scenes"),
    "import": (import_, SCENES, "scenes"),
    "build": (build, SCENES, "scenes"),
    "check": (check, SCENES, "scenes"),
    "vision": (vision, SCENES, "scenes"),
    "decode": (decode, TRIALS, "trials"),
    "simulate": (simulate, SCENES // 2, "trials"),
    "train": (train, SCENES // 2, "trials"),
}


def show(name: str, job: str, *costs: Cost) -> None:
    cells = []
    for field, digits in ("wall_s", 2), ("cpu_s", 2), ("peak_mb", 0):
        values = [getattr(cost, field) for cost in costs]
        ratio = f" ({values[1] / values[0]:.1f}x)" if values[1:] else ""
        cells.append(", ".join(f"{value:.{digits}f}" for value in values) + ratio)
    print(f"| `{name}` | {job} | {' | '.join(cells)} |", flush=True)


def main(names: list[str], own_set: Path | None) -> None:
    print("| Command | Input | Wall, s | CPU, s | Peak, MB |\n| --- | --- | --- | --- | --- |")
    show("--help", "", min((cyborg("--help") for _ in range(5)), key=lambda cost: cost.wall_s))
    show("init", "", cyborg("init", "study"))
    cyborg("check", "study/protocol.yaml")  # fills the cache of translated models, if it is empty
    if own_set:
        cost = cyborg("check", config_folder() / "cyborg.yaml", "--stimuli", own_set)
        show("check", f"{len(load_set(own_set).scenes)} scenes of --set", cost)
    for name in names or GROWING:
        run, size, unit = GROWING[name]
        show(name, f"{size}, {10 * size} {unit}", run(1), run(10))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Any of {', '.join(GROWING)}.")
    parser.add_argument("--set", type=lambda text: Path(text).resolve())
    given, home = parser.parse_args(), Path.cwd()
    if unknown := set(given.names) - GROWING.keys():
        parser.error(f"there is no {min(unknown)}; choose from {', '.join(GROWING)}")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        try:
            main(given.names, given.set)
        finally:
            os.chdir(home)  # Windows cannot delete the working folder
