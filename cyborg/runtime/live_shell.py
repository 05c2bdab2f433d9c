"""Runs one core on the real clock, between LSL's inlets and outlets."""

import logging
import math
import platform
import queue
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from importlib.metadata import version

from cyborg.record.messages import roles
from cyborg.record.messages.bodies import Body
from cyborg.record.messages.conductor import Broken, End
from cyborg.record.messages.core import Core
from cyborg.record.messages.eeg import Chunk, StreamDescription
from cyborg.record.messages.envelope import Envelope, Packet
from cyborg.record.messages.mailbox import ALIVE_S, Mailbox, cursor_after
from cyborg.record.messages.results import Filtering
from cyborg.record.messages.room import (
    Alarm,
    Command,
    Drop,
    Finished,
    Flowing,
    Gap,
    Orders,
    Presence,
    Ready,
)
from cyborg.record.messages.seat import Clock
from cyborg.runtime.child_process import Ticket
from cyborg.runtime.session_clock import SessionClock
from cyborg.runtime.stream_feed import StreamFeed
from cyborg.runtime.streams.bus import Bus
from cyborg.runtime.streams.network import Network
from cyborg.runtime.streams.outlet import Outlet
from cyborg.runtime.topology import Actor, hears, peers, remembers
from cyborg.storage.folder import SessionFolder

_log = logging.getLogger(__name__)

_LONGEST_WAIT_S = 0.1
# On Windows a wait for the queue is good to 16 ms only, and a sleep to well under 1 ms.
_SLEEP_BELOW_S = 0.011
_MEET_WITHIN_S = 4.0  # after which a role begins without the peers that have not answered
_STALL_S = 1.0
_WORTH_LOGGING = (
    Ready | Finished | Presence | Alarm | Command | Drop | Broken | Gap | Flowing | Filtering | End
)


def network_of(folder: SessionFolder) -> Network:
    """A session with stand-in amplifiers neither sees real ones nor can be mistaken for one."""
    return Network(scope=folder.info.id) if folder.info.apart else Network(folder.rig.all_hosts)


