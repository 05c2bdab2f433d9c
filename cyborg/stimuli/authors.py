"""Downloads and imports the scenes of Valeriani and Poli, which may not ship with this program."""

import re
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pooch

from cyborg.stimuli.images import check_image
from cyborg.stimuli.manifest import (
    MANIFEST_NAME,
    ManifestRow,
    StimulusSet,
    load_set,
    write_manifest,
)
from cyborg.util.errors import Fault, InputError, refusal
from cyborg.util.files.download import download
from cyborg.util.files.drafts import check_vacant, staged_folder

_CAMERAS = "LCR"
_SUFFIXES = {".jpg", ".jpeg", ".png", ".pgm", ".ppm", ".bmp", ".tif", ".tiff", ".gif", ".webp"}
_SCENE = re.compile(r"bg([0-9]+)_([0-9]+)([LCR])(_T)?", re.IGNORECASE)
_TARGET = re.compile(r"target_bg([0-9]+)", re.IGNORECASE)
_NAMING = "bg1_213C.jpg (target absent), bg1_213C_T.jpg (present) or target_bg1.pgm"

_REPOSITORY = "davidevaleriani/face_recognition_BCI_ResNet"
_COMMIT = "833990a77277828ccc59804b695989a9542c0e6a"
URL = f"https://raw.githubusercontent.com/{_REPOSITORY}/{_COMMIT}/imagesBW"
TERMS = f"""\
These 288 scenes and two target faces (22 MB) show real people and are not part of cyborg.
They come from the ChokePoint dataset (Wong, Chen, Mau, Sanderson and Lovell, 2011).
Valeriani and Poli (2019) chose and labelled them: github.com/{_REPOSITORY}

Use them for research only, and credit both works wherever you report results.
This is a summary: ChokePoint's own licence is what binds you."""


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


def published_checksums() -> dict[str, str]:
    """Return the SHA-256 of each of the authors' files, by its name."""
    lines = Path(__file__).with_name("authors.sha256").read_text(encoding="ascii").splitlines()
    return {name: digest for digest, name in map(str.split, lines)}


def fetch_set(
    folder: Path,
    *,
    url: str,
    checksums: Mapping[str, str],
    cache: Path | None = None,
    progress: Callable[[], None] | None = None,
) -> StimulusSet:
    """Download what the cache lacks from the folder at `url`, then import it as a new set.

    `progress` is called for each file.
    """
    check_vacant(folder)
    downloads = (cache or Path(pooch.os_cache("cyborg"))) / f"scenes-{_COMMIT[:7]}"
    if downloads.resolve().is_relative_to(folder.resolve()):
        raise refusal("the cache would lie inside the set; choose another --cache", folder)
    for name, digest in checksums.items():
        download(url, digest, downloads / name)
        if progress:
            progress()
    return import_set(downloads, folder)
