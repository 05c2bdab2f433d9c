"""Whether a new session belongs in its study: the same task and models."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from cyborg.protocol.facts import protocol_facts
from cyborg.protocol.staircase import ITEM_COLUMN, LEVEL_COLUMN
from cyborg.runtime.fingerprint import software
from cyborg.storage.engine_versions import engines_of
from cyborg.study.plan import Plan, blocks_of
from cyborg.study.register import Register
from cyborg.util.errors import Fault, InputError
from cyborg.util.hashing import file_hash


def facts_of(plan: Plan) -> dict[str, str]:
    """Return all that must stay the same within a study: settings, models and scenes."""
    from cyborg.stimuli.images import target_photos

    facts, timed = protocol_facts(plan.protocol), plan.protocol.duration_columns
    timed += (ITEM_COLUMN, LEVEL_COLUMN) if plan.protocol.has_staircase else ()
    facts |= plan.protocol.plugin_versions()
    for name, content in plan.inputs.files.items():
        facts[f"model {name}"] = hashlib.sha256(content).hexdigest()[:16]
    for machine in plan.protocol.machines:
        for file in sorted(Path(machine.weights).glob("*.dat")) if machine.weights else ():
            facts[f"{machine.name}'s {file.name}"] = file_hash(file)[:16]
    for part in plan.stimuli.parts if plan.stimuli else ():
        for name, items in blocks_of(part, plan.protocol.text_columns).items():
            block, listed = name if part is plan.stimuli else f"{name} (practice)", Counter[str]()
            for item in items:
                listed[item.image] += 1
                again = f", listing {listed[item.image]}" if listed[item.image] > 1 else ""
                label = {True: "present", False: "absent", None: "unlabelled"}[item.present]
                durations = (item.cell(column) or "" for column in timed)
                further = *item.images.values(), *item.cells.values(), *durations
                shown = " ".join([item.scene, item.target, *further, label])
                facts[f"scene {item.image} of {block}{again}"] = shown
            order = " ".join(item.image for item in items)  # which the seed then shuffles
            facts[f"order of block {block}"] = hashlib.sha256(order.encode()).hexdigest()[:16]
        for key, photo in part.targets.items():
            facts[f"photos of target {key}"] = " ".join(
                file_hash(p)[:16] for p in target_photos(photo)
            )
    return facts


def admit(
    study: Register, plan: Plan, losses: Sequence[str], facts: dict[str, str], reason: str | None
) -> list[str]:
    """Return how a real session differs from the study's last, or refuse it.

    `losses` are what it lacks of its people's last visits.
    """
    has_eeg = plan.rig is not None and any(seat.eeg for seat in plan.rig.seats)
    engines = [each for each in engines_of(plan.protocol) if has_eeg or each.kind != "decoder"]
    differences = [*study.differences(facts, engines, software()), *losses]
    if differences and not (reason and reason.strip()):
        faults = [Fault(f"differs from the study's last session: {line}") for line in differences]
        remedy = 'undo that, or go on with --reason "why", which is recorded; a --pilot stays apart'
        raise InputError(*faults, Fault(remedy))
    return differences
