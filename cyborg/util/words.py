"""Small pieces of English that messages, screens and reports share."""

from collections.abc import Iterable, Sequence


def duration(ms: float) -> str:
    """Return such as "300 ms" or "1.5 s"."""
    return f"{ms / 1e3:g} s" if ms >= 1000 and not ms % 100 else f"{ms:,g} ms"


def counted(count: float, one: str) -> str:
    """Return such as "1 trial", "2 trials" or "2 people"."""
    several = "people" if one == "person" else f"{one}s"
    return f"{count:,.0f} {one if count == 1 else several}"


def listed(names: Iterable[object]) -> str:
    """Return such as "a, b and c"."""
    *firsts, last = [*map(str, names)] or [""]
    return f"{', '.join(firsts)} and {last}" if firsts else last


def first_few(names: Sequence[str], most: int) -> str:
    """Return such as "a, b and 3 more"."""
    named = ", ".join(names[:most])
    return f"{named} and {len(names) - most} more" if len(names) > most else named


def quoted(text: str) -> str:
    """Return a text in quotation marks."""
    return f"\N{LEFT DOUBLE QUOTATION MARK}{text}\N{RIGHT DOUBLE QUOTATION MARK}"


def capital(text: str) -> str:
    """Return a text with a capital first letter."""
    return text[:1].upper() + text[1:]


def uncapital(text: str) -> str:
    """Return a text with a small first letter."""
    return text[:1].lower() + text[1:]
