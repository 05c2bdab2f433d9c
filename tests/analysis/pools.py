"""Small pools, made up in memory, and the reading of results."""

import csv

import numpy as np

from cyborg.aggregation.bayes import Crowd
from cyborg.aggregation.rules import Setting
from cyborg.aggregation.votes import Votes
from cyborg.analysis.pool.moments import Moments
from cyborg.analysis.pool.pool import Pool


def pool_of(signs, truth, rules=("majority",), shown=None, moments=None, **known):
    votes = Votes.of(signs, **known)
    people, scenes = votes.signs.shape
    everywhere = np.ones((people, scenes), bool)
    return Pool(
        people=tuple(f"p{n}" for n in range(people)),
        machines=tuple(f"m{n}" for n in range(len(votes.machine_signs))),
        scenes=tuple(map(str, range(scenes))),
        truth=np.asarray(truth, bool),
        votes=votes,
        shown=everywhere if shown is None else shown,
        kept=everywhere,
        late_flips=~everywhere,
        eye_evidence=everywhere * np.nan,
        moments=Moments(np.arange(scenes) if moments is None else moments),
        rules=rules,
        setting=Setting(Crowd(0.25), 0.7, 0.7),
        data="simulated",
    )


def crowd(rng, people, moments=60, views=1):
    """Return signs, truth and moments. People differ in skill, and moments in difficulty."""
    moment = np.repeat(np.arange(moments), views)
    truth, hard = moment % 4 == 0, 0.6 * rng.normal(size=moments)[moment]
    right = rng.normal(0.65, 0.35, (people, 1)) > hard + 0.8 * rng.normal(size=(people, len(truth)))
    return np.where(right == truth, 1.0, -1.0), truth, moment


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
