"""The decoder role: hands each event to the seat that it concerns."""

from collections.abc import Callable, Mapping, Sequence

from cyborg.decoding.engines import Model
from cyborg.decoding.seat import SeatDecoder
from cyborg.decoding.training import Trainer
from cyborg.messages.bodies import Alarm, Body, End, Flowing, Response, Shown
from cyborg.messages.core import Core, Event
from cyborg.messages.eeg import Chunk
from cyborg.messages.lessons import Lessons


class Decoders(Core):
    """`keep` is handed each seat's last model as the session ends."""

    def __init__(
        self,
        seats: Mapping[str, SeatDecoder],
        trainer: Trainer,
        lessons: Lessons,
        keep: Callable[[str, Model], None] = lambda seat, model: None,
    ) -> None:
        self._seats, self._trainer, self._lessons, self._keep = seats, trainer, lessons, keep
        self._failure_told = False

    def handle(self, event: Event, now: float) -> Sequence[Event]:
        out: list[Body] = []
        match event:
            case Chunk():
                out += self._seats[event.source].samples(event, now)
            case Flowing():
                self._seats[event.seat].recorded_from(event.first_stamp)
            case Shown() if event.seat in self._seats:
                self._seats[event.seat].shown(event)
            case Response() if event.seat in self._seats:
                out += self._seats[event.seat].response(event)
            case End():
                for name, seat in self._seats.items():
                    out += seat.finish()
                    if seat.model:
                        self._keep(name, seat.model)
        if lessons := self._lessons.due(event):
            for seat in self._seats.values():
                seat.closed(lessons)
        for fitted in self._trainer.collect():
            out += self._seats[fitted.seat].adopt(fitted)
        if self._trainer.failure and not self._failure_told:
            self._failure_told = True
            out.append(Alarm(text=self._trainer.failure))
        return out

    def wake_at(self) -> float:
        return min(seat.wake_at() for seat in self._seats.values())

    def tick(self, now: float) -> Sequence[Event]:
        return [body for seat in self._seats.values() for body in seat.tick(now)]

    def close(self) -> None:
        self._trainer.close()
