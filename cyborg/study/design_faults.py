"""What a trial's steps ask for and the conditions, the room or the stimuli cannot give.

Only a new session is refused for these: a replay may do without a machine that was shown.
"""

import difflib
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from cyborg.protocol.parts import USUAL_PARTS, blocks_by_part
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import Seat
from cyborg.protocol.schedule import Item, by_level, number_in
from cyborg.protocol.section import HOUR_MS
from cyborg.protocol.staircase import ITEM_COLUMN, LEVEL_COLUMN
from cyborg.protocol.steps.advice import AdviceStep
from cyborg.protocol.steps.base import SCENE_COLUMN, TARGET_COLUMN, StepSettings
from cyborg.protocol.steps.scene import SceneStep
from cyborg.protocol.yaml_tree import Location
from cyborg.stimuli.manifest import StimulusSet
from cyborg.util.errors import Fault
from cyborg.util.tables.csv_rows import column_key

Found = Iterator[tuple[Location, str]]


def design_faults(
    protocol: Protocol,
    stimuli: StimulusSet | None,
    seats: Sequence[Seat] | None,
    teammates: int | None,
) -> Found:
    """`teammates` counts the sources of recorded ones. None stands for what is not known yet."""
    if protocol.conditions_assigned == "between" and not protocol.conditions:
        yield ("conditions_assigned",), "there are no conditions to assign; list some, or drop this"
    yield from _idle_overrides(protocol)
    yield from _feedback_faults(protocol, seats)
    if protocol.decoder.learns == "rating" and not any(
        p.timeline().rates() for _, p, _ in _in_use(protocol)
    ):
        yield ("decoder", "learns"), "no rating is asked for; add the step rating, or drop this"
    for place, step, under, name in _steps(protocol):
        if isinstance(step, AdviceStep):
            if "machine" in step.sources and not under.machines:
                yield (
                    place,
                    f"{name} has no machine to give advice; seat one, or name another source",
                )
            if "teammates" in step.sources and seats and not teammates:
                yield from _teammate_faults(place, step, seats, teammates)
        if isinstance(step, SceneStep) and step.level:
            if teammates is not None and (teammates or len(seats or ()) > 1):
                remedy = "run one person at a time, with machines as partners, or remove level"
                yield place, f"a staircase follows one person, but a group sees one scene; {remedy}"
            yield from ((place, fault) for fault in islice(_missing_levels(stimuli), 1))
        if stimuli:
            yield from ((place, fault) for fault in _missing_columns(step, stimuli))
    untargeted = stimuli and _without_target(stimuli)
    for index, machine in enumerate(protocol.machines):
        unlabelled = stimuli and not all(s.labelled for part in stimuli.parts for s in part.scenes)
        if unlabelled and machine.engine == "scripted":
            yield ("machines", index), "a scripted machine needs every scene's label; fill them in"
        if untargeted and machine.looks:
            remedy = "name targets, give the machine `engine: table`, or write `machines: none`"
            yield (
                ("machines", index),
                f"{machine.name} looks for a target, but {untargeted}; {remedy}",
            )


def duration_faults(protocol: Protocol, stimuli: StimulusSet) -> list[Fault]:
    """Return the first rows of the manifest whose durations cannot be run."""
    faults, columns = [], set(map(column_key, protocol.duration_columns))
    lines = [(under, under.timeline()) for _, under, _ in _in_use(protocol)]
    seen: set[object] = set()
    for part, scene in ((p, s) for p in stimuli.parts for s in p.scenes if columns):
        cells = {key: cell for n, cell in scene.extra.items() if (key := column_key(n)) in columns}
        if cells.keys() != columns or (row := tuple(cells.items())) in seen:
            continue
        seen.add(row)
        wrong = [
            f"{name} is {cell!r}; write a duration in ms, from 1 to {HOUR_MS:,}, without its unit"
            for name, cell in cells.items()
            if not 1 <= number_in(cell) <= HOUR_MS
        ]
        for under, line in () if wrong else lines:
            listed = line.listed(lambda name: number_in(cells[column_key(name)]))  # noqa: B023
            wrong += [found[1]] if (found := under.unanswerable(line.drawn(listed))) else []
        faults += [Fault(message, part.manifest, scene.line) for message in wrong[:1]]
    return faults[:10]


