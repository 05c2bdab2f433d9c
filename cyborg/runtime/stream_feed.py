"""Finds the streams that a rig names, reads them, and finds them again when they return."""

import logging
import math
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace

from cyborg.decoding.preprocessing.binding import Binding, bind, choose
from cyborg.protocol.rig import Eeg, FurtherStream, Rig, Seat
from cyborg.record.messages.eeg import Chunk, StreamDescription
from cyborg.record.messages.seat import Clock
from cyborg.runtime.streams.inlet import Finder, Inlet
from cyborg.runtime.streams.network import Network, now
from cyborg.util.errors import InputError, refusal
from cyborg.util.threads import keep_running

_log = logging.getLogger(__name__)

_SILENT_S = 2.0
_PREFLIGHT_EVERY_S = 5.0  # a search floods the network, which spoils the probes of clocks
_SAME_CLOCK_S = 0.05
Wish = tuple[str, FurtherStream | None]
"""A seat's name, or "" for the room, and one of its further streams; None for its EEG."""


class StreamFeed:
    """Reads the EEG and further streams of a rig's seats.

    `deliver` is called from background threads, with each seat's own channels. A stream must keep
    the channels in `known`, and those that it first had.
    """

    def __init__(
        self,
        network: Network,
        rig: Rig,
        deliver: Callable[[Chunk], None],
        *,
        further: bool = False,
        known: Mapping[str, StreamDescription] = {},
        stand_ins: bool = True,
        shift_s: float = 0.0,
    ) -> None:
        self._seats = {seat.name: seat for seat in rig.seats}
        self._wanted: dict[Wish, Eeg | FurtherStream] = {
            (seat.name, None): seat.eeg for seat in rig.seats if seat.eeg
        }
        owners = [("", rig.record), *((seat.name, seat.record) for seat in rig.seats)]
        if further:
            self._wanted |= {
                (name, stream): stream for name, streams in owners for stream in streams
            }
        self._finder = Finder(network, [each.stream for each in self._wanted.values()])
        self._deliver, self._known = deliver, dict(known)
        self._stand_ins, self._shift_s = stand_ins, shift_s
        self._arrived: dict[str, float] = {}
        self._clocks: dict[str, Clock] = {}
        self._closing = threading.Event()
        self.inlets: dict[Wish, Inlet] = {}
        self.bindings: dict[str, Binding] = {}
        self.faults: dict[Wish, str] = {}
        self.in_preflight = False
        """While set, it keeps looking for a second stream that fits, and takes new channels."""

    @property
    def wishes(self) -> list[Wish]:
        return list(self._wanted)

    @property
    def complete(self) -> bool:
        return self.inlets.keys() == self._wanted.keys()

    def start(self) -> None:
        if self._wanted:
            keep_running(self._keep_looking)

    def settle(self) -> None:
        """End the preflight. From now on each stream must keep the channels that it has."""
        self.in_preflight = False
        self._known |= {seat: binding.description for seat, binding in self.bindings.items()}

    def close(self) -> None:
        self._closing.set()
        for inlet in list(self.inlets.values()):
            inlet.close()

    def share_clock(self, clock: Clock) -> None:
        """An amplifier on its seat's PC gets the seat's own offset, so that any error cancels."""
        self._clocks[clock.seat] = clock

    def _keep_looking(self) -> None:
        look_at = -math.inf
        while not self._closing.is_set():
            if (self.in_preflight and now() > look_at) or any(map(self._lacks, self._wanted)):
                self._look()
                look_at = now() + _PREFLIGHT_EVERY_S
            self._closing.wait(0.1)

    def _lacks(self, wish: Wish) -> bool:
        inlet = self.inlets.get(wish)
        if inlet is None or inlet.closed:
            return True
        return bool(inlet.description.rate_hz) and now() - self._arrived[inlet.uid] > _SILENT_S

    def _look(self) -> None:
        found, faults = self._finder.look(), {}
        chosen: dict[Wish, Inlet] = {}
        for wish in (each for each in self._wanted if self.in_preflight or self._lacks(each)):
            try:
                chosen[wish] = self._choose(wish, found)
            except InputError as error:
                # One unanswered search says less than the samples that keep coming.
                if self._lacks(wish) or any(each is self.inlets[wish] for each in found):
                    faults[wish] = "; ".join(fault.message for fault in error.faults)
        new = {wish: inlet for wish, inlet in chosen.items() if self._is_new(wish, inlet)}
        # One that does not answer must not hold up the others.
        openers = [
            threading.Thread(target=self._open, args=(inlet, new, faults))
            for inlet in set(new.values())
        ]
        for opener in openers:
            opener.start()
        for opener in openers:
            opener.join()
        for wish, fault in faults.items():
            if fault != self.faults.get(wish):
                _log.warning("A stream of %s is not read: %s", wish[0] or "the room", fault)
        self.faults = faults

    def _is_new(self, wish: Wish, inlet: Inlet) -> bool:
        old = self.inlets.get(wish)
        return old is None or old.closed or old.uid != inlet.uid

    def _choose(self, wish: Wish, found: list[Inlet]) -> Inlet:
        wanted, streams = self._wanted[wish], [inlet.description for inlet in found]
        stream = choose(wanted, [*streams, *self._finder.blocked], self._finder.others)
        if stream in self._finder.blocked:
            raise refusal(self._finder.blocked[stream])
        if isinstance(wanted, Eeg):
            self._bind(self._seats[wish[0]], stream)
        return next(inlet for inlet in found if inlet.description is stream)

    def _bind(self, seat: Seat, stream: StreamDescription) -> Binding:
        assert seat.eeg is not None
        if stream.stand_in and not self._stand_ins:
            message = (
                "comes from `cyborg play`, not from an amplifier; stop it, or pass --rehearsal"
            )
            raise refusal(f"{stream} {message}")
        binding = bind(seat.name, seat.eeg, stream, seat.monitor.lag_ms)
        before = self._known.get(seat.name, binding.description)
        if before.labels != binding.description.labels:
            count = len(before.labels)
            raise refusal(f"{stream} had {count} other channels earlier; set its app as it was")
        if bind(seat.name, seat.eeg, before, seat.monitor.lag_ms).montage != binding.montage:
            raise refusal(f"{stream} had another scale or reference earlier; set its app as it was")
        return binding

    def _open(self, inlet: Inlet, new: Mapping[Wish, Inlet], faults: dict[Wish, str]) -> None:
        wishes = [wish for wish, chosen in new.items() if chosen is inlet]
        seats = [self._seats[name] for name, further in wishes if further is None]
        bindings = [self._bind(seat, inlet.description) for seat in seats]

        def deliver(chunk: Chunk) -> None:
            self._arrived[inlet.uid] = now()
            picked = [binding.pick(chunk) for binding in bindings]
            for each in picked or [replace(chunk, source=name) for name, _ in wishes]:
                self._deliver(replace(each, offset_s=self._offset_s(each, inlet)))

        for wish in wishes:
            if wish in self.inlets:
                self.inlets[wish].close()
        self._arrived[inlet.uid] = now()
        self.bindings |= {binding.seat: binding for binding in bindings}
        try:
            inlet.start(deliver, eeg=bool(bindings))
        except InputError as error:
            faults |= dict.fromkeys(wishes, str(error))
            return
        self.inlets |= dict.fromkeys(wishes, inlet)
        _log.info("Reading %s.", inlet.description)
        if not self.in_preflight:
            self._known |= {binding.seat: binding.description for binding in bindings}

    def _offset_s(self, chunk: Chunk, inlet: Inlet) -> float:
        offset_s, clock = chunk.offset_s + self._shift_s, self._clocks.get(chunk.source)
        shared = clock and clock.host == inlet.host and not inlet.local
        if clock and shared and abs(clock.offset_s - offset_s) < _SAME_CLOCK_S:
            return clock.offset_s
        return offset_s
