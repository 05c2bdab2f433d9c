"""A stimulus set of copies of a lab's own pictures, in their colours and dealt into blocks."""

import random
import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from cyborg.stimuli.build import prepared_picture
from cyborg.stimuli.images import check_image, check_jpeg_data, pixel_hash, read_picture
from cyborg.stimuli.manifest import ANSWER_COLUMN, COLUMNS, ManifestRow, write_manifest
from cyborg.stimuli.own_pictures import OwnPictures, OwnScene
from cyborg.util.errors import Fault, InputError
from cyborg.util.tables.csv_rows import as_text, unshadowed
from cyborg.util.words import counted, first_few

LARGEST_PX = 1920
_BLOCK_TRIALS, _MOST_FAULTS, _THREADS = 50, 20, 3


def pictures_of(found: OwnPictures) -> list[Path]:
    """Return each file that the scenes show, once."""
    named = (p for s in found.scenes for p in (s.image, s.target, *s.further.values()))
    return list(dict.fromkeys(path for path in named if isinstance(path, Path)))


def write_set(found: OwnPictures, folder: Path, advance: Callable[[], None]) -> list[str]:
    """Write the set into a new folder, and return what the user should know of it."""
    files, faults, shrunk = pictures_of(found), list[Fault](), 0
    names = {file: f"images/{file.relative_to(found.folder).as_posix()}" for file in files}
    pixels: dict[object, object] = {}
    with ThreadPoolExecutor(_THREADS) as pool:
        for file, job in [(f, pool.submit(_copy, f, folder / names[f])) for f in files]:
            try:
                pixels[file], smaller = job.result()
                shrunk += smaller
            except InputError as error:
                faults += error.faults
            advance()
    if faults:
        raise InputError(*faults[:_MOST_FAULTS])
    scenes, twice = _each_once(found.scenes, pixels)
    rows = [_row(scene, names) for scene in _in_blocks(scenes)]
    write_manifest(folder, rows, answers=found.answers and [*map(as_text, found.answers)])
    remarks = {
        f"Left out, since each repeats another picture: {first_few(twice, 3)}.": twice,
        f"The copies of {counted(shrunk, 'picture')} are scaled down to {LARGEST_PX} px.": shrunk,
    }
    return [remark for remark, applies in remarks.items() if applies]


def _copy(file: Path, copy: Path) -> tuple[str, bool]:
    """Return the copy's pixel hash, and whether it is smaller. Checks decode a set at each run."""
    check_image(file)
    check_jpeg_data(file)
    copy.parent.mkdir(parents=True, exist_ok=True)
    picture = read_picture(file)
    if large := max(picture.size) > LARGEST_PX:
        prepared_picture(picture, (LARGEST_PX, LARGEST_PX), colour=True).save(copy, quality=95)
    else:
        shutil.copyfile(file, copy)
    return pixel_hash(copy), large


def _each_once(
    scenes: Sequence[OwnScene], pixels: dict[object, object]
) -> tuple[list[OwnScene], list[str]]:
    """Return the scenes, and the names of files that repeat one. Rows that repeat are numbered."""
    firsts: dict[object, list[OwnScene]] = defaultdict(list)
    kept, twice, faults = [], [], []
    for scene in scenes:
        shown = (scene.image, scene.target, *scene.further.values())
        earlier = firsts[tuple(pixels.get(part) for part in shown)]
        if earlier and earlier[0].first != scene.first and earlier[0].further == scene.further:
            message = f"this is the same picture as {earlier[0].image}, with the other answer"
            faults.append(Fault(f"{message}; remove one", scene.image))
        elif earlier and earlier[0].image != scene.image and earlier[0].first == scene.first:
            twice.append(scene.image.name)
        else:
            repeat = {"repeat": str(len(earlier) + 1)} if earlier else {}
            kept.append(replace(scene, further=repeat | dict(scene.further)))
            earlier.append(scene)
    if faults:
        raise InputError(*faults[:_MOST_FAULTS])
    return kept, twice


def _in_blocks(scenes: Sequence[OwnScene]) -> list[OwnScene]:
    """Unless the table names blocks, deal them so that each has the same share of each answer.

    Their number is even, for two conditions. A target with many scenes has blocks of its own.
    """
    if scenes[0].block:
        return list(scenes)
    by_target, dealt, blocks = defaultdict(list), list[OwnScene](), 0
    shared = 8 * len({scene.target for scene in scenes}) <= len(scenes)
    for scene in random.Random(0).sample(scenes, len(scenes)):
        by_target[scene.target if shared else None].append(scene)
    for pool in by_target.values():
        count = min(2 * max(1, round(len(pool) / _BLOCK_TRIALS / 2)), len(pool))
        pool.sort(key=lambda scene: scene.first)
        for index in range(count):
            dealt += (replace(s, block=str(blocks + index + 1)) for s in pool[index::count])
        blocks += count
    return dealt


def _row(scene: OwnScene, names: dict[Path, str]) -> ManifestRow:
    cells = (names[c] if isinstance(c, Path) else as_text(c) for c in scene.further.values())
    columns = map(as_text, unshadowed(scene.further, (*COLUMNS, ANSWER_COLUMN)))
    extra, target = dict(zip(columns, cells, strict=True)), scene.target and names[scene.target]
    return ManifestRow(names[scene.image], as_text(scene.block), target or "", scene.first, extra)
