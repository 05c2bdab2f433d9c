"""Numbers as they are printed, and as they are stored beside their intervals."""

import math
from collections.abc import Iterable

from cyborg.analysis.stats.intervals import MEASURES, Estimate, Rates

NONE, MINUS = "\N{EN DASH}", "\N{MINUS SIGN}"
LIVE, REPLAYED = "decided live", "replayed trial by trial"
FOLDED, RECORDED = "offline, 8 folds", "offline, as recorded"

RULE_WORDS = {
    "majority": "people, one vote each (the paper's a)",
    "bci": "people, weighted by decoded confidence (b)",
    "majority_resnet": "people and machine, one vote each (c)",
    "bci_resnet": "people and machine, weighted by confidence (d)",
    "paired": "each person paired with the machine, then a majority of pairs (e)",
    "reported": "people, weighted by their own rating",
    "bayes": "the summed evidence of all that is known",
}


def number(value: float, decimals: int = 2, sign: str = "") -> str:
    if math.isnan(value):
        return NONE
    return f"{value:{sign}z,.{decimals}f}".replace("-", MINUS)


def percent(value: float) -> str:
    return NONE if math.isnan(value) else f"{number(100 * value, 1)}%"


def span(estimate: Estimate) -> str:
    return " to ".join(number(100 * end, 1) for end in estimate.interval)


def with_interval(estimate: Estimate) -> str:
    """In percent, or in points with a sign if it is a difference."""
    if math.isnan(estimate.value):
        return NONE
    return f"{number(100 * estimate.value, 1, '+' * estimate.is_difference)} ({span(estimate)})"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, 3)


def p_is(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {number(p, 3)}"


def counted(count: int, one: str, several: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def people(count: int) -> str:
    return counted(count, "person", "people")


def machine(name: str) -> str:
    """Return how a sentence calls a machine."""
    return "the machine" if name == "machine" else name


def listed(names: Iterable[str]) -> str:
    *firsts, last = [*names] or [""]
    return f"{', '.join(firsts)} and {last}" if firsts else last


def stored(name: str, estimate: Estimate) -> dict[str, float]:
    low, high = estimate.interval
    return {name: estimate.value, f"{name}_low": low, f"{name}_high": high}


def stored_rates(rates: Rates) -> dict[str, float]:
    return {k: v for name in MEASURES for k, v in stored(name, getattr(rates, name)).items()}


def shown_rates(rates: Rates) -> dict[str, str]:
    return {f"{name.title()}, %": with_interval(getattr(rates, name)) for name in MEASURES}
