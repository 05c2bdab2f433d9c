"""Opens a participant's window, times its flips, and asks for the mouse."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np

from cyborg.arrays import Pixels
from cyborg.experiment.screens import Screen
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import Monitor, Seat
from cyborg.room.doctor.findings import DoctorRun, Figures, Finding, Result, in_ms
from cyborg.room.doctor.mouse import try_mouse
from cyborg.runtime.desktop import has_screen, open_window
from cyborg.runtime.streams.network import now
from cyborg.util.errors import InputError

if TYPE_CHECKING:
    from cyborg.experiment.window import Window

_SCENE = "grey"
_FLIPS, _LONGEST_S = 120, 2.0  # of each series
_REST_S = 0.05  # long enough for a driver's queue of frames to empty
_OFF_BEAT = 0.5  # of a frame


def probe(doctor_run: DoctorRun) -> Iterator[Result]:
    """Open a window as a seat does, time its flips, and try the mouse."""
    if not has_screen():
        text = "There is no screen; run this on the desktop of each PC at which someone will sit."
        yield from (Finding(name=name, level="untried", text=text) for name in ("window", "mouse"))
        return
    seat = Seat(name="doctor", monitor=Monitor(screen=doctor_run.screen), eeg=None)
    with closing(open_window(Protocol(), seat, _grey, now, 0)) as window:
        from cyborg.experiment.mouse import Mouse  # which needs the display

        device = Mouse(window.handle, now)
        yield _graphics(window)
        yield _judge_window(window)
        window.load(_SCENE, [_SCENE])
        window.prepare([_SCENE])
        scene = Screen("scene", images=(_SCENE,))
        steady = _intervals(window, scene, rest_every=_FLIPS)
        yield Figures(values={"flips_ms": in_ms(steady)})
        rested = _intervals(window, scene, rest_every=6)
        yield Figures(values={"flips_with_rests_ms": in_ms(rested)})
        try:
            window.count_frames()
        except InputError as error:
            text = "A real session would refuse this display."
            reason = str(error).removeprefix(f"{seat.name}: ")
            yield Finding(name="refresh", level="failed", text=text, error=reason)
        else:
            assert window.refresh_hz
            yield Figures(values={"refresh_hz": window.refresh_hz})
            yield judge_refresh(window.refresh_hz, steady)
        yield from try_mouse(window, device, doctor_run)


def judge_refresh(refresh_hz: float, intervals_s: Sequence[float]) -> Finding:
    """Say whether the flips kept to the monitor's refresh."""
    off_beat = int((np.abs(np.multiply(intervals_s, refresh_hz) - 1) > _OFF_BEAT).sum())
    text = f"Flips follow a refresh of {refresh_hz:.2f} Hz"
    if off_beat:
        text += (
            f", but {off_beat} of {len(intervals_s)} came a frame early or late, which would flag "
            "a trial; close other programs, and turn off power saving."
        )
        return Finding(name="refresh", level="warning", text=text)
    return Finding(name="refresh", level="ok", text=f"{text}.")


def _grey(key: str) -> Pixels:
    return np.full((600, 800, 3), 64, np.uint8)


def _graphics(window: "Window") -> Figures:
    driver, screens = window.handle.context.get_info(), window.handle.display.get_screens()
    return Figures(
        values={
            "gl_vendor": driver.get_vendor(),
            "gl_renderer": driver.get_renderer(),
            "gl_version": driver.get_version(),
            "screens_px": [[screen.width, screen.height] for screen in screens],
            "window_px": list(window.handle.get_size()),
            "scaling": window.scaling,
        }
    )


def _judge_window(window: "Window") -> Finding:
    assert window.screen_px
    text = "A window opens on a screen of {} x {} pixels".format(*window.screen_px)
    if window.scaling == 1:
        return Finding(name="window", level="ok", text=f"{text}.")
    remedy = "set that to 100% in the system's display settings"
    text = f"{text}, scaled to {window.scaling:.0%}; {remedy}."
    return Finding(name="window", level="warning", text=text)


def _intervals(window: "Window", screen: Screen, rest_every: int) -> list[float]:
    """Return the times between flips. Short ones after a rest show a driver that queues frames."""
    for _ in range(10):  # a new window's first flips are irregular
        flips = [window.show(screen, now())]
    while len(flips) <= _FLIPS and flips[-1] - flips[0] < _LONGEST_S:
        if len(flips) > 1 and (len(flips) - 1) % rest_every == 0:
            time.sleep(_REST_S)
        flips.append(window.show(screen, now()))
    return list(np.diff(flips))
