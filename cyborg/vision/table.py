"""The table of votes that `cyborg vision` writes."""

import csv
import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from cyborg.errors import refusal
from cyborg.stimuli.manifest import StimulusSet
from cyborg.stimuli.table import as_text
from cyborg.vision.offline import Evaluation

COLUMNS = ("image", "present", "distance", "vote", "weight", "p_present", "latency_ms")
_FURTHER = ("faces", "block")


@contextmanager
def open_table(out: Path) -> Iterator[TextIO]:
    """Yield a file that becomes `out` once it is whole. Only an earlier table is replaced."""
    try:
        if out.exists() and not _is_replaceable(out):
            raise refusal("this exists and is not a table of votes; choose another --out", out)
        out.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=out.parent, prefix=".unfinished-")
    except OSError as error:
        raise refusal(f"cannot write here ({error.strerror}); choose another --out", out) from None
    with scratch:
        draft = Path(scratch.name) / "votes.csv"
        with draft.open("w", encoding="utf-8", newline="") as file:
            yield file
        draft.replace(out)


def write_table(file: TextIO, stimuli: StimulusSet, evaluation: Evaluation) -> None:
    """Write a row for each scene, in the order seen, followed by the manifest's own columns."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow([*COLUMNS, *_FURTHER, *map(as_text, _extra_names(stimuli))])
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


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    header = ",".join((*COLUMNS, *_FURTHER)).encode()
    # Opening for writing too finds a table that is read-only, or held by Excel, before the work.
    with path.open("r+b") as file:
        start = file.readline(65536)
    # A table to which someone added a target column has become a manifest.
    return not start or (start.startswith(header) and b"target" not in start.strip().split(b","))


def _extra_names(stimuli: StimulusSet) -> list[str]:
    """Return the manifest's further columns, renamed where they would shadow another."""
    own = stimuli.scenes[0].extra
    names = []
    for name in own:
        if name.lower() in (*COLUMNS, *_FURTHER):
            while (name := f"manifest_{name}") in own:
                pass
        names.append(name)
    return names