def _in_use(protocol: Protocol) -> Iterator[tuple[Location, Protocol, str]]:
    """Yield the variants that some block runs under, each with its place and its name."""
    parts = protocol.session or USUAL_PARTS
    practises = protocol.blocks.practice_blocks and any(
        p.practice and not p.condition for p in parts
    )
    practises = practises and protocol.conditions_assigned == "within"
    if practises or not protocol.conditions:
        yield (), protocol, "the protocol"
    for index, condition in enumerate(protocol.conditions):
        name = f"condition {condition.name}" if protocol.machines else "the protocol"
        yield ("conditions", index), protocol.under(condition.name), name


def _steps(protocol: Protocol) -> Iterator[tuple[Location, StepSettings, Protocol, str]]:
    for own, under, name in _in_use(protocol):
        listed = own if own and protocol.conditions[int(own[1])].steps else ("trial",)
        for index, step in enumerate(under.trial.steps):
            yield (*listed, "steps", index), step.settings, under, name


def _idle_overrides(protocol: Protocol) -> Found:
    seated = [machine.name.lower() for machine in protocol.machines]
    for index, condition in enumerate(protocol.conditions):
        for name in condition.machines or ():
            if name.lower() not in seated:
                others = f", or name one of {', '.join(seated)}" if seated else ""
                message = f"no machine is called {name}; list it under the protocol's machines"
                yield ("conditions", index, "machines"), message + others
        scripted = [m.name.lower() for m in protocol.machines if m.engine == "scripted"]
        for name in (name for name in condition.figures if name not in scripted):
            message = f"{name} is no scripted machine, so it has no such figures; remove them"
            yield ("conditions", index, "machines"), message
        steps = [step.settings for step in protocol.under(condition.name).trial.steps]
        unset = {s.kind for s in steps if not any(map(vars(s).get, ("ms", "ms_column", "until")))}
        for name in ("fixation_ms", "scene_ms", "rating_ms", "feedback_ms", "feedback"):
            kind = name.removesuffix("_ms")
            if getattr(condition, name) not in (None, ()) and kind not in unset:
                listed = any(step.kind == kind for step in steps)
                why, remedy = (
                    (f"each {kind} step has its own duration", "take that from a step")
                    if listed
                    else (f"there is no {kind} step", "add one to the steps")
                )
                message = f"{name} would change nothing, since {why}; {remedy}, or drop this"
                yield ("conditions", index, name), message


def _feedback_faults(protocol: Protocol, seats: Sequence[Seat] | None) -> Found:
    variants = list(_in_use(protocol))
    if protocol.feedback.show and not any(each.trial.steps[-1].feedback for _, each, _ in variants):
        yield ("feedback", "show"), "no step shows this; end the steps with feedback, or drop this"
    for own, under, name in variants:
        shown, condition = (
            under.shown_as_feedback,
            protocol.conditions[int(own[1])] if own else None,
        )
        place = (*own, "feedback") if condition and condition.feedback else ("feedback", "show")
        if "machine" in shown and not under.machines:
            yield place, f"{name} has no machine whose vote could be shown; seat one, or drop that"
        if "ratings" in shown and not (under.timeline().rates(1) or under.timeline().rates(2)):
            yield place, "no rating is asked for, so none can be shown; add that step, or drop this"
        if "decoded" in shown:
            for seat in (seat.name for seat in seats or () if not seat.eeg):
                yield (
                    place,
                    f"{seat} has no EEG to decode; give it an eeg in the rig, or drop decoded",
                )
            if protocol.learning.when == "never" and not protocol.learning.prior:
                yield place, "no decoder learns or has a prior; change learning, or drop decoded"
        elif under.feedback.decoded == "sham":
            place = (
                (*own, "decoded") if condition and condition.decoded else ("feedback", "decoded")
            )
            yield place, "there is nothing to fake; add decoded to what the feedback shows"


