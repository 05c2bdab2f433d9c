"""A session as its messages tell it, whether they are heard live or read from its recordings."""

from collections import defaultdict
from dataclasses import dataclass

from cyborg.protocol.schedule import Item, Schedule
from cyborg.record.messages.base import is_practice
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Broken, End, Ending, Page, Start
from cyborg.record.messages.results import Model
from cyborg.record.messages.room import Alarm, BadChannels, Check, Command, Drop, Gap, Note, Unplug
from cyborg.record.messages.seat import FormAnswer, Viewed
from cyborg.record.state.trial import ClosedTrial, TrialState, as_run

OPEN_EYES = "The rest is over. Tell everyone to open their eyes."
_COMMANDS = {"start": "Started", "pause": "Pause", "resume": "Resume", "abort": "Abort"}


@dataclass(frozen=True)
class Showing:
    """What one trial showed. `item` is the manifest's row of its pictures."""

    block: str
    condition: str | None
    item: Item


class SessionState:
    """All that has been said in a session, by trial.

    Each sender's messages must come in its own order. Among senders, any order will do.
    """

    def __init__(self) -> None:
        self.trials: dict[int, TrialState] = defaultdict(TrialState)
        self.models: dict[tuple[str, int], Model] = {}
        """By seat and version."""
        self.gaps: list[Gap] = []
        self.forms: dict[tuple[str, int], dict[int, int | None]] = {}
        """By seat and part, then by item."""
        self.rests: list[Viewed] = []
        self.ending: Ending | None = None
        self.bad: dict[str, tuple[str, ...]] = {}
        """Each seat's bad channels, as last marked."""
        self.dropped: set[tuple[str, str]] = set()
        """What the operator has dropped: (seat, "seat") or (seat, "eeg"). It holds from the next
        trial on; a trial's own `took_part` and `uses_eeg` say what held for it."""

    def hear(self, body: Body, time: float) -> None:
        match body:
            case End():
                self.ending = body.status
            case Page() | Start():
                self.ending = None
                if isinstance(body, Page) and body.told and body.told.trial is not None:
                    self.trials[body.told.trial].told = body.told
            case FormAnswer():
                self.forms.setdefault((body.seat, body.part), {})[body.item] = body.value
            case Viewed(trial=None):
                self.rests.append(body)
            case Gap() if body not in self.gaps:
                self.gaps.append(body)
            case Model():
                self.models[body.seat, body.version] = body
            case BadChannels():
                self.bad[body.seat] = body.channels
            case Drop():
                (self.dropped.add if body.dropped else self.dropped.discard)((body.seat, body.part))
        if (number := getattr(body, "trial", None)) is not None:
            self.trials[number].hear(body, time)

    def goes_without(self, seat: str | None, part: str = "seat") -> bool:
        """Whether the seat, or with "eeg" its EEG, is dropped. A dropped seat's EEG is too."""
        return (seat, "seat") in self.dropped or (seat, part) in self.dropped

    def trial(self, number: int | None) -> TrialState:
        """Return an empty one for a trial of which nothing has been said."""
        return (None if number is None else self.trials.get(number)) or TrialState()

    def in_order(self) -> dict[int, TrialState]:
        """Return the trials as they were run."""
        return dict(sorted(self.trials.items(), key=as_run))

    def showings(self, schedule: Schedule) -> dict[int, Showing]:
        """Return what each trial showed, by its own `Start`. Tables and reports ask only here.

        The schedule gives the pictures their manifest's row, and stands for a trial never begun.
        """
        rows, found = {(item.key, item.target): item for item in schedule.items.values()}, {}
        for number, block, item in schedule.trials():
            if (start := self.trial(number).start) is None:
                found[number] = Showing(block.name, block.condition, item)
                continue
            # Several rows may have the same pictures, so the planned one comes first.
            item = item.as_shown(start.key)
            if (shown := (start.key, start.target)) != (item.key, item.target):
                item = rows.get(shown, item)
            found[number] = Showing(start.block, start.condition, item)
        return found

    def closed_trial(self, number: int) -> ClosedTrial | None:
        trial = self.trial(number)
        if trial.first.decision is None or trial.final is None or not trial.closed:
            return None
        return ClosedTrial(number, trial, trial.first.decision, trial.truth, trial.counted())

    def closed(self, practice: bool | None = None) -> list[ClosedTrial]:
        """Return the closed trials in order: all, or only the practice ones or the others."""
        wanted = (n for n in sorted(self.trials) if practice in (None, is_practice(n)))
        return [trial for number in wanted if (trial := self.closed_trial(number))]


def in_words(body: Body) -> str | None:
    """Return None for a message that is no such event. The seat is left for the caller to name."""
    match body:
        case Note() | Alarm():
            return body.text
        case Command():
            return _COMMANDS[body.action]
        case Check():
            return f"{body.name}: {body.text}"
        case Drop():
            return ("EEG " if body.part == "eeg" else "") + (
                "dropped" if body.dropped else "taken back"
            )
        case BadChannels():
            return f"bad channels: {', '.join(body.channels) or 'none'}"
        case Unplug():
            return "amplifier unplugged" if body.unplugged else "amplifier plugged in"
        case Broken():
            return f"trial {body.trial} is broken: {body.reason}"
        case Gap():
            return f"a gap of {body.next_stamp - body.last_stamp:.2f} s in the recorded EEG"
    return None
