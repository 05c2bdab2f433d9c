"""The keys of a seat whose participant uses a keyboard, or a button box that acts as one."""

from collections.abc import Iterator
from string import ascii_lowercase, digits
from typing import Annotated, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from cyborg.protocol.section import SettingError, Settings

OPERATORS_KEYS = ("escape", "q", "c")
MOUSE = "mouse_"
_NAMED = (
    *("space", "enter", "tab", "backspace", "up", "down", "left", "right", "pageup", "pagedown"),
    *("lshift", "rshift", "lctrl", "rctrl", "comma", "period", "slash", "minus", "num_enter"),
    *(f"{MOUSE}{button}" for button in ("left", "middle", "right")),
)
_KNOWN = {*ascii_lowercase, *digits, *(f"num_{n}" for n in digits), *_NAMED}

_SHIFTS = "Windows reports both Shift keys as one, and five presses open its Sticky Keys"
_NOT_ON_WINDOWS = {
    "lshift": _SHIFTS,
    "rshift": _SHIFTS,
    "num_enter": "Windows reports it as the other Enter",
}


def _can_be_bound(name: str) -> str:
    name = name.lower()
    if name in OPERATORS_KEYS:
        raise ValueError(f"{name} is one of the operator's keys (Escape, Q, C); choose another")
    if name not in _KNOWN:
        choices = f"a letter, a digit, num_0 to num_9, or one of {', '.join(_NAMED)}"
        raise ValueError(f"no key is called {name[:20]!r}; write {choices}")
    return name


_Key = Annotated[str, AfterValidator(_can_be_bound)] | None


class Keys(Settings):
    """Keys instead of the mouse, such as f, 1, num_1, space or up; or mouse_left and the like."""

    model_config = ConfigDict(
        validate_by_name=True, serialize_by_alias=True, coerce_numbers_to_str=True
    )

    present: _Key = Field(None, description="The first answer. Empty: trial.present_button.")
    absent: _Key = Field(None, description="The other answer. Empty: trial.absent_button.")
    up: _Key = Field(None, description="Raises a rating by one step, as the wheel does.")
    down: _Key = Field(None, description="Lowers it.")
    go_on: _Key = Field(
        None,
        alias="continue",
        description="Turns a page and confirms a rating, as a click does. Empty: either answer's.",
    )

    @property
    def bound(self) -> list[str]:
        """Each key or button once."""
        return list(dict.fromkeys(key for _, key in self if key))

    def unusable_on(self, platform: str) -> Iterator[str]:
        """Say which keys would be mistaken where sys.platform is this."""
        for key in self.bound if platform == "win32" else ():
            if key in _NOT_ON_WINDOWS:
                yield f"the key {key} cannot be used: {_NOT_ON_WINDOWS[key]}. Choose another"

    @model_validator(mode="after")
    def _usable(self) -> Self:
        for one, other in (("present", "absent"), ("up", "down")):
            if bool(getattr(self, one)) != bool(getattr(self, other)):
                given = one if getattr(self, one) else other
                raise SettingError(f"{one} and {other} go together; give both or neither", given)
        if self.present and self.present == self.absent:
            raise SettingError(f"both answers are on {self.absent}; give each its own", "absent")
        if self.up and self.up == self.down:
            raise SettingError(f"up is on {self.up} too; give each its own", "down")
        if self.go_on and self.go_on in (self.up, self.down):
            raise SettingError(f"{self.go_on} also moves the rating; choose another", "continue")
        if self.present and not self.go_on and self.present in (self.up, self.down):
            raise SettingError("the answers' keys move the rating; add a key for continue", "up")
        return self
