"""Studies to start from: the published task, and others' designs with stimuli drawn for them."""

import csv
import json
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from cyborg.protocol.reference import config_folder, schemas
from cyborg.stimuli.drawn import PRACTICE, DrawnBlock, crowds, draw_blocks, draw_set
from cyborg.stimuli.gratings import oddball_intervals
from cyborg.stimuli.manifest import ManifestRow, Scene, StimulusSet
from cyborg.stimuli.portraits import face_pairs, faces_in_noise
from cyborg.storage.folder import refuse_existing
from cyborg.util.errors import refusal

_BLOCKS, _TRIALS = 6, 48
SCENES = _BLOCKS * _TRIALS + PRACTICE[0] * PRACTICE[1]

_VOTES = "advice.csv"
_SUREST = 0.995
_KEYS = "keys: {present: f, absent: j, up: up, down: down, continue: space}"
_GAMMA = "gamma: 2.2"
_FOR_GRATINGS = (
    (r"(?m)^( +)distance_cm: 80$", rf"\1distance_cm: 57\n\1{_GAMMA}  # measure it too"),
    (r"distance_cm: 80}", f"distance_cm: 57, {_GAMMA}}}"),
)
_LEVELS = 12


def create_drawn_study(folder: Path, advance: Callable[[], None]) -> None:
    """Write a study of the published task, on drawn scenes."""
    refuse_existing(folder)
    draw_set(
        folder / "stimuli",
        blocks=_BLOCKS,
        scenes_per_block=_TRIALS,
        seed=0,
        practice=PRACTICE,
        progress=advance,
    )
    protocol = (config_folder() / "cyborg.yaml").read_text(encoding="utf-8")
    write_study(folder, protocol.replace("  folder:", "  folder: stimuli"), first_rig())


def first_rig() -> str:
    """Return the text of the rig that a new study starts with."""
    return (config_folder() / "one-seat.yaml").read_text(encoding="utf-8")


def write_study(folder: Path, protocol: str, rig: str, name: str | None = None) -> None:
    """Write these files with their schemas. Without a `name`, the study takes the folder's."""
    name = json.dumps((name or folder.resolve().name)[:100], ensure_ascii=False)
    protocol = re.sub(r"(?m)^name: \S+", lambda _: f"name: {name}", protocol)
    for file, text in {"protocol.yaml": protocol, "rig.yaml": rig, **schemas()}.items():
        (folder / file).write_text(text, encoding="utf-8")


@dataclass(frozen=True)
class StudyTemplate:
    """How the stimuli and the rig of one published design are made."""

    draw: Callable[[DrawnBlock], Iterator[ManifestRow]]
    scored: tuple[int, int]
    """Blocks, and scenes in each."""
    practice: tuple[int, int]
    people: int
    """How many to try it with."""
    rig_edits: tuple[tuple[str, str], ...] = ()
    """Patterns and their replacements. They reach the seats that are commented out too."""
    levels: int = 1
    adviser_edits: tuple[tuple[str, str], ...] | None = None
    """What seats an adviser in its protocol. None where none can sit."""

    @property
    def scenes(self) -> int:
        return self.levels * sum(blocks * scenes for blocks, scenes in (self.scored, self.practice))


_STAIRCASE = StudyTemplate(
    partial(oddball_intervals, levels=_LEVELS),
    scored=(6, 60),
    practice=(1, 12),
    people=1,
    rig_edits=_FOR_GRATINGS,
    levels=_LEVELS,
)
TEMPLATES = {
    "advice": StudyTemplate(
        partial(crowds, size_px=(640, 480), faces=4, masked=True),
        scored=(8, 40),
        practice=(2, 10),
        people=2,
        adviser_edits=(
            (r"(?m)^machines: none.*", f"machines:\n  - {{engine: table, votes: {_VOTES}}}"),
            (r"from: teammates", "from: [teammates, machine]"),
        ),
    ),
    "matching": StudyTemplate(
        face_pairs,
        scored=(4, 40),
        practice=(1, 8),
        people=1,
        rig_edits=((r"(?m)^(#?)( +)- name: .*", rf"\g<0>\n\1\2  {_KEYS}"),),
        adviser_edits=((r"engine: scripted, accuracy: [\d.]+", f"engine: table, votes: {_VOTES}"),),
    ),
    "dyads": StudyTemplate(
        oddball_intervals,
        scored=(6, 48),
        practice=(1, 16),
        people=2,
        rig_edits=_FOR_GRATINGS,
    ),
    "delayed": StudyTemplate(faces_in_noise, scored=(8, 40), practice=(1, 16), people=1),
    "partner": replace(_STAIRCASE, scored=(4, 48)),
    "neurofeedback": _STAIRCASE,
}


def find_template(name: str) -> StudyTemplate:
    """Return the template of this name, or refuse with the names that there are."""
    if name.lower() not in TEMPLATES:
        raise refusal(f"there is no template {name}; choose one of {', '.join(TEMPLATES)}")
    return TEMPLATES[name.lower()]


def create_from_template(
    folder: Path, name: str, accuracy: float | None, advance: Callable[[], None]
) -> float | None:
    """Write the study. Return how often any adviser of it is right on the scored scenes."""
    template = find_template(name)
    if accuracy is not None and template.adviser_edits is None:
        raise refusal(f"{name} shows no machine's advice; drop --advice-accuracy")
    if accuracy is not None and not 0.5 <= accuracy <= 1:
        raise refusal(f"--advice-accuracy is {accuracy:g}; give a share from 0.5 to 1, such as 0.8")
    refuse_existing(folder)
    stimuli = draw_blocks(
        folder / "stimuli", template.draw, template.scored, template.practice, 0, advance
    )
    protocol = (config_folder() / "templates" / f"{name.lower()}.yaml").read_text(encoding="utf-8")
    protocol = _edited(protocol, (template.adviser_edits or ()) if accuracy else ())
    write_study(folder, protocol, _edited(first_rig(), template.rig_edits))
    return write_advice(folder / _VOTES, stimuli, accuracy) if accuracy else None


def _edited(text: str, edits: tuple[tuple[str, str], ...]) -> str:
    for pattern, replacement in edits:
        text = re.sub(pattern, replacement, text)
    return text


def write_advice(path: Path, stimuli: StimulusSet, accuracy: float) -> float:
    """Write a table machine's votes, and return the share of right ones on the scored scenes.

    That share holds within each block and truth, to the nearest scene. `p_present` is how often
    the scored scenes with that vote are present, so it knows no more than the vote does.
    """
    rng, votes = random.Random(0), dict[Scene, bool]()
    for block in (block for part in stimuli.parts for block in part.blocks.values()):
        for truth in (True, False):
            alike = [scene for scene in block if scene.present == truth]
            right = rng.sample(alike, int(accuracy * len(alike) + 0.5))
            votes |= {scene: truth == (scene in right) for scene in alike}
    p_present = {}
    for vote in (True, False):
        truths = [scene.present for scene in stimuli.scenes if votes[scene] == vote]
        p_present[vote] = min(max(sum(truths) / len(truths), 1 - _SUREST), _SUREST)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["image", "vote", "weight", "p_present"])
        for scene in (scene for part in stimuli.parts for scene in part.scenes):
            vote, p = votes[scene], p_present[votes[scene]]
            weight = p if vote else 1 - p
            writer.writerow([stimuli.name_of(scene), int(vote), f"{weight:.4f}", f"{p:.4f}"])
    return sum(votes[scene] == scene.present for scene in stimuli.scenes) / len(stimuli.scenes)
