"""Has the live rules decide all trials of a simulated study at once."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from cyborg.aggregation.influence import Cases, Influence, fit_influence
from cyborg.aggregation.rules import Setting, margins
from cyborg.aggregation.votes import Votes
from cyborg.analysis.power.assumptions import Assumptions
from cyborg.analysis.power.layout import StudyLayout
from cyborg.arrays import Flags, Floats

# In a session this long, `bayes` first learns after so many trials, and then whenever they double.
_LONG_TRIALS, _LONG_FIRST_REFIT = 288, 8


def decide(
    rule: str,
    cases: Cases,
    votes: Votes,
    layout: StudyLayout,
    assumed: Assumptions,
    rng: np.random.Generator,
) -> Floats:
    """Return a rule's decision on each trial: 1 for present, -1 for absent. A coin settles a tie.

    `bayes` takes the `cases`, with their first answers and advice, as it does live. The other
    rules take each member's latest `votes`.
    """
    protocol = layout.protocol
    neutral, cost = protocol.decoder.neutral_weight, protocol.fusion.miss_cost
    coins = rng.choice([-1.0, 1.0], (1 + assumed.people, len(layout.truth)))
    if rule == "bayes":
        odds = [
            _bayes_odds(
                cases.on(session),
                layout.truth[session],
                list(refits(layout, session, assumed)),
                assumed,
            )
            for session in layout.sessions
        ]
        margin = np.concatenate(odds) + math.log(cost)
    else:
        setting = Setting(assumed.crowd, neutral, neutral, cost, coins[1:])
        margin = margins(rule, votes, np.ones((1, assumed.people)), setting)[0]
    return np.where(margin, np.sign(margin), coins[0])


def refits(layout: StudyLayout, session: slice, assumed: Assumptions) -> Iterator[int]:
    """Yield after how many trials `bayes` learns.

    Learning after each trial is thinned out, the more the longer the session: a few trials
    decided on older knowledge move a short session's accuracy, but not a long one's.
    """
    begins, when = layout.begins_block[session], layout.protocol.learning.when
    if when == "block":
        yield from np.flatnonzero(begins)[1:].tolist()
    thinning = 0 if assumed.every_refit else min(1, len(begins) / _LONG_TRIALS)
    closed, growth = max(1, round(thinning * _LONG_FIRST_REFIT)), 1 + thinning
    # A refit just before the session's end would serve too few trials.
    while when == "trial" and closed * math.sqrt(growth) < len(begins):
        yield closed
        closed = max(closed + 1, round(closed * growth))


def _bayes_odds(cases: Cases, truth: Flags, after: list[int], assumed: Assumptions) -> Floats:
    """Return the log-odds of `bayes` in one session, if it learns `after` these trials."""
    known, odds = Influence(assumed.crowd, assumed.crowd), []
    for begin, end in pairwise([0, *after, len(truth)]):
        if begin:
            known = fit_influence(cases.on(slice(begin)), truth[:begin], assumed.crowd)
        odds.append(known.log_odds(cases.on(slice(begin, end))))
    return np.concatenate(odds)
