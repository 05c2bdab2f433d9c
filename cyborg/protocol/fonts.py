"""Finds a font in which a protocol's texts come out as they are written."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress

from cyborg.protocol.protocol import Protocol
from cyborg.protocol.section import SettingError

_IN_EVERY_FONT = re.compile(r"[\x00-\u017f\u2010-\u2026\u20ac]")
# The scripts of India, Sri Lanka, Tibet, Myanmar and Cambodia, whose letters combine.
_SHAPED = re.compile("[\u0900-\u0dff\u0f00-\u109f\u1780-\u17ff]")
_LIKED = ("Arial", "DejaVu Sans", "Noto Sans", "Microsoft YaHei", "PingFang SC")


def font_for(protocol: Protocol, further_words: str = "") -> str:
    """Return the name of one on this PC; "" is the system's own. Or raise a SettingError."""
    written = "".join(_texts(protocol)) + further_words
    if shaped := _SHAPED.search(written):
        message = f"PsychoPy cannot join letters such as {shaped[0]}; put those words in pictures"
        raise SettingError(message, "texts")
    unusual, wanted = set(_IN_EVERY_FONT.sub("", written)), protocol.look.font
    if not unusual and not wanted:
        return ""
    fonts, letters = _installed(), {c for c in (*unusual, *"0%Ae") if c.isprintable()}
    named = next((name for name in fonts if wanted and name.lower() == wanted.lower()), None)
    if wanted and not named:
        raise SettingError(
            f"this PC has no font {wanted}; install it, or name another", "look", "font"
        )
    ranked = [named] if named else dict.fromkeys([*filter(fonts.get, _LIKED), *sorted(fonts)])
    if found := next((name for name in ranked if not _lacking(fonts[name], letters)), None):
        return found
    if sys.platform != "linux":  # where the system borrows letters from other fonts
        return named or ""
    some = " ".join(sorted(_lacking(fonts[named], letters) if named else unusual)[-5:])
    which = f"{named} lacks some" if named else "no font on this PC has all"
    raise SettingError(
        f"{which} of the texts' letters, such as {some}; install one that has them, and digits and "
        "Latin letters too, such as Noto Sans CJK for Chinese",
        *(("look", "font") if named else ("texts",)),
    )


def _texts(protocol: Protocol) -> Iterator[str]:
    yield from (*(protocol.answers or ()), protocol.pay.currency)
    yield protocol.model_dump_json(include={"forms", "session", "rating"})
    for _, variant in protocol.variants():
        yield variant.texts.model_dump_json()
        yield from (text for step in variant.timeline().steps for text in step.texts)


def _installed() -> dict[str, str]:
    """Return a file of each family. matplotlib's own list would miss a font installed just now."""
    from matplotlib.font_manager import findSystemFonts
    from matplotlib.ft2font import FT2Font

    fonts: dict[str, str] = {}
    for file in sorted(findSystemFonts(), key=len):  # the regular style has the shortest name
        with suppress(RuntimeError, OSError):
            fonts.setdefault(FT2Font(file).family_name, file)
    return fonts


def _lacking(file: str, letters: set[str]) -> set[str]:
    from matplotlib.ft2font import FT2Font

    font = FT2Font(file)
    return {letter for letter in letters if not font.get_char_index(ord(letter))}
