"""A recording and its map, read together and checked against each other."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cyborg.exchange.importing.answers import read_answers, settle
from cyborg.exchange.importing.mapping import Map, load_map
from cyborg.exchange.importing.scenes import look_up, placeholders, schedule_of
from cyborg.exchange.importing.seats import Share, share_of
from cyborg.exchange.importing.trial_table import apply_table
from cyborg.exchange.importing.trials import MarkedTrial, find_trials, misfit
from cyborg.exchange.patterns import Patterns
from cyborg.exchange.recordings import open_recording
from cyborg.exchange.recordings.clocks import other_clocks, step_back
from cyborg.exchange.recordings.markers import (
    Marker,
    MarkerSource,
    marker_sources,
    sources_named,
    undeclared_sources,
)
from cyborg.exchange.recordings.track import RecordingFile, Track
from cyborg.protocol.schedule import Schedule
from cyborg.protocol.yaml_tree import Location, Tree
from cyborg.stimuli.manifest import StimulusSet, load_set
from cyborg.study.input_files import beside
from cyborg.util.errors import InputError, refusal

MOST_HOURS = 12
_GLIMPSE_SAMPLES = 5000


@dataclass(frozen=True)
class MappedRecording:
    """A recording as its map explains it: each person's EEG, the trials and their scenes."""

    map: Map
    recording_id: str
    """The same whenever these people's part of this recording is imported."""
    shares: dict[str, Share | None]
    """By seat, in the order of the map's people."""
    trials: list[MarkedTrial]
    schedule: Schedule
    stimuli: StimulusSet | None
    images: dict[str, Path]
    remarks: list[str]


def read(file: Path, map_file: Path, scratch: Path) -> MappedRecording:
    """Without a stimulus set, the images are placeholders in `scratch`."""
    plan, tree = load_map(map_file)
    rules = plan.trials
    stimuli = load_set(beside(tree, rules.stimuli)) if rules.stimuli else None
    recording = open_recording(file)
    if recording.data not in (None, plan.data):
        raise misfit(tree, ("data",), f"the recording is marked as {recording.data}; write that")
    sources = _sources(recording, plan, tree)
    _check_clocks([source.track for source in sources], file)
    everything, own_markers, remarks = _trials(sources, plan, tree)
    if rules.table:
        ends = plan.people[0].rating_lowest, plan.people[0].rating_highest
        scale = [end for end in ends if end is not None]
        remarks += apply_table(beside(tree, rules.table), everything, scale)
    trials = [trial for trial in everything if not trial.skipped]
    shares = _shares(recording, plan, trials, sources[0].track, tree)
    identity = _identity(shares, own_markers)
    keys = look_up(trials, stimuli, tree) if stimuli else []
    if unnamed := sum(trial.name is None for trial in trials):
        if rules.scene_name and unnamed == len(trials):
            raise misfit(tree, ("trials", "scene_name"), "no marker fits in any trial")
        remarks.append(f"{unnamed} scenes have no name, so they match no trial of another session.")
    remarks += settle(trials, plan.people, tree)
    keys = keys or placeholders(trials, identity, scratch, tree)
    images = stimuli.files if stimuli else {path.stem: path for path in scratch.glob("*.pgm")}
    remarks += recording.warnings
    schedule = schedule_of(trials, keys)
    return MappedRecording(plan, identity, shares, trials, schedule, stimuli, images, remarks)


def _sources(recording: RecordingFile, plan: Map, tree: Tree) -> list[MarkerSource]:
    """Return that of the scenes' markers, then each person's."""
    rules, scene = plan.trials, Patterns(plan.trials.scene)

    def has_scenes(source: MarkerSource) -> bool:
        with suppress(InputError):
            return any(scene.match(marker.text) for marker in source.read(rules.trigger_bits))
        return False

    def choose(name: str | None, *place: str | int) -> MarkerSource:
        fitting = sources_named(recording, name) if name else marker_sources(recording)
        if not name and len(fitting) != 1:
            fitting = list(filter(has_scenes, fitting or undeclared_sources(recording)))
        if len(fitting) == 1:
            return fitting[0]
        listed = ", ".join(source.name for source in fitting or marker_sources(recording))
        advice = f"write one of {listed}, or" if listed else "the recording has none; write"
        message = ". ".join([f"{advice} the label of a channel with codes", *recording.warnings])
        raise misfit(tree, (*place, "markers"), message)

    shared = choose(rules.markers, "trials")
    people = enumerate(plan.people)
    return [shared, *(choose(p.markers, "people", n) if p.markers else shared for n, p in people)]


