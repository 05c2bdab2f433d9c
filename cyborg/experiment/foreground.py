"""Hides a full-screen pyglet window, brings it back, and keeps the pointer on it."""

import ctypes
import sys
from typing import Any


def hide(window: Any) -> None:
    """Uncover the desktop."""
    window.set_visible(False)
    if sys.platform == "darwin":
        window.screen.release_display()


def bring_forward(window: Any) -> None:
    """Windows may withhold the focus from a program in the background until its first click."""
    if not window.visible:
        if sys.platform == "darwin":
            window.screen.capture_display()
        elif sys.platform == "linux":
            # A window manager forgets the state of a window that was hidden.
            window._set_wm_state("_NET_WM_STATE_FULLSCREEN")
        window.set_visible(True)
    window.activate()
    if sys.platform == "linux":
        window._event_focusin(None)  # pyglet is deaf to the focus while it maps a window


def confine_pointer(window: Any, confined: bool) -> None:
    """The system frees the pointer when the window loses the focus."""
    if sys.platform == "win32":
        # pyglet's exclusive mouse reads raw input, which knows nothing of swapped buttons or of
        # a touchpad's scrolling.
        from ctypes import wintypes

        area, user32 = wintypes.RECT(), ctypes.windll.user32
        user32.GetWindowRect(wintypes.HWND(window._hwnd), ctypes.byref(area))
        user32.ClipCursor(ctypes.byref(area) if confined else None)
        window.set_mouse_platform_visible()  # pyglet shows it at each change of the focus
    else:
        window.set_exclusive_mouse(False)  # or pyglet would not renew a grab that had failed
        window.set_exclusive_mouse(confined)
