"""A role's messages over LSL: one outlet of its own, and an inlet for each of its peers."""

import logging
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

import pylsl
from pylsl.util import LostError
from pylsl.util import TimeoutError as LslTimeoutError

from cyborg.record.messages.envelope import Packet, Receipt, parse_packet
from cyborg.runtime.streams.clock import ClockFit, Prober
from cyborg.runtime.streams.network import Network
from cyborg.util.threads import keep_running

_log = logging.getLogger(__name__)

_BUFFER = 30  # in hundreds of messages
_PATIENCE_S = 0.25
_RECEIPTS = "/receipts"
_SILENCE_S = 5.0  # every role speaks several times a second; a PC that loses power says no goodbye


class Bus:
    """Sends a role's messages, and receives those of its peers.

    `deliver` is called from background threads. Peers may come, go and return in any order. `clock`
    follows the clock of the peer that `clock_of` names. A role with `deaf_peers` has a second
    outlet for them, of receipts alone; that is all that it takes of its `unheard` ones.
    """

    def __init__(
        self,
        network: Network,
        session: str,
        role: str,
        peers: Collection[str],
        deliver: Callable[[Packet], None],
        clock_of: str | None = None,
        *,
        unheard: Collection[str] = (),
        deaf_peers: bool = False,
    ) -> None:
        self._network, self._session, self._deliver = network, session, deliver
        self._clock_of, self.clock = clock_of, ClockFit()
        self._missing = {peer + _RECEIPTS * (peer in unheard) for peer in peers}
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._outlet = self._open(role)
        self._receipts = self._open(role + _RECEIPTS) if deaf_peers else None
        keep_running(self._search)

    def send(self, packet: Packet) -> None:
        self._outlet.push_sample([packet.model_dump_json()])
        if self._receipts and isinstance(packet, Receipt):
            self._receipts.push_sample([packet.model_copy(update={"said": 0}).model_dump_json()])

    def close(self) -> None:
        self._closing.set()

    def _open(self, name: str) -> Any:
        fields = f"cyborg {name}", "cyborg", 1, 0, "string", f"{self._session}/{name}"
        return self._network.outlet(self._network.info(*fields), _BUFFER)

    def _search(self) -> None:
        while not self._closing.is_set():
            with self._changed:
                self._changed.wait_for(lambda: self._missing)
                missing = sorted(self._missing)
            query = " or ".join(f"source_id='{self._session}/{peer}'" for peer in missing)
            for info in self._network.find(query, _PATIENCE_S, enough=len(missing)):
                peer = info.source_id().partition("/")[2]
                if peer in self._missing:
                    self._missing.remove(peer)
                    threading.Thread(target=self._listen, args=(peer, info), daemon=True).start()

    def _listen(self, peer: str, info: Any) -> None:
        """However this ends, the peer is looked for again."""
        gone = threading.Event()
        try:
            with suppress(LslTimeoutError, LostError):
                inlet = pylsl.StreamInlet(info, max_buflen=_BUFFER, recover=False)
                inlet.open_stream(timeout=_SILENCE_S)
                _log.info("Linked to %s.", peer)
                if peer == self._clock_of:
                    Prober(self._network, info, self.clock).follow(gone)
                self._read(peer, inlet)
        finally:
            gone.set()
            with self._changed:
                self._missing.add(peer)
                self._changed.notify()
        if not self._closing.is_set():
            _log.warning("No link to %s.", peer)

    def _read(self, peer: str, inlet: Any) -> None:
        while not self._closing.is_set():
            try:
                sample, _ = inlet.pull_sample(timeout=_SILENCE_S)
                if sample is None:
                    return
                packet = parse_packet(sample[0])
            except ValueError:
                # Its text is not logged: it may be a note about a participant.
                unread = ValueError("what came is no message of this version of cyborg")
                _log.error("A packet from %s was dropped.", peer, exc_info=unread)
            else:
                self._deliver(packet)