def _missing_levels(stimuli: StimulusSet | None) -> Iterator[str]:
    """Each item needs one row at each of the set's levels, with one truth and target."""
    for part in stimuli.parts if stimuli else ():
        trials = defaultdict(list)
        for scene in part.scenes:
            cells = {column_key(name): cell for name, cell in scene.extra.items()}
            level = number_in(cells.get(LEVEL_COLUMN, ""))
            if not cells.get(ITEM_COLUMN) or not math.isfinite(level):
                yield (
                    f"line {scene.line} of {part.manifest} has no item, or no number as its level; "
                    "add these two columns, or make a set with `cyborg stimuli draw --levels 10`"
                )
            trials[scene.block, cells.get(ITEM_COLUMN)].append((level, scene))
        levels = sorted({level for rows in trials.values() for level, _ in rows})
        for (_, item), rows in trials.items():
            where = f"item {item}, from line {rows[0][1].line} of {part.manifest},"
            if sorted(level for level, _ in rows) != levels or len(levels) < 2:
                listed = ", ".join(f"{level:g}" for level in levels[:12])
                yield (
                    f"{where} needs one row at each of two or more levels ({listed}); add or "
                    "remove some"
                )
            if len({(scene.truth, scene.target_hash) for _, scene in rows}) > 1:
                yield f"{where} has several answers or targets; give its rows the same"


def block_faults(protocol: Protocol, blocks: Mapping[str, Sequence[Item]]) -> Found:
    """Yield what the protocol asks of a set's blocks, and they cannot give."""
    settings, parts = protocol.blocks, dict(enumerate(protocol.session or USUAL_PARTS))
    lists: dict[Location, Sequence[str]] = {("blocks", "names"): settings.names}
    lists |= {
        ("session", n, "blocks", "names"): p.blocks.names for n, p in parts.items() if p.blocks
    }
    for place, names in lists.items():
        for index, name in enumerate(names):
            if name not in blocks:
                near = difflib.get_close_matches(name.upper(), blocks, n=1)
                remedy = f"did you mean {near[0]}?" if near else f"it has {', '.join(blocks)}"
                yield (*place, index), f"the stimulus set has no block {name}; {remedy}"
            elif name in names[:index]:
                yield (*place, index), f"block {name} is listed twice; remove one"
    run: set[str] = set()
    for visit in {1, *(visit for part in parts.values() for visit in part.visits)}:
        for index, names in blocks_by_part(
            protocol.parts(visit), [*(settings.names or blocks)]
        ).items():
            run |= {*names} & blocks.keys()
            if not names:
                yield (
                    ("session", index),
                    "other parts run every block; name some here, or remove this",
                )
    graded = protocol.has_staircase and all(
        row.cell(ITEM_COLUMN) for name in run for row in blocks[name]
    )
    sizes = {
        name: len(by_level(rows) if graded else rows)
        for name, rows in blocks.items()
        if name in run
    }
    if settings.trials and sizes and settings.trials > min(sizes.values()):
        name = min(sizes, key=lambda each: sizes[each])
        message = f"block {name} has only {sizes[name]} scenes; lower trials or leave it empty"
        yield ("blocks", "trials"), message


def _teammate_faults(
    place: Location, advice: AdviceStep, seats: Sequence[Seat], teammates: int | None
) -> Found:
    if teammates == 0 and len(seats) == 1:
        remedy = "seat more people, add recorded ones with --teammates, or name another source"
        yield place, f"one person alone has no teammates to give advice; {remedy}"
    elif "decoded" in advice.confidences and not any(seat.eeg for seat in seats):
        remedy = "give the rig's seats an eeg, or write `with: rating`"
        yield place, f"no seat has EEG, so there is no decoded confidence to show; {remedy}"


def _missing_columns(step: StepSettings, stimuli: StimulusSet) -> Iterator[str]:
    if TARGET_COLUMN in step.picture_columns and (lacking := _without_target(stimuli)):
        yield f"this step shows the target, but {lacking}; name one, or show another column"
    named = [*step.text_columns, *filter(None, [step.duration_column])]
    for part in stimuli.parts:
        first = part.scenes[0]
        pictures, words = {SCENE_COLUMN, TARGET_COLUMN, *first.images}, map(column_key, first.extra)
        for column in sorted(set(step.picture_columns) - pictures):
            own = ", ".join((SCENE_COLUMN, *first.extra))
            yield f"{part.manifest} has no column {column}; add it, or name one of {own}"
        for column in sorted(set(map(column_key, named)) - set(words)):
            own = ", ".join(first.extra) or "it has none"
            yield f"{part.manifest} has no further column {column}; add it, or name another ({own})"


def _without_target(stimuli: StimulusSet) -> str | None:
    places = ((p.manifest, s.line) for p in stimuli.parts for s in p.scenes if not s.target)
    return next((f"line {line} of {file} names none" for file, line in places), None)
