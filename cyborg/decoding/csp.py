"""The published decoder (Valeriani and Poli 2019): eye regression, CSP, logistic regression."""

from dataclasses import dataclass

import numpy as np

from cyborg.arrays import Flags, Floats, Samples
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.trials import SUREST, Judgement, Trials
from cyborg.odds import logit, sigmoid
from cyborg.protocol.engines import Decoder

_RANK_TOLERANCE = 1e-9  # of the largest eigenvalue; below it lie regressed-out and dead channels
_TINY = 1e-30


@dataclass(frozen=True)
class CspModel:
    """A fitted decoder of the published kind: two spatial filters and a logistic regression."""

    filters: Floats
    """(2, rows): the first and last CSP filter, with the eye regression folded in."""
    coefficients: Floats
    """The two log variances' weights, then the intercept."""
    base_rate: float

    def judge(self, trials: Trials) -> Judgement:
        scores = _log_variances(self.filters, trials.epochs) @ self.coefficients[:2]
        p_correct = sigmoid(scores + self.coefficients[2]).clip(1 - SUREST, SUREST)
        return Judgement(p_correct, logit(p_correct) - logit(self.base_rate), 0 * p_correct)


def eye_removal(covariance: Floats, montage: Montage) -> Floats:
    """Return (scalp, rows): the scalp channels, less their least-squares share of the eyes."""
    scalp, eyes = len(montage.scalp), list(montage.eye_rows)
    removal = np.eye(len(covariance))[:scalp]
    if not eyes:
        return removal
    inverse = np.linalg.pinv(covariance[np.ix_(eyes, eyes)], rcond=_RANK_TOLERANCE, hermitian=True)
    removal[:, eyes] -= covariance[:scalp, eyes] @ inverse
    return removal


def fit(epochs: Samples, correct: Flags, montage: Montage, settings: Decoder) -> CspModel | None:
    """Learn from (trials, rows, samples). None means that the channels carry no signal."""
    # Only the process that refits pays for this import.
    from sklearn.linear_model import LogisticRegression

    by_row = np.ascontiguousarray(epochs.transpose(1, 0, 2), float)
    centred = by_row - by_row.mean(axis=2, keepdims=True)
    removal = eye_removal(_scatter(centred), montage)
    clean = np.tensordot(removal, centred, 1)
    # Each trial counts alike, however large its artefacts (Ramoser et al. 2000).
    clean /= np.sqrt(np.vecdot(clean, clean).sum(axis=0))[:, None] + _TINY
    right, wrong = (_scatter(clean.compress(among, axis=1)) for among in (correct, ~correct))

    power, axes = np.linalg.eigh(right + wrong)
    kept = power > _RANK_TOLERANCE * power[-1]
    if kept.sum() < 2:
        return None
    whitening = (axes[:, kept] / np.sqrt(power[kept])).T
    _, rotation = np.linalg.eigh(whitening @ right @ whitening.T)
    filters = rotation[:, [-1, 0]].T @ whitening @ removal

    features = _log_variances(filters, epochs)
    logistic = LogisticRegression(C=settings.inverse_penalty, solver="newton-cholesky", tol=1e-10)
    logistic.fit(features, correct)
    return CspModel(
        filters, np.append(logistic.coef_[0], logistic.intercept_), float(correct.mean())
    )


def _scatter(epochs: Floats) -> Floats:
    """Return the mean over trials of X X^T, from (rows, trials, samples)."""
    joined = epochs.reshape(len(epochs), -1)
    scatter: Floats = joined @ joined.T / epochs.shape[1]
    return scatter


def _log_variances(filters: Floats, epochs: Samples) -> Floats:
    variances: Floats = (filters @ epochs).var(axis=-1)
    return np.log(variances + _TINY)
