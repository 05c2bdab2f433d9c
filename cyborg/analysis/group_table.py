"""The rules that a vote table allows, and their scores at every group size."""

from collections.abc import Callable

import numpy as np

from cyborg.aggregation.bayes import Crowd
from cyborg.aggregation.groups import GroupScore, evaluate
from cyborg.aggregation.rules import Setting
from cyborg.analysis.vote_table import VoteTable


def rules_for(table: VoteTable) -> tuple[tuple[str, ...], Setting]:
    """A vote without a stated confidence gets the table's mean. No share of targets is assumed."""
    ratings = table.votes.ratings[~np.isnan(table.votes.ratings)]
    rules = ("majority", *["reported"] * bool(len(ratings)), "bayes")
    neutral = float(ratings.mean()) if len(ratings) else 1.0
    return rules, Setting(Crowd(target_share=0.5), 1.0, neutral)


def score_groups(
    table: VoteTable, seed: int = 0, each_size: Callable[[], None] = lambda: None
) -> list[GroupScore]:
    rules, setting = rules_for(table)
    scores = evaluate(table.votes, table.truth, rules, setting, seed, each_size)
    return sorted(scores, key=lambda score: (rules.index(score.rule), score.size))
