"""The PsychoPy window. Importing this needs a display and takes seconds."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import pyglet
from PIL import Image
from psychopy import logging as psychopy_logging
from psychopy import monitors, visual

from cyborg.arrays import Pixels
from cyborg.experiment import foreground
from cyborg.experiment.bindings import present_side
from cyborg.experiment.drawing.composer import Composer
from cyborg.experiment.drawing.marks import Role
from cyborg.experiment.drawing.painter import Painter
from cyborg.experiment.layout import Layout
from cyborg.experiment.refresh import FrameClock, measure_refresh
from cyborg.experiment.screens import Renderer, Screen
from cyborg.protocol.fonts import font_for
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import Seat
from cyborg.protocol.section import SettingError
from cyborg.util.errors import InputError, refusal

_log = logging.getLogger(__name__)

_WINDOW_SHARE = 0.7  # of the screen, when not full screen
_CASCADE_PX = 40


def _scaling(handle: Any) -> float:
    """Return by how much the operating system enlarges what programs draw."""
    if sys.platform == "win32":
        return float(handle.screen.get_mode().width / handle.screen.width)
    return float(handle.get_framebuffer_size()[0] / handle.get_size()[0])


class Window(Renderer):
    """Draws a seat's screens with PsychoPy.

    `read` returns the pixels of a content hash; `place` keeps several windows apart.
    """

    def __init__(
        self,
        protocol: Protocol,
        seat: Seat,
        read: Callable[[str], Pixels],
        clock: Callable[[], float],
        place: int = 0,
        on_operators_desktop: bool = False,
    ) -> None:
        psychopy_logging.console.setLevel(psychopy_logging.ERROR)
        self._seat, self._read, self._clock = seat, read, clock
        monitor, look = seat.monitor, protocol.look
        screens = pyglet.canvas.get_display().get_screens()
        if monitor.screen >= len(screens):
            raise refusal(
                f"{seat.name} is on screen {monitor.screen}, but this PC has {len(screens)}, "
                "counted from 0; correct monitor.screen in the rig"
            )
        screen = screens[monitor.screen]
        self._layout = Layout(monitor, screen.width)
        try:
            font = font_for(protocol)
        except SettingError as error:
            raise refusal(f"{seat.name}: {error}") from error
        share = 1 if monitor.fullscreen else _WINDOW_SHARE
        self._win = visual.Window(
            size=(round(screen.width * share), round(screen.height * share)),
            pos=None if monitor.fullscreen else (_CASCADE_PX * place,) * 2,
            screen=monitor.screen,
            fullscr=monitor.fullscreen,
            allowGUI=not monitor.fullscreen,
            title=f"cyborg {seat.name}",
            monitor=monitors.Monitor("cyborg", monitor.width_cm, monitor.distance_cm),
            units="pix",
            color=self._layout.grey(look.background_percent),
            colorSpace="rgb255",
            winType="pyglet",
            useRetina=False,
            checkTiming=False,
            autoLog=False,
        )
        self._win.mouseVisible = not monitor.fullscreen
        self.screen_px = (screen.width, screen.height)
        self.scaling = _scaling(self.handle)
        self.fullscreen = monitor.fullscreen
        self.on_operators_desktop = on_operators_desktop and monitor.fullscreen
        self._frame_clock: FrameClock | None = None
        _log.info(
            "Screen %d of %d: %s pixels, full screen %s, scaling %g; pyglet %s; OpenGL %s on %s",
            monitor.screen,
            len(screens),
            self.screen_px,
            self.fullscreen,
            self.scaling,
            pyglet.version,
            pyglet.gl.gl_info.get_version(),
            pyglet.gl.gl_info.get_renderer(),
        )
        self._images: dict[tuple[str, Role], Image.Image] = {}
        self._painter = Painter(self._win, font, self._sized)
        self._composer = Composer(
            protocol,
            self._layout,
            (int(self._win.size[0]), int(self._win.size[1])),
            present_side(protocol, seat.keys),
            self._painter.measure,
            lambda key, role: self._sized(key, role).size,
        )
        self._marks = lru_cache(1)(self._composer.marks)  # a screen is drawn at every refresh
        self._check_fit()
        self._painter.draw(self._marks(Screen("cross")))  # a first time takes many frames
        self._win.clearBuffer()

    @property
    def handle(self) -> Any:
        """The pyglet window, whose events are the seat's input."""
        return self._win.winHandle

    def count_frames(self) -> None:
        """Measure the refresh rate and pace scenes by it, or refuse this display."""
        try:
            refresh = measure_refresh(self._flip, time.sleep)
        except InputError as error:
            raise refusal(f"{self._seat.name}: {error}") from error
        _log.info("Counting frames at %.3f Hz; the driver queues %d", refresh.hz, refresh.queued)
        self.refresh_hz, self.queued = refresh.hz, refresh.queued
        self._frame_clock = FrameClock(refresh)

    def load(self, target: str, scenes: Sequence[str]) -> None:
        """Without a target of the block's, any of the pictures may be a trial's."""
        self._images.clear()
        roles: tuple[Role, ...] = ("scene",) if target else ("scene", "target")
        for key in scenes:
            self._keep(key, *roles)
        if target:
            self._keep(target, "scene", "target")
        self.prepare(scenes[:2])  # a first upload takes several frames

    def prepare(self, pictures: Sequence[str]) -> None:
        self._painter.upload("scene", pictures)

    def prepare_target(self, target: str) -> None:
        self._painter.upload("target", [target])

    def warm(self, screens: Iterable[Screen]) -> None:
        self._painter.warm(mark for each in screens for mark in self._composer.marks(each))

    def show(self, screen: Screen, now: float) -> float:
        if not self.handle.visible:  # some drivers would wait for it to be seen
            return self._clock()
        self._painter.draw(self._marks(screen))
        returned = self._flip()
        return self._frame_clock.lit(returned) if self._frame_clock else returned

    def hide(self) -> None:
        if self.fullscreen:
            foreground.hide(self.handle)

    def bring_forward(self) -> None:
        if self.fullscreen:
            foreground.bring_forward(self.handle)

    def confine_pointer(self, confined: bool) -> None:
        if self.fullscreen:
            foreground.confine_pointer(self.handle, confined)

    def close(self) -> None:
        self._win.close()

    def _flip(self) -> float:
        self._win.flip()
        return self._clock()

    def _check_fit(self) -> None:
        self.scene_px = self._composer.box_px("scene")
        if misfit := self._composer.misfit():
            scaled = f". Display scaling is at {self.scaling:.0%}; set 100%"
            raise refusal(f"{self._seat.name}: {misfit}{scaled if self.scaling != 1 else ''}")

    def _sized(self, key: str, role: Role) -> Image.Image:
        if (key, role) not in self._images:
            self._keep(key, role)
        return self._images[key, role]

    def _keep(self, key: str, *roles: Role) -> None:
        image = Image.fromarray(self._read(key))
        for role in roles:
            self._images[key, role] = self._composer.sized(image, role)
