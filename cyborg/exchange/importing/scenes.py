"""Which scene each trial showed. Sessions are matched by it, so what is not known is unique."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from itertools import groupby
from pathlib import Path, PureWindowsPath

from cyborg.exchange.importing.trials import MarkedTrial, misfit
from cyborg.exchange.recordings.markers import tidy
from cyborg.protocol.schedule import Block, Item, Schedule
from cyborg.protocol.yaml_tree import Tree
from cyborg.stimuli.images import content_hash
from cyborg.stimuli.manifest import Scene, StimulusSet

Keys = list[tuple[str, str]]
"""For each trial, the content hashes of its scene and its target."""


def _spellings(name: str) -> tuple[str, ...]:
    """From the most to the least exact: the path, the file's name, and that without its type."""
    path = PureWindowsPath(name.lower())
    return path.as_posix(), path.name, tidy(path.stem)


def look_up(trials: Sequence[MarkedTrial], stimuli: StimulusSet, tree: Tree) -> Keys:
    """Take each trial's name, truth, block and further columns from the set."""
    known: dict[str, list[Scene]] = defaultdict(list)
    for scene in stimuli.scenes:
        for spelling in set(_spellings(stimuli.name_of(scene))):
            known[spelling].append(scene)
    keys, place = [], ("trials", "stimuli")
    for trial in trials:
        fitting = next((known[s] for s in _spellings(trial.name or "")[:2] if s in known), [])
        if trial.target:
            wanted = set(_spellings(trial.target)[:2])
            fitting = [s for s in fitting if s.target and wanted & set(_spellings(s.target.name))]
        fitting = [scene for scene in fitting if scene.block == trial.block] or fitting
        if len({(scene.image_hash, scene.target_hash) for scene in fitting}) != 1:
            found = "several of its scenes fit" if fitting else "it has no scene"
            with_target = f" with the target {trial.target!r}" if trial.target else ""
            raise misfit(tree, place, f"{found} {trial.name or ''!r}{with_target}, of {trial}")
        scene = fitting[0]
        if trial.truth not in (None, scene.present):
            raise misfit(tree, place, f"it gives {trial.name!r} another truth than {trial} has")
        trial.name, trial.truth = stimuli.name_of(scene), scene.present
        trial.block, trial.extra = trial.block or scene.block, dict(scene.extra) | trial.extra
        keys.append((scene.image_hash, scene.target_hash))
    return keys


def placeholders(
    trials: Sequence[MarkedTrial], recording_id: str, folder: Path, tree: Tree
) -> Keys:
    """Write a grey pixel for each scene and target, whose hash depends only on the name."""
    keys, truths = [], dict[tuple[str, str], MarkedTrial]()
    made = cache(partial(_placeholder, folder=folder))
    for number, trial in enumerate(trials, start=1):
        trial.name = trial.name or f"unnamed-{recording_id}-{number}"
        key = (
            made(f"scene {_spellings(trial.name)[0]}"),
            made(f"target {_spellings(trial.target or '')[0]}"),
        )
        keys.append(key)
        if trial.truth is not None and truths.setdefault(key, trial).truth != trial.truth:
            raise misfit(
                tree,
                ("trials", "scene_name"),
                f"{trial.name!r} has one truth in {truths[key]} and another in {trial}, so that "
                "name is not one scene; add target_name, or name no scenes",
            )
    for trial, key in zip(trials, keys, strict=True):
        trial.truth = truths.get(key, trial).truth
    return keys


def _placeholder(identity: str, folder: Path) -> str:
    digest = hashlib.sha256(identity.encode()).hexdigest()
    draft = folder / "draft"
    draft.write_bytes(f"P2\n# cyborg placeholder {digest}\n1 1\n255\n128\n".encode())
    return draft.replace(folder / f"{content_hash(draft)}.pgm").stem


def schedule_of(trials: Sequence[MarkedTrial], keys: Keys) -> Schedule:
    """Return the schedule under which these trials would have run."""
    columns = dict.fromkeys((name for trial in trials for name in trial.extra), "")
    items = [
        Item(
            image=t.name or "", scene=scene, target=target, present=t.truth, extra=columns | t.extra
        )
        for t, (scene, target) in zip(trials, keys, strict=True)
    ]
    runs = groupby(range(len(trials)), key=lambda index: trials[index].block or "1")
    return Schedule(
        blocks=tuple(
            Block(name=name, practice=False, trials={index + 1: items[index] for index in run})
            for name, run in runs
        )
    )
