"""Another PC's clock, from the time service that every LSL outlet has."""

import socket
import threading
from collections import deque
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

import numpy as np

from cyborg.runtime.streams.network import Network, now

_TRIPS, _GAP_S = 12, 0.04  # to a probe; far enough apart that none queues behind another
_REST_S, _LATEST_S = 1.5, 0.1
_MEMORY = 240  # probes
_ENOUGH = 50  # on a network whose delays vary
_QUICK_S = 0.002  # a round trip that is good on its own
_JUMP_S = 0.02
_DRIFTS = np.linspace(-2e-4, 2e-4, 81)  # of one crystal against another
_USUAL_DRIFT = 4e-5
_LEAST_DELAY_S = 1e-5


class ClockFit:
    """A probe puts the offset within half its round trip. This finds the line that keeps
    furthest from all those limits: it rests on the quickest way there and the quickest way back,
    which are seldom of one probe. So jitter and loss cost far less than they do a single probe.
    """

    def __init__(self) -> None:
        self._probes: deque[tuple[float, float, float]] = deque(maxlen=_MEMORY)
        self._line = (0.0, 0.0, 0.0)
        self.round_trip_s = float("inf")

    @property
    def settled(self) -> bool:
        return self.round_trip_s < _QUICK_S or len(self._probes) >= _ENOUGH

    def add(self, time: float, offset_s: float, round_trip_s: float) -> None:
        if abs(offset_s - self.offset_at(time)) > round_trip_s / 2 + _JUMP_S:
            self._probes.clear()
        self._probes.append((time, offset_s, round_trip_s))
        times, offsets, trips = np.array(self._probes).T
        level = offsets - np.outer(_DRIFTS, times - time)
        lowest, highest = (level - trips / 2).max(axis=1), (level + trips / 2).min(axis=1)
        # Each drift counts by its likelihood under exponential delays; since they are not, a third.
        room = highest - lowest
        delay_s = max((trips.mean() - room.max()) / 2, _LEAST_DELAY_S)
        belief = len(times) * (room - room.max()) / delay_s / 3 - (_DRIFTS / _USUAL_DRIFT) ** 2 / 2
        weights = np.exp(belief - belief.max())
        offset_s, drift = np.average([(lowest + highest) / 2, _DRIFTS], axis=1, weights=weights)
        self._line = (time, float(offset_s), float(drift))
        self.round_trip_s = float(trips.min())

    def offset_at(self, time: float) -> float:
        """Return what to add to the other clock to get this one."""
        then, offset_s, drift = self._line
        return offset_s + drift * (time - then)


class Prober:
    """Asks an outlet for the time, as liblsl does. That keeps only its quickest round trip, and
    on a jittery network the quickest single ways are several times more exact.
    """

    def __init__(self, network: Network, info: Any, fit: ClockFit) -> None:
        self._hosts, self._uid, self._fit = network.hosts, info.uid(), fit
        self._port = int(ElementTree.fromstring(info.as_xml()).findtext("v4service_port", ""))
        self._address: str | None = None

    def measure(self, gap_s: float = _GAP_S) -> bool:
        """Add one probe, and return whether any of its round trips was answered."""
        ways = []
        with suppress(OSError, ValueError), socket.socket(type=socket.SOCK_DGRAM) as line:
            self._address = self._address or self._locate(line)
            for trip in range(_TRIPS):
                question = f"LSL:timedata\r\n{trip} {now()!r}\r\n"
                line.sendto(question.encode(), (self._address, self._port))
                ways += _answers(line, gap_s)
            ways += _answers(line, _LATEST_S) if len(ways) < _TRIPS else []
        if ways:
            there, back = np.min(ways, axis=0)
            self._fit.add(now(), float(back - there) / 2, float(there + back))
        return bool(ways)

    def first(self) -> bool:
        """Quickly, since samples wait for it."""
        return self.measure(gap_s=0.002)

    def _locate(self, line: socket.socket) -> str:
        """liblsl does not tell a stream's address, so the hosts are asked who has it."""
        line.bind(("", 0))
        question = f"LSL:shortinfo\r\nuid='{self._uid}'\r\n{line.getsockname()[1]} 0\r\n"
        for host in self._hosts:
            with suppress(OSError):
                line.sendto(question.encode(), (host, self._port))
        give_up_at = now() + 1
        while True:
            line.settimeout(max(give_up_at - now(), 1e-3))
            with suppress(ConnectionResetError):  # how Windows says that a host has no such port
                return str(line.recvfrom(65_535)[1][0])

    def follow(self, closing: threading.Event) -> None:
        """Measure in a thread of its own, until `closing` is set."""

        def keep_measuring() -> None:
            while not closing.wait(_REST_S if self._fit.round_trip_s < _QUICK_S else 0.01):
                self.measure()

        threading.Thread(target=keep_measuring, daemon=True).start()


def _answers(line: socket.socket, wait_s: float) -> list[tuple[float, float]]:
    """Return the apparent time there and back of each answer that comes within so long."""
    ways, until = [], now() + wait_s
    with suppress(TimeoutError):
        while (left_s := until - now()) > 0:
            line.settimeout(left_s)
            answer, received = line.recv(512), now()
            sent, arrived, answered = map(float, answer.split()[1:4])
            ways.append((arrived - sent, received - answered))
    return ways
