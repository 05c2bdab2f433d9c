"""Takes people's answers from their sessions, to seat them in a new group."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from cyborg.aggregation.teammates import RecordedAnswer, RecordedAnswers
from cyborg.protocol.schedule import Item
from cyborg.record.messages.results import Confidence
from cyborg.storage.folder import DataKind, Member, SessionFolder
from cyborg.storage.recorded import RecordedSession
from cyborg.util.errors import Fault, InputError, refusal

MOST_TEAMMATES = 30
_SAID_AGAIN = {"seat", "trial", "status", "weight", "eeg_evidence", "rt_evidence"}


@dataclass(frozen=True)
class Teammate:
    """A person of an earlier session, with the answers that they will give again."""

    member: Member
    answers: RecordedAnswers
    source: SessionFolder


def gather_teammates(
    paths: Sequence[Path], items: Collection[Item], taken: Collection[str], data: DataKind
) -> list[Teammate]:
    """A path is a session, or one sub-ID folder in it. `taken` holds codes and names in use."""
    found: list[Teammate] = []
    faults, names = [], {name.lower() for name in taken}
    for path in paths:
        one = path.resolve().name.startswith("sub-") and path.is_dir()
        source = SessionFolder.open(path.resolve().parent if one else path)
        if data == "real" and source.info.data != "real":
            raise refusal(f"{source.info.data} data must not vote in a real session", path)
        seats = [s for s in source.members if not one or source.recording(s).parent.samefile(path)]
        if not seats:
            raise refusal("nobody sat in this session under that code", path)
        if len(found) + len(seats) > MOST_TEAMMATES:
            raise refusal(f"a group can have at most {MOST_TEAMMATES} recorded teammates")
        record = RecordedSession(source)
        faults += record.altered
        for seat in seats:
            old, answers = source.members[seat], _answers(source, record, seat)
            missing = sum(item.key not in answers.answers.get(item.target, {}) for item in items)
            if old.participant.lower() in names:
                faults.append(Fault(f"{old.participant} is in the group already", path))
            if 2 * missing > len(items):
                count = f"{len(items) - missing} of this session's {len(items)} scenes"
                faults.append(
                    Fault(f"{old.participant} answered only {count}; leave them out", path)
                )
            names.add(old.participant.lower())
            # No seat of a rig can have this name.
            member = old.model_copy(update={"seat": f"recorded {len(found) + 1}", "window": False})
            found.append(Teammate(member, answers, source))
    if faults:
        raise InputError(*faults)
    return found


def _answers(source: SessionFolder, record: RecordedSession, seat: str) -> RecordedAnswers:
    answers: dict[str, dict[str, list[RecordedAnswer]]] = defaultdict(dict)
    shown = record.showings(source.schedule)
    for trial in record.closed(practice=False):
        if (click := trial.counted.responses.get(seat)) is None:
            continue
        said, rating = trial.counted.confidences.get(seat), trial.counted.ratings.get(seat)
        given = RecordedAnswer(
            present=bool(click.present),
            rt_ms=click.rt_ms,
            confidence=said and Confidence(**said.model_dump(include=_SAID_AGAIN)),
            rating_percent=rating.percent if rating else None,
        )
        item = shown[trial.number].item
        answers[item.target].setdefault(item.key, []).append(given)
    return RecordedAnswers(session=source.info.recording_id, answers=answers)
