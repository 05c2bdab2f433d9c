"""Which of a trial's inputs came in time, and until when the rest are awaited."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from cyborg.protocol.protocol import Protocol
from cyborg.protocol.timeline import Timeline
from cyborg.record.messages.bodies import (
    Click,
    Confidence,
    Inputs,
    MachineVote,
    Rating,
    Response,
    SecondRating,
    SecondResponse,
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
        planned = line.onset(trial.start.at, trial.advice_at(1))
        if line.advice(1) and 1 not in trial.advice:  # the answers can get here before it
            self.awaited_until = math.inf
        votes, confidences, ratings = [], [], []
        for seat in filter(trial.took_part, voters.seats):
            onset = trial.shown[seat].time if seat in trial.shown else planned
            since = line.deadline_from(1, onset, trial.advice_at(1))
            if click := self._click(Response, trial.responses.get(seat), seat, since):
                votes.append(seat)
                due = protocol.decoder.epoch_end(onset, click.time)
                due += protocol.fusion.confidence_deadline_ms / 1e3
                decoded = seat in voters.eeg_seats and trial.uses_eeg(seat)
                confidences += [seat] * (decoded and self._in_time(Confidence, seat, due))
                ratings += [seat] * self._rated(Rating, click, 1)
        for seat in voters.teammates:
            if (
                self._in_time(Response, seat, math.inf)
                and trial.responses[seat].present is not None
            ):
                votes.append(seat)
                confidences += [seat] * (seat in trial.confidences)
                ratings += [seat] * (seat in trial.ratings and line.rating_ms() > 0)
        due = planned if trial.onset is None else trial.onset
        due += protocol.fusion.machine_deadline_ms / 1e3
        machines = [m.name for m in protocol.machines if self._in_time(MachineVote, m.name, due)]
        return Inputs(votes=votes, confidences=confidences, ratings=ratings, machines=machines)

    def second(self) -> Inputs:
        trial, votes, ratings = self._trial, [], []
        if (advice := trial.advice.get(2)) is None:
            self.awaited_until = math.inf
        since = self._line.deadline_from(2, math.inf, trial.advice_at(2))
        for seat in advice.asked if advice else ():
            if click := self._click(SecondResponse, trial.second_responses.get(seat), seat, since):
                votes.append(seat)
                ratings += [seat] * self._rated(SecondRating, click, 2)
        return Inputs(votes=votes, confidences=(), ratings=ratings, machines=())

    def _click(self, kind: type, click: Click | None, seat: str, since: float) -> Click | None:
        limit = since + self._limit_s
        arrived = self._in_time(kind, seat, limit + self._protocol.fusion.marker_deadline_ms / 1e3)
        timely = arrived and click is not None and click.present is not None and click.time <= limit
        return click if timely else None

    def _rated(self, kind: type, click: Click, stage: int) -> bool:
        window_ms = self._line.rating_ms(stage)
        due = click.time + (window_ms + self._protocol.fusion.rating_deadline_ms) / 1e3
        return window_ms > 0 and self._in_time(kind, click.seat, due)

    def _in_time(self, kind: type, member: str, deadline: float) -> bool:
        arrival = self._trial.sent.get((kind, member))
        if arrival is None:
            self.awaited_until = max(self.awaited_until, deadline)
        return arrival is not None and arrival <= deadline
