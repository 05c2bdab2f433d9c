"""Who has a seat's screen and mouse: the participant while the session runs, else the operator."""

import logging

from cyborg.experiment.screens import Renderer
from cyborg.record.messages.room import Alarm

_log = logging.getLogger(__name__)

_LOST = (
    "The window has lost the focus, so clicks may not reach it. Click on it, and close whatever "
    "came up; or pause to use that PC."
)


class DesktopShare:
    """It begins with the operator, whose console the window must not cover before the start."""

    def __init__(self, seat: str, renderer: Renderer) -> None:
        self._seat, self._renderer = seat, renderer
        self.taken = False
        self._focused = True
        self._focus_due = self._alarmed = False
        self.leave()

    def take(self, for_trial: bool = False) -> None:
        """A window that is not given the focus gets it with the click that a page waits for."""
        if not self.taken:
            _log.info("The window takes the screen and the pointer")
            self._renderer.bring_forward()
        self._renderer.confine_pointer(True)
        self.taken = True
        self._focus_due |= for_trial or self._focused

    def release(self, hide: bool = False) -> None:
        if self.taken or hide:
            _log.info("The window frees the pointer%s", " and the screen" if hide else "")
            self._renderer.confine_pointer(False)
        if hide:
            self._renderer.hide()
        self.taken = self._focus_due = False

    def leave(self) -> None:
        """Release, for as long as nobody needs this seat."""
        self.release(hide=self._renderer.on_operators_desktop)

    def focus(self, focused: bool) -> None:
        _log.info("The window has %s the focus", "got" if focused else "lost")
        self._focused = focused
        if self.taken and focused:
            self._focus_due = True
            self._renderer.confine_pointer(True)

    def alarms(self) -> list[Alarm]:
        """Return the news, if any. A window that does not fill its screen is for trying out."""
        lost = self._renderer.fullscreen and self._focus_due and not self._focused
        if lost == self._alarmed:
            return []
        self._alarmed = lost
        over = "The window has the focus again." if self.taken else "The window needs no focus now."
        about = f"focus {self._seat}"
        return [Alarm(seat=self._seat, text=_LOST if lost else over, about=about, over=not lost)]
