"""What a trial's steps ask for and the conditions, the room or the stimuli cannot give.

Only a new session is refused for these: a replay may do without a machine that was shown.
"""

from collections.abc import Iterator, Sequence

from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import Seat
from cyborg.protocol.schedule import number_in
from cyborg.protocol.section import HOUR_MS
from cyborg.protocol.steps.advice import AdviceStep
from cyborg.protocol.steps.base import SCENE_COLUMN, TARGET_COLUMN, StepSettings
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
    yield from _feedback_faults(protocol)
    for place, step, under, name in _steps(protocol):
        if isinstance(step, AdviceStep):
            if "machine" in step.sources and not under.machines:
                yield (
                    place,
                    f"{name} has no machine to give advice; seat one, or name another source",
                )
            if "teammates" in step.sources and seats and not teammates:
                yield from _teammate_faults(place, step, seats, teammates)
        if stimuli:
            yield from ((place, fault) for fault in _missing_columns(step, stimuli))
    untargeted = stimuli and _without_target(stimuli)
    for index, machine in enumerate(protocol.machines):
        if untargeted and machine.engine != "table":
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
    practises = protocol.blocks.practice_blocks and protocol.conditions_assigned == "within"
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


def _feedback_faults(protocol: Protocol) -> Found:
    variants = list(_in_use(protocol))
    if protocol.feedback.show and not any(each.trial.steps[-1].feedback for _, each, _ in variants):
        yield ("feedback", "show"), "no step shows this; end the steps with feedback, or drop this"
    for own, under, name in variants:
        if "machine" in under.shown_as_feedback and not under.machines:
            stated = own and protocol.conditions[int(own[1])].feedback
            message = f"{name} has no machine whose vote could be shown; seat one, or drop that"
            yield (*own, "feedback") if stated else ("feedback", "show"), message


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
