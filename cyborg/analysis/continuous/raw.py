"""A person's EEG as MNE's Raw, which reads samples from the XDF files as they are asked for."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import mne
import numpy as np
from mne.io.constants import FIFF

from cyborg.analysis.continuous.events import Event
from cyborg.analysis.continuous.person import PersonEeg
from cyborg.decoding.physiology import template_head

_READ_SAMPLES = 20_000
Extras = Callable[[Event], Mapping[str, str | int | float | None]]


def _trial_only(event: Event) -> dict[str, int | None]:
    return {"trial": event.trial}


class LazyRaw(mne.io.BaseRaw):  # type: ignore[misc]
    """`read(begin, end)` gives (samples, channels), which each channel's `cal` turns to volts."""

    def __init__(
        self, info: mne.Info, count: int, path: Path, read: Callable[[int, int], np.ndarray]
    ) -> None:
        super().__init__(
            info,
            last_samps=[count - 1],
            filenames=[path],
            raw_extras=[{"read": read}],
            orig_format="single",
            verbose="error",
        )

    def _read_segment_file(
        self, data: Any, idx: Any, fi: int, start: int, stop: int, cals: Any, mult: Any
    ) -> None:
        """MNE's hook: fill `data` with the channels `idx`, times `cals` or else through `mult`."""
        for begin in range(start, stop, _READ_SAMPLES):
            end = min(begin + _READ_SAMPLES, stop)
            values = self._raw_extras[fi]["read"](begin, end).T[idx]
            data[:, begin - start : end - start] = values * cals if mult is None else mult @ values


class SessionRaw(LazyRaw):
    """Unfiltered and unreferenced, in volts. `extras` gives each annotation's further values."""

    def __init__(self, eeg: PersonEeg, extras: Extras = _trial_only) -> None:
        super().__init__(_info(eeg), len(eeg.samples), eeg.samples.files[0].path, eeg.read)
        rate_hz = eeg.montage.rate_hz
        annotations = mne.Annotations(
            [event.sample / rate_hz for event in eeg.events],
            [event.duration_s for event in eeg.events],
            [event.kind for event in eeg.events],
            extras=[dict(extras(event)) for event in eeg.events],
        )
        self.set_annotations(annotations, emit_warning=False)


def place_sites(info: mne.Info, scalp: Iterable[str]) -> None:
    """Give the channels that are named after sites a template head's positions."""
    places = template_head().get_positions()
    known = places.pop("ch_pos")
    if placed := {name: known[name] for name in scalp if name in known}:
        info.set_montage(mne.channels.make_dig_montage(placed, **places), on_missing="ignore")


def _info(eeg: PersonEeg) -> mne.Info:
    names = [channel.name for channel in eeg.channels]
    info = mne.create_info(names, eeg.montage.rate_hz, [c.mne_type for c in eeg.channels])
    for entry, channel in zip(info["chs"], eeg.channels, strict=True):
        if channel.is_voltage:
            entry["cal"], entry["unit"] = eeg.montage.microvolts * 1e-6, FIFF.FIFF_UNIT_V
    place_sites(info, eeg.named("scalp"))
    info["bads"] = list(eeg.bad)
    info["description"] = f"{eeg.data} data"
    return info
