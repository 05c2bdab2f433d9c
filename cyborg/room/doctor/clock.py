"""How finely this PC tells the time, and how punctually it wakes."""

import queue
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from cyborg.room.doctor.findings import DoctorRun, Figures, Finding, Result, in_ms
from cyborg.runtime.streams.network import Network, now

_SLEEP_S, _SLEEPS = 0.001, 300  # as between two looks at the mouse
_WAIT_S, _WAITS = 0.012, 30  # as for a role's next message
_COARSEST_S, _LONGEST_SLEEP_S = 1e-4, 0.004


def probe(doctor_run: DoctorRun) -> Iterator[Result]:
    """Time the clock's steps and some short sleeps."""
    Network(scope=secrets.token_hex(8))  # on Windows, liblsl sets the timer's resolution
    steps = np.diff([now() for _ in range(20_000)])
    tick_s = float(min(steps[steps > 0], default=1.0))
    began, wall_began = now(), time.time()
    sleeps = _durations(lambda: time.sleep(_SLEEP_S), _SLEEPS)
    waits = _durations(_wait_for_nothing, _WAITS)
    yield Figures(
        values={
            "lsl_tick_us": round(tick_s * 1e6, 3),
            "stated_tick_us": {
                name: time.get_clock_info(name).resolution * 1e6
                for name in ("monotonic", "perf_counter", "time")
            },
            "lsl_and_wall_clock_ms": in_ms([now() - began, time.time() - wall_began]),
            "sleeps_of_1_ms": in_ms(sleeps),
            "waits_of_12_ms": in_ms(waits),
        }
    )
    yield from judge(tick_s, bool((steps < 0).any()), sleeps)


def judge(tick_s: float, backwards: bool, sleeps_s: Sequence[float]) -> Iterator[Finding]:
    """Say whether the clock is fine enough, and the sleeps punctual enough, for a session."""
    text = f"LSL's clock moves in steps of {tick_s * 1e6:.2f} microseconds or less"
    if backwards or tick_s > _COARSEST_S:
        fault = "and at times backwards" if backwards else "too coarse for response times"
        text = f"{text}, {fault}; use no virtual machine, and update the PC's firmware."
        yield Finding(name="clock", level="failed", text=text)
    else:
        yield Finding(name="clock", level="ok", text=f"{text}.")
    median_s, late_s = np.percentile(sleeps_s, [50, 95])
    text = (
        f"A sleep of 1 ms takes {median_s * 1e3:.1f} ms, and one in 20 {late_s * 1e3:.1f} or more"
    )
    if late_s > _LONGEST_SLEEP_S:
        remedy = "clicks are stamped that late, so close other programs and turn off power saving"
        yield Finding(name="sleep", level="warning", text=f"{text}; {remedy}.")
    else:
        yield Finding(name="sleep", level="ok", text=f"{text}.")


def _wait_for_nothing() -> None:
    with suppress(queue.Empty):
        queue.SimpleQueue[None]().get(timeout=_WAIT_S)


def _durations(step: Callable[[], None], count: int) -> list[float]:
    durations = []
    for _ in range(count):
        began = now()
        step()
        durations.append(now() - began)
    return durations
