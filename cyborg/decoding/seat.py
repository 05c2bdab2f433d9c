"""One person's decoder: a confidence for every trial, and learning from the closed ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from cyborg.decoding import engines
from cyborg.decoding.engines import Earlier
from cyborg.decoding.epochs import SETTLE_S, Break, Epoch, Epocher
from cyborg.decoding.montage import Montage
from cyborg.decoding.quality import QualityWatch
from cyborg.decoding.training import Answer, Fitted, Refit, Trainer, as_trials
from cyborg.errors import InputError, refusal
from cyborg.messages.bodies import (
    Alarm,
    Body,
    Confidence,
    ConfidenceStatus,
    Filtering,
    Gap,
    Model,
    Response,
    Shown,
    is_practice,
)
from cyborg.messages.eeg import Chunk
from cyborg.messages.lessons import Lesson
from cyborg.protocol.protocol import Decoder

SILENCE_S = 1.0  # without samples, before the alarm
_PATIENCE_S = 4.0  # for an epoch's samples. Fusion has its own, shorter deadline.


@dataclass
class _Trial:
    clock_offset_s: float
    vote: bool | None = None
    rt_ms: float | None = None
    give_up_at: float = math.inf


class SeatDecoder:
    def __init__(
        self,
        seat: str,
        montage: Montage,
        settings: Decoder,
        trainer: Trainer,
        earlier: Earlier | None = None,
    ) -> None:
        self._seat, self._montage, self._settings = seat, montage, settings
        self._trainer, self._earlier = trainer, earlier
        self._quality = QualityWatch(montage)
        self._epocher = Epocher(montage, settings, start_at=math.inf)
        self._recorded = self._announced = self._silent = False
        self._alarm_at = math.inf
        self._clock_offset_s = 0.0
        self._last_shown = -math.inf
        self._open: dict[int, _Trial] = {}
        self._unlabelled: dict[int, Answer] = {}
        self._truths: dict[int, bool] = {}
        self._learnt: list[Answer] = []
        self.model = earlier.model if earlier else None
        self._version = 0

    def recorded_from(self, first_stamp: float) -> None:
        """Begin, on samples that the recorder is sure to have as well."""
        self._epocher = Epocher(self._montage, self._settings, first_stamp + SETTLE_S)
        self._recorded = True

    def samples(self, chunk: Chunk, now: float) -> list[Body]:
        if not self._recorded:
            return []
        out: list[Body] = []
        self._clock_offset_s, self._alarm_at = chunk.offset_s, now + SILENCE_S
        if self._silent:
            self._silent = False
            out.append(Alarm(seat=self._seat, text="EEG is arriving again."))
        for result in self._epocher.push(chunk.samples, chunk.stamps):
            if isinstance(result, Break):
                last, following = result.last_stamp, result.next_stamp
                out.append(Gap(seat=self._seat, last_stamp=last, next_stamp=following))
            else:
                out.append(self._judge(result))
        try:
            out += [Alarm(seat=self._seat, text=text) for text in self._quality.push(chunk.samples)]
        except InputError as error:
            raise refusal(f"{self._seat}: {error}") from error
        if self._epocher.filtering and self._quality.checked and not self._announced:
            self._announced = True
            out.append(Filtering(seat=self._seat, recorded_from=0))
        return out

    def shown(self, marker: Shown) -> None:
        if marker.trial > self._last_shown:
            self._last_shown = marker.trial
            self._open[marker.trial] = _Trial(self._clock_offset_s)
            self._epocher.scene(marker.trial, marker.time - self._clock_offset_s)

    def response(self, marker: Response) -> list[Body]:
        trial = self._open.get(marker.trial)
        if trial is None or trial.vote is not None:
            return []
        if marker.present is None:
            return [self._abandon(marker.trial, "no_response")]
        trial.vote, trial.rt_ms = marker.present, marker.rt_ms
        trial.give_up_at = marker.time + self._settings.after_response_ms / 1e3 + _PATIENCE_S
        epochs = self._epocher.click(marker.trial, marker.time - trial.clock_offset_s)
        return [self._judge(epoch) for epoch in epochs]

    def closed(self, lessons: Sequence[Lesson]) -> None:
        self._truths |= {each.trial: each.present for each in lessons}
        self._learn()

    def adopt(self, fitted: Fitted) -> list[Body]:
        if fitted.model is None:
            return []
        self.model = fitted.model
        self._version += 1
        return [Model(seat=self._seat, version=self._version, trials=fitted.trials)]

    def wake_at(self) -> float:
        return min([self._alarm_at, *(trial.give_up_at for trial in self._open.values())])

    def tick(self, now: float) -> list[Body]:
        overdue = [number for number, trial in self._open.items() if trial.give_up_at <= now]
        out: list[Body] = [self._abandon(number, "no_eeg") for number in overdue]
        if now >= self._alarm_at:
            self._silent, self._alarm_at = True, math.inf
            text = (
                "No EEG is arriving. Check the amplifier's battery, its cable and its LSL app. "
                "Votes still count, with the neutral weight."
            )
            out.append(Alarm(seat=self._seat, text=text))
        return out

    def finish(self) -> list[Body]:
        """Answer for the clicks whose epochs will now never come."""
        self._recorded, self._alarm_at = False, math.inf
        clicked = [number for number, trial in self._open.items() if trial.vote is not None]
        return [self._abandon(number, "no_eeg") for number in clicked]

    def _abandon(self, number: int, status: ConfidenceStatus) -> Confidence:
        del self._open[number]
        self._epocher.forget(number)
        weight = self._settings.neutral_weight
        return Confidence(seat=self._seat, trial=number, status=status, weight=weight)

    def _judge(self, epoch: Epoch) -> Confidence:
        if epoch.data is None:
            return self._abandon(epoch.trial, "no_eeg")
        trial = self._open.pop(epoch.trial)
        answer = Answer(epoch.trial, epoch.data, bool(trial.vote), trial.rt_ms)
        confidence = judge(self._seat, answer, self.model, self._settings).model_copy(
            update={
                "model": self._version if self.model else None,
                "clock_offset_s": trial.clock_offset_s,
                "filter_start": epoch.filter_start,
            }
        )
        if not is_practice(epoch.trial):
            self._unlabelled[epoch.trial] = answer
            self._learn()
        return confidence

    def _learn(self) -> None:
        labelled = [number for number in self._unlabelled if number in self._truths]
        if labelled:
            self._learnt += [self._unlabelled.pop(number) for number in labelled]
            answers = tuple(self._learnt)
            truths = tuple(self._truths[answer.trial] for answer in answers)
            self._trainer.submit(
                Refit(self._seat, answers, truths, self._montage, self._settings, self._earlier)
            )


def judge(seat: str, answer: Answer, model: engines.Model | None, settings: Decoder) -> Confidence:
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
    )
