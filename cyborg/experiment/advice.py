"""When a trial's advice may be given, and what it holds. It never reads the truth."""

import math
from collections.abc import Collection, Iterator, Sequence

from cyborg.protocol.engines import Machine
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.steps.advice import AdviceStep
from cyborg.protocol.timeline import Stage
from cyborg.record.messages.conductor import Advice, Opinion
from cyborg.record.messages.results import MachineVote
from cyborg.record.state.session import SessionState


class Adviser:
    """The conductor's part in one open trial.

    `seats` are those at which people sit, and `teammates` the recorded ones.
    """

    def __init__(
        self,
        protocol: Protocol,
        state: SessionState,
        number: int,
        seats: Sequence[str],
        eeg_seats: Collection[str],
        teammates: Sequence[str],
    ) -> None:
        self._state, self._number, self._trial = state, number, state.trial(number)
        assert self._trial.start is not None
        self._start, self._protocol = self._trial.start, protocol.under(self._trial.start.condition)
        self._line = self._protocol.timeline().drawn(self._start.drawn_ms)
        self._seats = list(filter(self._trial.took_part, seats))
        self._people, self._eeg_seats = [*self._seats, *teammates], eeg_seats

    def due(self) -> float:
        """Return when the next advice may be sent: inf if there is none, or answers are awaited."""
        match self._stage():
            case 1:
                return max(self._machines_due(), self._scene_epoch_end())
            case 2 if self._trial.is_whole(1):
                return self._epochs_end()
        return math.inf

    @property
    def is_through(self) -> bool:
        return self._stage() is None

    def advice(self, now: float) -> Advice:
        stage, line = self._stage(), self._line
        assert stage is not None
        settings, place = line.advice(stage), line.place_of("advice", stage)
        assert settings is not None
        opinions = tuple(self._opinions(settings, stage))
        if stage == 1:
            at = max(now, self._start.at + line.seconds(0, place))
            return Advice(trial=self._number, stage=1, at=at, opinions=opinions)
        if line.rates_again:
            return Advice(trial=self._number, stage=2, at=now, opinions=opinions)
        answer, asked = line.answer(2), self._seats
        if answer.only_if:
            others = opinions or tuple(self._opinions(AdviceStep(), stage))
            asked = [seat for seat in asked if self._disagrees(seat, others)]
        if asked and answer.by == "one":
            asked = [self._whose_turn()]
        return Advice(
            trial=self._number,
            stage=2,
            at=now,
            opinions=opinions,
            asked=asked,
            for_group=answer.by == "one",
        )

    def _stage(self) -> Stage | None:
        stages: tuple[Stage, ...] = (1, 2)
        awaited = (n for n in stages if self._line.advice(n) and not self._trial.stages[n].advice)
        return next(awaited, None)

    def _machines_due(self) -> float:
        line, settings = self._line, self._line.advice(1)
        wanted = self._protocol.machines if settings and settings.sources else ()
        if all(machine.name in self._trial.machines for machine in wanted):
            return -math.inf
        first = min(line.main_scene, *line.places("advice"))
        limit_s = self._protocol.fusion.machine_deadline_ms / 1e3
        return self._start.at + line.seconds(0, first) + limit_s

    def _scene_epoch_end(self) -> float:
        line, decoder = self._line, self._protocol.decoder
        onset = line.onset(self._start.at, None)
        if onset == math.inf or not (decoder.scene_samples and self._eeg_seats):
            return -math.inf
        return (self._trial.onset or onset) + decoder.after_scene_ms / 1e3

    def _epochs_end(self) -> float:
        """Advice inside an epoch would teach the decoder the response to disagreement."""
        trial, decoder = self._trial, self._protocol.decoder
        ends = (
            decoder.epoch_end(trial.shown[seat].time, click.time)
            for seat, click in trial.first.responses.items()
            if seat in self._eeg_seats and seat in trial.shown and click.present is not None
        )
        return max(ends, default=-math.inf)

    def _opinions(self, settings: AdviceStep, stage: Stage) -> Iterator[Opinion]:
        """After the first answers, only what was counted is told."""
        trial, counted, details = self._trial, self._trial.counted(), settings.confidences
        for seat in self._people if "teammates" in settings.sources else ():
            said = counted.confidences.get(seat) if "decoded" in details else None
            yield Opinion(
                source="person",
                name=seat,
                present=counted.vote(seat),
                rating=counted.rating(seat) if "rating" in details else None,
                confidence=said.weight if said and said.status == "decoded" else None,
            )
        for machine in self._protocol.machines if "machine" in settings.sources else ():
            vote = (trial.machines if stage == 1 else counted.machines).get(machine.name)
            yield machine_opinion(self._protocol, machine, vote, sure=bool(details))
        if "group" in settings.sources and trial.first.decision:
            group = trial.first.decision.announced
            confidence = _sureness(group.present, group.p_present) if details else None
            yield Opinion(source="group", present=group.present, confidence=confidence)

    def _disagrees(self, seat: str, opinions: Sequence[Opinion]) -> bool:
        """Someone who gave no first answer is asked again too."""
        own = self._trial.counted().vote(seat)
        return own is None or any(opinion.present == (not own) for opinion in opinions)

    def _whose_turn(self) -> str:
        """Whoever has least often answered for the group."""
        given = (trial.second.advice for trial in self._state.trials.values())
        turns = [seat for advice in given if advice and advice.for_group for seat in advice.asked]
        return min(self._seats, key=turns.count)


def machine_opinion(
    protocol: Protocol, machine: Machine, vote: MachineVote | None, sure: bool
) -> Opinion:
    """Return its answer, and if `sure` its confidence: as a rating, if it passes for a person."""
    opinion = Opinion(source="machine", name=machine.name, present=vote.present if vote else None)
    if vote is None or not sure:
        return opinion
    scripted = machine.engine == "scripted"
    claim = vote.weight if scripted else _sureness(vote.present, vote.p_present) or 0.0
    if machine.shown_as == "teammate":
        return opinion.model_copy(update={"rating": protocol.rating.nearest(100 * claim)})
    return opinion.model_copy(update={"confidence": claim})


def _sureness(present: bool, p_present: float | None) -> float | None:
    return None if p_present is None else p_present if present else 1 - p_present
