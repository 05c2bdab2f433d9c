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

from cyborg.protocol.reference import config_folder
from cyborg.protocol.rig import cap_labels
from cyborg.stimuli.manifest import load_set

SIZES, TINY = (48, 480), (24,)
_RATE_HZ = 256


# Each takes the job's size in scenes or trials. A later one may use what an earlier one wrote.


@cache
def draw(count: int) -> Cost:
    return cyborg("stimuli", "draw", "--blocks", 2, "--scenes", count // 2, "--out", f"s{count}")


def scenes(count: int) -> list[tuple[Path, Path, bool]]:
    draw(count)
    return [(s.image, s.target, s.present) for s in load_set(Path(f"s{count}")).scenes]


def import_(count: int) -> Cost:
    (folder := Path(f"authors{count}")).mkdir()
    for number, (image, target, present) in enumerate(scenes(count)):
        sequence, label = target.stem[-1], "_T" * present
        name = f"bg{sequence}_{number:04}{'LCR'[number % 3]}{label}.jpg"
        (folder / name).write_bytes(image.read_bytes())
        (folder / f"target_bg{sequence}.pgm").write_bytes(target.read_bytes())
    return cyborg("stimuli", "import", folder, "--out", f"imported{count}")


def build(count: int) -> Cost:
    rows = [f'"{image}","{target}",{present}' for image, target, present in scenes(count)]
    Path("labels.csv").write_text("\n".join(["image,target,present", *rows]), encoding="utf-8")
    return cyborg("stimuli", "build", "labels.csv", "--out", f"built{count}")


def check(count: int) -> Cost:
    draw(count)
    return cyborg("check", config_folder() / "cyborg.yaml", "--stimuli", f"s{count}")


def vision(count: int) -> Cost:
    draw(count)
    return cyborg("vision", f"s{count}", "--out", "votes.csv")


def decode(count: int) -> Cost:
    rng = np.random.default_rng(0)
    info = mne.create_info(list(cap_labels("biosemi64")), _RATE_HZ, "eeg")
    volts = rng.normal(0, 1e-5, (64, (3 * count + 6) * _RATE_HZ))
    mne.io.RawArray(volts, info, verbose="error").save(f"{count}_raw.fif", verbose="error")
    rows = [f"{3 * n + 3},0.8,{rng.random() < 0.7}" for n in range(count)]
    Path("events.csv").write_text("\n".join(["onset,response_time,correct", *rows]))
    options = "--events", "events.csv", "--train", count // 2, "--out", "decoded.csv"
    return cyborg("decode", f"{count}_raw.fif", *options)


@cache
def simulate(count: int) -> Cost:
    """Half of each set, since this is by far the slowest. The decoder refits after every trial."""
    draw(count)
    blocks = {"trials": count // 4, "practice_blocks": 0}
    Path("p.yaml").write_text(yaml.safe_dump({"blocks": blocks, "rating": {"window_ms": 500}}))
    options = "--participants", 1, "--eeg-rate", _RATE_HZ, "--stimuli", f"s{count}"
    return cyborg("simulate", "p.yaml", *options, "--out", f"session{count}")


def train(count: int) -> Cost:
    simulate(count)
    return cyborg("train", f"session{count}", "--out", f"model{count}.npz")


GROWING: dict[str, tuple[Callable[[int], Cost], float, str]] = {
    "draw": (draw, 1, "scenes"),
    "import": (import_, 1, "scenes"),
    "build": (build, 1, "scenes"),
    "check": (check, 1, "scenes"),
    "vision": (vision, 1, "scenes"),
    "decode": (decode, 1, "trials"),
    "simulate": (simulate, 0.5, "trials"),
    "train": (train, 0.5, "trials"),
}


def show(name: str, job: str, *costs: Cost) -> None:
    cells = []
    for field, digits in ("wall_s", 2), ("cpu_s", 2), ("peak_mb", 0):
        values = [getattr(cost, field) for cost in costs]
        ratio = f" ({values[1] / values[0]:.1f}x)" if values[1:] else ""
        cells.append(", ".join(f"{value:.{digits}f}" for value in values) + ratio)
    print(f"| `{name}` | {job} | {' | '.join(cells)} |", flush=True)


def main(names: list[str], own_set: Path | None, tiny: bool) -> None:
    print("| Command | Input | Wall, s | CPU, s | Peak, MB |\n| --- | --- | --- | --- | --- |")
    show("--help", "", min((cyborg("--help") for _ in range(5)), key=lambda cost: cost.wall_s))
    if not tiny:  # it has only one size
        show("init", "", cyborg("init", "study"))
        cyborg("check", "study/protocol.yaml")  # fills the cache of translated models
    if own_set:
        cost = cyborg("check", config_folder() / "cyborg.yaml", "--stimuli", own_set)
        show("check", f"{len(load_set(own_set).scenes)} scenes of --set", cost)
    for name in names or GROWING:
        (run, share, unit), sizes = GROWING[name], TINY if tiny else SIZES
        job = ", ".join(f"{share * size:.0f}" for size in sizes)
        show(name, f"{job} {unit}", *map(run, sizes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Any of {', '.join(GROWING)}.")
    parser.add_argument("--set", type=lambda text: Path(text).resolve())
    parser.add_argument("--tiny", action="store_true", help="Only show that this runs.")
    given, home = parser.parse_args(), Path.cwd()
    if unknown := set(given.names) - GROWING.keys():
        parser.error(f"there is no {min(unknown)}; choose from {', '.join(GROWING)}")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        try:
            main(given.names, given.set, given.tiny)
        finally:
            os.chdir(home)  # Windows cannot delete the working folder
