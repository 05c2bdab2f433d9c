"""The machine's votes on a whole stimulus set, and their table."""

import csv
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from cyborg.arrays import Flags, Floats
from cyborg.record.state.scores import Score
from cyborg.stimuli.images import read_rgb
from cyborg.stimuli.manifest import Scene, StimulusSet
from cyborg.util.errors import Fault, InputError
from cyborg.util.plugins import PluginError
from cyborg.util.tables.csv_rows import as_text, unshadowed
from cyborg.vision.calibration import Criterion
from cyborg.vision.catalogue import learn_targets
from cyborg.vision.engine import Engine, Match
from cyborg.vision.folds import FOLDS, FoldedVotes, cross_validate

COLUMNS = ("image", "present", "distance", "vote", "weight", "p_present", "latency_ms")
_FURTHER = ("faces", "block")


@dataclass(frozen=True)
class Evaluation:
    """The scenes in the order seen. Each array is (trials,); a distance is NaN without a face."""

    scenes: tuple[Scene, ...]
    present: Flags
    distances: Floats
    matches: tuple[Match, ...]
    latencies_ms: Floats
    votes: FoldedVotes
    left_out: tuple[Fault, ...] = ()
    """The scenes on which a plugin failed. They are in no array and no score."""

    @property
    def faces(self) -> tuple[int, ...]:
        return tuple(match.faces for match in self.matches)

    @property
    def score(self) -> Score:
        return Score(dict(enumerate(zip(self.votes.vote, self.present, strict=True))))


def seeded_order(stimuli: StimulusSet, seed: int) -> tuple[Scene, ...]:
    """Return the blocks in the manifest's order, each shuffled inside."""
    rng = np.random.default_rng(seed)
    blocks = stimuli.blocks.values()
    return tuple(block[index] for block in blocks for index in rng.permutation(len(block)))


def evaluate(
    stimuli: StimulusSet,
    engine: Engine,
    *,
    seed: int,
    criterion: Criterion = "accuracy",
    progress: Callable[[], None] | None = None,
) -> Evaluation:
    """Score each scene from its pixels alone, then cross-validate threshold and calibration."""
    if lacking := next((scene for scene in stimuli.scenes if not scene.target), None):
        message = "this scene has no target to look for; name its photo in the column target"
        raise InputError(Fault(message, stimuli.manifest, lacking.line))
    scenes = seeded_order(stimuli, seed)
    _labels(stimuli, scenes)
    learn_targets(engine, stimuli.targets)
    seen, matches, latencies_ms, left_out = [], [], [], []
    for scene in scenes:
        pixels = read_rgb(scene.image)
        start = time.perf_counter()
        try:
            matches.append(engine.match(pixels, scene.target_hash))
            latencies_ms.append(1000 * (time.perf_counter() - start))
            seen.append(scene)
        except PluginError as error:
            left_out.append(Fault(str(error), scene.image))
        if progress:
            progress()
    present = _labels(stimuli, seen, *left_out[:1])
    distances = np.array([match.distance for match in matches], dtype=float)
    votes = cross_validate(distances, present, criterion)
    latencies = np.array(latencies_ms)
    return Evaluation(
        tuple(seen), present, distances, tuple(matches), latencies, votes, tuple(left_out)
    )


def _labels(stimuli: StimulusSet, scenes: Sequence[Scene], *causes: Fault) -> Flags:
    """Return (scenes,), or refuse scenes that are too few to score."""
    present = np.array([scene.present for scene in scenes], bool)
    if len(scenes) < FOLDS or present.all() or not present.any():
        message = (
            f"{'that leaves' if causes else 'the set has'} {present.sum()} scenes with the target "
            f"and {(~present).sum()} without; {FOLDS} folds need at least {FOLDS} scenes, and both "
            "kinds"
        )
        raise InputError(*causes, Fault(message, stimuli.folder))
    return present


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
    """Return whether a file is one that `cyborg vision` wrote, and so may be replaced."""
    header = ",".join((*COLUMNS, *_FURTHER)).encode()
    with path.open("rb") as file:
        start = file.readline(65536)
    # A table to which someone added a target column has become a manifest.
    return start.startswith(header) and b"target" not in start.strip().split(b",")
