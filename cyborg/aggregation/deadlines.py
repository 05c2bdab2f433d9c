"""Which of a trial's inputs came in time, and until when the rest are awaited."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from cyborg.protocol.protocol import Protocol
from cyborg.protocol.timeline import Timeline
from cyborg.record.messages.results import Confidence, Inputs, MachineVote
from cyborg.record.messages.seat import (
    RATINGS,
    RESPONSES,
    Click,
    Response,
)
from cyborg.record.state.trial import TrialState


@dataclass(frozen=True)
class Voters:
    """`teammates` are recorded people, whose answer is whole once its click is in."""

    seats: Sequence[str]
    eeg_seats: Collection[str]
    teammates: Sequence[str]


class Stocktaking:
    """One look at a trial that has begun, whose `sent` holds when each message arrived."""

    def __init__(
        self, trial: TrialState, protocol: Protocol, line: Timeline, voters: Voters
    ) -> None:
        self._trial, self._protocol, self._line, self._voters = trial, protocol, line, voters
        self._limit_s = protocol.fusion.response_limit_s(len(voters.seats))
        self.awaited_until = -math.inf
        """The last deadline of what has not come yet."""

    def first(self) -> Inputs:
        trial, line, voters, protocol = self._trial, self._line, self._voters, self._protocol
        assert trial.start is not None
        planned = line.onset(trial.start.at, trial.first.advice_at)
        if line.advice(1) and not trial.first.advice:  # the answers can get here before it
            self.awaited_until = math.inf
        votes, confidences, ratings = [], [], []
        for seat in filter(trial.took_part, voters.seats):
            onset = trial.shown[seat].time if seat in trial.shown else planned
            since = line.deadline_from(1, onset, trial.first.advice_at)
            if click := self._click(1, seat, since):
                votes.append(seat)
                due = protocol.decoder.epoch_end(onset, click.time)
                due += protocol.fusion.confidence_deadline_ms / 1e3
                decoded = seat in voters.eeg_seats and trial.uses_eeg(seat)
                if decoded and self._in_time(Confidence, seat, due):
                    confidences.append(seat)
                if self._rated(click):
                    ratings.append(seat)
        for seat in voters.teammates:
            if (
                self._in_time(Response, seat, math.inf)
                and trial.first.responses[seat].present is not None
            ):
                votes.append(seat)
                confidences += [seat] if seat in trial.confidences else []
                ratings += [seat] if seat in trial.first.ratings and line.rates() else []
        due = planned if trial.onset is None else trial.onset
        due += protocol.fusion.machine_deadline_ms / 1e3
        machines = [m.name for m in protocol.machines if self._in_time(MachineVote, m.name, due)]
        return Inputs(votes=votes, confidences=confidences, ratings=ratings, machines=machines)

    def second(self) -> Inputs:
        second = self._trial.second
        if second.advice is None:
            self.awaited_until = math.inf
        since = self._line.deadline_from(2, math.inf, second.advice_at)
        clicks = [click for seat in second.asked if (click := self._click(2, seat, since))]
        ratings = [click.seat for click in clicks if self._rated(click)]
        return Inputs(votes=[c.seat for c in clicks], confidences=(), ratings=ratings, machines=())

    def _click(self, stage: int, seat: str, since: float) -> Click | None:
        """Return a seat's answer, if it was given and has arrived in time."""
        kind, click = RESPONSES[stage], self._trial.stages[stage].responses.get(seat)
        limit = since + self._limit_s
        arrived = self._in_time(kind, seat, limit + self._protocol.fusion.marker_deadline_ms / 1e3)
        timely = arrived and click is not None and click.present is not None and click.time <= limit
        return click if timely else None

    def _rated(self, click: Click) -> bool:
        window_ms = self._line.rating_ms(click.stage)
        due = click.time + (window_ms + self._protocol.fusion.rating_deadline_ms) / 1e3
        return self._line.rates(click.stage) and self._in_time(
            RATINGS[click.stage], click.seat, due
        )

    def _in_time(self, kind: type, member: str, deadline: float) -> bool:
        arrival = self._trial.sent.get((kind, member))
        if arrival is None:
            self.awaited_until = max(self.awaited_until, deadline)
        return arrival is not None and arrival <= deadline
