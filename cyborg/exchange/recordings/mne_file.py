"""A file that MNE reads, as a track for each rate and one for the annotations."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import mne
import numpy as np

from cyborg.arrays import Floats
from cyborg.decoding.preprocessing.labels import is_site, microvolts_in, site_names
from cyborg.exchange.recordings.edf_records import Annotation, EdfRecords, Signal
from cyborg.exchange.recordings.pauses import (
    Pause,
    PausedFile,
    actiview_pauses,
    annotated_pauses,
    brainvision_pauses,
)
from cyborg.exchange.recordings.track import Counting, RecordingFile, Track, from_stamp, slices
from cyborg.record.messages.eeg import StreamDescription
from cyborg.util.errors import InputError, refusal

_CUT_SHORT = "does not match the file size"
# These change nothing that is read here, or are of what this reader handles by itself.
_IDLE_WARNINGS = re.compile(
    r"naming conventions|'boundary' events|pass filters|pass cutoff|filter setting|measurement date"
    rf"|patient information|head radius|montage|position|coordinate|expanding outside|{_CUT_SHORT}",
    re.IGNORECASE,
)
_EDF_UNITS = {"uV": 1e-6, "\N{MICRO SIGN}V": 1e-6, "\x83\xcaV": 1e-6, "mV": 1e-3}  # all MNE knows
# What to do about a file that is whole, by some words of MNE's error.
_ADVICE = {
    "data_format": "its header does not say whether a sample has 16 or 32 bits. Convert it with "
    "MNE, as in read_raw_cnt(FILE, data_format='int16').save('new_raw.fif'), and give that",
    "v7.3": "it is in MATLAB's format 7.3. Save it again from EEGLAB in an earlier one, or install "
    "cyborg with `--with pymatreader`",
}
_SAMPLES = "from the first sample, without pauses, as MNE does"


@dataclass(frozen=True)
class _Part:
    """The channels of one rate. MNE gives the file's numbers times `applied`."""

    raw: Any
    applied: list[float]
    sizes: list[float | None]
    """The microvolts in each channel's unit, if that is known and a voltage."""
    words: dict[int, Callable[[], np.ndarray]] = field(default_factory=dict)
    """A quicker way to the whole of some channels."""


def open_with_mne(path: Path) -> RecordingFile:
    """Open a file of any format that MNE reads, without loading its samples."""
    with _refusing(path) as told:
        is_edf = path.suffix.lower() in (".edf", ".bdf")
        tracks = _edf_tracks(path) if is_edf else _tracks(path)
        said = [" ".join(str(w.message).split()) for w in told if w.category is RuntimeWarning]
    cut = any(_CUT_SHORT in each for each in said)
    loss = "its length is not what its header says, so its end may be lost" if cut else None
    said = [each for each in said if not (is_edf and "annotation(s)" in each)]
    remarks = (f"MNE: {each}" for each in said if not _IDLE_WARNINGS.search(each))
    return RecordingFile(path, tracks, loss, tuple(dict.fromkeys(remarks)))


@contextmanager
def _refusing(path: Path) -> Iterator[list[warnings.WarningMessage]]:
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        try:
            yield told
        except InputError:
            raise
        except FileNotFoundError as error:
            missing = Path(error.filename).name if error.filename else error
            message = f"a file that it names is missing ({missing}); put that beside it"
            raise refusal(f"{message}, under that name", path) from error
        except Exception as error:  # the readers raise many types for a damaged file
            cause = " ".join([str(error), *(str(w.message) for w in told[-2:])]).strip()
            message = (
                f"this is no recording that pyxdf or MNE can read: {cause or 'see its header'}"
            )
            known = (advice for words, advice in _ADVICE.items() if words in cause)
            raise refusal(next(known, message), path) from error


def _reader(path: Path) -> Any:
    """MNE's own choice knows no .raw, and hides why a .cnt failed, which two makers use."""
    if path.suffix.lower() == ".cnt":
        with path.open("rb") as file:
            return (
                mne.io.read_raw_ant if file.read(4) in (b"RIFF", b"RF64") else mne.io.read_raw_cnt
            )
    return mne.io.read_raw_egi if path.suffix.lower() == ".raw" else mne.io.read_raw


def _tracks(path: Path) -> list[Track]:
    raw = _reader(path)(path, verbose="warning")
    rate_hz, own = float(raw.info["sfreq"]), raw.annotations
    notes = list(map(Annotation, own.onset - raw.first_time, own.duration, own.description))
    pauses = annotated_pauses(notes, rate_hz, raw.n_times)
    if path.suffix.lower() == ".vhdr":
        pauses = brainvision_pauses(path, rate_hz) + pauses
    if not (paused := PausedFile(raw.n_times, rate_hz, pauses)).count:
        return []
    countings = [Counting("samples", _SAMPLES, paused.on_clock)]
    if first_s := float(raw.first_time):
        words = f"from the start of acquisition, {first_s:g} s before the first sample"
        countings.append(Counting("samples", words, lambda s: paused.on_clock(s - first_s)))
    countings.append(from_stamp("from the first sample, with the pauses", 0.0))
    track = replace(_track(path, _part(raw, path), paused), countings=tuple(countings))
    return [track, *_markers(track, notes, paused.on_clock)]


def _part(raw: Any, path: Path) -> _Part:
    """EEGLAB's numbers are microvolts, and others' are volts unless the header says otherwise."""
    usual = 1.0 if path.suffix.lower() == ".set" else 1e6
    sizes = [
        (microvolts_in(raw._orig_units.get(channel["ch_name"], "")) or usual)
        if channel["unit"] == mne.io.constants.FIFF.FIFF_UNIT_V and kind != "stim"
        else None
        for channel, kind in zip(raw.info["chs"], raw.get_channel_types(), strict=True)
    ]
    return _Part(raw, [size / 1e6 if size else 1.0 for size in sizes], sizes)


