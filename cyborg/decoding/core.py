"""The decoder role: hands each event to the seat that it concerns."""

from collections.abc import Mapping, Sequence

from cyborg.decoding.montage import Montage
from cyborg.decoding.seat import SeatDecoder
from cyborg.decoding.training import Trainer
from cyborg.messages.bodies import Alarm, Body, Closed, End, Flowing, Response, Shown
from cyborg.messages.core import Core, Event
from cyborg.messages.eeg import Chunk
from cyborg.protocol.protocol import Decoder


class Decoders(Core):
    def __init__(self, montages: Mapping[str, Montage], settings: Decoder, trainer: Trainer):
        self._seats = {
            seat: SeatDecoder(seat, montage, settings, trainer)
            for seat, montage in montages.items()
        }
        self._trainer = trainer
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
            case Closed():
                for seat in self._seats.values():
                    seat.closed(event.trial, event.present)
            case End():
                out += [body for seat in self._seats.values() for body in seat.finish()]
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
