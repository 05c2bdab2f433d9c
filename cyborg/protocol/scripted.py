"""The votes of a scripted machine, which are drawn with the schedule."""

import random
from collections.abc import Mapping
from statistics import mean

from pydantic import BaseModel

_SPREAD, _LOWER_WHEN_WRONG = 0.12, 0.1


class ScriptedVote(BaseModel):
    """`confidence` is what it claims, and `accuracy` how often it is really right."""

    present: bool
    confidence: float
    accuracy: float


def block_of_votes(
    truths: Mapping[int, bool], errors: int, accuracy: float, confidence: float, rng: random.Random
) -> dict[int, ScriptedVote]:
    """Return a vote for each trial, with so many errors and this mean confidence.

    The errors fall on both truths in proportion, and come with less confidence.
    """
    trials, offset = (
        sorted(rng.sample([*truths], len(truths)), key=truths.__getitem__),
        rng.random(),
    )
    wrong = {trials[int((number + offset) * len(trials) / errors)] for number in range(errors)}
    draws = {n: rng.gauss(0, _SPREAD) - _LOWER_WHEN_WRONG * (n in wrong) for n in truths}
    centre = mean(draws.values())
    widest = max(abs(draw - centre) for draw in draws.values()) or 1
    scale = min(1, min(confidence, 1 - confidence) / widest)  # so that none leaves the scale
    return {
        number: ScriptedVote(
            present=truths[number] != (number in wrong),
            confidence=round(confidence + scale * (draw - centre), 4),
            accuracy=accuracy,
        )
        for number, draw in draws.items()
    }
