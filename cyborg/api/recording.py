"""Another program's recording, as `decode`, `import` and `play` read it."""

import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

import mne
import numpy as np
import pandas as pd
from mne.io.constants import FIFF

from cyborg.analysis.continuous.events import EDGE, GAP
from cyborg.analysis.continuous.raw import LazyRaw, place_sites
from cyborg.arrays import Floats
from cyborg.exchange import recordings
from cyborg.exchange.recordings.channels import Channels
from cyborg.exchange.recordings.clocks import other_clocks, step_back
from cyborg.exchange.recordings.markers import MarkerSource, sources_beside, sources_named
from cyborg.exchange.recordings.selection import eeg_channels
from cyborg.exchange.recordings.summary import channel_lines, time_lines
from cyborg.protocol.rig import Unit
from cyborg.util.errors import refusal

_MNE_TYPES = {"scalp": "eeg", "earlobe": "eeg", "eye": "eog", "trigger": "stim", "other": "misc"}


class Recording:
    """One EEG stream and its markers. Times are true seconds from the first sample."""

    def __init__(self, path: Path, channels: Channels, sources: Sequence[MarkerSource]) -> None:
        self.path, self._channels, self._sources = path, channels, sources
        self._track = channels.track

    def __str__(self) -> str:
        return "\n".join(time_lines(self._track) + channel_lines(self._channels, "channels="))

    @property
    def rate_hz(self) -> float:
        """The declared rate, unless the stamps show it to be wrong."""
        return self._track.description.rate_hz

    @property
    def times(self) -> Floats:
        """Of each sample."""
        times: Floats = self._track.times - self._track.times[0]
        return times

    @property
    def segments(self) -> pd.DataFrame:
        """A row for each continuous stretch. `gap_s`, before it, is NaN where unknown."""
        begins, ends = np.array(self._track.segments).T
        gaps_s = np.array([0.0, *(gap.lost_s for gap in self._track.gaps)], float)
        columns = {"first_sample": begins, "samples": ends - begins}
        return pd.DataFrame(columns | {"start_s": self.times[begins], "gap_s": gaps_s})

    @property
    def channels(self) -> pd.DataFrame:
        """A row for each: `label`, `name`, `kind`, and if it is not decoded, `left_out`."""
        found, labels = self._channels, self._track.description.labels
        kinds = dict.fromkeys(range(len(labels)), "other")
        for kind, columns in (
            ("trigger", found.triggers),
            ("eye", found.montage.eyes),
            ("earlobe", found.montage.earlobes),
            ("scalp", found.montage.scalp),
        ):
            kinds |= dict.fromkeys(columns, kind)
        sites = dict(zip(found.montage.scalp, found.montage.row_sites, strict=False))
        names = (sites.get(n, label).removesuffix(" (wire)") for n, label in enumerate(labels))
        return pd.DataFrame(
            {
                "label": labels,
                "name": list(names),
                "kind": list(kinds.values()),
                "left_out": [found.left_out.get(column, "") for column in kinds],
            }
        )

    @property
    def markers(self) -> pd.DataFrame:
        """A row for each: `onset`, `sample`, `text` and `source`. In a gap there is no sample."""
        if fault := step_back(self._track):
            raise refusal(f"{fault}, so a marker's time names no one sample", self.path)
        rows = [(m.time, m.text, source.name) for source in self._sources for m in source.read()]
        table = pd.DataFrame(sorted(rows), columns=["onset", "text", "source"])
        times = table["onset"].to_numpy(float)
        table.insert(1, "sample", pd.array(np.rint(self._track.position(times)), "Int64"))
        return table.assign(onset=times - self._track.times[0])

    def raw(self) -> mne.io.BaseRaw:
        """Return the samples end to end, in volts, with markers and gaps as annotations."""
        channels, track = self.channels, self._track
        kinds = [_MNE_TYPES[kind] for kind in channels["kind"]]
        info = mne.create_info(list(channels["name"]), self.rate_hz, kinds, verbose="error")
        for entry, kind in zip(info["chs"], kinds, strict=True):
            if kind in ("eeg", "eog"):
                entry["cal"] = self._channels.montage.microvolts * 1e-6
                entry["unit"] = FIFF.FIFF_UNIT_V
        scalp = channels[channels["kind"] == "scalp"]
        place_sites(info, scalp["name"])
        info["bads"] = list(scalp["name"][scalp["left_out"] != ""])
        marked = self.markers.dropna()
        notes = [(n, 0, text) for n, text in zip(marked["sample"], marked["text"], strict=True)]
        for gap in track.gaps:
            notes += [(gap.sample - 1, 2, GAP), (gap.sample, 0, EDGE)]
        onsets, durations = ([note[n] / self.rate_hz for note in notes] for n in (0, 1))
        raw = LazyRaw(info, len(track.times), self.path, track.read)
        annotations = mne.Annotations(onsets, durations, [text for *_, text in notes])
        return raw.set_annotations(annotations, emit_warning=False)


def open_recording(
    path: str | PathLike[str],
    *,
    stream: str | None = None,
    channels: Sequence[str] | Mapping[str, str] | None = None,
    markers: str | None = None,
    earlobes: Sequence[str] | None = None,
    eyes: Sequence[str] | None = None,
    unit: Unit | None = None,
    reference: str | None = None,
) -> Recording:
    """Open an XDF file, or any that MNE reads. What is left out is found in the recording.

    `channels` are names for all in order, or site: label for some. `markers` names the one stream
    or channel to take them from.
    """
    opened = recordings.open_recording(Path(path))
    for warning in opened.warnings:
        warnings.warn(warning, stacklevel=2)
    found = eeg_channels(opened, stream, channels, earlobes, eyes, unit, reference, "{}={!r}")
    sources = sources_named(opened, markers) if markers else sources_beside(opened, found.track)
    if markers and len(sources) != 1:
        listed = ", ".join(source.name for source in sources or sources_beside(opened, found.track))
        raise refusal(f"markers must be a channel's label, or one of: {listed}", opened.path)
    if fault := other_clocks([found.track, *(source.track for source in sources)]):
        raise refusal(fault, opened.path)
    return Recording(opened.path, found, sources)
