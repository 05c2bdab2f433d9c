"""The tables on confidence: after right and wrong answers, and how well it is calibrated."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from cyborg.analysis.groups.intervals import shares
from cyborg.analysis.measures.cells import Cells
from cyborg.analysis.results import Results
from cyborg.analysis.table.answers import TABLE, Answers
from cyborg.arrays import Floats
from cyborg.odds import auc, stratified_auc

_MOST_BINS, _FEWEST_IN_BIN, _HISTOGRAM_BINS = 10, 25, 20


@dataclass(frozen=True)
class Claim:
    """What a source said of the chance of an `outcome`: "right", or the first of the two answers.

    `cases` has `stated` and `came_true`; for people also `member` and `vote`.
    """

    source: str
    outcome: str
    cases: pd.DataFrame
    is_probability: bool = True


def claims(answers: Answers) -> Iterator[Claim]:
    """Yield those of the decoders, the ratings, the machines and `bayes` as it decided live."""
    people = answers.people.assign(came_true=answers.people["vote"] == answers.people["truth"])
    table = answers.data == TABLE
    for source, column in {
        "Decoder": "confidence",
        "Rating": "rating" if table else "stated",
    }.items():
        if len(cases := people.assign(stated=people[column]).dropna(subset="stated")):
            yield Claim(source, "right", cases, column != "rating")
    for name in (*answers.machines, "bayes"):
        if len(rows := answers.of(name).dropna(subset="stated")):
            present = 1 - (rows["vote"] - rows["stated"]).abs()
            cases = pd.DataFrame({"stated": present, "came_true": rows["truth"] == 1})
            yield Claim(name, answers.answer_words[0], cases)


def claim_of_everyone(results: Results) -> Iterator[Claim]:
    """Yield what `bayes` says afterwards for all who share a scene."""
    if "bayes" in results.rules:
        truth = np.concatenate([pool.truth for pool in results.pools])
        cases = {"stated": np.concatenate(list(results.curves.p_present())), "came_true": truth}
        yield Claim("bayes, everyone", results.offline.answer_words[0], pd.DataFrame(cases))


def calibration(found: Sequence[Claim]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a row for each source, and a row for each bin of its calibration curve."""
    rows, curves = [], []
    for claim in found:
        stated, came_true = claim.cases["stated"], claim.cases["came_true"]
        names = {"source": claim.source, "outcome": claim.outcome}
        curve = _curve(stated.to_numpy(float), came_true.to_numpy(float))
        curves.append(pd.DataFrame(names | dict(curve) | {"probability": claim.is_probability}))
        row = names | {"cases": len(stated), "auc": _auc(claim), "brier": np.nan}
        if claim.is_probability:
            gaps = (curve["stated"] - curve["observed"]).abs()
            row["brier"] = ((stated - came_true) ** 2).mean()
            row["calibration_error"] = np.average(gaps, weights=curve["cases"])
        rows.append({"calibration_error": np.nan} | row)
    columns = ["source", "outcome", "cases", "auc", "brier", "calibration_error"]
    return pd.DataFrame(rows, columns=columns), pd.concat(curves) if curves else pd.DataFrame()


def _auc(claim: Claim) -> float:
    """People's answers are compared within person and vote. Pooled, an AUC would also reward
    knowing who is accurate, and which button is."""
    stated, came_true = (
        claim.cases["stated"].to_numpy(float),
        claim.cases["came_true"].to_numpy(bool),
    )
    if "member" not in claim.cases:
        return auc(stated, came_true)
    cells = Cells(claim.cases, ["member"])
    own = stratified_auc(stated, came_true, cells["vote"] == 1, cells.ids, len(cells))[0]
    return float(pd.Series(own).mean())


def _curve(stated: Floats, came_true: Floats) -> pd.DataFrame:
    """Bins hold about as many cases each, and equal values share one."""
    wanted, edges = min(_MOST_BINS, max(2, len(stated) // _FEWEST_IN_BIN)), np.unique(stated)
    if len(edges) > wanted + 1:
        edges = np.quantile(stated, np.arange(1, wanted) / wanted)
    cases = pd.DataFrame({"bin": np.searchsorted(edges, stated), "case": range(len(stated))})
    cells = Cells(cases, ["bin"])
    curve = {"cases": np.bincount(cells.ids), "stated": cells.mean(stated)}
    found = shares(cells, came_true, "case")
    curve |= dict(zip(("observed", "observed_low", "observed_high"), found, strict=True))
    return pd.DataFrame(curve).sort_values("stated")


def by_correctness(answers: Answers) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the paper's pooled tests of confidence by correctness, and its histograms."""
    sources = {"Decoder": (answers.people, "confidence"), "Rating": (answers.people, "rating")}
    sources |= {f"Weight of {name}": (answers.of(name), "confidence") for name in answers.machines}
    rows, counts = [], []
    for source, (table, column) in sources.items():
        if (table := table.dropna(subset=[column, "vote"])).empty:
            continue
        right, values = table["vote"] == table["truth"], table[column]
        sides, edges = {"wrong": values[~right], "right": values[right]}, _edges(values.to_numpy())
        row: dict[str, object] = {"source": source}
        for side, own in sides.items():
            row |= {f"{side}_n": len(own), f"{side}_median": own.median(), f"{side}_sd": own.std()}
        rows.append(row | _pooled_tests(*sides.values()))
        bins = {side: np.histogram(own, edges)[0] for side, own in sides.items()}
        counts.append(pd.DataFrame({"source": source, "from": edges[:-1], "to": edges[1:]} | bins))
    return pd.DataFrame(rows), pd.concat(counts) if counts else pd.DataFrame()


def _pooled_tests(wrong: pd.Series, right: pd.Series) -> dict[str, float]:
    found = dict.fromkeys(("kruskal_h", "kruskal_p", "levene_w", "levene_p"), np.nan)
    if min(len(wrong), len(right)) > 1 and pd.concat([wrong, right]).nunique() > 1:
        found["kruskal_h"], found["kruskal_p"] = scipy.stats.kruskal(wrong, right)
        if any(np.ptp((own - own.median()).abs()) > 1e-12 for own in (wrong, right)):
            found["levene_w"], found["levene_p"] = scipy.stats.levene(wrong, right)
    return found


def _edges(values: Floats) -> Floats:
    """A scale with few steps gets a bin for each."""
    steps = np.unique(values)
    if 1 < len(steps) <= _HISTOGRAM_BINS:
        reach = np.diff(steps) / 2
        return np.asarray(np.r_[steps[0] - reach[0], steps[:-1] + reach, steps[-1] + reach[-1]])
    return np.linspace(min(0, steps[0]), max(1, steps[-1]), _HISTOGRAM_BINS + 1)
