"""Short words in each person's file, by which EEGLAB and other programs can cut epochs."""

from collections.abc import Mapping

from cyborg.record.messages.base import is_practice
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Broken, Closed
from cyborg.record.messages.seat import (
    Advised,
    Click,
    Hidden,
    Response,
    SecondResponse,
    Shown,
    Viewed,
)
from cyborg.record.state.session import SessionState
from cyborg.storage.xdf.writer import XdfWriter

_ANSWERS = {True: "answer_present", False: "answer_absent", None: "no_answer"}


class PlainMarkers:
    """`files` are those of the seats at which people sit. cyborg never reads these words back.

    A trial's truth is written when it closes and stamped then, so that neither a file that is
    being written nor `cyborg play` gives it away early.
    """

    def __init__(self, files: Mapping[str, XdfWriter], state: SessionState) -> None:
        self._files, self._state = files, state
        self._streams: dict[str, int] = {}

    def note(self, body: Body, stamp: float) -> None:
        """Mark an event of a trial at its time in the recording, before the state hears of it."""
        match body:
            case Shown():
                self._write(body.seat, body.trial, stamp, "scene")
            case Hidden():
                self._write(body.seat, body.trial, stamp, "scene_end")
            case Response():
                self._write(body.seat, body.trial, stamp, _ANSWERS[body.present])
            case SecondResponse():
                self._write(body.seat, body.trial, stamp, f"second_{_ANSWERS[body.present]}")
            case Advised():
                # The flip can get here before the advice does, which then passes for not empty.
                given = self._state.trial(body.trial).stages[body.stage].advice
                if given is None or given.opinions:
                    self._write(body.seat, body.trial, stamp, "advice")
            case Viewed(trial=None):
                self._write(body.seat, 0, stamp, body.event)
                self._write(body.seat, 0, stamp + body.ms / 1e3, "rest_end")
            case Closed() | Broken() if not (trial := self._state.trial(body.trial)).settled:
                for seat in trial.shown:
                    clicks = trial.first.responses.get(seat), trial.second.responses.get(seat)
                    self._write(seat, body.trial, stamp, *_outcome(body, *clicks))

    def _write(self, seat: str, trial: int, stamp: float, *words: str) -> None:
        if (file := self._files.get(seat)) is None:
            return
        if seat not in self._streams:
            self._streams[seat] = file.add_marker_stream(stamp)
        prefix = "practice_" if is_practice(trial) else ""
        for word in words:
            file.write_text(self._streams[seat], prefix + word, stamp)


def _outcome(end: Closed | Broken, first: Click | None, second: Click | None) -> list[str]:
    if isinstance(end, Broken):
        return ["broken"]
    if end.present is None:
        return []
    return ["was_present" if end.present else "was_absent"] + [
        prefix + ("correct" if click.present == end.present else "error")
        for prefix, click in (("", first), ("second_", second))
        if click and click.present is not None
    ]
