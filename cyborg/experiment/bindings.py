"""What a person means by a button, a key or the wheel: to choose, to adjust or to continue."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from cyborg.experiment.screens import Key, Press, Scroll
from cyborg.protocol.keys import MOUSE, Keys
from cyborg.protocol.protocol import Protocol


@dataclass(frozen=True)
class Choose:
    """The person gives an answer."""

    present: bool
    time: float


@dataclass(frozen=True)
class Adjust:
    """The person moves the rating."""

    notches: float
    time: float


@dataclass(frozen=True)
class Continue:
    """The person goes on, or confirms a rating."""

    time: float


@dataclass(frozen=True)
class Type:
    """The person presses a digit, which picks a point or types a number; or erases one."""

    digit: int | None
    time: float


Intent = Choose | Adjust | Continue | Type


class Wheel:
    """Some wheels report fractions of a notch, which have to add up."""

    def __init__(self) -> None:
        self._notches = 0.0

    def turned(self, notches: float) -> int:
        """Return the whole notches that this completes."""
        self._notches += notches
        whole = math.trunc(round(self._notches, 6))
        self._notches -= whole
        return whole


def answer_keys(protocol: Protocol, keys: Keys) -> tuple[str, str]:
    """Return what is pressed for present, and for absent."""
    trial = protocol.trial
    return keys.present or MOUSE + trial.present_button, keys.absent or MOUSE + trial.absent_button


def present_side(protocol: Protocol, keys: Keys) -> int:
    """Return -1 if advice shows that answer on the left, or 1 if its button is on the right."""
    present, absent = answer_keys(protocol, keys)
    return 1 if present.endswith("right") or absent.endswith("left") else -1


class Bindings:
    """Whatever the keys, the wheel adjusts and a click continues."""

    def __init__(self, protocol: Protocol, keys: Keys) -> None:
        self._choices = dict(zip(answer_keys(protocol, keys), (True, False), strict=True))
        self._steps = {keys.up: 1, keys.down: -1}
        self._continuing = {keys.go_on} if keys.go_on else set(self._choices)

    def intents(self, action: Press | Scroll | Key) -> Iterator[Intent]:
        """A press can mean two things. Each screen takes the one that it asks for."""
        if isinstance(action, Scroll):
            yield Adjust(action.notches, action.time)
            return
        name = action.name if isinstance(action, Key) else MOUSE + action.button
        if name in self._choices:
            yield Choose(self._choices[name], action.time)
        if name in self._steps:
            yield Adjust(self._steps[name], action.time)
        elif name in self._continuing or isinstance(action, Press):
            yield Continue(action.time)
        elif (digit := name.removeprefix("num_")).isdecimal() or name == "backspace":
            yield Type(int(digit) if digit.isdecimal() else None, action.time)
