"""Every contrast of the tidy table: between conditions, between rules, and the plan's own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from cyborg.aggregation.groups import share
from cyborg.analysis.contrasts.best_member import beside_best_member, between
from cyborg.analysis.contrasts.t_test import Difference, difference
from cyborg.analysis.measures.cells import Cells
from cyborg.analysis.measures.outcomes import OUTCOMES, outcome_named
from cyborg.analysis.table.answers import Answers
from cyborg.arrays import Floats
from cyborg.protocol.analysis import BEST_MEMBER, CHANCE, OF_ANYONE, PEOPLE, Primary

CONTRAST_COLUMNS = ("outcome", "of", "a", "b", "difference", "low", "high", "p", "unit", "n")
_TRIAL = ["session", "trial"]


@dataclass(frozen=True)
class Contrast:
    """One outcome of the people, a machine or a rule, on two sides: a and b.

    `values` is (sides, units), with NaN where a unit does not count. The best member is two sides.
    """

    outcome: str
    of: str
    a: str
    b: str
    values: Floats
    paired: bool = True
    of_conditions: bool = False
    """Whether a and b are conditions. If not, a repeats `of`."""

    @cached_property
    def difference(self) -> Difference:
        a, *others = self.values
        found = [difference(a, b, self.paired) for b in others]
        return found[0] if len(found) == 1 else between(*found)

    @property
    def means(self) -> list[float]:
        return list(pd.DataFrame(self.values).mean(axis=1))

    def row(self, unit: str) -> tuple[object, ...]:
        """Return its cells under CONTRAST_COLUMNS."""
        found = self.difference
        figures = found.value, found.low, found.high, found.p
        return self.outcome, self.of, self.a, self.b, *figures, unit, found.n


def of_conditions(answers: Answers, outcome: str, of: str, a: str, b: str) -> Contrast:
    """Test an outcome of some members in condition `a` against condition `b`."""
    cells = Cells(answers.rows_for(outcome, of), ["group", "member", "condition"])
    return next(_of_conditions(answers, cells, outcome, of, [(a, b)]))


def _of_conditions(
    answers: Answers, cells: Cells, outcome: str, of: str, pairs: Sequence[tuple[str, str]]
) -> Iterator[Contrast]:
    """Within groups, only members with both conditions count, so a dropped seat shifts nothing.

    Between groups, a unit that has met both belongs to neither.
    """
    table = pd.Series(outcome_named(outcome).values(cells), cells.index, float).unstack("condition")
    for pair in pairs:
        paired = answers.paired or any(name in answers.fixed for name in pair)
        values = _of_units(answers, table.reindex(columns=pair), paired)
        if not paired:
            values[:, ~np.isnan(values).any(axis=0)] = np.nan
        yield Contrast(outcome, of, *pair, values, paired, of_conditions=True)


def of_sides(answers: Answers, outcome: str, sides: Sequence[pd.DataFrame]) -> Floats:
    """Return (sides, units): an outcome of each of these parts of the table."""
    columns = []
    for rows in sides:
        cells = Cells(rows, ["group", "member"])
        values = pd.Series(OUTCOMES[outcome].values(cells), cells.index, float)
        columns.append(_of_units(answers, values.to_frame(), paired=True)[0])
    found = np.array(columns)
    return np.where(np.isnan(found).any(axis=0), np.nan, found)


def _of_units(answers: Answers, members: pd.DataFrame, paired: bool) -> Floats:
    """Return (columns, units): the mean of each unit's members."""
    units = pd.Index(answers.groups).get_indexer(members.index.get_level_values("group"))
    values = members.to_numpy(float).T
    known = ~np.isnan(values)
    known &= known.all(axis=0) | (not paired)
    sums, counts = (
        np.array([np.bincount(units, side, len(answers.groups)) for side in each], float)
        for each in (np.where(known, values, 0), known)
    )
    return share(sums, counts)


def members_of(answers: Answers) -> pd.DataFrame:
    """Return the rows of all who voted: people, recorded teammates and machines."""
    return answers.rows[answers.rows["kind"] != "rule"]


def against(answers: Answers, outcome: str, of: str, other: str) -> Contrast:
    """Set one rule, machine or the people against another, on the trials that both had.

    `other` may also be the best member, or chance.
    """
    own = answers.of(of)
    if other == "chance":
        values = of_sides(answers, outcome, [own])
        values = np.vstack([values, 0 * values + CHANCE[outcome]])
    elif other == BEST_MEMBER:
        values = of_sides(answers, outcome, beside_best_member(own, members_of(answers), outcome))
    else:
        theirs = answers.of(other)
        both = own[_TRIAL].drop_duplicates().merge(theirs[_TRIAL].drop_duplicates())
        values = of_sides(answers, outcome, [own.merge(both), theirs.merge(both)])
    return Contrast(outcome, of, of, other, values)


def planned(answers: Answers, primary: Primary) -> Contrast:
    """Return the plan's test, even if there is nothing to test."""
    if primary.against:
        return against(answers, primary.outcome, primary.of, primary.against)
    answers = answers.by_visit if primary.visits else answers
    return of_conditions(answers, primary.outcome, primary.of, *primary.sides)


def contrasts(answers: Answers) -> list[Contrast]:
    """Return the plan's first, and then all others for which there are data."""
    primary = answers.plan.primary
    found = [planned(answers, primary)] if primary else []
    key = primary and (primary.outcome, primary.of, *primary.sides)
    between_visits = _between_conditions(answers.by_visit) if answers.visits[1:] else ()
    others = (*_between_conditions(answers), *between_visits, *_between_rules(answers))
    return found + [c for c in others if (c.outcome, c.of, c.a, c.b) != key]


def _between_conditions(answers: Answers) -> Iterator[Contrast]:
    primary = answers.plan.primary
    pairs = [
        (b, a) if primary and primary.sides == (b, a) else (a, b)
        for a, b in combinations(answers.conditions, 2)
    ]
    counted = answers.rows[answers.rows["kind"] != "recorded"]
    for of, rows in counted.groupby("of", sort=False) if pairs else ():
        cells = Cells(rows, ["group", "member", "condition"])
        for outcome in _outcomes_of(answers, of, rows):
            for found in _of_conditions(answers, cells, outcome, of, pairs):
                # A pair without data keeps one row, which says so.
                if not np.isnan(found.means).any() or (outcome, of) == ("accuracy", PEOPLE):
                    yield found
    for outcome in dict.fromkeys(answers.forms.get("of", ())) if pairs else ():
        scored = (of_conditions(answers, outcome, PEOPLE, *pair) for pair in pairs)
        yield from (found for found in scored if not np.isnan(found.means).any())


def _outcomes_of(answers: Answers, of: str, rows: pd.DataFrame) -> Iterator[str]:
    twice = answers.has("switched") and of not in answers.machines and rows["vote"].notna().any()
    for name, outcome in OUTCOMES.items():
        if name == "gain" or name.startswith("first_"):
            applies = twice
        else:
            applies = name not in ("missing", "answered_accuracy") or of == PEOPLE
            applies |= rows["last_vote"].isna().any()
        applies &= of == PEOPLE or name in OF_ANYONE
        applies &= answers.sides_known or not outcome.needs_sides
        if applies and rows[outcome.needs].notna().any():
            yield name


def _between_rules(answers: Answers) -> Iterator[Contrast]:
    """Set each rule that spoke for a group against every other, as they decided live."""
    rules = answers.rows[answers.rows["kind"] == "rule"]
    for rule in rules.loc[rules["announced"] == 1, "of"].unique():
        for other in rules["of"].unique():
            if other != rule:
                yield against(answers, "accuracy", rule, other)
