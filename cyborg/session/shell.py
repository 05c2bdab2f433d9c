"""Runs one core on the real clock, between LSL's inlets and outlets."""

import queue
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from cyborg.decoding.binding import Binding, bind_all
from cyborg.errors import InputError, refusal
from cyborg.messages.core import Core
from cyborg.messages.eeg import Chunk, StreamDescription
from cyborg.messages.envelope import Envelope, Packet
from cyborg.messages.mailbox import Mailbox
from cyborg.session.cast import Actor, peers
from cyborg.storage.folder import SessionFolder
from cyborg.streams.bus import Bus
from cyborg.streams.inlet import EegInlet, find_inlets
from cyborg.streams.network import Network, now
from cyborg.streams.outlet import Outlet

_LONGEST_WAIT_S = 0.1
# On Windows a wait for the queue is good to 16 ms only, and a sleep to well under 1 ms.
_SLEEP_BELOW_S = 0.011
_STAND_IN_WAIT_S = 120.0  # our own amplifiers are sure to come, however slowly this PC starts them


class Shell:
    def __init__(self, folder: SessionFolder, role: str) -> None:
        info = folder.info
        self._folder, self._role = folder, role
        # A session with stand-in amplifiers neither sees real ones nor can be mistaken for one.
        self._apart = info.data == "simulated" or info.replay_of is not None
        self._network = Network(scope=info.id) if self._apart else Network(folder.rig.hosts)
        self._inbox: queue.SimpleQueue[tuple[Packet | Chunk, float]] = queue.SimpleQueue()
        self._mailbox = Mailbox(info.id, role, peers(folder, role))
        self._bus = Bus(self._network, info.id, role, peers(folder, role), self._arrive)
        self._inlets: list[EegInlet] = []
        self._outlets: dict[str, Outlet] = {}

    def offer_eeg(self, streams: Iterable[StreamDescription]) -> None:
        self._outlets = {stream.source_id: Outlet(self._network, stream) for stream in streams}

    def take_eeg(self) -> list[Binding]:
        """Find and open every seat's stream, or refuse."""
        rig = self._folder.rig
        names = [seat.eeg.stream for seat in rig.seats if seat.eeg]
        give_up_at = now() + (_STAND_IN_WAIT_S if self._apart else rig.stream_wait_ms / 1e3)
        while names:
            inlets, others = find_inlets(self._network, names)
            try:
                bindings = bind_all(rig.seats, [inlet.description for inlet in inlets], others)
            except InputError:
                if now() > give_up_at:
                    raise
                continue
            for inlet in inlets:
                self._open(inlet, [each for each in bindings if each.stream is inlet.description])
            return bindings
        return []

    def run(self, core: Core, finished: Callable[[], bool]) -> None:
        actor = Actor(self._role, core, self._mailbox, now)
        begun = False
        try:
            while not finished():
                if not begun and self._bus.connected:
                    begun = True
                    self._send(actor.begin())
                items = self._wait(core.wake_at())
                # All that arrived before this moment is handled before its deadlines are.
                moment = now()
                items += [self._inbox.get() for _ in range(self._inbox.qsize())]
                for item, arrived in items:
                    fresh = item if isinstance(item, Chunk) else self._mailbox.accept(item, arrived)
                    if fresh is not None:
                        self._send(actor.receive(fresh, arrived))
                if core.wake_at() <= moment:
                    self._send(actor.tick(moment))
                for packet in self._mailbox.due(moment):
                    self._bus.send(packet)
        finally:
            core.close()
            self._bus.close()
            for inlet in self._inlets:
                inlet.close()

    def _open(self, inlet: EegInlet, bindings: Sequence[Binding]) -> None:
        if not bindings:
            return
        if inlet.description.stand_in and self._folder.info.data == "real" and not self._apart:
            raise refusal(
                f"{bindings[0].seat}: {inlet.description} comes from `cyborg play`, not from an "
                "amplifier; stop it, or pass --rehearsal"
            )

        def deliver(chunk: Chunk) -> None:
            for binding in bindings:
                self._arrive(binding.pick(chunk))

        inlet.start(deliver)
        self._inlets.append(inlet)

    def _arrive(self, item: Packet | Chunk) -> None:
        self._inbox.put((item, now()))

    def _wait(self, wake_at: float) -> list[tuple[Packet | Chunk, float]]:
        moment = now()
        if wake_at - moment < _SLEEP_BELOW_S:
            if wake_at > moment and self._inbox.empty():
                time.sleep(wake_at - moment)
            return []
        until = min(wake_at, self._mailbox.wake_at(), moment + _LONGEST_WAIT_S)
        with suppress(queue.Empty):
            return [self._inbox.get(timeout=max(0, until - moment))]
        return []

    def _send(self, items: Iterable[Envelope | Chunk]) -> None:
        for item in items:
            if isinstance(item, Chunk):
                self._outlets[item.source].push(item.samples, item.stamps)
            else:
                self._bus.send(item)
