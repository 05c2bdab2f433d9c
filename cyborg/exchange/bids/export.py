"""Sessions into a dataset. Every refusal comes before the first file is written."""

import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from cyborg.exchange.bids.columns import TrialColumns
from cyborg.exchange.bids.dataset import Dataset, analysis_id, folders_of, group_id
from cyborg.exchange.bids.phenotype import write_forms
from cyborg.exchange.bids.visit import Visit, write_visit
from cyborg.protocol.section import CODE_HINT, CODE_PATTERN
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from cyborg.util.errors import InputError, refusal
from cyborg.util.files.drafts import scratch_near

MOST_SESSIONS = 500
_LOCK = ".export.lock"


@dataclass
class ExportResult:
    """What an export wrote, and what the user should know of it."""

    written: list[Path] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def open_sessions(paths: Sequence[Path]) -> list[SessionFolder]:
    """Return each session once, in the order in which they took place."""
    if len(paths) > MOST_SESSIONS:
        raise refusal(f"export takes {MOST_SESSIONS} sessions at a time; add the rest afterwards")
    folders = {folder.info.id: folder for folder in map(SessionFolder.open, paths)}.values()
    first, recordings = next(iter(folders)), dict[str, Path]()
    for folder in folders:
        info = folder.info
        if info.data != first.info.data:
            kinds = f"this is {info.data} data and {first.path} is {first.info.data}"
            raise refusal(f"{kinds}; give each kind its own dataset", folder.path)
        if info.status == "running":
            message = "this session has not ended; wait for it, or finish it with `cyborg resume`"
            raise refusal(message, folder.path)
        if (twin := recordings.setdefault(info.recording_id, folder.path)) != folder.path:
            raise refusal(f"this holds the same recording as {twin}; choose one", folder.path)
    return sorted(folders, key=lambda folder: folder.info.started)


def steps(folders: Sequence[SessionFolder]) -> int:
    """Return how often an export of these sessions moves its progress bar."""
    return sum(1 + 3 * len(folder.members) for folder in folders)


def export(
    folders: Sequence[SessionFolder],
    root: Path,
    renamed: Mapping[str, str],
    mains_hz: float | None = None,
    advance: Callable[[], None] = lambda: None,
    forms: Sequence[str] = (),
) -> ExportResult:
    """Add sessions to the dataset at `root`.

    `renamed` gives participants other codes. `advance` is called up to `steps` times.
    Of the people's forms, only those that `forms` names are written.
    """
    _check_renaming(folders, renamed)
    known = sorted({name for folder in folders for name in folder.protocol.forms})
    for name in (name for name in forms if name not in known):
        raise refusal(
            f"--form: these sessions have no form {name}; they have {', '.join(known) or 'none'}"
        )
    if inside := [f.path for f in folders if root.resolve().is_relative_to(f.path.resolve())]:
        raise refusal(f"this lies inside the session {inside[0]}; choose another place", root)
    outcome, codes = ExportResult(), {old.lower(): new for old, new in renamed.items()}
    with _held(root):
        dataset, visits = Dataset(root, folders[0].info.data), list[Visit]()
        for folder in folders:
            visits += _plan(folder, dataset, codes, outcome.remarks)
            advance()
        for leftover in root.glob(".unfinished-*"):  # of an export that was killed
            shutil.rmtree(leftover)
        noted = set()
        for visit in visits:
            with scratch_near(root) as draft:
                written = write_visit(visit, draft, mains_hz, advance)
                if visit.folder.info.id not in noted:
                    noted.add(visit.folder.info.id)
                    visit.folder.note_use("BIDS export", root)
                dataset.adopt(visit, draft, written)
            outcome.written.append(root / visit.place)
        for folder in folders if forms else ():
            write_forms(root, folder, _exported_as(folder, dataset, codes), forms)
    if left_out := [name for name in known if name not in forms]:
        outcome.remarks.append(f"Forms stay out unless --form names them: {', '.join(left_out)}.")
    return outcome


def _exported_as(
    folder: SessionFolder, dataset: Dataset, renamed: Mapping[str, str]
) -> dict[str, tuple[str, str]]:
    """Return the subject's and the session's folder of each participant, by code."""
    places = {
        place.parent.name: place.name
        for place in folders_of(folder.info.recording_id, dataset.root)
    }
    codes = (member.participant for member in folder.members.values())
    subjects = {code: f"sub-{dataset.subject(renamed.get(code.lower(), code))}" for code in codes}
    return {code: (subject, places[subject]) for code, subject in subjects.items()}


def _check_renaming(folders: Sequence[SessionFolder], renamed: Mapping[str, str]) -> None:
    known = {member.participant.lower() for f in folders for member in f.members.values()}
    for old, new in renamed.items():
        if old.lower() not in known:
            raise refusal(f"--rename: these sessions have no participant {old}")
        if not re.fullmatch(CODE_PATTERN, new):
            raise refusal(f"--rename: {new!r} cannot be a participant's code; use {CODE_HINT}")


@contextmanager
def _held(root: Path) -> Iterator[None]:
    """Keep other exports out. A new folder is private, and goes again if nothing came of it."""
    if root.exists() and not root.is_dir():
        raise refusal("this is a file; name a folder", root)
    is_new = not root.exists()
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(root / _LOCK).acquire(timeout=0)
    except Timeout:
        raise refusal("another export is writing here; wait for it to end", root) from None
    try:
        with lock:
            yield
    finally:
        with suppress(OSError):
            (root / _LOCK).unlink(missing_ok=True)
            if is_new:
                root.rmdir()


def _plan(
    folder: SessionFolder, dataset: Dataset, renamed: Mapping[str, str], remarks: list[str]
) -> list[Visit]:
    """Return those of a session's people whom the dataset lacks. Refuse one that differs."""
    codes = {
        s: renamed.get(m.participant.lower(), m.participant) for s, m in folder.members.items()
    }
    subjects = {seat: dataset.subject(code) for seat, code in codes.items()}
    if len(set(subjects.values())) < len(subjects):
        raise refusal("--rename gives two people of this session the same code", folder.path)
    earlier = {
        place: scan
        for place, scan in dataset.scans
        if scan.get("group") == group_id(folder.info.recording_id)
    }
    there = set(map(_subject_of, earlier))
    new = [seat for seat, subject in subjects.items() if subject not in there]
    record = RecordedSession(folder, checked=bool(new))
    if record.altered:
        raise InputError(*record.altered)
    if not (closed := record.closed()):
        raise refusal("this session has no finished trial; leave it out", folder.path)
    for place, scan in earlier.items():
        now = {"analysis": analysis_id(folder.info), "trials": str(len(closed))}
        if _subject_of(place) not in subjects.values() or not now.items() <= scan.items():
            raise refusal(
                f"this is an export of {folder.path} with other trials, settings or people; "
                "delete it, or choose a new dataset",
                place,
            )
        remarks.append(f"{place} is already there, and stays as it is.")
    remarks += map(str, record.unfinished)
    columns = TrialColumns(folder, record)
    if new and columns.withheld:
        names = ", ".join(columns.withheld)
        remarks.append(
            f"{folder.path}: columns that look like notes, dates or paths stay out: {names}"
        )
    record.envelopes.clear()  # a study's worth would fill the memory
    shared, task = (folder, record, columns), dataset.task(folder.protocol)
    return [
        Visit(
            *shared,
            s,
            codes[s],
            subjects[s],
            dataset.next_session(subjects[s], folder.schedule.visit),
            task,
        )
        for s in new
    ]


def _subject_of(visit_folder: Path) -> str:
    return visit_folder.parent.name.removeprefix("sub-")
