"""One person's part in one session, written through MNE-BIDS into a dataset of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import mne
import mne_bids

from cyborg.analysis.continuous.events import CODES, KINDS
from cyborg.analysis.continuous.person import PersonEeg, person_eeg
from cyborg.analysis.continuous.raw import SessionRaw
from cyborg.exchange.bids.brainvision import write_brainvision
from cyborg.exchange.bids.columns import TrialColumns
from cyborg.exchange.bids.text_files import MISSING, read_tsv, update_json, write_json, write_tsv
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession

_PURPOSES = {
    "scalp": "Scalp electrode",
    "earlobe": "Reference electrode of the decoder",
    "eye": "Eye electrode",
    "trigger": "Trigger codes: the low 16 bits",
    "other": "Further channel",
}


@dataclass(frozen=True)
class Visit:
    """One person in one session, as the dataset holds them."""

    folder: SessionFolder
    record: RecordedSession
    columns: TrialColumns
    seat: str
    code: str
    """The participant's code in the dataset."""
    subject: str
    session: str
    task: str

    @property
    def place(self) -> Path:
        return Path(f"sub-{self.subject}", f"ses-{self.session}")

    @property
    def stem(self) -> str:
        return "_".join(self.place.parts)

    def cells(
        self, trial: int | None, lost_s: float | None = None
    ) -> dict[str, str | float | None]:
        return self.columns.cells(self.folder.members[self.seat].participant, trial, lost_s)


def write_visit(
    visit: Visit, root: Path, mains_hz: float | None, advance: Callable[[], None]
) -> Path:
    """Return the main file. `advance` is called three times."""
    eeg = person_eeg(visit.folder, visit.record, visit.seat)
    advance()
    if eeg is None:
        advance()
        written = _write_behaviour(visit, root)
    else:
        source = root / "source.vhdr"
        write_brainvision(eeg, source, advance)
        written = _write_eeg(visit, eeg, source, mains_hz)
    advance()
    return written


def _write_eeg(visit: Visit, eeg: PersonEeg, source: Path, mains_hz: float | None) -> Path:
    own = SessionRaw(eeg, lambda event: visit.cells(event.trial, event.lost_s))
    path = mne_bids.BIDSPath(
        visit.subject, visit.session, visit.task, root=source.parent, datatype="eeg"
    )
    with mne.use_log_level("error"):
        raw = mne.io.read_raw_brainvision(source)
        raw.set_channel_types({c.name: c.mne_type for c in eeg.channels}, on_unit_change="ignore")
        raw.set_montage(own.get_montage(), on_missing="ignore")
        raw.set_annotations(own.annotations)
        raw.info["bads"] = own.info["bads"]
        path = mne_bids.write_raw_bids(raw, path, event_id=CODES)
    folder, prefix = Path(path.directory), f"{visit.stem}_task-{visit.task}"
    cap = {"EEGPlacementScheme": "10-05" if own.info["dig"] else MISSING}
    update_json(
        folder / f"{prefix}_eeg.json", _task(visit) | _amplifier(visit, eeg, mains_hz) | cap
    )
    _describe_channels(eeg, folder / f"{prefix}_channels.tsv")
    if (sidecar := folder / f"{prefix}_events.json").exists():
        kinds = {"Description": "What happened. Measured lags are corrected.", "Levels": KINDS}
        update_json(sidecar, {"trial_type": kinds} | visit.columns.sidecar())
    for sidecar in folder.glob("*_coordsystem.json"):
        template = "The 10-05 sites of a template head (Colin 27), not measured on this person."
        update_json(sidecar, {"EEGCoordinateSystemDescription": template})
    return Path(path.fpath)


def _write_behaviour(visit: Visit, root: Path) -> Path:
    table = root / visit.place / "beh" / f"{visit.stem}_task-{visit.task}_beh.tsv"
    table.parent.mkdir(parents=True)
    write_tsv(table, [visit.cells(trial.number) for trial in visit.record.closed()])
    write_json(table.with_suffix(".json"), _task(visit) | visit.columns.sidecar())
    return table


def _task(visit: Visit) -> dict[str, object]:
    folder = visit.folder
    group = f"{len(folder.voters)} human and {len(folder.protocol.machines)} machine members"
    question = "whether a target was present"
    if words := folder.protocol.answers:
        question = f"{words[0]} (coded 1) or {words[1]} (coded 0)"
    return {
        "TaskName": visit.task,
        "TaskDescription": f"{folder.info.data.capitalize()} data. On each trial the participant "
        f"saw a scene and answered {question}, in a group of {group}.",
    }


def _amplifier(visit: Visit, eeg: PersonEeg, mains_hz: float | None) -> dict[str, object]:
    simulated = eeg.data == "simulated"
    biosemi = "biosemi" in eeg.stream.name.lower() and not simulated
    usual = "CMS (common mode sense)" if biosemi else "As the amplifier sent it"
    reference = eeg.stream.reference or usual
    if earlobes := eeg.named("earlobe"):
        reference += f"; not re-referenced. The decoder used the mean of {' and '.join(earlobes)}"
    simulated_hz = visit.folder.protocol.simulation.mains_hz if simulated else None
    return {
        "Manufacturer": "BioSemi" if biosemi else MISSING,
        "EEGReference": reference,
        "EEGGround": "DRL (driven right leg)" if biosemi else MISSING,
        "PowerLineFrequency": simulated_hz or mains_hz or MISSING,
        "RecordingType": "discontinuous" if any(e.lost_s for e in eeg.events) else "continuous",
    }


def _describe_channels(eeg: PersonEeg, table: Path) -> None:
    rows = read_tsv(table)
    for row, channel in zip(rows, eeg.channels, strict=True):
        # MNE-BIDS states 0 Hz and half the rate, though nobody has told it the amplifier's band.
        row["low_cutoff"] = row["high_cutoff"] = MISSING
        row["description"] = f"{_PURPOSES[channel.purpose]}, recorded as {channel.label}"
        if not channel.is_voltage:
            row["units"] = MISSING
        if channel.name in eeg.bad:
            row["status_description"] = "Marked bad by the operator for some or all of the session"
    write_tsv(table, rows)
