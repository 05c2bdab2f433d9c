"""The first section: the result, in a few numbers and sentences."""

from collections.abc import Mapping, Sequence

import numpy as np

from cyborg.analysis.pool.pool import TABLE, Pool
from cyborg.analysis.pool.sitting import Sitting
from cyborg.analysis.report import words
from cyborg.analysis.report.document import Headline, Headlines, Part
from cyborg.analysis.report.live import LiveScore, announced, group_size
from cyborg.analysis.stats.curves import Curves
from cyborg.analysis.stats.intervals import Estimate, Rates
from cyborg.analysis.stats.members import credit
from cyborg.arrays import Flags


def _headline(estimate: Estimate, label: str) -> Headline:
    return Headline(words.percent(estimate.value), label, f"95% interval {words.span(estimate)}")


def _floor(truth: Flags) -> Headline:
    return Headline(
        words.percent(float(np.mean(~truth))), "Always answering absent", "the baseline"
    )


def _lead(lead: Estimate, other: str) -> str:
    low, high = lead.interval
    doubt = ", so the two cannot be told apart" * (low <= 0 <= high)
    return (
        f"Its lead over {other} is {words.number(100 * lead.value, 1, '+')} points (95% interval "
        f"{words.span(lead)}){doubt}."
    )


def offline_result(
    pool: Pool, curves: Curves, machines: Mapping[str, Rates], rule: str, basis: str
) -> list[Part]:
    size = curves.sizes[-1]
    best, who = curves.accuracy(rule, size), "One person" if size == 1 else f"Groups of {size}"
    tiles = [_headline(best, f"{who}, rule {rule}")]
    if rule != "majority" and "majority" in pool.rules and size > 1:
        tiles.append(_headline(curves.accuracy("majority", size), f"{who}, majority"))
    if "majority" in pool.rules:
        tiles.append(_headline(curves.accuracy("majority", 1), "A person alone"))
    else:
        alone = float(credit(pool.votes.signs, pool.truth)[pool.shown].mean())
        tiles.append(Headline(words.percent(alone), "A person alone"))
    tiles += [_headline(rates.accuracy, f"{name} alone") for name, rates in machines.items()]
    how = "with the confidences and machine votes that were recorded live"
    how = how if basis == words.RECORDED else "and cross-validated over 8 folds"
    group = "one person" if size == 1 else f"a group of {size}"
    text = (
        f"Computed afterwards {how}, {group} with the rule {rule} was right on "
        f"{words.percent(best.value)} of scenes."
    )
    if rule != "majority" and "majority" in pool.rules:
        other = "the person alone" if size == 1 else "a plain majority"
        text += f" {_lead(best - curves.accuracy('majority', size), other)}"
    if pool.data != TABLE:
        text += " The rule is the protocol's choice, not the best in hindsight."
    return [Headlines([*tiles, _floor(pool.truth)]), text]


def live_summary(scored: Sequence[tuple[Sitting, Sequence[LiveScore]]]) -> list[Part]:
    spoke = [score for sitting, scores in scored if (score := announced(sitting, scores))]
    if not spoke:
        return []
    right, trials = sum(int(s.right.sum()) for s in spoke), sum(int(s.scored.sum()) for s in spoke)
    sizes = words.listed(map(str, sorted({group_size(sitting) for sitting, _ in scored})))
    return [
        f"Live, the announced decision was right on {words.percent(right / trials)} of {trials:,} "
        f"trials, with {sizes} {'person' if sizes == '1' else 'people'} to a session. Live models "
        "knew only the trials before, so the two kinds of figure are kept apart: each section says "
        "which it holds."
    ]


def session_result(sitting: Sitting, scores: Sequence[LiveScore]) -> list[Part]:
    spoke = announced(sitting, scores)
    if spoke is None:
        closed = words.counted(sitting.health.closed_trials, "closed trial")
        return [f"There are {closed} beyond practice and none with a label, so there is no score."]
    accuracy = spoke.rates.accuracy
    tiles = [_headline(accuracy, f"Announced decision, rule {spoke.name}")]
    text = (
        f"The announced decision was right on {spoke.right.sum()} of {spoke.scored.sum()} trials. It "
        f"found {words.percent(spoke.rates.sensitivity.value)} of the targets, and rejected "
        f"{words.percent(spoke.rates.specificity.value)} of the scenes without one."
    )
    for score in scores:
        if (score.kind, score.name) == ("rule", "majority") and score is not spoke:
            alone = group_size(sitting) == 1
            text += f" {_lead(accuracy - score.rates.accuracy, 'the person alone' if alone else 'a plain majority')}"
            tiles += [_headline(score.rates.accuracy, "Majority")] * (not alone)
    if people := [each.rates.accuracy.value for each in scores if each.kind == "person"]:
        ends = f"mean; from {words.number(100 * min(people), 1)} to {words.number(100 * max(people), 1)}"
        mean = words.percent(float(np.mean(people)))
        tiles.append(Headline(mean, "A person alone", ends * (len(people) > 1)))
    tiles += [_headline(s.rates.accuracy, f"{s.name} alone") for s in scores if s.kind == "machine"]
    return [Headlines([*tiles, _floor(sitting.truth)]), text]
