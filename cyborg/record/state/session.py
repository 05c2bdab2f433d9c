"""A session as its messages tell it, whether they are heard live or read from its recordings."""

from collections import defaultdict

from cyborg.record.messages.bodies import (
    BadChannels,
    Body,
    Drop,
    End,
    Ending,
    Gap,
    Model,
    Page,
    Start,
    is_practice,
)
from cyborg.record.state.trial import ClosedTrial, TrialState


class SessionState:
    """Each sender's messages must come in its own order. Among senders, any order will do."""

    def __init__(self) -> None:
        self.trials: dict[int, TrialState] = defaultdict(TrialState)
        self.models: dict[tuple[str, int], Model] = {}
        """By seat and version."""
        self.gaps: list[Gap] = []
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

    def closed_trial(self, number: int) -> ClosedTrial | None:
        trial = self.trial(number)
        if trial.decision is None or trial.final is None or not trial.closed:
            return None
        return ClosedTrial(number, trial, trial.decision, trial.truth, trial.counted())

    def closed(self, practice: bool | None = None) -> list[ClosedTrial]:
        """Return the closed trials in order: all, or only the practice ones or the others."""
        wanted = (n for n in sorted(self.trials) if practice in (None, is_practice(n)))
        return [trial for number in wanted if (trial := self.closed_trial(number))]
