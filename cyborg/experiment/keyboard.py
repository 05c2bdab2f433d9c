"""Names a window's keys as a rig does, whatever the layout and Num Lock.

A key goes by its Latin letter. One without any, such as in a Russian layout, goes by what a US
keyboard has in its place. So do the digits, for which a French layout needs Shift.
"""

import sys
from functools import partial
from typing import Any

from pyglet.window import key

# The US keys of each row, by the scan code of its first. X11's keycodes are 8 more.
_ROWS = {2: "1234567890-", 16: "qwertyuiop", 30: "asdfghjkl", 44: "zxcvbnm,./"}
_US = {first + n: ord(letter) for first, row in _ROWS.items() for n, letter in enumerate(row)}
_DIGITS = range(2, 12)
_PAD = dict(zip((82, 79, 80, 81, 75, 76, 77, 71, 72, 73), range(10), strict=True))
_X11_SHIFT = 8
_WM_KEYDOWN, _VK_NUMPAD0, _SCAN_BITS = 0x100, 0x60, 0x1FF  # the top bit marks the arrows' block


def name_of(symbol: int) -> str:
    """Return the rig's name for one of pyglet's key symbols."""
    return "enter" if symbol == key.ENTER else str(key.symbol_string(symbol)).lower().lstrip("_")


def go_by_place(window: Any) -> None:
    """Correct the symbols that this pyglet window reports. On macOS they are right as they are."""
    if sys.platform == "linux":
        window._event_text_symbol = partial(_x11_symbol, window._event_text_symbol)
    elif sys.platform == "win32":
        handlers = window._event_handlers
        handlers[_WM_KEYDOWN] = partial(_windows_key, handlers[_WM_KEYDOWN])


def _x11_symbol(read: Any, event: Any) -> tuple[str | None, int | None]:
    (text, symbol), code = read(event), event.xkey.keycode - _X11_SHIFT
    if code in _PAD:
        return text, key.NUM_0 + _PAD[code]
    by_place = code in _DIGITS or symbol not in _US.values()
    return text, _US.get(code, symbol) if by_place else symbol


def _windows_key(handle: Any, message: int, virtual: int, details: int) -> Any:
    """Windows names letters and digits by place already."""
    digit = _PAD.get(details >> 16 & _SCAN_BITS)
    return handle(message, virtual if digit is None else _VK_NUMPAD0 + digit, details)
