"""Plugins that go wrong in each way that they can."""

import os
import sys

import numpy as np

from cyborg.aggregation.rules import Rule
from cyborg.decoding.plugin import DecoderPlugin
from cyborg.decoding.trials import Judgement
from cyborg.vision.engine import Face, Match, TargetFaceError
from cyborg.vision.plugin import VisionPlugin


def _vandal(votes, groups, setting):
    margins = groups @ votes.signs
    votes.signs[:] = groups[:] = setting.crowd.centres[:] = 7
    return margins


def _fickle(votes, groups, setting):
    """Fails unless the first person says absent."""
    return np.where(votes.signs[:1] < 0, groups @ votes.signs, np.nan)


def _chatty_fit(trials, correct, context):
    print("a line on standard output", flush=True)
    if len(trials) == 99:
        os._exit(3)
    if len(trials) == 4:
        raise ValueError("too few for me")
    return {"trials": len(trials), "earlier": context.earlier is not None}


def _learning(arrays):
    return DecoderPlugin(lambda *_: arrays, lambda model, trials: np.full(len(trials), 0.6))


def _judging(judge):
    return DecoderPlugin(lambda *_: {}, lambda model, trials: judge(np.ones(len(trials))))


class _Seeing:
    def __init__(self, *answers):
        self._answers, self._seen = answers, 0

    def learn_target(self, key, pixels):
        if not self._answers:
            raise TargetFaceError(2)

    def match(self, pixels, target, remember=True):
        pixels[:] = 0
        self._seen += 1
        return self._answers[self._seen % len(self._answers)]


def _seeing(*answers):
    return VisionPlugin(lambda weights: _Seeing(*answers), 0.5)


RULES = {
    "raises": Rule(lambda *_: 1 / 0),
    "exits": Rule(lambda *_: sys.exit(3)),
    "flat": Rule(lambda votes, groups, _: votes.signs.sum(axis=0)),
    "flags": Rule(lambda votes, groups, _: groups @ votes.signs > 0),
    "nothing": Rule(lambda *_: None),
    "fickle": Rule(_fickle),
    "vandal": Rule(_vandal),
    "majority": Rule(lambda votes, groups, _: -groups @ votes.signs),
    "function": _fickle,
}
DECODERS = {
    "chatty": DecoderPlugin(_chatty_fit, lambda model, t: np.where(t.votes, np.nan, 0.6)),
    "object": _learning({"model": object()}),
    "diverged": _learning({"weights": [1, np.nan]}),
    "listed": _learning([1, 2]),
    "slashed": _learning({"../x": 1}),
    "huge": _learning({"weights": np.zeros(2_600_000)}),
    "columns": _judging(lambda ones: np.column_stack([ones, ones]) / 2),
    "scores": _judging(lambda ones: 3 * ones),
    "endless": _judging(lambda ones: Judgement(ones / 2, np.inf * ones, ones)),
    "certain": _judging(lambda ones: Judgement(ones, 1e9 * ones, -ones)),
}
VISION_ENGINES = {
    "blinks": _seeing(Match(0.2, 1), Match(0.7, 1), Match(0.3, 1), Match(np.nan, 1)),
    "bare": _seeing(0.4),
    "negative": _seeing(Match(-0.1, 1)),
    "boxed": _seeing(Match.of([Face((9, 0, 1, 5), 0.3)])),
    "picky": _seeing(),
    "stalls": VisionPlugin(lambda weights: weights.name, 0.5),
}
globals().update(RULES | DECODERS | VISION_ENGINES)
