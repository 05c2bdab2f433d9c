"""What programs write where there is no value: words, and numbers such as 0, -1 or 9999."""

import re
from collections import Counter
from collections.abc import Iterable
from statistics import median

MISSING = frozenset(
    ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "undefined", "-", "--", ".", "[]")
)
_NINES = re.compile(r"-?9+(\.9+)?")
_LARGEST_INTEGERS = (2**15 - 1, 2**16 - 1, 2**31 - 1, 2**32 - 1)


def is_nines(value: float) -> bool:
    """Return whether it is a number such as 99, -999 or 9.999."""
    return bool(_NINES.fullmatch(f"{value:.15g}"))


def among_response_times(times: Iterable[float | None]) -> set[float]:
    """Return the values that are no response's time, whatever the unit.

    999 can be a true time in ms, so it must be far slower or far commoner than the others.
    """
    counts = Counter(time for time in times if time is not None)
    found = {time for time in counts if not 0 < time < float("inf")}
    suspects = {t for t in counts.keys() - found if is_nines(t) or t in _LARGEST_INTEGERS}
    usual = Counter({time: counts[time] for time in counts.keys() - found - suspects})
    if not usual:
        return found
    far, often = max(*usual, 5 * median(usual.elements())), 3 * max(usual.values())
    return found | {time for time in suspects if time > far or counts[time] > often}


def among_ratings(ratings: Iterable[float]) -> tuple[set[float], set[float]]:
    """Return the values that are surely off the scale, as 99 beside 1 to 4, and those that may be.

    9 beside 1 to 5 may be the top of a longer scale, and -1 beside 0 to 3 its bottom.
    """
    levels = set(ratings)
    suspects = {level for level in levels if is_nines(level) or level == -1}
    if len(scale := levels - suspects) < 2:
        return set(), set()
    top = max(map(abs, scale))
    never_negative = min(scale) >= 0 and len(scale) > 2
    odd = {level for level in suspects if abs(level) > 1.75 * top or (level < 0 and never_negative)}
    sure = {level for level in odd if abs(level) > max(10, 5 * top) or level < -1}
    return sure, odd - sure


def listed(values: Iterable[float]) -> str:
    """Return stand-ins as a message names them."""
    ordered = sorted(values)
    return ", ".join(f"{value:g}" for value in ordered[-4:]) + (
        " or less" if len(ordered) > 4 else ""
    )
