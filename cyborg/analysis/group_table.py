"""groups.csv: every rule that a vote table allows, at every group size."""

import csv
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from cyborg.aggregation.bayes import Crowd
from cyborg.aggregation.groups import GroupScore, evaluate
from cyborg.aggregation.rules import Setting
from cyborg.analysis.vote_table import VoteTable

COLUMNS = ("rule", "size", "groups", "accuracy", "sensitivity", "specificity")


def score_groups(
    table: VoteTable, seed: int = 0, each_size: Callable[[], None] = lambda: None
) -> list[GroupScore]:
    """A vote without a stated confidence gets the table's mean. No share of targets is assumed."""
    ratings = table.votes.ratings[~np.isnan(table.votes.ratings)]
    rules = ["majority", *["reported"] * bool(len(ratings)), "bayes"]
    setting = Setting(Crowd(target_share=0.5), 1.0, float(ratings.mean()) if len(ratings) else 1.0)
    scores = evaluate(table.votes, table.truth, rules, setting, seed, each_size)
    return sorted(scores, key=lambda score: (rules.index(score.rule), score.size))


def write_groups(path: Path, scores: Sequence[GroupScore]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*COLUMNS, "sampled"])
        for score in scores:
            shares = (score.accuracy, score.sensitivity, score.specificity)
            cells = ("" if math.isnan(share) else f"{share:.7f}" for share in shares)
            writer.writerow([score.rule, score.size, score.groups, *cells, int(score.sampled)])
