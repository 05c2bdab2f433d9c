"""Fills in the protocol's texts."""

from cyborg.protocol.protocol import Protocol
from cyborg.protocol.texts import fill


def word(protocol: Protocol, text: str, **values: object) -> str:
    buttons = {
        "present_button": protocol.trial.present_button,
        "absent_button": protocol.trial.absent_button,
    }
    return fill(text, buttons | values)
