"""A logistic regression on each electrode's mean voltage in a few windows of time."""

import numpy as np

from cyborg.arrays import Flags, Floats
from cyborg.decoding.plugin import Arrays, Context, DecoderPlugin
from cyborg.decoding.trials import Trials
from cyborg.odds import sigmoid

_WINDOWS = 12


def _features(trials: Trials, scalp: Flags) -> Floats:
    """Return (trials, electrodes * windows)."""
    epochs = trials.epochs[:, scalp]
    centred = epochs - epochs.mean(axis=2, keepdims=True)
    return np.hstack([part.mean(axis=2) for part in np.array_split(centred, _WINDOWS, axis=2)])


def fit(trials: Trials, correct: Flags, context: Context) -> Arrays | None:
    # Only the process that refits pays for this import.
    from sklearn.linear_model import LogisticRegression

    if min(correct.sum(), (~correct).sum()) < 2:
        return None
    scalp = np.array([site != "" for site in context.frame.sites])
    features = _features(trials, scalp)
    centre, spread = features.mean(axis=0), features.std(axis=0) + 1e-6
    logistic = LogisticRegression(C=0.01).fit((features - centre) / spread, correct)
    weights = logistic.coef_[0] / spread
    return {"scalp": scalp, "weights": weights, "offset": logistic.intercept_[0] - centre @ weights}


def judge(model: Arrays, trials: Trials) -> Floats:
    return sigmoid(_features(trials, model["scalp"]) @ model["weights"] + model["offset"])


WINDOWS = DecoderPlugin(fit, judge)
