"""Imports scenes that are named as Valeriani and Poli named theirs."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cyborg.stimuli.images import check_image
from cyborg.stimuli.manifest import (
    MANIFEST_NAME,
    ManifestRow,
    StimulusSet,
    load_set,
    write_manifest,
)
from cyborg.util.errors import Fault, InputError, refusal
from cyborg.util.files.drafts import staged_folder

_CAMERAS = "LCR"
_SUFFIXES = {".jpg", ".jpeg", ".png", ".pgm", ".ppm", ".bmp", ".tif", ".tiff", ".gif", ".webp"}
_SCENE = re.compile(r"bg([0-9]+)_([0-9]+)([LCR])(_T)?", re.IGNORECASE)
_TARGET = re.compile(r"target_bg([0-9]+)", re.IGNORECASE)
_NAMING = "bg1_213C.jpg (target absent), bg1_213C_T.jpg (present) or target_bg1.pgm"


@dataclass(frozen=True, order=True)
class Shot:
    """Sorts into the published order of blocks, and by frame inside each."""

    sequence: int
    camera: int
    frame: int


def shot_of(stem: str) -> Shot | None:
    """Return what a scene's name says, if it is named as the authors named theirs."""
    named = _SCENE.fullmatch(stem)
    return Shot(int(named[1]), _CAMERAS.index(named[3].upper()), int(named[2])) if named else None


def import_set(
    source: Path, folder: Path, progress: Callable[[], None] | None = None
) -> StimulusSet:
    """Copy the images of `source` into a new set. `progress` is called for each file."""
    with staged_folder(folder, MANIFEST_NAME) as stage:
        entries = _read_entries(source)
        (stage / "images").mkdir()
        for name in {entry.image for entry in entries} | {entry.target for entry in entries}:
            shutil.copyfile(source / Path(name).name, stage / name)
            if progress:
                progress()
        write_manifest(stage, entries)
    return load_set(folder)


def _read_entries(source: Path) -> list[ManifestRow]:
    if not source.is_dir():
        raise refusal("there is no such folder; name the one that holds the scenes", source)
    scenes: dict[Shot, Path] = {}
    targets: dict[int, Path] = {}
    faults: list[Fault] = []
    for path in sorted(source.iterdir()):
        if path.name.startswith(".") or path.suffix.lower() not in _SUFFIXES:
            continue
        if shot := shot_of(path.stem):
            first = scenes.setdefault(shot, path)
        elif named := _TARGET.fullmatch(path.stem):
            first = targets.setdefault(int(named[1]), path)
        else:
            faults.append(Fault(f"this image is not named like {_NAMING}; rename or move it", path))
            continue
        if first != path:
            faults.append(Fault(f"this names the same picture as {first.name}; keep one", path))
        try:
            check_image(path)
        except InputError as error:
            faults += error.faults
    for sequence in sorted({shot.sequence for shot in scenes} - targets.keys()):
        message = f"sequence {sequence} has no target photo; add target_bg{sequence}.pgm"
        faults.append(Fault(message, source))
    if not scenes:
        faults.append(Fault(f"no scenes are here; their names look like {_NAMING}", source))
    if faults:
        raise InputError(*faults)
    return [_entry(shot, scenes[shot], targets[shot.sequence]) for shot in sorted(scenes)]


def _entry(shot: Shot, image: Path, target: Path) -> ManifestRow:
    camera = _CAMERAS[shot.camera]
    return ManifestRow(
        image=f"images/{image.name}",
        block=f"{shot.sequence}{camera}",
        target=f"images/{target.name}",
        present=image.stem.upper().endswith("_T"),
        extra={"sequence": str(shot.sequence), "frame": str(shot.frame), "camera": camera},
    )
