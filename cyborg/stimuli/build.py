"""A stimulus set from a lab's own photos and videos."""

import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image, ImageOps

from cyborg.stimuli.audit import audit
from cyborg.stimuli.balance import BlockLayout, Deal, LeftOut, deal
from cyborg.stimuli.images import read_picture
from cyborg.stimuli.labels import TRACE_COLUMNS, Label, SceneSource, read_labels
from cyborg.stimuli.manifest import (
    MANIFEST_NAME,
    ManifestRow,
    StimulusSet,
    load_set,
    write_manifest,
)
from cyborg.stimuli.video import read_frames
from cyborg.util.errors import Fault, InputError
from cyborg.util.files.drafts import check_vacant, staged_folder
from cyborg.util.tables.csv_rows import as_text

LEFT_OUT_NAME = "left-out.csv"
SIDE_RANGE_PX = (64, 4096)
_JPEG_QUALITY = 95


@dataclass(frozen=True)
class BuildPlan:
    """A checked table, dealt into blocks. `size_px` is the largest (width, height)."""

    table: Path
    folder: Path
    deal: Deal
    size_px: tuple[int, int]
    colour: bool = False

    @property
    def labels(self) -> list[Label]:
        return [label for block in self.deal.blocks.values() for label in block]

    @property
    def names(self) -> dict[SceneSource, str]:
        """Each picture's place in the set. Numbers follow the shuffle, so they tell no label."""
        labels = self.labels
        targets = dict.fromkeys(label.target for label in labels if label.target)
        scenes = dict.fromkeys(label.source for label in labels)
        names = {source: f"images/target-{n}.jpg" for n, source in enumerate(targets, 1)}
        return names | {source: f"images/scene-{n:05}.jpg" for n, source in enumerate(scenes, 1)}


@dataclass(frozen=True)
class Built:
    """A new stimulus set, and what the user should know of it."""

    stimuli: StimulusSet
    remarks: list[str]


def plan_set(
    table: Path,
    folder: Path,
    layout: BlockLayout,
    *,
    target: Path | None = None,
    size_px: tuple[int, int] = (800, 600),
    colour: bool = False,
) -> BuildPlan:
    """Check the settings, the table and its files, and list all their faults. Writes nothing."""
    faults = [Fault(message) for message in (*layout.faults(), *_size_faults(size_px))]
    try:
        check_vacant(folder)
    except InputError as error:
        faults += error.faults
    try:
        labels = read_labels(table, target)
    except InputError as error:
        faults += error.faults
    if faults:
        raise InputError(*faults)
    return BuildPlan(table, folder, deal(labels, layout, table), size_px, colour)


def build_set(plan: BuildPlan, progress: Callable[[], None] | None = None) -> Built:
    """Write the planned set. `progress` is called for each of `plan.names`."""
    names = plan.names
    sizes: dict[SceneSource, tuple[int, int]] = {}
    with staged_folder(plan.folder, MANIFEST_NAME) as stage:
        (stage / "images").mkdir()
        for source, picture in _pictures(plan):
            prepared = prepared_picture(picture, plan.size_px, plan.colour)
            prepared.save(stage / names[source], quality=_JPEG_QUALITY)
            sizes[source] = prepared.size
            if progress:
                progress()
        write_manifest(stage, list(_entries(plan.deal, names)))
        if plan.deal.left_out:
            _write_left_out(stage / LEFT_OUT_NAME, plan.deal.left_out)
        remarks = _audit_as_labelled(load_set(stage), plan)
    if len(distinct := {sizes[label.source] for label in plan.labels}) > 1:
        remarks.append(
            f"The scenes have {len(distinct)} sizes; make sure that size tells no label."
        )
    return Built(load_set(plan.folder), remarks)


def _size_faults(size_px: tuple[int, int]) -> Iterator[str]:
    low, high = SIDE_RANGE_PX
    for option, side_px in zip(("--width-px", "--height-px"), size_px, strict=True):
        if not low <= side_px <= high:
            yield f"{option} is {side_px}; use {low} to {high}"


def _pictures(plan: BuildPlan) -> Iterator[tuple[SceneSource, Image.Image]]:
    """Yield each picture once, opening each file once. Then list the files that failed."""
    files: dict[Path, dict[SceneSource, int]] = {}
    seen: set[SceneSource] = set()
    for label in sorted(plan.labels, key=lambda label: label.line):
        for source in label.source, label.target:
            if source and source not in seen:
                seen.add(source)
                files.setdefault(source.path, {})[source] = label.line
    faults = []
    for path, pending in files.items():
        first = next(iter(pending))
        try:
            if first.timeline is None:
                yield first, read_picture(path)
                continue
            frames = {source.frame: source for source in pending if source.frame is not None}
            for number, picture in read_frames(path, first.timeline, frames):
                del pending[frames[number]]
                yield frames[number], picture
        except InputError as error:
            message = f"{first.name}: {error.faults[0].message}"
            faults.append(Fault(message, plan.table, min(pending.values())))
    if faults:
        raise InputError(*faults)


def prepared_picture(picture: Image.Image, size_px: tuple[int, int], colour: bool) -> Image.Image:
    """Return it no larger than `size_px`; unless it keeps its `colour`, grey and equalised."""
    # Fresh pixels leave the camera's comments and profiles behind.
    mode = picture.mode if colour else "L"
    fresh = Image.frombytes(mode, picture.size, picture.convert(mode).tobytes())
    fresh.thumbnail(size_px, Image.Resampling.LANCZOS)
    # Scaling narrows a histogram, so equalising comes last.
    return fresh if colour else ImageOps.equalize(fresh)


def _entries(dealt: Deal, names: Mapping[SceneSource, str]) -> Iterator[ManifestRow]:
    for block, labels in dealt.blocks.items():
        for label in labels:
            further = {**label.extra, **dict(zip(TRACE_COLUMNS, _trace(label), strict=True))}
            extra = {as_text(name): as_text(cell) for name, cell in further.items()}
            target = names[label.target] if label.target else ""
            yield ManifestRow(names[label.source], as_text(block), target, label.present, extra)


def _trace(label: Label) -> tuple[str, str, str]:
    frame = label.source.frame
    return label.source.name, "" if frame is None else str(frame), str(label.line)


def _write_left_out(path: Path, left_out: Sequence[LeftOut]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*TRACE_COLUMNS, "reason"])
        writer.writerows(map(as_text, (*_trace(item.label), item.reason)) for item in left_out)


def _audit_as_labelled(staged: StimulusSet, plan: BuildPlan) -> list[str]:
    """Audit the set under the table's lines. Two sources can prove to be one picture."""
    pairs = zip(staged.scenes, plan.labels, strict=True)
    scenes = tuple(replace(scene, line=label.line) for scene, label in pairs)
    found = audit(StimulusSet(staged.folder, scenes, plan.table))
    if found.faults:
        raise InputError(*found.faults)
    return found.remarks
