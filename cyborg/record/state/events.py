"""What happened besides the trials, in the words that console, terminal and report all use."""

from cyborg.record.messages.bodies import (
    Alarm,
    BadChannels,
    Body,
    Broken,
    Check,
    Command,
    Drop,
    Gap,
    Note,
    Unplug,
)

_COMMANDS = {"start": "Started", "pause": "Pause", "resume": "Resume", "abort": "Abort"}


def in_words(body: Body) -> str | None:
    """Return None for a message that is no such event. The seat is left for the caller to name."""
    match body:
        case Note() | Alarm():
            return body.text
        case Command():
            return _COMMANDS[body.action]
        case Check():
            return f"{body.name}: {body.text}"
        case Drop():
            return "EEG " * (body.part == "eeg") + ("dropped" if body.dropped else "taken back")
        case BadChannels():
            return f"bad channels: {', '.join(body.channels) or 'none'}"
        case Unplug():
            return "amplifier unplugged" if body.unplugged else "amplifier plugged in"
        case Broken():
            return f"trial {body.trial} is broken: {body.reason}"
        case Gap():
            return f"a gap of {body.next_stamp - body.last_stamp:.2f} s in the recorded EEG"
    return None
