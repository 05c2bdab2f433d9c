"""Reads a protocol, a rig and the stimuli together, and finds all that is wrong with them."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from cyborg.aggregation.rules import announced_rule, lacking
from cyborg.protocol.blocks import Stimuli
from cyborg.protocol.engines import Machine
from cyborg.protocol.fonts import font_for
from cyborg.protocol.loading import validate
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import Rig, Seat
from cyborg.protocol.schedule import Item, Schedule, by_level
from cyborg.protocol.scheduling import build_schedule
from cyborg.protocol.section import SettingError
from cyborg.protocol.steps.base import SCENE_COLUMN, TARGET_COLUMN
from cyborg.protocol.yaml_tree import Tree, read_tree
from cyborg.runtime.starting_models import ready_engine, unusable_plugins
from cyborg.stimuli.audit import audit
from cyborg.stimuli.manifest import StimulusSet, load_set
from cyborg.study.design_faults import block_faults, design_faults, duration_faults
from cyborg.study.input_files import InputFiles, anchored, beside, gather, hashed_pictures
from cyborg.study.preregistration import plan_faults
from cyborg.util.errors import Fault, InputError
from cyborg.util.plugins import KINDS, VISION

T = TypeVar("T")
_PUBLISHED_BLOCKS = ("1L", "1C", "1R", "2L", "2C", "2R")
_PUBLISHED_TRIALS = 48
_WORKING: set[object] = set()


@dataclass(frozen=True)
class Plan:
    """`stimuli` is None where neither the protocol nor the command names a set."""

    protocol: Protocol
    rig: Rig | None
    stimuli: StimulusSet | None
    inputs: InputFiles
    remarks: list[str]
    pictures: dict[str, Path] = field(default_factory=dict)
    """Those of the instructions."""
    began_in_format_1: bool = False

    @property
    def images(self) -> dict[str, Path]:
        return self.pictures | (self.stimuli.files if self.stimuli else {})

    @cached_property
    def blocks(self) -> dict[str, list[Item]]:
        """The scored scenes by block. Without stimuli they are as many as the paper's."""
        settings = self.protocol.blocks
        if self.stimuli:
            return self._trials(self.stimuli)
        count = settings.trials or _PUBLISHED_TRIALS
        items = [Item(image="", scene="", target="", present=n % 4 == 0) for n in range(count)]
        parts = [part.blocks for part in self.protocol.session if part.blocks]
        named = [name for part in parts for name in part.names]
        return dict.fromkeys(settings.names or named or _PUBLISHED_BLOCKS, items)

    def schedule(self, row: int, visit: int = 1) -> Schedule:
        """Return that of the study's session `row`."""
        own = self.stimuli and self.stimuli.practice
        practice = list(self._trials(own).values()) if own else []
        return build_schedule(
            self.protocol, self.blocks, row, practice, self.began_in_format_1, visit
        )

    def _trials(self, stimuli: StimulusSet) -> dict[str, list[Item]]:
        blocks = blocks_of(stimuli, self.protocol.text_columns)
        return (
            {name: by_level(rows) for name, rows in blocks.items()}
            if self.protocol.has_staircase
            else blocks
        )


class Faults(list[Fault]):
    """Gathers the faults of several checks, so that the user learns of all at once."""

    def attempt(self, step: Callable[[], T]) -> T | None:
        try:
            return step()
        except InputError as error:
            self.extend(error.faults)
            return None


