"""Numbers as they are printed, and as they are stored beside their intervals."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cyborg.aggregation.rules import MACHINE, find_rule
from cyborg.aggregation.votes import Votes
from cyborg.analysis.pool.pool import Pool
from cyborg.analysis.stats.intervals import MEASURES, Estimate, Rates
from cyborg.arrays import Flags
from cyborg.state.trial import JOINT

NONE, MINUS = "\N{EN DASH}", "\N{MINUS SIGN}"
LIVE, REPLAYED = "decided live", "replayed trial by trial"
PAPER = "Valeriani and Poli (2019)"
PAPER_IN_FULL = "Valeriani and Poli (2019, PLoS ONE 14(3): e0212935)"
FOLDED, RECORDED = "offline, 8 folds", "offline, as recorded"

_RULES = {
    "majority": "a plain majority of the people",
    "bci": "the people's votes, each weighted by the confidence decoded from their EEG",
    "majority_resnet": "a plain majority of the people and the machine",
    "bci_resnet": "the people's votes weighted by the confidence decoded from their EEG, and the "
    "machine's by its own",
    "paired": "a majority of pairs, each of one person and the machine, weighted by confidence",
    "reported": "the people's votes, each weighted by their own confidence rating",
    JOINT: "the answer that one member gave for the group, or that all agreed on",
}
_IN_BRIEF = {
    **dict.fromkeys(("majority", "majority_resnet"), "plain majority"),
    **dict.fromkeys(("bci", "bci_resnet"), "weighted by EEG"),
    "paired": "in pairs",
    "reported": "weighted by ratings",
    "bayes": "weighted by all evidence",
}


def rule(name: str, votes: Sequence[Votes]) -> str:
    """Return what a rule goes by. For `bayes`, that includes whichever cues these votes have."""
    if name != "bayes":
        return _RULES.get(name, f"the lab's own rule {name}")
    cues = {"rt_ms": "response time", "ratings": "confidence rating", "eeg_evidence": "EEG"}
    used = [cue for key, cue in cues.items() if any(np.isfinite(vars(v)[key]).any() for v in votes)]
    machine = " and the machine's" * any(each.machine_signs.any() for each in votes)
    weights = listed(["track record", *used])
    return f"a Bayesian sum of the people's{machine} votes, weighing each person by {weights}"


def rule_in_brief(name: str) -> str:
    return _IN_BRIEF.get(name, f"rule {name}")


def uses_machine(name: str) -> bool:
    return name == "bayes" or MACHINE in find_rule(name).needs


def rule_meanings(names: Iterable[str], votes: Sequence[Votes]) -> dict[str, str]:
    return {name: rule(name, votes) for name in names}


@dataclass(frozen=True)
class Baseline:
    """What giving the commoner answer every time would score."""

    share: float
    answer: str


def baseline(truth: Flags, answers: Sequence[str], by_coin: bool) -> Baseline | None:
    present = float(np.mean(truth))
    commoner = Baseline(present, answers[0]) if present > 0.5 else Baseline(1 - present, answers[1])
    return None if by_coin else commoner


def baseline_of(pool: Pool) -> Baseline | None:
    return baseline(pool.truth, pool.answers, pool.by_coin)


def dotted(floor: Baseline | None) -> str:
    return f" Dotted: always answering {quoted(floor.answer)}." if floor else ""


def number(value: float, decimals: int = 2, sign: str = "") -> str:
    if math.isnan(value):
        return NONE
    return f"{value:{sign}z,.{decimals}f}".replace("-", MINUS)


def percent(value: float) -> str:
    return NONE if math.isnan(value) else f"{number(100 * value, 1)}%"


def duration(ms: float) -> str:
    return f"{ms / 1e3:g} s" if ms >= 1000 and not ms % 100 else f"{ms:,g} ms"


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
    return "the machine" if name == "machine" else f"the machine {quoted(name)}"


def quoted(text: str) -> str:
    return f"\u201c{text}\u201d"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(names: Iterable[str]) -> str:
    *firsts, last = [*names] or [""]
    return f"{', '.join(firsts)} and {last}" if firsts else last


def stored(name: str, estimate: Estimate) -> dict[str, float]:
    low, high = estimate.interval
    found = {name: estimate.value, f"{name}_low": low, f"{name}_high": high}
    return {key: round(value, 12) for key, value in found.items()}  # or a tie would be 1e-17


def stored_rates(rates: Rates) -> dict[str, float]:
    return {k: v for name in MEASURES for k, v in stored(name, getattr(rates, name)).items()}


def shown_rates(rates: Rates) -> dict[str, str]:
    return {f"{name.title()}, %": with_interval(getattr(rates, name)) for name in rates.measures}
