"""Erases one person from a session. Cut short, it leaves the session shut until it is done."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from cyborg.protocol.loading import dump
from cyborg.record.messages.roles import OPERATOR
from cyborg.record.messages.room import Note
from cyborg.storage.folder import PRIOR_FILE, SessionFolder
from cyborg.storage.locks import sole_use
from cyborg.storage.models import load_prior
from cyborg.storage.recorded import RecordedSession, read_envelopes
from cyborg.storage.tables import rebuild
from cyborg.storage.uses import USES_FILE, read_uses, uses_of_model
from cyborg.storage.xdf.reader import check_integrity
from cyborg.storage.xdf.redaction import ERASED, Redaction, rewrite
from cyborg.study.conclude import close_recordings, write_report
from cyborg.study.register import Register
from cyborg.util.errors import refusal
from cyborg.util.files.drafts import write_whole


@dataclass(frozen=True)
class Withdrawal:
    """What `withdraw` has done, and what the user must still do."""

    code: str
    prior_erased: bool
    to_redo: list[tuple[str, str]]
    """What was made of this session, and where it went."""
    damaged: list[str]
    """The recordings that were damaged, which stays on record."""
    strangers: list[Path]
    """Files in the folder that are not cyborg's, and so were left."""
    doubtful_notes: list[str]
    """Those that have a name such as 2 in them, and were left."""
    others: list[str]
    """Who stays. Their answers, with the decisions, can imply the person's."""


def withdraw(path: Path, code: str, notes: bool = False) -> Withdrawal:
    """With `notes`, even a code such as 2 erases each note that has it; also in a second call."""
    folder = SessionFolder.open(path, withdrawing=True)
    seat = next(
        (s for s, m in folder.voters.items() if m.participant.lower() == code.lower()), None
    )
    unfinished, in_prior = folder.info.withdrawing, _is_in_prior(folder, code)
    if unfinished and unfinished.lower() != code.lower():
        raise refusal(f"the withdrawal of {unfinished} was cut short; run that again first", path)
    if seat is None and not (in_prior or unfinished or notes):
        codes = ", ".join(member.participant for member in folder.voters.values())
        raise refusal(f"{code} is not in this session; it has {codes or 'nobody'}", path)
    with sole_use(folder):
        if folder.info.status == "running":
            close_recordings(folder)
        redaction = Redaction(seat, code, notes, last=folder.voters.keys() == {seat})
        touched = _touched(folder, seat, redaction)
        found = {file.name: check_integrity(file) for file in touched}
        damaged = {name: each for name, each in found.items() if each.altered or each.unfinished}
        folder = folder.amend(
            withdrawing=code,
            prior_erased=folder.info.prior_erased or in_prior,
            damaged=damaged | folder.info.damaged,  # new checksums must hide no damage
        )
        if seat is not None:
            for what, place in read_uses(uses_of_model(folder.model_file(seat))):
                folder.note_use(what, Path(place))
            _remove(folder.recording(seat).parent)
        if in_prior:
            folder.input(PRIOR_FILE).unlink()
        for file in touched:
            rewrite(file, redaction)
        for result in (*_results(folder), *_logs(folder, redaction)):
            _remove(result)
        if study := Register.of(folder):
            _forget_in_study(study, folder.info.id, code, Redaction(None, code, notes).mention)
        folder = _forget(folder, seat, redaction)
        record = RecordedSession(folder, checked=False)
        rebuild(folder, record)
        write_report(folder, record)
    said = [envelope.body.text for envelope in record.envelopes if isinstance(envelope.body, Note)]
    return Withdrawal(
        code,
        in_prior,
        read_uses(path / USES_FILE),
        list(folder.info.damaged),
        _strangers(folder),
        list(filter(redaction.possible_mention.search, [*said, folder.info.reason or ""])),
        [member.participant for member in folder.voters.values()],
    )


def _is_in_prior(folder: SessionFolder, code: str) -> bool:
    if not folder.input(PRIOR_FILE).exists():
        return False
    made = load_prior(folder.input(PRIOR_FILE)).description
    return code.lower() in (each.lower() for each in (*made.decoded, *made.voters))


def _touched(folder: SessionFolder, seat: str | None, redaction: Redaction) -> list[Path]:
    """Return the group's recordings, and those of the others that speak of the person."""
    return folder.recordings(None) + [
        file
        for other in folder.voters.keys() - {seat}
        for file in folder.recordings(other)
        if any(redaction.envelope(envelope) != envelope for envelope in read_envelopes(file))
    ]


def _results(folder: SessionFolder) -> list[Path]:
    """Return the tables and the report, with any spare or unfinished copy."""
    stems = ("trials", "decisions", "advice", "practice", "forms", "report")
    names = [f"{stem}{spare}" for stem in stems for spare in ("", "-newer")]
    ends = [kind + draft for kind in (".tsv", ".html") for draft in ("", ".new", ".unfinished")]
    return [path for name in names for end in ends if (path := folder.path / (name + end)).exists()]


def _logs(folder: SessionFolder, redaction: Redaction) -> list[Path]:
    return [
        log
        for log in folder.log(OPERATOR).parent.iterdir()
        if log.name != f"{OPERATOR}.lock"
        and redaction.own_mention.search(f"{log.name} {log.read_text('utf-8', errors='replace')}")
    ]


def _remove(path: Path) -> None:
    try:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    except PermissionError as error:
        message = "another program holds this, or it is read-only; close it, and withdraw again"
        raise refusal(message, Path(error.filename)) from None


def _forget_in_study(study: Register, session_id: str, code: str, mention: re.Pattern[str]) -> None:
    """The reason given for any of the study's sessions may name the person."""
    for path in study.forget(session_id, code, mention):
        other = SessionFolder.open(path, withdrawing=True)
        if other.info.id != session_id and mention.search(other.info.reason or ""):
            write_report(other.amend(reason=ERASED), RecordedSession(other, checked=False))


def _forget(folder: SessionFolder, seat: str | None, redaction: Redaction) -> SessionFolder:
    info, theirs = folder.info, f"{folder.recording(seat).stem}." if seat else "/"
    # A rig needs a seat. That of a lone participant says nothing of them.
    if seats := tuple(each for each in folder.rig.seats if each.name != seat):
        write_whole(folder.path / "rig.yaml", dump(folder.rig.changed(seats=seats)).encode())
    folder.amend(
        members=tuple(member for member in info.members if member.seat != seat),
        teammates=tuple(member for member in info.teammates if member.seat != seat),
        reason=ERASED if redaction.mention.search(info.reason or "") else info.reason,
        withdrawn=info.withdrawn + (seat is not None),
        withdrawing=None,
        damaged={n: each for n, each in info.damaged.items() if not n.startswith(theirs)},
    )
    return SessionFolder.open(folder.path)


def _strangers(folder: SessionFolder) -> list[Path]:
    ours = {"session.json", "protocol.yaml", "rig.yaml", "schedule.json", USES_FILE}
    ours |= {"stimuli", "inputs", "logs", *(result.name for result in _results(folder))}
    ours |= {file.name for file in folder.recordings(None)}
    ours |= {folder.recording(seat).parent.name for seat in folder.voters}
    return sorted(path for path in folder.path.iterdir() if path.name not in ours)
