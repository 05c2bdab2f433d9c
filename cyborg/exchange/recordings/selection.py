"""The stream that the user means, with the names that they give its channels."""

from collections.abc import Mapping, Sequence

from cyborg.exchange.recordings.channels import Channels, choose_channels, with_sites
from cyborg.exchange.recordings.track import RecordingFile, Track
from cyborg.util.errors import InputError, refusal

_FEWEST_CHANNELS = 2


def likely_eeg(recording: RecordingFile) -> list[Track]:
    """Return the streams of type EEG, or else all that have a rate and several channels."""
    sampled = [
        track
        for track in recording.tracks
        if track.is_sampled and len(track.description.labels) >= _FEWEST_CHANNELS
    ]
    return [track for track in sampled if track.description.type.lower() == "eeg"] or sampled


def streams_named(recording: RecordingFile, name: str) -> list[Track]:
    """Return the sampled streams that have this name, or else this source_id."""
    sampled, wanted = [track for track in recording.tracks if track.is_sampled], name.lower()
    return [track for track in sampled if track.name.lower() == wanted] or [
        track
        for track in sampled
        if wanted in (track.description.name.lower(), track.description.source_id.lower())
    ]


def _eeg_track(recording: RecordingFile, name: str | None, option: str) -> Track:
    fitting = streams_named(recording, name) if name else likely_eeg(recording)
    if len(fitting) == 1:
        return fitting[0]
    found = "; ".join(
        f"{track.name} ({len(track.description.labels)} channels at "
        f"{track.description.rate_hz:g} Hz)"
        for track in recording.tracks
        if track.is_sampled
    )
    if not found:
        raise refusal("it has no stream of samples at a steady rate, so no EEG", recording.path)
    raise refusal(f"name one EEG stream with {option}; there are: {found}", recording.path)


def eeg_channels(
    recording: RecordingFile,
    stream: str | None = None,
    names: Sequence[str] | Mapping[str, str] | None = None,
    earlobes: Sequence[str] | None = None,
    eyes: Sequence[str] | None = None,
    unit: str | None = None,
    reference: str | None = None,
    option: str = "--{} {}",
) -> Channels:
    """`option` is how the user gives a setting's name and value."""
    track = _eeg_track(recording, stream, option.format("stream", "NAME"))
    try:
        track = named(track, names) if names else track
        remedy = f"add {option.format('unit', '{}')}"
        return choose_channels(track, earlobes, eyes, unit, remedy, reference)
    except InputError as error:
        raise refusal(error.faults[0].message, recording.path) from error


def named(track: Track, names: Sequence[str] | Mapping[str, str]) -> Track:
    """`names` are one for each channel in order, or SITE=LABEL for some, or site: label."""
    labels = track.description.labels
    if isinstance(names, Mapping):
        return with_sites(track, names)
    if all("=" in name for name in names):
        return with_sites(track, _once([name.split("=", 1) for name in names]))
    if len(names) != len(labels):
        raise refusal(
            f"{len(names)} names are given for {len(labels)} channels; name them all in order, or "
            f"some as in Fp1={labels[0]},Fp2={labels[-1]}"
        )
    return with_sites(track, _once([pair for pair in zip(names, labels, strict=True) if pair[0]]))


def _once(pairs: Sequence[Sequence[str]]) -> dict[str, str]:
    sites = {site.strip(): label for site, label in pairs}
    if len(sites) < len(pairs):
        raise refusal("give each channel one name, and each name to one channel")
    return sites
