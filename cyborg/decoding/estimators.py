"""The decoders as scikit-learn classifiers of right (True) against wrong answers.

X is (trials, channels, samples) in microvolts, locked to the response; or `Trials`, which adds
response times and votes.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from cyborg.arrays import Flags, Floats
from cyborg.decoding import csp
from cyborg.decoding.default import model as default
from cyborg.decoding.engines import Model
from cyborg.decoding.preprocessing.labels import reference_sites
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.trials import Judgement, Trials
from cyborg.protocol.engines import Decoder


class _Decoder(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any) -> Self:
        trials, labels = _trials(X), np.asarray(y)
        if labels.shape != (len(trials),) or not np.isin(labels, (0, 1)).all():
            raise ValueError("y needs one value a trial: 1 for a right answer, 0 for a wrong one")
        self.classes_ = np.array([0, 1]).astype(labels.dtype)
        self.epoch_shape_ = trials.shape[1:]
        self.base_rate_ = float((labels.sum() + 1) / (len(labels) + 2))
        with threadpool_limits(1):  # on matrices this small, threads only slow a fit down
            self.model_ = self._fit(trials, labels.astype(bool))
        return self

    def judge(self, X: Any) -> Judgement:
        """Return the probability of a right answer, and what the EEG and the RT each add to it."""
        check_is_fitted(self)
        trials = _trials(X)
        if trials.shape[1:] != self.epoch_shape_:
            raise ValueError(f"epochs are {trials.shape[1:]}, but were {self.epoch_shape_} in fit")
        if self.model_ is None:
            nothing = np.zeros(len(trials))
            return Judgement(nothing + self.base_rate_, nothing, nothing)
        return self.model_.judge(trials)

    def predict_proba(self, X: Any) -> Floats:
        p_correct = self.judge(X).p_correct
        return np.column_stack([1 - p_correct, p_correct])

    def predict(self, X: Any) -> np.ndarray:
        predicted: np.ndarray = self.classes_[(self.judge(X).p_correct >= 0.5).astype(int)]
        return predicted

    def _fit(self, trials: Trials, correct: Flags) -> Model | None:
        raise NotImplementedError


class PaperDecoder(_Decoder):
    """CSP and logistic regression. `eyes` are the channels, by index, to regress out.

    With fewer than two right or two wrong trials it gives the base rate.
    """

    def __init__(self, eyes: Sequence[int] = (), inverse_penalty: float = 1.0) -> None:
        self.eyes, self.inverse_penalty = eyes, inverse_penalty

    def _fit(self, trials: Trials, correct: Flags) -> Model | None:
        if min(correct.sum(), (~correct).sum()) < 2:
            return None
        settings = Decoder(engine="paper", inverse_penalty=self.inverse_penalty)
        montage = Montage(settings.epoch_rate_hz, tuple(range(trials.shape[1])), (), (*self.eyes,))
        return csp.fit(trials.epochs, correct, montage, settings)


class DefaultDecoder(_Decoder):
    """`sites` are the channels' 10-05 names, without which it knows no physiology; `start_s` is
    the first sample's time from the response, and `reference` the site against which they are, if
    that is on the scalp. With fewer than six trials it gives the base rate.
    """

    def __init__(
        self,
        sites: Sequence[str] | None = None,
        rate_hz: float = 64,
        start_s: float = -1.0,
        reference: str | None = None,
    ) -> None:
        self.sites, self.rate_hz, self.start_s, self.reference = sites, rate_hz, start_s, reference

    def _fit(self, trials: Trials, correct: Flags) -> Model | None:
        channels, settings = trials.shape[1], Decoder()
        sites = ("unknown",) * channels if self.sites is None else tuple(map(str, self.sites))
        if len(sites) != channels:
            raise ValueError(f"there are {len(sites)} sites for {channels} channels")
        if len(trials) < settings.fewest_trials:
            return None
        frame = default.Frame(sites, self.rate_hz, self.start_s, 0, reference_sites(self.reference))
        return default.fit(trials, correct, frame, settings.neutral_weight)


def _trials(X: Any) -> Trials:
    trials = X if isinstance(X, Trials) else Trials.of(X)
    if len(trials.shape) != 3:
        raise ValueError(f"X must be (trials, channels, samples), not {trials.shape}")
    return trials
