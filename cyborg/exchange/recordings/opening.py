"""Opens any program's recording."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cyborg.exchange.recordings.clocks import other_clocks
from cyborg.exchange.recordings.markers import tidy
from cyborg.exchange.recordings.track import RecordingFile, Track
from cyborg.util.errors import InputError, refusal

# The file to open, for each that comes with one.
_HEADERS = {".eeg": ".vhdr", ".vmrk": ".vhdr", ".dat": ".vhdr", ".seg": ".vhdr", ".fdt": ".set"}


def open_recording(path: Path) -> RecordingFile:
    """Return a file's streams, each under a name of its own, or refuse it with the cause."""
    if not path.exists():
        raise refusal("there is no such file", path)
    recording = _open(_header_of(path))
    if not recording.tracks:
        raise refusal("this recording holds no samples", path)
    named = zip(recording.tracks, _names(recording.tracks), strict=True)
    tracks = [replace(track, name=name) for track, name in named]
    remarks = [*recording.remarks, other_clocks(tracks)]
    return replace(recording, tracks=tracks, remarks=tuple(filter(None, remarks)))


def _header_of(path: Path) -> Path:
    suffix = path.suffix.lower()
    if suffix in _HEADERS and (header := path.with_suffix(_HEADERS[suffix])).is_file():
        return header
    # Nihon Kohden's recordings end in .eeg too, and begin with their device's name.
    if suffix in (".vmrk", ".fdt") or (suffix == ".eeg" and not _is_nihon_kohden(path)):
        raise refusal(f"this is one part of a recording; give its {_HEADERS[suffix]} file", path)
    if suffix in (".txt", ".csv", ".tsv"):
        message = "samples saved as text are not read; have the program save BDF or EDF, or record"
        raise refusal(f"{message} its LSL stream as XDF", path)
    if path.name.lower().endswith((".xdfz", ".xdf.gz")):
        raise refusal("this is compressed with gzip; unpack it, and give the .xdf file", path)
    return path


def _is_nihon_kohden(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"EEG-", b"QI-4", b"DAE-")


def _open(path: Path) -> RecordingFile:
    """Each library loads only for its own files."""
    if path.suffix.lower() != ".xdf":
        from cyborg.exchange.recordings.mne_file import open_with_mne

        return open_with_mne(path)
    from cyborg.exchange.recordings.xdf_file import open_xdf

    try:
        return open_xdf(path)
    except InputError:
        raise
    except Exception as error:  # pyxdf raises many types for a damaged file
        raise refusal(f"this XDF file is damaged: {error}", path) from error


def _names(tracks: Sequence[Track]) -> list[str]:
    """Return each one's name, or if that is shared, more than its name."""
    names = [track.name or tidy(track.description.name) for track in tracks]
    for further in ([tidy(t.description.source_id) for t in tracks], range(1, len(tracks) + 1)):
        counts = Counter(map(str.lower, names))
        pairs = zip(names, further, strict=True)
        names = [name if counts[name.lower()] == 1 else f"{name}@{more}" for name, more in pairs]
    return names
