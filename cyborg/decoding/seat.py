"""One person's decoder: a confidence for every trial, and learning from the closed ones."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from cyborg.decoding import engines
from cyborg.decoding.preprocessing.epochs import SETTLE_S, Epoch, Epocher
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.preprocessing.stamps import is_stale
from cyborg.decoding.ratings import rating_evidence
from cyborg.decoding.training import Fitted, Refit, ResponseEpoch, Trainer, as_trials, failure_of
from cyborg.protocol.engines import Decoder
from cyborg.record.messages.base import is_practice
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Start
from cyborg.record.messages.eeg import Chunk
from cyborg.record.messages.labels import TrialLabel
from cyborg.record.messages.results import Confidence, ConfidenceStatus, Filtering, Model
from cyborg.record.messages.room import Alarm, BadChannels, Flowing, Gap
from cyborg.record.messages.seat import Rating, Response, Shown

_PATIENCE_S = 4.0  # for an epoch's samples. Fusion has its own, shorter deadline.


@dataclass
class _Trial:
    clock_offset_s: float
    bad: tuple[str, ...]
    onset: float
    vote: bool | None = None
    rt_ms: float | None = None
    give_up_at: float = math.inf
    lost: bool = False


class SeatDecoder:
    """Gives each of one person's clicks a confidence: `shown` and `response` ask for an epoch,
    `samples` completes it, and `closed` brings the labels for the next refit."""

    def __init__(
        self,
        seat: str,
        montage: Montage,
        settings: Decoder,
        trainer: Trainer,
        earlier: engines.Earlier | None = None,
    ) -> None:
        self._seat, self.montage, self._settings = seat, montage, settings
        self._trainer, self._earlier = trainer, earlier
        self._epocher = Epocher(montage, settings, start_at=math.inf)
        self._recorded_from: float | None = None
        self._announced = self._finished = False
        self._bad: tuple[str, ...] = ()
        self._marked: tuple[str, ...] = ()
        self._filtered = 0
        self._clock_offset_s = self._last_stamp = 0.0
        self._seen: set[int] = set()
        self._open: dict[int, _Trial] = {}
        self._dropped: set[int] = set()
        """The trials for which the operator had dropped this EEG."""
        self._unlabelled: dict[int, ResponseEpoch] = {}
        self._truths: dict[int, bool] = {}
        self._ratings: dict[int, float | None] = {}
        self._learnt: list[ResponseEpoch] = []
        self.model = earlier.model if earlier else None
        self._version, self._unseen = 0, tuple[str, ...]()
        self._told: set[str] = set()
        self._news: list[Body] = []

    def restore(
        self,
        answers: Mapping[int, ResponseEpoch],
        due_labels: Sequence[TrialLabel],
        last: Model | None,
    ) -> None:
        """Take up where an earlier decoder left off, with the model that it had."""
        self._bad = self._marked
        self._truths = dict(due_labels)
        self._unlabelled = {n: answer for n, answer in answers.items() if not is_practice(n)}
        self._ratings |= {n: a.rating for n, a in answers.items() if a.rating is not None}
        self._version = last.version if last else 0
        if last:
            usable = [n for n in last.trials if n in self._unlabelled and n in self._truths]
            self._learnt = [self._unlabelled.pop(number) for number in usable]
            fitted = self._refit(last.bad).run()
            if fitted.model and (fitted.trials, fitted.bad) == (last.trials, last.bad):
                self.model, self._unseen = fitted.model, fitted.bad
            else:  # as after an upgrade, which may find other epochs usable
                self.model = None
                self._news += self.adopt(fitted)
        self._learn()

    def hear(self, event: Flowing | Gap | BadChannels) -> None:
        """The filter begins anew on samples that the recorder is sure to have as well."""
        match event:
            case Flowing():
                self._recorded_from, self._announced = event.first_stamp, False
                self._restart(event.first_stamp + SETTLE_S)
            case Gap():
                self._restart(event.next_stamp + SETTLE_S)
            case BadChannels():
                self._marked = event.channels

    def begin_trial(self, start: Start) -> None:
        self._bad = self._marked
        (self._dropped.discard if start.decodes(self._seat) else self._dropped.add)(start.trial)

    def samples(self, chunk: Chunk, now: float) -> list[Body]:
        if self._recorded_from is None or self._finished or is_stale(chunk, now):
            return []
        self._clock_offset_s, self._last_stamp = chunk.offset_s, float(chunk.stamps[-1])
        cuts = self._epocher.push(chunk.samples, chunk.stamps)
        out: list[Body] = [self._judge(cut) for cut in cuts if isinstance(cut, Epoch)]
        self._filtered = self._filtered + len(chunk.stamps) if self._epocher.filtering else 0
        enough = self._settings.before_response_ms / 1e3 * self.montage.rate_hz
        if self._filtered > enough and not self._announced:
            self._announced = True
            out.append(Filtering(seat=self._seat, recorded_from=self._recorded_from))
        return out

    def shown(self, marker: Shown) -> None:
        if marker.trial not in self._seen:
            self._seen.add(marker.trial)
            self._open[marker.trial] = _Trial(self._clock_offset_s, self._bad, marker.time)
            self._epocher.scene(marker.trial, marker.time - self._clock_offset_s, self._bad)

    def response(self, marker: Response) -> list[Body]:
        trial = self._open.get(marker.trial)
        if trial is None or trial.vote is not None:
            return []
        if marker.present is None:
            return [self._abandon(marker.trial, "no_response")]
        if marker.trial in self._dropped:
            return [self._abandon(marker.trial, "eeg_dropped")]
        if trial.lost:
            return [self._abandon(marker.trial, "no_eeg")]
        trial.vote, trial.rt_ms = marker.present, marker.rt_ms
        trial.give_up_at = self._settings.epoch_end(trial.onset, marker.time) + _PATIENCE_S
        epochs = self._epocher.click(marker.trial, marker.time - trial.clock_offset_s)
        return [self._judge(epoch) for epoch in epochs]

    def rated(self, rating: Rating) -> None:
        """It may come after the trial's truth, since senders are not in step."""
        self._ratings[rating.trial] = rating.percent
        self._learn()

    def closed(self, due_labels: Sequence[TrialLabel]) -> None:
        self._truths |= {label.trial: label.present for label in due_labels}
        self._learn()

    def adopt(self, fitted: Fitted) -> list[Body]:
        if fitted.failure:
            self._complain("In a refit, ", fitted.failure, "The model before it stays")
        if fitted.model is None:
            return []
        self.model, self._unseen = fitted.model, fitted.bad
        self._version += 1
        return [Model(seat=self._seat, version=self._version, trials=fitted.trials, bad=fitted.bad)]

    def forget(self, trial: int) -> None:
        """A broken trial."""
        self._seen.add(trial)
        self._open.pop(trial, None)
        self._unlabelled.pop(trial, None)
        self._epocher.forget(trial)

    def news(self) -> list[Body]:
        """Return what is still to be said, such as a new kind of failure of the engine."""
        news, self._news = self._news, []
        return news

    def _complain(self, when: str, failure: str, cost: str) -> None:
        if failure not in self._told:
            self._told.add(failure)
            text = f"{when}{failure}. {cost}."
            self._news.append(Alarm(seat=self._seat, text=text, about=f"engine {self._seat}"))

    def wake_at(self) -> float:
        return min((trial.give_up_at for trial in self._open.values()), default=math.inf)

    def tick(self, now: float) -> list[Body]:
        overdue = [number for number, trial in self._open.items() if trial.give_up_at <= now]
        return [self._abandon(number, "no_eeg") for number in overdue]

    def finish(self) -> list[Body]:
        """Answer for the clicks whose epochs will now never come."""
        self._finished = True
        clicked = [number for number, trial in self._open.items() if trial.vote is not None]
        return [self._abandon(number, "no_eeg") for number in clicked]

    def _restart(self, at: float) -> None:
        self._epocher, self._filtered = Epocher(self.montage, self._settings, at), 0
        for trial in self._open.values():
            trial.lost = True
            trial.give_up_at = math.inf if trial.vote is None else -math.inf

    def _abandon(self, number: int, status: ConfidenceStatus) -> Confidence:
        del self._open[number]
        self._epocher.forget(number)
        weight = self._settings.neutral_weight
        return Confidence(seat=self._seat, trial=number, status=status, weight=weight)

    def _judge(self, epoch: Epoch) -> Confidence:
        if epoch.data is None:
            return self._abandon(epoch.trial, "dead_eeg" if epoch.dead else "no_eeg")
        trial = self._open.pop(epoch.trial)
        answer = ResponseEpoch(epoch.trial, epoch.data, bool(trial.vote), trial.rt_ms, epoch.dead)
        left_out = dict.fromkeys((*epoch.dead, *self._unseen))
        dead = tuple(name for name in left_out if name not in trial.bad)
        try:
            mended = answer.without((*trial.bad, *dead), self.montage)
            confidence = judge(self._seat, mended, self.model, self._settings)
        except Exception as error:
            weight = self._settings.neutral_weight
            confidence = Confidence(
                seat=self._seat, trial=epoch.trial, status="failed", weight=weight
            )
            cost = "Such a vote has the neutral weight"
            self._complain(f"On trial {epoch.trial}, ", failure_of(error), cost)
        confidence = confidence.model_copy(
            update={
                "model": self._version if self.model else None,
                "clock_offset_s": trial.clock_offset_s,
                "filter_start": epoch.filter_start,
                "last_stamp": self._last_stamp,
                "bad": trial.bad,
                "dead": dead,
            }
        )
        if not is_practice(epoch.trial):
            self._unlabelled[epoch.trial] = answer
            self._learn()
        return confidence

    def _learn(self) -> None:
        labelled = [n for n in self._unlabelled if n in self._truths and n not in self._dropped]
        if self._settings.learns == "rating":
            labelled = [number for number in labelled if self._ratings.get(number) is not None]
        if labelled:
            self._learnt += [
                replace(self._unlabelled.pop(n), rating=self._ratings.get(n)) for n in labelled
            ]
            self._trainer.submit(self._refit(self._bad))

    def _refit(self, bad: tuple[str, ...]) -> Refit:
        answers = tuple(self._learnt)
        truths = tuple(self._truths[answer.trial] for answer in answers)
        return Refit(self._seat, answers, truths, self.montage, self._settings, self._earlier, bad)


def judge(
    seat: str, answer: ResponseEpoch, model: engines.Model | None, settings: Decoder
) -> Confidence:
    """Return the confidence of one answer: the model's, or the neutral weight without one."""
    if model is None:
        weight = settings.neutral_weight
        return Confidence(seat=seat, trial=answer.trial, status="untrained", weight=weight)
    judgement = model.judge(as_trials([answer]))
    return Confidence(
        seat=seat,
        trial=answer.trial,
        status="decoded",
        weight=float(judgement.p_correct[0]),
        eeg_evidence=float(judgement.eeg_evidence[0]),
        rt_evidence=float(judgement.rt_evidence[0]),
        rating_evidence=rating_evidence(judgement),
    )
