"""The table of votes that `cyborg vision` writes."""

import csv
import math
from pathlib import Path
from typing import TextIO

from cyborg.stimuli.manifest import StimulusSet
from cyborg.util.tables.csv_rows import as_text, unshadowed
from cyborg.vision.offline import Evaluation

COLUMNS = ("image", "present", "distance", "vote", "weight", "p_present", "latency_ms")
_FURTHER = ("faces", "block")


def write_table(file: TextIO, stimuli: StimulusSet, evaluation: Evaluation) -> None:
    """Write a row for each scene, in the order seen, followed by the manifest's own columns."""
    writer = csv.writer(file, lineterminator="\n")
    ours = (*COLUMNS, *_FURTHER)
    writer.writerow([*ours, *map(as_text, unshadowed(stimuli.scenes[0].extra, ours))])
    votes = evaluation.votes
    for trial, scene in enumerate(evaluation.scenes):
        distance = evaluation.distances[trial]
        writer.writerow(
            [
                as_text(stimuli.name_of(scene)),
                int(scene.present),
                "" if math.isnan(distance) else f"{distance:.7f}",
                int(votes.vote[trial]),
                f"{votes.weight[trial]:.6f}",
                f"{votes.p_present[trial]:.6f}",
                f"{evaluation.latencies_ms[trial]:.1f}",
                evaluation.matches[trial].faces,
                *map(as_text, (scene.block, *scene.extra.values())),
            ]
        )


def is_vote_table(path: Path) -> bool:
    header = ",".join((*COLUMNS, *_FURTHER)).encode()
    with path.open("rb") as file:
        start = file.readline(65536)
    # A table to which someone added a target column has become a manifest.
    return start.startswith(header) and b"target" not in start.strip().split(b",")