@contextmanager
def open_plan(
    protocol_file: Path,
    rig: Rig | None = None,
    set_folder: Path | None = None,
    earlier: Sequence[Fault] = (),
    teammates: int | None = None,
    drawings: Path | None = None,
) -> Iterator[Plan]:
    """Drawn stimuli last as long as the context. `earlier` faults are listed with the rest.

    `teammates` counts the sessions that bring recorded ones, once it is known who takes part.
    Stimuli that are drawn into the folder `drawings` stay there, for the next call.
    """
    faults = Faults(earlier)
    tree = faults.attempt(lambda: read_tree(protocol_file))
    protocol = faults.attempt(lambda: validate(Protocol, tree)) if tree else None
    with tempfile.TemporaryDirectory(prefix="cyborg-") as scratch:
        stimuli = faults.attempt(
            lambda: _stimuli(tree, protocol, set_folder, drawings or Path(scratch))
        )
        drawn = bool(protocol and protocol.stimuli.draw and not set_folder)
        used = protocol or Protocol()
        columns = *used.text_columns, *used.duration_columns
        parts = stimuli.parts if stimuli and not drawn else ()
        audits = [audit(part, columns, used.answers) for part in parts]
        faults += (fault for found in audits for fault in found.faults)
        inputs, remarks = None, audits[0].remarks if audits else []
        if tree and protocol:
            items, practice = items_of(stimuli), items_of(stimuli and stimuli.practice)
            protocol = anchored(tree, protocol)
            hashed = faults.attempt(partial(hashed_pictures, tree, protocol))
            protocol, pictures = hashed or (protocol, {})
            faults += _font_faults(tree, protocol, items + practice)
            faults += duration_faults(protocol, stimuli) if stimuli else ()
            faults += misfits(tree, protocol, rig.seats if rig else None)
            unmet = design_faults(protocol, stimuli, rig.seats if rig else None, teammates)
            faults += dict.fromkeys(tree.fault(*each) for each in unmet)
            has_eeg = not rig or any(seat.eeg for seat in rig.seats)
            faults += plan_faults(tree, protocol, has_eeg, items)
            if stimuli:
                faults += (tree.fault(*each) for each in block_faults(protocol, blocks_of(stimuli)))
            faults += _engine_faults(protocol, stimuli, drawn)
            named = protocol.machines, protocol.learning.prior, protocol.decoder
            read = partial(gather, tree, *named, items, rig.seats if rig else (), practice)
            inputs = faults.attempt(partial(read, protocol.answers))
            if stimuli and inputs and inputs.lacks_practice:
                stimuli = replace(stimuli, practice=None)
                remarks.append(
                    f"The set's practice scenes are not used, since {inputs.lacks_practice} has no "
                    "rows for them."
                )
        if faults or protocol is None or inputs is None:
            raise InputError(*faults)
        ignored = [f"Note that {remark}." for kind in KINDS for remark in kind.ignored()]
        yield Plan(protocol, rig, stimuli, inputs, remarks + ignored, pictures)


def blocks_of(stimuli: StimulusSet, text_columns: Sequence[str] = ()) -> dict[str, list[Item]]:
    """Return a set's scenes by block, as a schedule holds them."""
    return {
        name: [
            Item(
                image=stimuli.name_of(scene),
                scene=scene.image_hash,
                target=scene.target_hash,
                present=scene.truth,
                extra=dict(scene.extra),
                images={column: key for column, (_, key) in scene.images.items()},
            ).showing(text_columns)
            for scene in scenes
        ]
        for name, scenes in stimuli.blocks.items()
    }


def items_of(stimuli: StimulusSet | None) -> list[Item]:
    """Return all of a set's scenes, as a schedule holds them."""
    return [item for block in blocks_of(stimuli).values() for item in block] if stimuli else []


def misfits(tree: Tree, protocol: Protocol, seats: Sequence[Seat] | None) -> Iterator[Fault]:
    """Yield what the protocol asks for and the seats cannot give. None stands for any seats."""
    if unusable := [tree.fault(*each) for each in unusable_plugins(protocol)]:
        yield from unusable
        return
    eegs = {seat.name: seat.eeg for seat in seats or () if seat.eeg}
    has_eeg = seats is None or bool(eegs)
    for own, under in protocol.variants():
        if announced_rule(under, has_eeg) is None:
            auto, condition = (
                under.fusion.announce == "auto",
                own and protocol.conditions[int(own[1])],
            )
            rule = under.fusion.rules[0] if auto else under.fusion.announce
            needs = " and ".join(lacking(rule, under, has_eeg))
            who = f"condition {condition.name}" if condition else "this session"
            message = f"{rule} needs {needs}, which {who} lacks; choose majority or another rule"
            section = own if condition and condition.announce and not auto else ("fusion",)
            yield tree.fault((*section, "rules" if auto else "announce"), message)
            break
    for seat, eeg in eegs.items():
        for name, limit in (("lowpass_hz", eeg.rate_hz / 2), ("epoch_rate_hz", eeg.rate_hz)):
            if getattr(protocol.decoder, name) >= limit:
                message = f"{name} must be below {limit:g} for {seat}'s {eeg.rate_hz:g} Hz stream"
                yield tree.fault(("decoder", name), message)


