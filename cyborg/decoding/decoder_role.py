"""The decoder role: hands each event to the seat that it concerns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from cyborg.decoding import engines
from cyborg.decoding.seat import SeatDecoder
from cyborg.decoding.training import ResponseEpoch, Trainer
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Broken, End, Start
from cyborg.record.messages.core import Core, Event
from cyborg.record.messages.eeg import Chunk, StreamDescription
from cyborg.record.messages.envelope import Envelope
from cyborg.record.messages.labels import LabelQueue
from cyborg.record.messages.results import Model
from cyborg.record.messages.room import BadChannels, Flowing, Gap
from cyborg.record.messages.seat import Rating, Response, Shown


@dataclass(frozen=True)
class Recorded:
    """What is on the disk of a seat, for a decoder that restarts."""

    stream: StreamDescription
    answers: Mapping[int, ResponseEpoch]


class Decoders(Core):
    """Holds a decoder for each seat, and passes it that seat's samples, markers and labels.

    `make` is called once a seat's stream is known, and `keep` with its last model.
    """

    def __init__(
        self,
        make: Callable[[str, StreamDescription | None], SeatDecoder],
        trainer: Trainer,
        label_queue: LabelQueue,
        keep: Callable[[str, SeatDecoder, engines.Model], None] = lambda *_: None,
        recorded: Mapping[str, Recorded] | None = None,
    ) -> None:
        self._make, self._trainer, self._label_queue, self._keep = make, trainer, label_queue, keep
        self._recorded = dict(recorded or {})
        self._seats = {seat: make(seat, each.stream) for seat, each in self._recorded.items()}
        self._early: list[Flowing | Gap | BadChannels] = []

    def recall(self, past: Sequence[Envelope]) -> None:
        due_labels = [label for each in past for label in self._label_queue.due(each.body)]
        models = {each.body.seat: each.body for each in past if isinstance(each.body, Model)}
        for envelope in past:
            if isinstance(envelope.body, Flowing | Gap | BadChannels):
                self._tell(envelope.body)
        for name, seat in self._seats.items():
            seat.restore(self._recorded.pop(name).answers, due_labels, models.get(name))

    def handle(self, event: Event, now: float) -> Sequence[Event]:
        out: list[Body] = []
        match event:
            case Chunk():
                out += self._seat(event).samples(event, now)
            case Flowing() | Gap() | BadChannels():
                self._tell(event)
            case Shown() if event.seat in self._seats:
                self._seats[event.seat].shown(event)
            case Response() if event.seat in self._seats:
                out += self._seats[event.seat].response(event)
            case Rating() if event.seat in self._seats:
                self._seats[event.seat].rated(event)
            case Start():
                for seat in self._seats.values():
                    seat.begin_trial(event)
            case Broken():
                for seat in self._seats.values():
                    seat.forget(event.trial)
            case End():
                for name, seat in self._seats.items():
                    out += seat.finish()
                    if seat.model:
                        self._keep(name, seat, seat.model)
        if due_labels := self._label_queue.due(event):
            for seat in self._seats.values():
                seat.closed(due_labels)
        for fitted in self._trainer.collect():
            out += self._seats[fitted.seat].adopt(fitted)
        return out + [body for seat in self._seats.values() for body in seat.news()]

    def wake_at(self) -> float:
        return min((seat.wake_at() for seat in self._seats.values()), default=super().wake_at())

    def tick(self, now: float) -> Sequence[Event]:
        return [body for seat in self._seats.values() for body in seat.tick(now)]

    def close(self) -> None:
        self._trainer.close()

    def _seat(self, chunk: Chunk) -> SeatDecoder:
        if chunk.source not in self._seats:
            self._seats[chunk.source] = self._make(chunk.source, chunk.stream)
            early, self._early = self._early, []
            for event in early:
                self._tell(event)
        return self._seats[chunk.source]

    def _tell(self, event: Flowing | Gap | BadChannels) -> None:
        if event.seat in self._seats:
            self._seats[event.seat].hear(event)
        else:
            self._early.append(event)
