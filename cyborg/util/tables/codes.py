"""How a column codes two answers: in words, as 1 and 0, or in a way that must be explained."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from cyborg.util.tables.csv_rows import column_key
from cyborg.util.tables.stand_ins import MISSING, is_nines

Meanings = Mapping[str, bool | None]
"""By code. None is no answer."""


def _words(yes: str, no: str) -> dict[str, bool]:
    return dict.fromkeys(yes.split(), True) | dict.fromkeys(no.split(), False)


# With TRUE and FALSE as Excel saves them in German, French, Spanish and Italian.
_PLAIN = _words("1 yes y true t wahr vrai verdadero vero", "0 no n false f falsch faux falso")
PRESENT = _PLAIN | _words(
    "present target target_present", "absent nontarget non_target no_target target_absent"
)
RIGHT = _PLAIN | _words(
    "correct corr cor right hit correct_rejection cr",
    "incorrect incorr incor wrong error err miss false_alarm fa",
)
_NO_ANSWER = re.compile(r"non?_?(resp(onse)?|answer|key)|nr|time_?out|too_(slow|late)|miss(ed|ing)")


@lru_cache(maxsize=1024)
def code(cell: str) -> str:
    """Return one spelling for `1.0` and `1`, or for `Left` and `left`."""
    try:
        return f"{float(cell.replace(',', '.')) + 0:.15g}"
    except ValueError:
        return cell.lower() if cell.lower() in MISSING else column_key(cell) or cell


def says_no_answer(text: str) -> bool:
    """Return whether a cell's code stands for a missing answer, as `timeout` does."""
    return text in MISSING or bool(_NO_ANSWER.fullmatch(text))


def answers_among(codes: Iterable[str], partner: Collection[str] = ()) -> list[str]:
    """Return the codes that are answers, in order, without those that stand for none.

    `partner` has the codes of a column such as the truth. Beside its 1 and 2, a 0 is no answer.
    """
    found = {each for each in codes if not says_no_answer(each)}
    numbers = {each: float(each) for each in found if re.fullmatch(r"-?\d+", each)}
    if len(partner) == 2 and found.issuperset(partner):
        spare = {each for each, n in numbers.items() if n <= 0 or is_nines(n)} - set(partner)
    else:
        spare = {each for each, n in numbers.items() if is_nines(n) and n != 9}
        if {"1", "2"} <= found and "0" not in found:
            spare.add("-1")
    return sorted(found - spare)


def meanings(
    codes: Collection[str],
    words: Mapping[str, bool] = PRESENT,
    yes: Collection[str] = (),
    partner: Collection[str] = (),
) -> Meanings:
    """Return what each code means, as far as is certain. `yes` are codes known to mean yes."""
    answers = answers_among(codes, partner)
    known: dict[str, bool | None] = dict.fromkeys(set(codes).difference(answers))
    if len(answers) <= 2 and len(set(answers).intersection(yes)) == 1:
        return known | {answer: answer in yes for answer in answers}
    if answers == ["-1", "1"]:
        return known | {"-1": False, "1": True}
    known |= {answer: words[answer] for answer in answers if answer in words}
    # Beside `left` or `j`, `right` and `f` are keys; beside 2, 1 need not be yes.
    if len(answers) == 2 and not known.keys() >= set(answers):
        return {each: None for each in known if each not in answers}
    return known
