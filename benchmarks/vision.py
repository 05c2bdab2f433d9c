"""The vision engines on the paper's scenes, as Markdown tables. See benchmarks/vision.md."""

import argparse
from pathlib import Path

import cyborg.cli  # noqa: F401 (limits BLAS to one thread before numpy loads)

# isort: split
import vision_accuracy
import vision_speed

from cyborg.stimuli.manifest import load_set
from cyborg.util.errors import InputError
from cyborg.vision.catalogue import ENGINES

PARTS = ("speed", "accuracy", "rarity", "tuning", "robustness")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a stimulus set")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=["speed", "accuracy"])
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    parser.add_argument("--without-peer", action="store_true", help="leave face_recognition out")
    parser.add_argument("--repeats", type=int, default=3, help="of each large scene")
    arguments = parser.parse_args()
    parts, engines = arguments.parts, arguments.engines
    try:
        stimuli, peer = load_set(arguments.set), {}
        if "speed" in parts:
            peer = vision_speed.report(
                stimuli, engines, not arguments.without_peer, arguments.repeats
            )
        if "accuracy" in parts:
            vision_accuracy.report_accuracy(stimuli, engines, peer)
        if "rarity" in parts:
            vision_accuracy.report_rarity(stimuli, engines)
        if "tuning" in parts:
            vision_accuracy.report_tuning(stimuli, engines)
        if "robustness" in parts:
            vision_accuracy.report_robustness(stimuli, engines)
    except InputError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
