"""The group follows whoever states the highest confidence."""

import numpy as np

from cyborg.aggregation.rules import RATINGS, Rule, Setting
from cyborg.aggregation.votes import Votes
from cyborg.arrays import Floats


def margins(votes: Votes, groups: Floats, setting: Setting) -> Floats:
    """Return (groups, trials): the votes of each group's surest members, summed."""
    ratings = np.nan_to_num(votes.ratings, nan=setting.neutral_rating)
    voted = (groups[:, :, None] > 0) & (votes.signs != 0)  # (groups, people, trials)
    stated = np.where(voted, ratings, -np.inf)
    surest = voted & (stated == stated.max(axis=1, keepdims=True))
    return (surest * votes.signs).sum(axis=1)


SUREST = Rule(margins, needs=(RATINGS,))
