"""The rows of a session's table of advice: what each seat was shown, and what it then said."""

from collections.abc import Iterator

from cyborg.protocol.staircase import LEVEL_COLUMN
from cyborg.record.messages.base import is_practice
from cyborg.record.messages.conductor import Opinion
from cyborg.record.messages.seat import Advised
from cyborg.record.state.session import SessionState
from cyborg.record.state.trial import TrialState
from cyborg.storage.folder import SessionFolder
from cyborg.storage.rows import Row

ADVICE_COLUMNS = (
    "trial", "block", "condition", "member", "seat", "stage", "shown_s", "shown_ms", "source",
    "adviser", "advice", "rating", "confidence", "asked", "vote_before", "vote_after", "follows",
    "truth", "image", "data",
)  # fmt: skip


def advice_columns(folder: SessionFolder) -> tuple[str, ...]:
    """Return the columns of advice.tsv in this session's format."""
    level = (LEVEL_COLUMN,) if folder.protocol.has_staircase else ()
    return (*ADVICE_COLUMNS, "visit", *level) if folder.info.version > 2 else ADVICE_COLUMNS


def asks_twice(folder: SessionFolder) -> bool:
    """Return whether any condition has a second answer."""
    return any(protocol.timeline().stages == 2 for _, protocol in folder.protocol.variants())


def gives_advice(folder: SessionFolder) -> bool:
    """Return whether any condition shows others' opinions before an answer."""
    lines = (protocol.timeline() for _, protocol in folder.protocol.variants())
    return any((step := line.advice(n)) and step.sources for line in lines for n in (1, 2))


def advice_rows(folder: SessionFolder, state: SessionState) -> Iterator[Row]:
    """Yield a row for each trial, stage, seat and opinion on its screen. Practice is left out."""
    columns = advice_columns(folder)
    for number, showing in state.showings(folder.schedule).items():
        trial = state.trial(number)
        if is_practice(number) or not trial.settled:
            continue
        common: Row = {"trial": number, "block": showing.block, "condition": showing.condition}
        common |= {"truth": trial.truth, "image": showing.item.image, "data": folder.info.data}
        common |= {"visit": folder.schedule.visit, LEVEL_COLUMN: showing.item.cell(LEVEL_COLUMN)}
        for stage in trial.stages.values():
            for seat in folder.members:
                shown = stage.advised.get(seat)
                for row in _seen(folder, trial, shown) if shown else ():
                    yield {column: (common | row)[column] for column in columns}


def _seen(folder: SessionFolder, trial: TrialState, shown: Advised) -> Iterator[Row]:
    seat, stage, advice = shown.seat, shown.stage, trial.stages[shown.stage]
    first, opinions = trial.counted().vote(seat), list(advice.opinions)
    before, after = (None, first) if stage == 1 else (first, trial.counted(2).vote(seat))
    listed = any(each.source == "person" and each.name == seat for each in opinions)
    if opinions and stage == 2 and not listed and seat in trial.first.responses:
        opinions.insert(
            0, Opinion(source="person", name=seat, present=trial.first.responses[seat].present)
        )
    steps = trial.stepped[seat].steps if seat in trial.stepped else ()
    stood_ms = [step.ms for step in steps if step.name == "advice"]
    for opinion in opinions:
        is_person = opinion.source == "person"
        own = is_person and opinion.name == seat
        could_follow = not own and opinion.present not in (None, before) and after is not None
        could_follow &= stage == 1 or before is not None
        yield {
            "member": folder.members[seat].participant,
            "seat": seat,
            "stage": stage,
            "shown_s": shown.time,
            "shown_ms": stood_ms[0 if stage == 1 else -1] if stood_ms else None,
            "source": "own" if own else "teammate" if is_person else opinion.source,
            "adviser": folder.voters[opinion.name].participant
            if is_person
            else opinion.name or None,
            "advice": opinion.present,
            "rating": opinion.rating,
            "confidence": opinion.confidence and round(100 * opinion.confidence) / 100,
            "asked": stage == 1 or seat in advice.asked,
            "vote_before": before,
            "vote_after": after,
            "follows": after == opinion.present if could_follow else None,
        }
