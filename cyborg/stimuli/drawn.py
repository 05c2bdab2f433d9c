"""Stimulus sets that are drawn, for demos, rehearsals and templates; above all, of crowds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from cyborg.stimuli.crowd import MIN_FACE_PX, Hall, draw_portrait, face_px
from cyborg.stimuli.manifest import (
    MANIFEST_NAME,
    MAX_BLOCKS,
    MAX_SCENES,
    PRACTICE_NAME,
    ManifestRow,
    StimulusSet,
    load_set,
    write_manifest,
)
from cyborg.stimuli.people import DrawnPerson, Hair, look_alike, random_person
from cyborg.util.errors import Fault, InputError
from cyborg.util.files.drafts import staged_folder

MAX_SIDE_PX = 4096
PRACTICE = (2, 10)
"""The blocks, and scenes in each, that a protocol practises by default."""
_LOOK_ALIKE_SHARE = 0.5
_JPEG_QUALITY = 90
_FAINTEST = 0.1
_MASK_CELLS = (24, 18)


@dataclass(frozen=True)
class DrawnBlock:
    """A block to be drawn. Scored ones are numbered from 1 up, practice ones from 0 down."""

    folder: Path
    number: int
    scenes: int
    seed: int
    rng: np.random.Generator

    @property
    def name(self) -> str:
        return str(self.number) if self.number > 0 else f"practice{1 - self.number}"

    def save(self, picture: Image.Image, stem: str, suffix: str = "jpg") -> str:
        """Return its path for the manifest, which has the block's name after the first word."""
        word, dash, rest = stem.partition("-")
        name = f"images/{word}-{self.name}{dash}{rest}.{suffix}"
        picture.save(self.folder / name, quality=_JPEG_QUALITY, compress_level=3)
        return name

    def crossed(self, levels: int) -> list[tuple[bool, int]]:
        """Return each scene's truth and level, shuffled, every pairing as often as can be."""
        places = self.rng.permutation(self.scenes).tolist()
        return [(place % 2 == 0, place // 2 % levels) for place in places]


def standardised(value: float, among: Sequence[float]) -> str:
    """Return it in standard deviations from their mean, as a manifest's difficulty."""
    return f"{(value - np.mean(among)) / np.std(among):.2f}"


def draw_blocks(
    folder: Path,
    draw: Callable[[DrawnBlock], Iterator[ManifestRow]],
    scored: tuple[int, int],
    practice: tuple[int, int],
    seed: int,
    progress: Callable[[], None] | None = None,
) -> StimulusSet:
    """Write a new set. `scored` and `practice` are each (blocks, scenes in a block)."""
    parts = {
        MANIFEST_NAME: [(n, scored[1], [seed, n]) for n in range(1, scored[0] + 1)],
        PRACTICE_NAME: [(-n, practice[1], [seed, 0, n + 1]) for n in range(practice[0])],
    }
    with staged_folder(folder, MANIFEST_NAME) as stage:
        (stage / "images").mkdir()
        for name, blocks in parts.items():
            rows = []
            for number, scenes, stream in blocks:
                rng = np.random.default_rng(stream)
                for row in draw(DrawnBlock(stage, number, scenes, seed, rng)):
                    rows.append(row)
                    if progress:
                        progress()
            if rows:
                write_manifest(stage, rows, name)
    return load_set(folder, practice=True)


def draw_set(
    folder: Path,
    *,
    blocks: int,
    scenes_per_block: int,
    seed: int,
    present_share: float = 0.25,
    size_px: tuple[int, int] = (800, 600),
    faces: int = 5,
    practice: tuple[int, int] = (0, 0),
    progress: Callable[[], None] | None = None,
    levels: int = 1,
) -> StimulusSet:
    """Draw a new set, with one target a block and `faces` recognisable people a scene.

    `size_px` is (width, height), and `practice` (blocks, scenes in each), which have targets of
    their own. `progress` is called after each scene.
    """
    faults = _setting_faults(blocks, scenes_per_block * levels, seed, present_share, size_px, faces)
    if messages := list(faults):
        raise InputError(*map(Fault, messages))
    draw = partial(crowds, size_px=size_px, faces=faces, present_share=present_share, levels=levels)
    return draw_blocks(folder, draw, (blocks, scenes_per_block), practice, seed, progress)


def crowds(
    block: DrawnBlock,
    size_px: tuple[int, int],
    faces: int,
    present_share: float = 0.25,
    masked: bool = False,
    levels: int = 1,
) -> Iterator[ManifestRow]:
    """With `masked`, the column mask names a chequerboard of the scenes' size.

    With several `levels`, each scene has a row for each. A level is its share beside noise.
    """
    rng, styles = block.rng, np.random.default_rng(block.seed).permutation(len(Hair))
    target = random_person(rng, list(Hair)[styles[block.number % len(Hair)]])
    photo = block.save(draw_portrait(target, rng), "target")
    hall, extra = Hall(size_px, rng), {}
    if masked:
        board = Image.fromarray((np.indices(_MASK_CELLS[::-1]).sum(0) % 2 * 255).astype(np.uint8))
        extra["mask"] = block.save(board.resize(size_px, Image.Resampling.NEAREST), "mask", "png")
    labels = rng.permutation(block.scenes) < round(present_share * block.scenes)
    for number, present in enumerate(labels.tolist(), start=1):
        scene = hall.draw_scene(_cast(target, present, faces, rng))
        if levels == 1:
            yield ManifestRow(
                block.save(scene, f"scene-{number:03}"), block.name, photo, present, extra
            )
            continue
        noise = Image.fromarray(rng.integers(0, 256, scene.size[::-1], np.uint8)).convert(
            scene.mode
        )
        for step, share in enumerate(np.geomspace(_FAINTEST, 1, levels).tolist(), start=1):
            name = block.save(Image.blend(noise, scene, share), f"scene-{number:03}-{step:02}")
            graded = {"item": str(number), "level": f"{share:.3f}"}
            yield ManifestRow(name, block.name, photo, present, extra | graded)


def _cast(
    target: DrawnPerson, present: bool, faces: int, rng: np.random.Generator
) -> list[DrawnPerson]:
    """Choose the people in front. Nobody else has the target's hair, so a glimpse can tell."""
    styles = [style for style in Hair if style is not target.hair]
    people = [target] if present else []
    if rng.random() < _LOOK_ALIKE_SHARE:
        people.append(look_alike(target, rng))
    while len(people) < faces:
        people.append(random_person(rng, styles[rng.integers(len(styles))]))
    return [people[index] for index in rng.permutation(faces)]


def _setting_faults(
    blocks: int, scenes: int, seed: int, share: float, size_px: tuple[int, int], faces: int
) -> Iterator[str]:
    for name, value in {"blocks": blocks, "scenes": scenes, "faces": faces}.items():
        if value < 1:
            yield f"the number of {name} is {value}; ask for at least 1"
    if blocks * scenes > MAX_SCENES:
        yield f"that makes {blocks * scenes:,} scenes; a set holds at most {MAX_SCENES:,}"
    if blocks > MAX_BLOCKS:
        yield f"a set holds at most {MAX_BLOCKS:,} blocks; ask for fewer"
    if seed < 0:
        yield f"the seed is {seed}; use 0 or more"
    if not 0 <= share <= 1:
        yield f"the share of scenes with the target is {share}; use 0 to 1"
    if max(size_px) > MAX_SIDE_PX:
        yield f"a side of {max(size_px)} pixels is too long; use at most {MAX_SIDE_PX}"
    if faces >= 1 and face_px(size_px, faces) < MIN_FACE_PX:
        yield (
            f"{faces} faces in {size_px[0]}x{size_px[1]} pixels are too small for the detector; "
            "ask for fewer faces or a larger scene"
        )
