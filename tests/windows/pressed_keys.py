"""Prints what a window on Windows makes of some keys' messages, and its screen's scaling."""

import ctypes
import json
import time

from cyborg.protocol.protocol import Protocol
from cyborg.protocol.rig import Seat
from cyborg.runtime.desktop import open_window
from cyborg.util.errors import InputError

# Virtual key and scan code: the pad's 2 without Num Lock, the down arrow, and F.
MESSAGES = (0x28, 0x50), (0x28, 0x150), (0x46, 0x21)


def opened(**keys):
    seat = Seat(name="a", eeg=None, keys=keys)
    return open_window(Protocol(), seat, None, time.monotonic, 0)


try:
    opened(present="lshift", absent="rshift")
except InputError as error:
    print(error)
window = opened()
from cyborg.experiment.mouse import Key, Mouse  # noqa: E402 (it needs the window's context)

mouse = Mouse(window.handle, time.monotonic)
for virtual, scan in MESSAGES:
    ctypes.windll.user32.PostMessageW(window.handle._hwnd, 0x100, virtual, scan << 16 | 1)
print(json.dumps([window.scaling, *(each.name for each in mouse.poll(0) if isinstance(each, Key))]))
