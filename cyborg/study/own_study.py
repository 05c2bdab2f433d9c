"""A new study of a lab's own pictures, which passes `check` as it is written."""

import json
import os
import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from cyborg.protocol.engines import Machine
from cyborg.protocol.reference import config_folder
from cyborg.runtime.starting_models import ready_engine
from cyborg.stimuli.manifest import StimulusSet, load_set
from cyborg.stimuli.own_pictures import answers_of_set, find_pictures, two_answers
from cyborg.stimuli.own_set import pictures_of, write_set
from cyborg.storage.folder import refuse_existing
from cyborg.study.plan import open_plan
from cyborg.study.templates import first_rig, write_study
from cyborg.util.errors import InputError
from cyborg.util.files.drafts import staged_folder
from cyborg.util.words import counted

Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]


def create_own_study(
    folder: Path, source: Path, columns: Mapping[str, str], progress: Progress
) -> list[str]:
    """Return what was found. A set stays where it is; other pictures are copied into the study."""
    refuse_existing(folder)
    words = None if columns else answers_of_set(source)
    found = find_pictures(source, columns) if words is None else None
    answers = found.answers if found else two_answers(words)[1] if words else None
    with staged_folder(folder, "protocol.yaml") as stage:
        remarks, way = found.remarks if found else [], source.resolve()
        if found:
            with progress("Copying pictures", len(pictures_of(found))) as advance:
                remarks += write_set(found, way := stage / "stimuli", advance)
        stimuli = load_set(way, practice=True, answers=answers)
        if stimuli.targets and answers == ("yes", "no"):
            answers = None  # the usual screens ask whether the target was there
        machine, why = _machine(stimuli)
        text = _protocol(stimuli, answers, machine, "stimuli" if found else _way(source, folder))
        write_study(stage, text, first_rig(), folder.resolve().name)
        with open_plan(stage / "protocol.yaml", set_folder=way):
            pass  # a set with a fault leaves no study behind
    first = sum(scene.present for scene in stimuli.scenes)
    one, other = answers or ("present", "absent")
    counts = f"{first} {one} and {len(stimuli.scenes) - first} {other}"
    return [*remarks, f"There are {counts}, in {counted(len(stimuli.blocks), 'block')}.", why]


def _way(source: Path, folder: Path) -> str:
    way = source.resolve()
    with suppress(ValueError):  # on Windows, no relative way leads to another drive
        way = Path(os.path.relpath(way, folder.resolve()))
    return way.as_posix()


def _machine(stimuli: StimulusSet) -> tuple[str, str]:
    """Return the protocol's machines, with the best engine that can vote here now, and why."""
    if not all(scene.target for part in stimuli.parts for scene in part.scenes):
        return "none", "No machine votes, since the scenes have no target to look for."
    better = " For photos sface is better: run `cyborg models fetch`, and write engine: sface."
    for engine, advice in (("sface", ""), ("default", better)):
        with suppress(InputError):
            ready_engine(Machine(engine=engine), stimuli.targets)
            return f"\n  - engine: {engine}", f"The machine has the engine {engine}.{advice}"
    return "none", "No machine votes, since ours know only faces, and a target shows none."


def _protocol(
    stimuli: StimulusSet, answers: tuple[str, str] | None, machines: str, way: str
) -> str:
    share = sum(scene.present for scene in stimuli.scenes) / len(stimuli.scenes)
    words = answers or (None if stimuli.targets else ("present", "absent"))
    values = {
        "folder": json.dumps(way, ensure_ascii=False),
        "answers": json.dumps(words, ensure_ascii=False) if words else "",
        "machines": machines,
        "target_share": f"{min(max(share, 0.01), 0.99):.2f}",
    }
    text = (config_folder() / "own-pictures.yaml").read_text(encoding="utf-8")
    setting = rf"(?m)^( *({'|'.join(values)}):)( [^ \n]+)?"
    return re.sub(
        setting, lambda found: f"{found[1]} {values[found[2]]}".replace(" \n", "\n"), text
    )
