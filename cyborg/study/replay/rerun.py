"""A recorded session's EEG, clicks and images once more, as a new session with other settings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from cyborg.protocol.engines import Decoder
from cyborg.protocol.loading import validate
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import Rig
from cyborg.protocol.schedule import Schedule
from cyborg.protocol.scheduling import with_scripted_votes
from cyborg.protocol.yaml_tree import Tree, read_tree
from cyborg.record.messages.base import is_practice
from cyborg.runtime.starting_models import require_models, require_plugins
from cyborg.stimuli.manifest import load_set
from cyborg.storage.eeg import recorded_streams
from cyborg.storage.folder import PRIOR_FILE, SessionFolder, votes_file
from cyborg.storage.models import load_prior
from cyborg.storage.recorded import RecordedSession
from cyborg.study.create import describe
from cyborg.study.input_files import InputFiles, anchored, beside, gather, refuse_unreal_prior
from cyborg.study.plan import items_of, misfits
from cyborg.study.replay.verify import TOLERANCE
from cyborg.util.errors import Fault, InputError, refusal
from cyborg.util.files.drafts import write_whole

# What the participants went through is history; only what was made of it can change.
CHANGEABLE = ("decoder", "machines", "learning", "fusion")


def adopt_settings(
    source: SessionFolder, protocol_file: Path
) -> tuple[Protocol, InputFiles, list[str]]:
    """Return the session's protocol with the settings that the file states, its inputs, and the
    sections that a replay cannot change. Whatever the file leaves out stays as recorded."""
    tree = read_tree(protocol_file)
    written = validate(Protocol, tree)
    other, own = anchored(tree, written), source.protocol
    stated, settings = written.model_dump(exclude_unset=True), own.model_dump()
    for name in ("decoder", "learning", "fusion"):
        settings[name] |= stated.get(name, {})
    if settings["decoder"]["engine"] != own.decoder.engine:
        settings["decoder"] = stated["decoder"]  # each engine has defaults of its own
    if new_machines := "machines" in stated:
        # A session of placeholders has nothing to look at, but a table of votes will do.
        usable = (m for m in other.machines if not m.looks or not source.info.placeholders)
        settings["machines"] = [machine.model_dump() for machine in usable]
        _seat_in_conditions(settings, own)
    protocol = validate(Protocol, replace(tree, data=settings))
    if faults := list(misfits(tree, protocol, source.rig.seats)):
        raise InputError(*faults)
    named = (other.machines if new_machines else (), other.learning.prior)
    scored, practice = (
        [
            row
            for number, item in source.schedule.items.items()
            for row in item.levels or (item,)
            if is_practice(number) == kind
        ]
        for kind in (False, True)
    )
    inputs = gather(
        tree, *named, protocol.decoder, scored, source.rig.seats, practice, protocol.answers
    )
    if protocol.learning.prior and not other.learning.prior:
        inputs.add_prior(source.input(PRIOR_FILE), protocol.decoder, source.rig.seats)
    tables = {votes_file(machine.name) for machine in protocol.machines}
    inputs.files = {n: file for n, file in source.inputs.items() if n in tables} | inputs.files
    refuse_unreal_prior(inputs, source.info.data)
    _refuse_own_prior(source.info.recording_id, tree, other)
    differing = (name for name, value in other if value != getattr(protocol, name))
    return protocol, inputs, [name for name in differing if name in stated.keys() - CHANGEABLE]


def _seat_in_conditions(settings: dict[str, Any], recorded: Protocol) -> None:
    """A new machine joins every condition that had any. Advice stays what people were shown."""
    before = {machine.name.lower() for machine in recorded.machines}
    now = [machine["name"].lower() for machine in settings["machines"]]
    scripted = {m["name"].lower() for m in settings["machines"] if m["engine"] == "scripted"}
    for condition in settings["conditions"]:
        condition["figures"] = {n: own for n, own in condition["figures"].items() if n in scripted}
        if named := [name.lower() for name in condition["machines"] or ()]:
            condition["machines"] = [name for name in now if name in named or name not in before]


def _refuse_epochs_in_advice(
    source: SessionFolder, record: RecordedSession, decoder: Decoder
) -> None:
    """The decoder would learn the response to disagreement, and pass it off as confidence."""
    overlaps_s = (
        decoder.epoch_end(trial.state.shown[seat].time, click.time) - advice.at
        for trial in record.closed()
        if (advice := trial.state.second.advice) and advice.opinions
        for seat, click in trial.counted.responses.items()
        if seat in source.eeg_seats and seat in trial.state.shown
    )
    if (overlap_ms := 1e3 * max(overlaps_s, default=0)) > 1:
        raise refusal(
            f"with these settings, epochs would reach up to {overlap_ms:.0f} ms into the advice "
            "that people saw; shorten decoder.after_response_ms or after_scene_ms",
            source.path,
        )


def _refuse_own_prior(session_id: str, tree: Tree, protocol: Protocol) -> None:
    if protocol.learning.prior:
        path = beside(tree, protocol.learning.prior)
        if session_id in load_prior(path).description.sessions:
            raise refusal(
                "this prior was trained on the session to be replayed, so it knows every answer; "
                "train one on other sessions",
                path,
            )


def relabel(schedule: Schedule, set_folder: Path, answers: Sequence[str] | None = None) -> Schedule:
    """Return the schedule with the labels that a set gives to the same images."""
    items = schedule.items
    first = next(iter(items.values()))
    stimuli = load_set(set_folder, image_columns=first.images, practice=True, answers=answers)
    known = (item.showing(first.cells) for part in stimuli.parts for item in items_of(part))
    labels = {(i.key, i.target): i.present for i in known}
    keys = {n: (item.key, item.target) for n, item in items.items()}
    missing = {items[n].image for n in items if keys[n] not in labels and not is_practice(n)}
    if missing:
        message = f"{len(missing)} of the session's scenes, such as {min(missing)}, are not in this"
        raise refusal(
            f"{message} set with the same target; a replay can change labels only", set_folder
        )
    data = schedule.model_dump()
    for block in data["blocks"]:
        for number, item in block["trials"].items():
            for row in (item, *item["levels"]):
                row["present"] = labels.get(keys[number], item["present"])
    return Schedule.model_validate(data)


def create_rerun(
    source: SessionFolder,
    record: RecordedSession,
    out: Path | None,
    protocol: Protocol,
    inputs: InputFiles,
    schedule: Schedule,
    live: bool,
) -> SessionFolder:
    """Create the session in which a recorded one is run again."""
    if record.altered:
        raise InputError(*record.altered)
    if not record.closed():
        raise InputError(Fault("this session has no closed trial to replay", source.path))
    _refuse_epochs_in_advice(source, record, protocol.decoder)
    require_plugins(protocol, source.path)
    require_models(protocol)
    home = source.path.resolve()
    names = (home.with_name(f"{home.name}_replay{number}") for number in count(1))
    rig, recorded = source.rig.model_dump(), recorded_streams(source)
    rig["record"] = ()
    for seat in rig["seats"]:
        seat |= {"host": None, "triggers": None, "record": ()}
        seat["eeg"] = (
            seat["eeg"] | {"source_id": seat["name"]} if seat["name"] in recorded else None
        )
    old = source.info
    info = describe(
        old.data,
        "live" if live else "virtual",
        [member.model_copy(update={"window": False}) for member in old.members],
        old.order_row,
        protocol,
        old.simulation_seed,
        replay_of=old.recording_id,
    )
    path = out or next(name for name in names if not name.exists())
    inherited = ("teammates", "imported", "placeholders")
    info = info.model_copy(update={name: getattr(old, name) for name in inherited})
    folder = SessionFolder(path, info, protocol, Rig.model_validate(rig))
    folder.create(
        with_scripted_votes(protocol, schedule, old.order_row), source.images, inputs.files
    )
    for seat in source.members:
        if source.earlier_model_file(seat).exists():
            write_whole(
                folder.earlier_model_file(seat), source.earlier_model_file(seat).read_bytes()
            )
    for seat in source.teammates:
        write_whole(folder.answers_file(seat), source.answers_file(seat).read_bytes())
    source.note_use("a replay", path)
    inputs.note_use(path)
    return folder


@dataclass
class Differences:
    """For each thing compared: how many there were in both sessions, and how many changed."""

    compared: Counter[str] = field(default_factory=Counter)
    changed: Counter[str] = field(default_factory=Counter)
    largest_confidence: float = 0.0

    def note(self, what: str, changed: bool) -> None:
        self.compared[what] += 1
        self.changed[what] += changed


def compare(before: RecordedSession, after: RecordedSession) -> Differences:
    """Practice is left out."""
    found = Differences()
    for old in before.closed(practice=False):
        new = after.closed_trial(old.number)
        found.note("trials and their labels", new is None or new.truth != old.truth)
        if new is None:
            continue
        for stage, votes in ((1, "counted votes"), (2, "counted second votes")):
            was, now = old.state.counted(stage), new.state.counted(stage)
            for seat in old.state.stages[stage].responses:
                found.note(votes, was.vote(seat) != now.vote(seat))
        for seat, said in old.state.confidences.items():
            again = new.state.confidences.get(seat)
            difference = abs(said.weight - again.weight) if again else 0.0
            found.largest_confidence = max(found.largest_confidence, difference)
            found.note("confidences", again is None or difference > TOLERANCE)
        for name in old.state.machines.keys() | new.state.machines.keys():
            found.note(
                "machine votes", old.counted.machine_vote(name) != new.counted.machine_vote(name)
            )
        for stage, what in ((1, "decisions"), (2, "second decisions")):
            first, other = old.state.stages[stage].decision, new.state.stages[stage].decision
            for rule, outcome in first.outcomes.items() if first else ():
                if other and (anew := other.outcomes.get(rule)):
                    found.note(f"{what} of {rule}", outcome.present != anew.present)
    return found
