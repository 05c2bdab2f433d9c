"""The tables of groups that are formed after the fact."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import combinations

import numpy as np
import pandas as pd
import scipy

from cyborg.analysis.groups.curves import COMMONER, Curves, Variant, key_sizes
from cyborg.analysis.groups.intervals import Estimate
from cyborg.analysis.groups.pools import Pool, pools_of
from cyborg.analysis.results import Results
from cyborg.analysis.table.answers import Answers
from cyborg.analysis.table.exclusions import SCREEN, reasons
from cyborg.arrays import Floats
from cyborg.util.errors import refusal

MOST_LEVELS = 24
FEWEST_DIFFERING = 6  # with fewer, no arrangement of signs is rarer than 1 in 20
_CUES = {"EEG": "eeg_evidence", "response time": "rt_ms", "rating": "ratings"}
_Row = dict[str, object]


def _share(name: str, found: Estimate) -> _Row:
    low, high = found.interval
    return {name: found.value, f"{name}_low": low, f"{name}_high": high}


def _lead(name: str, found: Estimate) -> _Row:
    lead = found.tested()
    return {name: round(lead.value, 12), f"{name}_low": lead.low, f"{name}_high": lead.high}


def groups(answers: Answers, curves: Curves, rules: Sequence[str]) -> pd.DataFrame:
    """Return the rates of each rule for each size of group."""
    voted = answers.people.dropna(subset="vote")
    advised, rows = voted["advice"].notna().mean(), []
    for rule in rules:
        for size, found in curves.sizes.items():
            rates = found.points[rule].rates
            row: _Row = {"rule": rule, "size": size, "groups": found.groups}
            row |= {measure: rate.value for measure, rate in rates.items()}
            row["sampled"] = found.sampled
            for measure, rate in rates.items():
                row |= _share(measure, rate)
            row |= {"scenes": found.scenes, "heard_each_other": found.heard_each_other}
            rows.append(row | {"after_advice": advised})
    return pd.DataFrame(rows)


def _again(results: Results, answers: Answers, few_sizes: bool) -> pd.DataFrame:
    """Return `groups` for a part of the table."""
    variants, largest = (
        {rule: Variant(rule) for rule in results.rules},
        results.curves.main_sizes[-1],
    )
    pools = pools_of(answers)
    sizes = key_sizes(largest) if few_sizes else None
    repeats = _fewer_repeats(results) if few_sizes else None
    curves = Curves(answers, pools, variants, results.seed, sizes, repeats, results.threads)
    return groups(answers, curves, results.rules)


def _fewer_repeats(results: Results) -> int:
    return max(1, results.curves.repeats // 5)


def groups_by(results: Results, column: str) -> pd.DataFrame:
    """Return `groups` at each value of one of the further columns."""
    offline = results.offline
    cells = offline.column(column)
    assert cells is not None
    levels = sorted(cells[offline.people.index].unique())
    if len(levels) > MOST_LEVELS:
        raise refusal(f"--by {column} has {len(levels)} values; {MOST_LEVELS} is the most")
    machines = offline.rows["kind"] == "machine"
    parts = {
        (column, level): _again(results, offline.only((cells == level) | machines), few_sizes=False)
        for level in levels
    }
    return pd.concat(parts, names=["by", "level"]).reset_index(["by", "level"])


def with_and_without(results: Results, with_everyone: bool) -> pd.DataFrame:
    """Return the groups' results with everyone, as reported, and after the stricter screen."""
    kept = results.reasons[results.everything.people.index] == ""
    screened = reasons(results.answers, SCREEN).reindex(results.reasons.index, fill_value="earlier")
    others = ({"Everyone": results.reasons.str[:0]} if with_everyone else {}) | {
        "Screened": screened
    }
    parts = {"As reported": groups(results.offline, results.curves, results.rules)}
    people = {"As reported": results.curves.people}
    for name, why in others.items():
        answers = results.offline_without(why)
        if len(answers.people) != kept.sum() and answers.has("vote"):
            parts[name] = _again(results, answers, few_sizes=True)
            people[name] = answers.people["member"].nunique()
    common = set.intersection(*(set(part["size"]) for part in parts.values()))
    table = pd.concat(
        {(n, people[n]): part for n, part in parts.items()}, names=["variant", "people"]
    )
    table = table.reset_index(["variant", "people"])
    return table[table["size"].isin(common) & (len(parts) > 1)]


