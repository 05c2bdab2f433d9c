"""A role's messages over LSL: one outlet of its own, and an inlet for each of its peers."""

import threading
from collections.abc import Callable, Collection
from typing import Any

import pylsl
from pylsl.util import LostError
from pylsl.util import TimeoutError as LslTimeoutError

from cyborg.messages.envelope import Packet, parse_packet
from cyborg.streams.network import Network

_BUFFER = 10  # in hundreds of messages
_PATIENCE_S = 0.25


class Bus:
    """`deliver` is called from background threads. Peers may come up in any order."""

    def __init__(
        self,
        network: Network,
        session: str,
        role: str,
        peers: Collection[str],
        deliver: Callable[[Packet], None],
    ) -> None:
        self._network, self._session, self._deliver = network, session, deliver
        self._peers = frozenset(peers)
        self._joined: set[str] = set()
        self._closing = threading.Event()
        info = network.info(f"cyborg {role}", "cyborg", 1, 0, "string", f"{session}/{role}")
        self._outlet = network.outlet(info, _BUFFER)
        threading.Thread(target=self._search, daemon=True).start()

    @property
    def connected(self) -> bool:
        return self._joined == self._peers

    def send(self, packet: Packet) -> None:
        self._outlet.push_sample([packet.model_dump_json()])

    def close(self) -> None:
        self._closing.set()

    def _search(self) -> None:
        missing = set(self._peers)
        while missing and not self._closing.is_set():
            query = " or ".join(f"source_id='{self._session}/{peer}'" for peer in sorted(missing))
            for info in self._network.find(query, _PATIENCE_S, enough=len(missing)):
                peer = info.source_id().partition("/")[2]
                if peer in missing:
                    missing.remove(peer)
                    threading.Thread(target=self._listen, args=(peer, info), daemon=True).start()

    def _listen(self, peer: str, info: Any) -> None:
        inlet = pylsl.StreamInlet(info, max_buflen=_BUFFER)
        while not self._closing.is_set():
            try:
                if peer not in self._joined:
                    inlet.open_stream(timeout=2)
                    self._joined.add(peer)
                sample, _ = inlet.pull_sample(timeout=2)
                if sample:
                    self._deliver(parse_packet(sample[0]))
            except (LslTimeoutError, ValueError):
                continue  # a slow peer is tried again, and what is no message changes nothing
            except LostError:
                return
