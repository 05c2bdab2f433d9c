"""How a map names markers, and an option cells: 11, 11-20, "stim/*" or "rating {}"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cyborg.exchange.recordings.markers import tidy

CAPTURE = "{}"
_RANGE = re.compile(r"(\d{1,9}) ?(?:-|\.\.) ?(\d{1,9})", re.ASCII)
_LONGEST_NUMBER = 20


@dataclass(frozen=True)
class PatternMatch:
    """What a pattern found in a marker."""

    value: str
    """What stood in the place of {}, or else the whole marker."""
    captured: bool


class Patterns:
    """Letter case makes no difference."""

    def __init__(self, patterns: Sequence[str]) -> None:
        tidied = [tidy(pattern) for pattern in patterns]
        self._ranges = [(int(m[1]), int(m[2])) for p in tidied if (m := _RANGE.fullmatch(p))]
        self._expressions = [_compile(pattern) for pattern in tidied]
        self._known: dict[str, PatternMatch | None] = {}

    def __bool__(self) -> bool:
        return bool(self._expressions)

    def match(self, text: str) -> PatternMatch | None:
        if text not in self._known:
            self._known[text] = self._match(text)
        return self._known[text]

    def _match(self, text: str) -> PatternMatch | None:
        is_code = text.isascii() and text.isdigit() and len(text) <= _LONGEST_NUMBER
        if is_code and any(low <= int(text) <= high for low, high in self._ranges):
            return PatternMatch(text, captured=False)
        for expression in self._expressions:
            if found := expression.fullmatch(text):
                return PatternMatch(
                    tidy(found[1]) if found.groups() else text, bool(found.groups())
                )
        return None


def _literal(text: str) -> str:
    """Markers are read as UTF-8, which leaves a replacement character for a Latin-1 letter."""
    return re.sub(r"[^\0-\x7f]", "[\\g<0>\N{REPLACEMENT CHARACTER}]", re.escape(text))


def _compile(pattern: str) -> re.Pattern[str]:
    """A wildcard ends where the text after it first stands. It never goes back, so it is quick."""
    first, *rest = re.split(r"(\*|\{\})", pattern)
    expression = _literal(first)
    for index in range(0, len(rest), 2):
        wildcard = "(.+?)" if rest[index] == CAPTURE else ".*?"
        part = wildcard + _literal(rest[index + 1])
        expression += part if index + 2 == len(rest) else f"(?>{part})"
    return re.compile(expression, re.IGNORECASE)