def _edf_tracks(path: Path) -> list[Track]:
    """MNE would resample all to the highest rate, and wrongly unless it held the whole file."""
    records = EdfRecords(path)
    groups: dict[int, list[Signal]] = {}
    for signal in records.signals:
        groups.setdefault(signal.samples, []).append(signal)
    ranked = sorted(groups.values(), key=_likeness_to_eeg, reverse=True)
    parts = [_edf_part(path, records, signals) for signals in ranked if signals[0].samples > 0]
    if not parts or not parts[0].raw.n_times:
        return []
    missing, notes = records.timing()
    stops = [(record * records.record_s, lost_s) for record, lost_s in missing.items()]
    tracks: list[Track] = []
    for part in parts:
        rate_hz = float(part.raw.info["sfreq"])
        pauses = [Pause(round(at_s * rate_hz), lost_s) for at_s, lost_s in stops]
        if not stops:  # with them, annotations do not count samples
            pauses = annotated_pauses(notes, rate_hz, part.raw.n_times)
            for other in parts:
                share = rate_hz / other.raw.info["sfreq"]
                for words in other.words.values():
                    pauses += [Pause(round(p.sample * share)) for p in actiview_pauses(words())]
        paused = PausedFile(part.raw.n_times, rate_hz, pauses)
        clock = from_stamp("from the first sample, with the pauses", 0.0)
        samples = Counting("samples", _SAMPLES, paused.on_clock)
        track = _track(path, part, paused, (f" {rate_hz:g} Hz" if tracks else ""))
        countings = (clock, samples) if stops else (samples, clock)
        others = tuple(name for other in parts if other is not part for name in other.raw.ch_names)
        tracks.append(replace(track, countings=countings, at_other_rates=others))
    return [*tracks, *_markers(tracks[0], notes, tracks[0].countings[0].times)]


def _likeness_to_eeg(signals: Sequence[Signal]) -> tuple[int, int, int]:
    placed = sum(map(is_site, site_names([signal.label for signal in signals])))
    return placed, len(signals), signals[0].samples


def _edf_part(path: Path, records: EdfRecords, signals: Sequence[Signal]) -> _Part:
    """MNE picks signals by label, so one that also stands at another rate is not read."""
    others = {each.label for each in records.signals if each.samples != signals[0].samples}
    signals = [signal for signal in signals if signal.label not in others]
    # In Latin-1 any bytes are text. The annotations are taken from `records`.
    raw = mne.io.read_raw(path, exclude=list(others), encoding="latin1", verbose="warning")
    stims = [kind == "stim" for kind in raw.get_channel_types()]
    units = ["" if stim else signal.unit for signal, stim in zip(signals, stims, strict=True)]
    words: dict[int, Callable[[], np.ndarray]] = {
        column: cache(lambda signal=signal: records.status_words(signal))
        for column, signal in enumerate(signals)
        if signal.label == "Status" and path.suffix.lower() == ".bdf"
    }
    return _Part(raw, [_EDF_UNITS.get(u, 1.0) for u in units], [*map(microvolts_in, units)], words)


def _track(path: Path, part: _Part, paused: PausedFile, suffix: str = "") -> Track:
    """Voltages come in microvolts, and all else as the file's numbers."""
    raw, is_bdf = part.raw, path.suffix.lower() == ".bdf"
    kinds, rate_hz = raw.get_channel_types(), float(raw.info["sfreq"])
    scales = tuple(size or 1.0 for size in part.sizes)
    gains = np.array(scales) / part.applied
    description = StreamDescription(
        name=("BioSemi" if is_bdf else path.stem) + suffix,
        source_id=path.stem + suffix,
        rate_hz=rate_hz,
        labels=tuple(raw.ch_names),
        units=tuple(
            "microvolts" if size else "" if kind == "eeg" else "none"
            for size, kind in zip(part.sizes, kinds, strict=True)
        ),
        type="Other" if suffix else "EEG",
        stand_in=True,
        channel_types=tuple(kind.upper() for kind in kinds),
    )

    def data(picks: list[int] | None, begin: int, end: int) -> Floats:
        with _refusing(path):
            ranges = paused.ranges(begin, end)
            found = [raw.get_data(picks, low, high, verbose="error") for low, high in ranges]
        return found[0] if len(found) == 1 else np.hstack(found)

    def read(begin: int, end: int) -> np.ndarray:
        values = data(None, begin, end)
        values *= gains[:, None]
        return values.T.astype(np.float32)

    @cache
    def read_channel(column: int) -> np.ndarray:
        if column in part.words and paused.count == raw.n_times:
            return part.words[column]()
        values: np.ndarray = data([column], 0, paused.count)[0] * gains[column]
        return values

    return Track(
        description,
        "float32",
        paused.times(),
        read,
        ("BioSemi" if is_bdf else "EEG") + suffix,
        paused.gaps,
        rate_hz,
        bad=tuple(n for n, name in enumerate(raw.ch_names) if name in raw.info["bads"]),
        scales=scales,
        read_channel=read_channel,
    )


def _markers(
    eeg: Track, notes: Sequence[Annotation], on_clock: Callable[[Floats], Floats]
) -> list[Track]:
    if not notes:
        return []
    name, source = (f"{each} markers" for each in (eeg.description.name, eeg.description.source_id))
    description = StreamDescription(name, source, 0, ("marker",), ("",), "Markers", True)
    ordered = sorted(notes, key=lambda note: note.onset_s)
    times = on_clock(np.array([note.onset_s for note in ordered]))
    texts = np.array([[str(note.text)] for note in ordered])
    return [Track(description, "string", times, slices(texts), "Annotations")]
