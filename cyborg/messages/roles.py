"""The roles' names."""

CONDUCTOR = "conductor"
DECODER = "decoder"
VISION = "vision"
FUSION = "fusion"
RECORDER = "recorder"
AMPLIFIERS = "amplifiers"
OPERATOR = "operator"
_DISPLAY = "display-"


def display(seat: str) -> str:
    return _DISPLAY + seat


def is_display(role: str) -> bool:
    return role.startswith(_DISPLAY)


def seat_of(role: str) -> str:
    return role.removeprefix(_DISPLAY)
