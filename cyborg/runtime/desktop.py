"""Whether there is a screen, and a window on it."""

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from cyborg.arrays import Pixels
from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import Seat
from cyborg.util.errors import InputError, refusal

if TYPE_CHECKING:
    from cyborg.experiment.window import Window


def has_screen() -> bool:
    """Return whether a window could be opened here."""
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY"))


def open_window(
    protocol: Protocol,
    seat: Seat,
    read: Callable[[str], Pixels],
    clock: Callable[[], float],
    place: int,
) -> "Window":
    """Return a window that shows at once. `place` keeps several windows apart."""
    for reason in seat.keys.unusable_on(sys.platform):
        raise refusal(f"{seat.name}: {reason}")
    apart = sys.platform == "linux" and seat.monitor.x_display not in (None, os.getenv("DISPLAY"))
    if seat.monitor.x_display:
        os.environ["DISPLAY"] = seat.monitor.x_display
    try:
        from cyborg.experiment.window import Window

        return Window(protocol, seat, read, clock, place, not (seat.host or apart))
    except InputError:
        raise
    except Exception as error:  # pyglet and the GL drivers have many ways to say "no display"
        raise refusal(
            f"{seat.name}: no window can be opened ({error}); it needs a desktop with OpenGL. "
            "A simulation runs without one, with --headless"
        ) from error
