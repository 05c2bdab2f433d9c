"""Prose from the templates, and numbers as that prints them."""

import math
from collections.abc import Iterable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from cyborg.analysis.measures.outcomes import OUTCOMES

NONE, MINUS = "\N{EN DASH}", "\N{MINUS SIGN}"


def number(value: float, decimals: int = 2, sign: str = "") -> str:
    return NONE if math.isnan(value) else f"{value:{sign}z,.{decimals}f}".replace("-", MINUS)


def percent(value: float) -> str:
    return NONE if math.isnan(value) else f"{number(100 * value, 1)}%"


def amount(value: float, outcome: str, sign: str = "", unit: bool = True) -> str:
    """Return an outcome's value. With a sign it is a difference, which for a share is in points."""
    measure = OUTCOMES[outcome]
    if measure.share:
        shown, suffix = number(100 * value, 1, sign), " points" if sign else "%"
    else:
        shown, suffix = number(value, measure.digits, sign), " ms" if outcome == "rt_ms" else ""
    return shown + suffix if unit and not math.isnan(value) else shown


def duration(ms: float) -> str:
    return f"{ms / 1e3:g} s" if ms >= 1000 and not ms % 100 else f"{ms:,g} ms"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, 3)


def p_is(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {number(p, 3)}"


def counted(count: float, one: str) -> str:
    """Return such as "1 trial", "2 trials" or "2 people"."""
    several = "people" if one == "person" else f"{one}s"
    return f"{count:,.0f} {one if count == 1 else several}"


def ranged(counts: Iterable[float], one: str) -> str:
    """Return such as "40 to 48 trials"."""
    least, *_, most = sorted([*counts] * 2)
    return f"{least:,.0f} to {counted(most, one)}" if least < most else counted(most, one)


def listed(names: Iterable[object]) -> str:
    *firsts, last = [*map(str, names)] or [""]
    return f"{', '.join(firsts)} and {last}" if firsts else last


def quoted(text: str) -> str:
    return f"\N{LEFT DOUBLE QUOTATION MARK}{text}\N{RIGHT DOUBLE QUOTATION MARK}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def uncapital(text: str) -> str:
    return text[:1].lower() + text[1:]


@cache
def templates() -> Environment:
    """The .txt templates hold prose for any medium, and the .html ones the page."""
    found = Environment(
        loader=PackageLoader("cyborg.analysis.report"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
    )
    filters = number, percent, amount, duration, p_value, p_is, counted, ranged, listed, quoted
    found.filters |= {each.__name__: each for each in (*filters, capital, uncapital)}
    found.tests["nan"] = math.isnan
    return found


class Prose:
    """Calls the macros of the .txt templates, which see `context`. In them this object is `say`.

    A page must reach them only through here: imported, their text would pass as markup.
    """

    def __init__(self, **context: Any) -> None:
        given = context | {"say": self}
        self._module = cache(
            lambda name: templates().get_template(f"{name}.txt").make_module(given)
        )

    def __call__(self, macro: str, *arguments: Any) -> str:
        """Return the text of a macro, named as "file.macro", on one line."""
        return " ".join(self.paragraphs(macro, *arguments))

    def paragraphs(self, macro: str, *arguments: Any) -> list[str]:
        """A pilcrow ends a paragraph. All other white space in a template is one space."""
        file, _, name = macro.partition(".")
        parts = getattr(self._module(file), name)(*arguments).split("\N{PILCROW SIGN}\n")
        return [text for part in parts if (text := " ".join(part.split()))]
