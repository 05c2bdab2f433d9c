"""Flashes a patch at one seat while its stream is read: the shell of `cyborg timing`."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cyborg.experiment.triggers import TriggerPort
from cyborg.protocol.rig import Rig, Seat
from cyborg.record.messages.eeg import Chunk, StreamDescription
from cyborg.room.timing.flashes import PATCH_PROTOCOL, Flasher, white
from cyborg.room.timing.lags import LONGEST_LAG_S, Timing, channels_of, timing_of
from cyborg.runtime.desktop import has_screen, open_window
from cyborg.runtime.stream_feed import StreamFeed
from cyborg.runtime.streams.network import Network, now
from cyborg.runtime.streams.outlet import Outlet
from cyborg.util.errors import refusal

if TYPE_CHECKING:
    from cyborg.room.timing.simulated_light import LitAmplifier

_SETTLE_S = 3.0  # for the stamps' smoothing, which in a session has had minutes
_OPENING_S = 20.0  # for a stream that has been found
_SIMULATION_BEHIND_S = 0.2


@dataclass(frozen=True)
class Request:
    """What `timing` is asked to measure."""

    rig: Rig
    seat: Seat
    """With a photodiode."""
    flashes: int
    most_spread_ms: float
    simulated: bool = False
    rehearsal: bool = False
    """Accepts a display without vertical sync, and a played stream."""

    @property
    def for_real(self) -> bool:
        return not (self.simulated or self.rehearsal)


def measure(request: Request, tell: Callable[[str], None], advance: Callable[[], None]) -> Timing:
    """`advance` is called after each flash."""
    seat, triggers = request.seat, request.seat.triggers
    if not (has_screen() or seat.monitor.x_display):
        raise refusal("there is no screen to flash; run this on the seat's own desktop")
    chunks: list[Chunk] = []
    wanted = threading.Event()  # placing the photodiode may take any time
    with ExitStack() as stack:
        # A simulation neither sees a real amplifier nor can be taken for one.
        apart = request.simulated
        network = Network(scope=secrets.token_hex(8)) if apart else Network(request.rig.all_hosts)
        amplifier = stack.enter_context(_simulated(network, seat)) if apart else None
        port = (
            stack.enter_context(closing(TriggerPort(triggers))) if triggers and not apart else None
        )
        feed = StreamFeed(
            network,
            request.rig.changed(seats=(seat,)),
            lambda chunk: chunks.append(chunk) if wanted.is_set() else None,
            stand_ins=not request.for_real,
        )
        stream = _await_stream(stack.enter_context(closing(feed)), request)
        channels_of(seat, stream)
        window = stack.enter_context(closing(open_window(PATCH_PROTOCOL, seat, white, now, 0)))
        if request.for_real:
            window.count_frames()
        from cyborg.experiment.mouse import Mouse  # which needs the display

        def dark(flip: float) -> None:
            if amplifier:
                amplifier.flipped(flip)

        def lit(flip: float) -> None:
            if triggers and port:
                port.send(triggers.scene)
            if triggers and amplifier:
                amplifier.coded(triggers.scene, flip)
            dark(flip)

        flasher, flashes = Flasher(window, Mouse(window.handle, now), now), []
        if not apart:
            tell(f"Reading {stream}. Fix the photodiode on the white square, then click there.")
            flasher.await_click()
        wanted.set()
        flasher.rest(_SETTLE_S)
        for _ in range(request.flashes):
            flashes.append(flasher.flash(lit, dark))
            advance()
        flasher.rest(LONGEST_LAG_S)
        wanted.clear()
        if port and port.failure:
            raise refusal(f"{port.failure} Plug its box in again, and measure once more")
    return timing_of(seat, stream, chunks[:], flashes, request.most_spread_ms)


def _await_stream(feed: StreamFeed, request: Request) -> StreamDescription:
    name, deadline = request.seat.name, now() + request.rig.stream_wait_ms / 1e3
    feed.start()
    while not feed.complete:
        fault = feed.faults.get((name, None))
        if now() > deadline + (0 if fault else _OPENING_S):
            raise refusal(fault or "its stream does not answer; restart the amplifier's LSL app")
        time.sleep(0.05)
    return feed.bindings[name].description


@contextmanager
def _simulated(network: Network, seat: Seat) -> Iterator["LitAmplifier"]:
    from cyborg.room.timing.simulated_light import LitAmplifier
    from cyborg.simulation.amplifier import CHUNK_S

    assert seat.eeg
    amplifier, over = LitAmplifier(seat.name, seat.eeg), threading.Event()
    outlet = Outlet(network, amplifier.description)

    def send() -> None:
        while not over.wait(CHUNK_S):
            if chunk := amplifier.until(now() - _SIMULATION_BEHIND_S):
                outlet.push(chunk.samples, chunk.stamps)

    (sender := threading.Thread(target=send, daemon=True)).start()
    try:
        yield amplifier
    finally:
        over.set()
        sender.join()
