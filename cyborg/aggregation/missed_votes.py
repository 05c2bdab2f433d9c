"""Tells of a member who keeps giving no vote. They only abstain, so nothing else would."""

from collections import Counter
from collections.abc import Sequence

from cyborg.record.messages.results import Inputs
from cyborg.record.messages.room import Alarm
from cyborg.record.state.trial import TrialState

_IN_A_ROW = 3
ABOUT = "missed votes of "


class MissedVotes:
    """Counts each member's missed votes, and raises an alarm when they go on."""

    def __init__(self, seats: Sequence[str], machines: Sequence[str]) -> None:
        self._seats, self._machines = seats, machines
        self._missed: Counter[str] = Counter()

    def review(self, trial: TrialState, inputs: Inputs) -> list[Alarm]:
        """Return the alarms that begin or end with this decision."""
        missing = {*filter(trial.took_part, self._seats)}
        missing |= {*filter(trial.seats_machine, self._machines)}
        missing -= {*inputs.votes, *inputs.machines}
        alarms = []
        for name in (*self._seats, *self._machines):
            before, seat = self._missed[name], name if name in self._seats else None
            self._missed[name] = before + 1 if name in missing else 0
            if (before >= _IN_A_ROW) != (self._missed[name] >= _IN_A_ROW):
                over = name not in missing
                remedy = "Look in on the person, and check their mouse."
                text = f"No vote came in time on the last {_IN_A_ROW} trials. "
                text += remedy if seat else "Close other programs on this PC."
                text = (f"{name}: " if not seat else "") + (
                    "No vote is missing now." if over else text
                )
                alarms.append(
                    Alarm(text=text, seat=seat, about=ABOUT + name, over=over, minor=True)
                )
        return alarms
