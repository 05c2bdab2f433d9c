"""Finds amplifiers' streams and reads them."""

import socket
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

import numpy as np
import pylsl
from pylsl.util import LostError
from pylsl.util import TimeoutError as LslTimeoutError

from cyborg.arrays import Floats
from cyborg.errors import refusal
from cyborg.messages.eeg import Chunk, StreamDescription
from cyborg.streams.network import Network, now
from cyborg.streams.offset import ClockOffset
from cyborg.streams.outlet import STAND_IN

_BUFFER_S = 30
_SEARCH_S = 1.0  # long enough for a second stream of the same name to answer too
_REMEASURE_S = 2.0
_SAME_CLOCK_S = 0.001
_TRIES = 5


class EegInlet:
    def __init__(self, info: Any) -> None:
        self._inlet = pylsl.StreamInlet(info, max_buflen=_BUFFER_S, as_numpy=True)
        self._local = info.hostname() == socket.gethostname()
        self._closing = threading.Event()
        # The labels come only with the inlet's own copy of the description.
        self.description = _describe(self._inlet.info(timeout=5))

    def start(self, deliver: Callable[[Chunk], None]) -> None:
        """Call `deliver` with every chunk from now on, from a background thread."""
        for _ in range(_TRIES):
            with suppress(LslTimeoutError):
                offset = ClockOffset(self._measure())
                self._inlet.open_stream(timeout=2)
                break
        else:
            raise refusal(f"{self.description} does not answer; check its app and the firewall")
        threading.Thread(target=self._pull, args=(deliver, offset), daemon=True).start()
        threading.Thread(target=self._remeasure, args=(offset,), daemon=True).start()

    def close(self) -> None:
        self._closing.set()

    def _measure(self) -> float:
        offset_s = float(self._inlet.time_correction(timeout=2))
        return 0.0 if self._local and abs(offset_s) < _SAME_CLOCK_S else offset_s

    def _remeasure(self, offset: ClockOffset) -> None:
        """A measurement can block for seconds, so it has a thread of its own."""
        while not self._closing.wait(_REMEASURE_S):
            with suppress(LslTimeoutError, LostError):
                offset.measured_s = self._measure()

    def _pull(self, deliver: Callable[[Chunk], None], offset: ClockOffset) -> None:
        rate_hz, source = self.description.rate_hz, self.description.source_id
        joining = True
        with suppress(LostError):  # without a source_id, a stream cannot come back
            while not self._closing.is_set():
                samples, stamps = self._inlet.pull_chunk(timeout=0.5, min_samples=1)
                if not len(stamps):
                    joining = True
                    continue
                first = _first_true_stamp(stamps, rate_hz) if joining else 0
                if first < len(stamps):
                    joining = False
                    offset_s = offset.update(float(stamps[-1]), now())
                    # Copies, since each pull's buffer has room for far more than came.
                    values = np.array(samples[first:], np.float32)
                    deliver(Chunk(source, values, stamps[first:].copy(), offset_s))


def _first_true_stamp(stamps: Floats, rate_hz: float) -> int:
    """An inlet that joins in mid-chunk gets stamps that count up from zero until the next."""
    counted = (stamps < 1) & (np.abs(stamps * rate_hz - np.rint(stamps * rate_hz)) < 1e-6)
    return len(stamps) if counted.all() else int(counted.argmin())


def _describe(info: Any) -> StreamDescription:
    labels, units = [], []
    channel = info.desc().child("channels").child("channel")
    for number in range(1, info.channel_count() + 1):
        labels.append(channel.child_value("label") or f"Ch{number}")
        units.append(channel.child_value("unit"))
        channel = channel.next_sibling()
    return StreamDescription(
        name=info.name(),
        source_id=info.source_id(),
        rate_hz=info.nominal_srate(),
        labels=tuple(labels),
        units=tuple(units),
        type=info.type(),
        stand_in=bool(info.desc().child_value(STAND_IN)),
    )


def find_inlets(network: Network, names: Collection[str]) -> tuple[list[EegInlet], list[str]]:
    """Return an unopened inlet for each sampled stream of these names, and the others' names."""
    wanted = {name.lower() for name in names}
    inlets, others = [], []
    for info in network.find("nominal_srate>0 and channel_format!='string'", _SEARCH_S):
        if info.name().lower() in wanted:
            with suppress(LslTimeoutError, LostError):
                inlets.append(EegInlet(info))
        else:
            others.append(info.name())
    return inlets, others
