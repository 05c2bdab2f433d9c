"""The rows of a session's table of forms, and each form's score."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from cyborg.protocol.forms import Question, score
from cyborg.record.state.session import SessionState
from cyborg.storage.folder import SessionFolder
from cyborg.storage.rows import Row

_SHOWING = ("member", "form", "showing")
_CONTEXT = ("condition", "visit", "data")
FORM_COLUMNS = (*_SHOWING, "item", "value", *_CONTEXT)
SCORE_COLUMNS = (*_SHOWING, "score", *_CONTEXT)


def form_rows(folder: SessionFolder, state: SessionState) -> Iterator[Row]:
    """Yield a row for each item that a person has answered or skipped. No scale is reversed."""
    for common, form, values in _showings(folder, state):
        for place, value in sorted(values.items()):
            item = form[place]
            said = item.choice[value - 1] if item.choice and value else value
            row = common | {"item": item.id, "value": said}
            yield {column: row[column] for column in FORM_COLUMNS}


def score_rows(folder: SessionFolder, state: SessionState) -> Iterator[Row]:
    """Yield a row for each person and showing of a form in which they answered any scale."""
    for common, form, values in _showings(folder, state):
        if (mean := score(form, values)) is not None:
            yield {column: (common | {"score": mean})[column] for column in SCORE_COLUMNS}


def _showings(
    folder: SessionFolder, state: SessionState
) -> Iterator[tuple[Row, Sequence[Question], Mapping[int, int | None]]]:
    schedule, shown = folder.schedule, Counter[str]()
    for index, part in folder.protocol.parts(schedule.visit).items():
        if part.form:
            shown[part.form] += 1
            common: Row = {"form": part.form, "showing": shown[part.form], "visit": schedule.visit}
            common |= {"condition": schedule.condition_before(index), "data": folder.info.data}
            for seat, member in folder.members.items():
                values = state.forms.get((seat, index), {})
                yield (
                    common | {"member": member.participant},
                    folder.protocol.forms[part.form],
                    values,
                )
