"""Sends a BioSemi's worth of samples over LSL and reads them back, within this PC."""

import queue
import secrets
import time
from collections.abc import Iterator
from contextlib import closing, suppress

import numpy as np

from cyborg.record.messages.eeg import Chunk
from cyborg.room.doctor.disk import BIOSEMI
from cyborg.room.doctor.findings import DoctorRun, Figures, Finding, Result, in_ms
from cyborg.runtime.streams.inlet import Finder
from cyborg.runtime.streams.lab_config import lab_configs
from cyborg.runtime.streams.network import Network, now
from cyborg.runtime.streams.outlet import Outlet

_CHUNK, _CHUNKS = 27, 60
_SEARCHES, _LOST_AFTER_S, _SLOW_S = 3, 2.0, 0.02
_REMEDY = "let Python use this PC's own network in any security program, and turn off any VPN"


def probe(doctor_run: DoctorRun) -> Iterator[Result]:
    """Look at the lab's own LSL settings, then send samples and read them back."""
    for config in lab_configs():
        level = "warning" if config.conflicts else "ok"
        yield Finding(name="lsl_api.cfg", level=level, text=str(config))
    # In a scope of its own, it neither sees an amplifier nor can be taken for one.
    network = Network(scope=secrets.token_hex(8))
    yield Figures(values={"liblsl": network.library_version()})
    outlet, finder = Outlet(network, BIOSEMI), Finder(network, [BIOSEMI.name])
    inlet = next((inlet for _ in range(_SEARCHES) for inlet in finder.look()), None)
    if inlet is None:
        text = f"A stream of this very PC is not found, or cannot be opened; {_REMEDY}."
        yield Finding(name="lsl", level="failed", text=text)
        return
    arrived: queue.SimpleQueue[Chunk] = queue.SimpleQueue()
    with closing(inlet):
        inlet.start(arrived.put)
        delays = list(_delays(outlet, arrived))
    clock = {"offset": inlet.clock.offset_at(now()), "round_trip": inlet.clock.round_trip_s}
    yield Figures(
        values={"delays_ms": in_ms(delays)}
        | {f"clock_{name}_ms": in_ms([seconds])[0] for name, seconds in clock.items()}
    )
    if len(delays) < _CHUNKS:
        text = f"Only {len(delays)} of {_CHUNKS} chunks of samples came as sent; {_REMEDY}."
        yield Finding(name="lsl", level="failed", text=text)
        return
    median_s, late_s = np.percentile(delays, [50, 95])
    text = f"Every sample came as sent, in {median_s * 1e3:.1f} ms"
    if late_s > _SLOW_S:
        text += f", but one in 20 took {late_s * 1e3:.0f} ms or more; close other programs."
        yield Finding(name="lsl", level="warning", text=text)
    else:
        yield Finding(name="lsl", level="ok", text=f"{text}.")


def _delays(outlet: Outlet, arrived: "queue.SimpleQueue[Chunk]") -> Iterator[float]:
    """Yield how long each chunk took, up to the first that is lost or changed."""
    rng = np.random.default_rng(0)
    with suppress(queue.Empty):
        for _ in range(_CHUNKS):
            time.sleep(_CHUNK / BIOSEMI.rate_hz)
            sent = rng.normal(size=(_CHUNK, len(BIOSEMI.labels))).astype(np.float32)
            began, came = now(), sent[:0]
            outlet.push(sent, began + np.arange(-_CHUNK, 0) / BIOSEMI.rate_hz)
            while len(came) < _CHUNK:
                came = np.vstack([came, arrived.get(timeout=_LOST_AFTER_S).samples])
            if not np.array_equal(came, sent):
                return
            yield now() - began