def _font_faults(tree: Tree, protocol: Protocol, items: Sequence[Item]) -> Iterator[Fault]:
    """A seat chooses its font by the protocol alone, so that must do for the manifest's words."""
    columns = protocol.text_columns
    words = "".join(item.cell(column) or "" for item in items for column in columns)
    try:
        chosen = font_for(protocol)
        if words and (needed := font_for(protocol, words)) != chosen:
            message = f"the manifest's words need another font; write look: {{font: {needed}}}"
            yield tree.fault(("look", "font"), message)
    except SettingError as error:
        yield tree.fault(error.path, str(error))


def _stimuli(
    tree: Tree | None, protocol: Protocol | None, set_folder: Path | None, scratch: Path
) -> StimulusSet | None:
    used = protocol or Protocol()
    columns = [name for _, variant in used.variants() for name in variant.timeline().image_columns]
    practice_blocks = 0 if used.blocks.practice_as_published else used.blocks.practice_blocks
    load = partial(
        load_set,
        unlabelled=used.learning.when == "never",
        image_columns=sorted(set(columns) - {SCENE_COLUMN, TARGET_COLUMN}),
        practice=bool(practice_blocks),
        answers=protocol.answers if protocol else _stated_answers(tree),
    )
    if set_folder:
        return load(set_folder)
    if tree is None or not isinstance(tree.data, dict):
        return None
    try:
        # The set is checked even when the rest of the protocol has faults.
        source = Stimuli.model_validate(tree.data.get("stimuli"))
    except ValidationError:
        return None
    if source.folder is not None:
        folder = beside(tree, source.folder)
        if not folder.exists():
            message = f"there is no {folder}; correct folder, or make a set with `cyborg stimuli`"
            raise InputError(tree.fault(("stimuli", "folder"), message))
        return load(folder)
    if source.draw is None or protocol is None:
        return None
    from cyborg.stimuli.drawn import draw_set

    wanted = repr((source.draw, protocol.seed, practice_blocks, protocol.blocks.practice_trials))
    if (folder := scratch / hashlib.sha256(wanted.encode()).hexdigest()[:16]).exists():
        return load_set(folder, practice=True)
    try:
        return draw_set(
            folder,
            blocks=source.draw.blocks,
            scenes_per_block=source.draw.scenes_per_block,
            seed=protocol.seed,
            present_share=source.draw.present_share,
            size_px=(source.draw.width_px, source.draw.height_px),
            faces=source.draw.faces,
            levels=source.draw.levels,
            practice=(practice_blocks, protocol.blocks.practice_trials),
        )
    except InputError as error:
        placed = (tree.fault(("stimuli", "draw"), fault.message) for fault in error.faults)
        raise InputError(*placed) from error


def _stated_answers(tree: Tree | None) -> list[str] | None:
    """Those of a protocol that has faults, so that these bring none into its manifest."""
    words = tree.data.get("answers") if tree and isinstance(tree.data, dict) else None
    return list(map(str, words)) if isinstance(words, list) else None


def _engine_faults(protocol: Protocol, stimuli: StimulusSet | None, drawn: bool) -> list[Fault]:
    """Load each engine that has something to check: a lab's own code, models or target photos."""
    faults, broken = Faults(), [place for place, _ in unusable_plugins(protocol)]
    for index, machine in enumerate(protocol.machines):
        if not machine.looks or ("machines", index, "engine") in broken:
            continue
        # Only the engines that install with the program are known to load, and to see drawn faces.
        unproven = machine.engine == "sface" or VISION.is_plugin(machine.engine)
        parts = stimuli.parts if stimuli and (unproven or not drawn) else ()
        targets = {key: photo for part in parts for key, photo in part.targets.items()}
        if unproven or targets or machine.weights:
            faults.attempt(partial(_try_engine, machine, targets))
    return list(dict.fromkeys(faults))


def _try_engine(machine: Machine, targets: Mapping[str, Path]) -> None:
    """One of ours that has worked with these targets is not loaded again, at each save."""
    tried = machine, frozenset(targets)
    if tried not in _WORKING:
        ready_engine(machine, targets)
    if machine.engine in ("default", "paper") and not machine.weights:
        _WORKING.add(tried)
