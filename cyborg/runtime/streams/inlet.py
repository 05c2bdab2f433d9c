"""Finds other programs' streams and reads them."""

import socket
import threading
from collections import deque
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import pylsl
from pylsl.util import LostError
from pylsl.util import TimeoutError as LslTimeoutError

from cyborg.arrays import Floats
from cyborg.protocol.firewall import firewall_advice
from cyborg.record.messages.eeg import Chunk, Further, StreamDescription
from cyborg.runtime.streams.clock import ClockFit, Prober
from cyborg.runtime.streams.network import Network, now
from cyborg.util.errors import refusal

_BUFFER_S = 30
_SEARCH_S = 1.0  # long enough for a second stream of the same name to answer too
_SAME_CLOCK_S = 0.001
_TRIES = 3

_IMPOSSIBLE_S = 0.25
_AGREEMENT_S = 0.05
_MEMORY_CHUNKS = 2000


class Inlet:
    """One instance of a stream. If its program restarts, that is another, with another `uid`."""

    def __init__(self, network: Network, info: Any) -> None:
        self._inlet = pylsl.StreamInlet(info, max_buflen=_BUFFER_S, as_numpy=True, recover=False)
        self.uid, self.host = info.uid(), info.hostname()
        self._texts = info.channel_format() == pylsl.cf_string
        self._closing = threading.Event()
        self.clock = ClockFit()
        self._prober = Prober(network, info, self.clock)
        self.local = False
        """Whether its clock is this PC's."""
        # The labels come only with the inlet's own copy of the description.
        self.description = _describe(self._inlet.info(timeout=3))

    @property
    def closed(self) -> bool:
        return self._closing.is_set()

    @property
    def is_sampled(self) -> bool:
        return bool(self.description.rate_hz) and not self._texts

    def start(self, deliver: Callable[[Chunk], None], eeg: bool = True) -> None:
        """Call `deliver` with every chunk from now on, from a background thread."""
        for _ in range(_TRIES):
            with suppress(LslTimeoutError, LostError, OSError):
                if self._prober.first():
                    self._inlet.open_stream(timeout=2)
                    break
        else:
            raise refusal(_blocked(self.description.name, self.host))
        same_clock = abs(self.clock.offset_at(now())) < _SAME_CLOCK_S + self.clock.round_trip_s
        self.local = same_clock and self.host == socket.gethostname()
        threading.Thread(target=self._pull, args=(deliver, eeg), daemon=True).start()
        if not self.local:
            self._prober.follow(self._closing)

    def close(self) -> None:
        self._closing.set()

    def _pull(self, deliver: Callable[[Chunk], None], eeg: bool) -> None:
        rate_hz, source = self.description.rate_hz, self.description.source_id
        offset, joining = ClockOffset(0.0), bool(rate_hz)
        with closing(self), suppress(LostError):
            while not self.closed:
                samples, stamps = self._inlet.pull_chunk(timeout=0.5, min_samples=1)
                first = _first_true_stamp(stamps, rate_hz) if joining and len(stamps) else 0
                if first == len(stamps):
                    continue
                joining, stamps = False, stamps[first:].copy()
                offset.measured_s = 0.0 if self.local else self.clock.offset_at(now())
                # Copies, since each pull's buffer has room for far more than came.
                if eeg:
                    values = np.array(samples[first:], np.float32)
                    deliver(Chunk(source, values, stamps, offset.update(float(stamps[-1]), now())))
                else:
                    values = np.array(samples[first:], object if self._texts else float)
                    deliver(Further(source, values, stamps, offset.measured_s, self.description))


def _blocked(name: str, host: str) -> str:
    return f"{name} on {host} is there but cannot be opened. The {firewall_advice('that PC')}"


def _first_true_stamp(stamps: Floats, rate_hz: float) -> int:
    """An inlet that joins in mid-chunk gets stamps that count up from zero until the next."""
    counted = (stamps < 1) & (np.abs(stamps * rate_hz - np.rint(stamps * rate_hz)) < 1e-6)
    return len(stamps) if counted.all() else int(counted.argmin())


def _describe(info: Any) -> StreamDescription:
    return StreamDescription.of(_tree(info.desc().parent()))


def _tree(node: Any) -> Element:
    """LSL allows names and texts that an XML parser would refuse."""
    tree, child = Element(node.name()), node.first_child()
    tree.text = node.child_value()
    while not child.empty():
        tree.append(_tree(child))
        child = child.next_sibling()
    return tree


class Finder:
    """Looks again and again, and keeps the inlets of the streams that are still there.

    Without `names`, it wants all.
    """

    def __init__(self, network: Network, names: Collection[str] = ()) -> None:
        self._network, self._wanted = network, {name.lower() for name in names}
        self._inlets: dict[str, Inlet] = {}
        self.others: list[str] = []
        """The names of the streams that nobody wants."""
        self.blocked: dict[StreamDescription, str] = {}
        """The streams that cannot be opened, as far as they are known, each with the reason."""

    def look(self) -> list[Inlet]:
        """Return an inlet for each stream of a wanted name. A new one is not yet started."""
        known, self._inlets, self.others, self.blocked = self._inlets, {}, [], {}
        for info in self._network.find("type!='cyborg'", _SEARCH_S):
            name, uid = info.name(), info.uid()
            if self._wanted and name.lower() not in self._wanted:
                self.others.append(name)
                continue
            try:
                usable = uid in known and not known[uid].closed
                self._inlets[uid] = known[uid] if usable else Inlet(self._network, info)
            except (LslTimeoutError, LostError):
                self.blocked[_describe(info)] = _blocked(name, info.hostname())
        return list(self._inlets.values())


class ClockOffset:
    """LSL's own measurement serves until stamps run backwards or come from the future.

    That measurement is then stale, or was never about these stamps. Until it agrees with them
    again, the quickest recent delivery stands in for it.
    """

    def __init__(self, measured_s: float) -> None:
        self.measured_s = measured_s
        self._last_stamp: float | None = None
        self._delays: deque[float] = deque(maxlen=_MEMORY_CHUNKS)

    def update(self, last_stamp: float, arrived: float) -> float:
        """Take a chunk's last stamp and when it came; return what to add to its stamps."""
        offset_s = min(self._delays, default=self.measured_s)
        backwards = self._last_stamp is not None and last_stamp < self._last_stamp - _IMPOSSIBLE_S
        self._last_stamp = last_stamp
        if backwards or last_stamp + offset_s > arrived + _IMPOSSIBLE_S:
            self._delays.clear()
        elif not self._delays:
            return offset_s
        self._delays.append(arrived - last_stamp)
        if abs(min(self._delays) - self.measured_s) < _AGREEMENT_S:
            self._delays.clear()
        return min(self._delays, default=self.measured_s)