class LiveShell:
    """Hands a core its messages, samples and ticks, and sends what it returns.

    A core listens from the first moment. It is ticked once it has caught up with its peers. What
    any thread puts into `to_say` is said in the role's name.
    """

    def __init__(
        self,
        folder: SessionFolder,
        role: str,
        ticket: Ticket,
        to_say: queue.SimpleQueue[Body] | None = None,
    ) -> None:
        info = folder.info
        self._folder, self._role, self._ticket = folder, role, ticket
        self._network = network_of(folder)
        self._inbox: queue.SimpleQueue[tuple[Packet | Chunk, float]] = queue.SimpleQueue()
        self._peers = peers(folder, role)
        self.clock = SessionClock(info.clock_shift_s)
        clock_of = roles.OPERATOR if ticket.remote else None
        self._deaf = [peer for peer in self._peers if not hears(peer, role)]
        unheard = [peer for peer in self._peers if not hears(role, peer)]
        linked = self._network, info.id, role, self._peers, self._arrive, clock_of
        self._bus = Bus(*linked, unheard=unheard, deaf_peers=bool(self._deaf))
        if ticket.remote:
            self.clock.follow(self._bus.clock, roles.seat_of(role) or role)
        self.mailbox = Mailbox(info.id, role, self._peers, ticket.start, ticket.cursor, self._deaf)
        self._outlets: dict[str, Outlet] = {}
        self._feed: StreamFeed | None = None
        self._orders = Orders()
        self._feeding = self._begun = False
        self._to_say = to_say or queue.SimpleQueue()

    def offer_eeg(self, streams: Iterable[StreamDescription]) -> None:
        self._outlets = {stream.source_id: Outlet(self._network, stream) for stream in streams}

    def take_eeg(self, further: bool, at_once: bool = False) -> StreamFeed:
        """The streams are opened as the session starts, unless `at_once`."""
        from cyborg.storage.eeg import recorded_streams

        folder = self._folder
        self._feed = StreamFeed(
            self._network,
            folder.rig,
            self._arrive,
            further=further,
            known=recorded_streams(folder),
            stand_ins=folder.info.apart or not folder.info.for_real,
            shift_s=folder.info.clock_shift_s,
        )
        if at_once:
            self._feeding = True
            self._feed.start()
        return self._feed

    def stream_fault(self, seat: str) -> str | None:
        """Return why a seat's EEG is not being read, if a search has found a reason."""
        return self._feed.faults.get((seat, None)) if self._feed else None

    def recall(self, past: Sequence[Envelope]) -> None:
        """Go on from what the core has read of the record. The peers repeat the rest."""
        if remembers(self._role):
            own = self._folder.info.id, self._role, self._peers, self._ticket.start
            self.mailbox = Mailbox(*own, cursor_after(past), self._deaf)
        for envelope in past:
            self._overhear(envelope.body)

    def run(self, core: Core, finished: Callable[[], bool], first: Sequence[Body] = ()) -> None:
        """`first` is said before the role says that it is ready."""
        actor = Actor(self._role, core, self.mailbox, self.clock)
        meet_by = self.clock.local() + _MEET_WITHIN_S
        system = f"Python {platform.python_version()} on {platform.platform()}"
        _log.info(
            "Start %d of cyborg %s, with %s.", self._ticket.start, version("cyborg-groups"), system
        )
        turned_at = self.clock.local()
        try:
            while not finished():
                if (busy_s := self.clock.local() - turned_at) > _STALL_S:
                    _log.info("Busy or stopped for %.1f s.", busy_s)
                turned_at = self.clock.local()
                if not self._begun and self._has_met(self.clock.local() > meet_by):
                    self._begun = True
                    self._send(actor.say([*self.clock.adjust(), *first]) + actor.begin())
                if self._begun and self._orders.start and self._feed and not self._feeding:
                    self._feeding = True
                    self._feed.start()
                items = self._wait(core.wake_at() if self._begun else math.inf)
                # All that arrived before this moment is handled before its deadlines are.
                moment = self.clock()
                items += [self._inbox.get() for _ in range(self._inbox.qsize())]
                for item, arrived in items:
                    self._take(actor, item, arrived)
                if self._begun and core.wake_at() <= moment:
                    self._send(actor.tick(moment))
                if self._begun and not self._to_say.empty():
                    self._send(actor.say([self._to_say.get()]))
                for packet in self.mailbox.due(moment):
                    self._bus.send(packet)
        finally:
            self._bus.close()
            if self._feed:
                self._feed.close()
            core.close()

    def _has_met(self, overdue: bool) -> bool:
        if self._role == roles.OPERATOR:
            return True
        box, moment = self.mailbox, self.clock()
        needed = {roles.OPERATOR, *(() if overdue else self._ticket.running)}
        heard = (p for p in self._peers if p in needed or moment - box.heard_at(p) < ALIVE_S)
        # A replay cannot wait for anyone once it runs.
        fed = not self._feeding or self._feed is None or self._feed.complete
        return self.clock.settled and fed and all(map(box.in_step, heard))

    def _take(self, actor: Actor, item: Packet | Chunk, arrived: float) -> None:
        if isinstance(item, Chunk):
            self._send(actor.receive(item, arrived))
        elif envelope := self.mailbox.accept(item, arrived):
            self._overhear(envelope.body)
            self._send(actor.say(self.clock.adjust_for(envelope.body) if self._begun else ()))
            # What came while this role was away was not late.
            self._send(actor.receive(envelope, arrived if self._begun else envelope.sent))

    def _overhear(self, body: Body) -> None:
        self._orders = self._orders.after(body)
        if self._feed and isinstance(body, Clock):
            self._feed.share_clock(body)

    def _arrive(self, item: Packet | Chunk) -> None:
        self._inbox.put((item, self.clock()))

    def _wait(self, wake_at: float) -> list[tuple[Packet | Chunk, float]]:
        moment = self.clock()
        if wake_at - moment < _SLEEP_BELOW_S:
            if wake_at > moment and self._inbox.empty():
                time.sleep(wake_at - moment)
            return []
        until = min(wake_at, self.mailbox.wake_at(), moment + _LONGEST_WAIT_S)
        with suppress(queue.Empty):
            return [self._inbox.get(timeout=max(0, until - moment))]
        return []

    def _send(self, items: Iterable[Envelope | Chunk]) -> None:
        for item in items:
            if isinstance(item, Chunk):
                stamps = item.stamps - self._folder.info.clock_shift_s
                self._outlets[item.source].push(item.samples, stamps)
            else:
                self._bus.send(item)
                if isinstance(item.body, _WORTH_LOGGING):
                    _log.info("%.3f %r", item.sent, item.body)