def _check_clocks(tracks: Sequence[Track], file: Path) -> None:
    """Only the streams that the map uses need to be on one clock."""
    if fault := other_clocks(tracks):
        message = "no marker can be matched with a sample. Have each sender stamp by LSL's clock"
        raise refusal(f"{fault}. So {message}, and record with LabRecorder", file)
    for track in tracks:
        if fault := step_back(track):
            raise refusal(f"{fault}, so a marker's time names no one sample", file)
        if track.times.max() > MOST_HOURS * 3600:
            raise refusal(
                f"the times of {track.name} do not lie within {MOST_HOURS} hours of the "
                "recording's start; its clock was not synchronised, or the file is damaged",
                file,
            )


def _trials(
    sources: Sequence[MarkerSource], plan: Map, tree: Tree
) -> tuple[list[MarkedTrial], list[list[Marker]], list[str]]:
    """Also return each person's responses, and remarks."""
    shared, rules = sources[0], plan.trials
    markers = {(shared.name, rules.trigger_bits): shared.read(rules.trigger_bits)}
    trials = find_trials(markers[shared.name, rules.trigger_bits], rules, tree)
    if all(trial.skipped for trial in trials):
        raise misfit(tree, ("trials", "scene"), f"all {len(trials)} trials would be skipped")
    skipped = sum(trial.skipped for trial in trials)
    remarks = [
        f"{len(trials) - skipped} trials" + (f", and {skipped} skipped" if skipped else "") + "."
    ]
    remarks += _unused(rules, markers[shared.name, rules.trigger_bits], ("trials",), tree)
    responses: list[list[Marker]] = []
    for index, person in enumerate(plan.people):
        place, source = ("people", index), sources[index + 1]
        key = source.name, person.trigger_bits or rules.trigger_bits
        if key not in markers:
            markers[key] = source.read(key[1])
        read_answers(trials, markers[key], person, rules.longest_response_ms / 1e3, tree)
        remarks += _unused(person, markers[key], place, tree)
        response = Patterns(person.response)
        if (own := [m for m in markers[key] if response.match(m.text)]) in responses:
            message = "another person has the very same; give each their own markers or codes"
            raise misfit(tree, (*place, "response"), message)
        responses.append(own)
    return trials, responses, remarks


def _unused(section: object, markers: Sequence[Marker], place: Location, tree: Tree) -> list[str]:
    """A pattern that fits nothing may be a slip, or a code that this person never caused."""
    texts = {marker.text for marker in markers}
    return [
        str(tree.fault((*place, name), f"{name}: no marker is {pattern!r}."))
        for name, patterns in vars(section).items()
        if isinstance(patterns, tuple)
        for pattern in patterns
        if not any(map(Patterns([pattern]).match, texts))
    ]


def _shares(
    recording: RecordingFile, plan: Map, trials: Sequence[MarkedTrial], markers: Track, tree: Tree
) -> dict[str, Share | None]:
    shares: dict[str, Share | None] = {}
    for index, person in enumerate(plan.people):
        seat, place = f"seat{index + 1}", ("people", index, "eeg")
        try:
            share = share_of(recording, person.eeg, seat) if person.eeg else None
        except InputError as error:
            raise misfit(tree, place, "; ".join(fault.message for fault in error.faults)) from None
        if share:
            _check_clocks([share.track, markers], recording.path)
            if any(other and other.origin == share.origin for other in shares.values()):
                raise misfit(tree, place, "another person has these channels; set stream or box")
            begin, end = share.track.times.min(), share.track.times.max()
            inside = [begin <= trial.onset_s <= end for trial in trials]
            # With offsets for both, an amplifier that ran for only part of the time is credible.
            if not (any if share.track.synchronised == markers.synchronised else all)(inside):
                raise misfit(
                    tree,
                    place,
                    f"it runs from {begin:.0f} to {end:.0f} s, but the scenes of {markers.name} "
                    f"from {trials[0].onset_s:.0f} to {trials[-1].onset_s:.0f} s; the two are on "
                    "different clocks, or did not run together",
                )
        shares[seat] = share
    return shares


def _identity(shares: dict[str, Share | None], responses: Sequence[Sequence[Marker]]) -> str:
    digest = hashlib.sha256()
    for share, own in zip(shares.values(), responses, strict=True):
        if share:
            middle = len(share.track.times) // 2
            end = min(middle + _GLIMPSE_SAMPLES, len(share.track.times))
            digest.update(share.track.read(middle, end).astype("f4").tobytes())
        else:
            digest.update(repr(own).encode())
    return digest.hexdigest()[:16]
