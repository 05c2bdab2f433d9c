"""Prose from the templates: numbers as it prints them, and a study's own terms."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from cyborg.analysis.measures.outcomes import outcome_named
from cyborg.analysis.table.answers import TABLE, Answers
from cyborg.protocol.protocol import Protocol
from cyborg.util.words import capital, counted, duration, listed, quoted, uncapital

NONE, MINUS = "\N{EN DASH}", "\N{MINUS SIGN}"


def number(value: float, decimals: int = 2, sign: str = "") -> str:
    """Return a number with a true minus sign, or a dash for NaN."""
    return NONE if math.isnan(value) else f"{value:{sign}z,.{decimals}f}".replace("-", MINUS)


def percent(value: float) -> str:
    """Return such as "72.5%"."""
    return NONE if math.isnan(value) else f"{number(100 * value, 1)}%"


def amount(value: float, outcome: str, sign: str = "", unit: bool = True) -> str:
    """Return an outcome's value. With a sign it is a difference, which for a share is in points."""
    measure = outcome_named(outcome)
    if measure.share:
        shown, suffix = number(100 * value, 1, sign), " points" if sign else "%"
    else:
        shown, suffix = number(value, measure.digits, sign), " ms" if outcome == "rt_ms" else ""
    return shown + suffix if unit and not math.isnan(value) else shown


def p_value(p: float) -> str:
    """Return a p value as a table's cell."""
    return "<0.001" if p < 0.001 else number(p, 3)


def p_is(p: float) -> str:
    """Return a p value as a sentence has it."""
    return "p < 0.001" if p < 0.001 else f"p = {number(p, 3)}"


def ranged(counts: Iterable[float], one: str) -> str:
    """Return such as "40 to 48 trials"."""
    least, *_, most = sorted([*counts] * 2)
    return f"{least:,.0f} to {counted(most, one)}" if least < most else counted(most, one)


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


@dataclass(frozen=True)
class Terms:
    """What the prose must know of a study in order to name its outcomes, rules and answers."""

    machines: Sequence[str]
    answers: Sequence[str]
    twice: bool
    """Whether any trial has two answers."""
    level: str | None
    live: bool = True
    """Whether confidences were decoded as the sessions ran, and did not come with a vote table."""
    cues: Sequence[str] = ()
    """Those of the table's columns rt_ms, rating, confidence and eeg_evidence that have values."""

    @classmethod
    def of_answers(cls, answers: Answers) -> Self:
        cues = list(filter(answers.has, ("rt_ms", "rating", "confidence", "eeg_evidence")))
        twice = answers.has("switched")
        return cls(
            answers.machines,
            answers.answer_words,
            twice,
            answers.plan.level,
            answers.data != TABLE,
            cues,
        )

    @classmethod
    def of_protocol(cls, protocol: Protocol) -> Self:
        twice = any(variant.timeline().stages == 2 for _, variant in protocol.variants())
        machines, answers = [m.name for m in protocol.machines], [*protocol.answer_words.values()]
        return cls(machines, answers, twice, protocol.analysis.level)

    def prose(self, **more: object) -> Prose:
        return Prose(**vars(self), **more)