def headline(results: Results) -> pd.DataFrame:
    """Return the accuracy of the main rule and of each baseline, as means over sizes from 2."""
    answers, curves = results.offline, results.curves
    names = [results.rule, "majority_resnet", "majority", *answers.machines]
    if answers.sides_known:
        names.append(COMMONER)
    means = ((name, curves.mean(name)) for name in dict.fromkeys(names))
    return pd.DataFrame([{"figure": name} | _share("value", mean) for name, mean in means if mean])


def leads(results: Results) -> pd.DataFrame:
    """Return each rule's lead over the majority, and over itself without something."""
    curves, rows = results.curves, []
    pairs = [(rule, "majority") for rule in results.rules if rule != "majority"]
    pairs += [(each.rule, name) for name, each in results.variants.items() if name != each.rule]
    for rule, other in pairs:
        found = {str(n): curves.accuracy(rule, n) - curves.accuracy(other, n) for n in curves.sizes}
        if (own := curves.mean(rule)) and (theirs := curves.mean(other)):
            found[f"mean, 2 to {curves.main_sizes[-1]}"] = own - theirs
        rows += [
            {"rule": rule, "over": other, "size": n} | _lead("lead", e) for n, e in found.items()
        ]
    return pd.DataFrame(rows)


def comparisons(results: Results) -> pd.DataFrame:
    """Return each pair of rules at each size, with the paper's Wilcoxon test on the groups."""
    rows = []
    for size, found in results.curves.sizes.items():
        for first, second in combinations(results.rules, 2):
            a, b = found.points[first], found.points[second]
            row = {"size": size, "first": first, "second": second, "groups": found.groups}
            row |= _lead("second_less_first", b.rates["accuracy"] - a.rates["accuracy"])
            statistic, p = wilcoxon(a.by_group, b.by_group)
            rows.append(row | {"wilcoxon_t": statistic, "wilcoxon_p": p})
    return pd.DataFrame(rows)


def wilcoxon(first: Floats, second: Floats) -> tuple[float, float]:
    """Return the signed-rank statistic and its two-sided p, by the normal approximation."""
    # Equal counts of right answers must tie, whatever their rounding.
    differences = np.round(first - second, 10)
    differences = differences[np.isfinite(differences) & (differences != 0)]
    if len(differences) < FEWEST_DIFFERING:
        return np.nan, np.nan
    result = scipy.stats.wilcoxon(differences, method="asymptotic")
    return float(result.statistic), float(result.pvalue)


def sources(results: Results) -> pd.DataFrame:
    """Return what each source adds to `bayes`: to the bare votes, and to everything else.

    Every variant meets the same folds, so their luck cancels and few draws will do.
    """
    answers, sizes = results.offline, key_sizes(results.curves.main_sizes[-1])
    columns = {"EEG": "eeg_evidence", "response time": "rt_ms", "rating": "rating"}
    names = [name for name, column in columns.items() if answers.has(column)]
    names += ["machine"] if answers.machines else []

    @cache
    def given(used: frozenset[str]) -> Curves:
        variants = {"bayes": Variant("bayes", partial(_only, used))}
        options = results.seed, sizes, _fewer_repeats(results), results.threads
        return Curves(answers, results.pools, variants, *options)

    def gains(source: str) -> Iterator[Mapping[str, object]]:
        ways = {
            "gain_over_votes": frozenset[str](),
            "gain_over_all_else": frozenset(names) - {source},
        }
        for size in given(frozenset()).sizes:
            row: _Row = {"source": source, "size": size}
            for way, others in ways.items():
                with_it, without = (
                    given(s).accuracy("bayes", size) for s in (others | {source}, others)
                )
                row |= _lead(way, with_it - without)
            yield row

    return pd.DataFrame([row for source in names for row in gains(source)])


def _only(used: frozenset[str], pool: Pool) -> Pool:
    for source, name in _CUES.items():
        pool = pool if source in used else pool.without_cue(name)
    return pool if "machine" in used else pool.without_machines()
