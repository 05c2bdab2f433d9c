"""The roles' names."""

CONDUCTOR = "conductor"
DECODER = "decoder"
VISION = "vision"
FUSION = "fusion"
RECORDER = "recorder"
AMPLIFIERS = "amplifiers"
OPERATOR = "operator"
TEAMMATES = "teammates"
SHARED = (CONDUCTOR, DECODER, VISION, FUSION, RECORDER, AMPLIFIERS, OPERATOR, TEAMMATES)
"""All but the displays."""
_DISPLAY, _AMPLIFIER = "display-", "amplifier-"


def display(seat: str) -> str:
    """Return the name of a seat's display role."""
    return _DISPLAY + seat


def is_display(role: str) -> bool:
    """Return whether a role is some seat's display."""
    return role.startswith(_DISPLAY)


def amplifier(seat: str) -> str:
    """No role, but waited for like one."""
    return _AMPLIFIER + seat


def seat_of(role: str) -> str | None:
    """Return whose display or amplifier this is."""
    return role.partition("-")[2] if role.startswith((_DISPLAY, _AMPLIFIER)) else None
