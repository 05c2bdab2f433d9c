"""The default decoder: three readings of the EEG and the response time, each weighed by how well
it has predicted trials that it had not seen."""

from dataclasses import dataclass, replace

import numpy as np

from cyborg.arrays import Flags, Floats
from cyborg.decoding import physiology
from cyborg.decoding.default.background import RIDGES, fit_background
from cyborg.decoding.default.calibration import EvidenceScale, calibrate
from cyborg.decoding.default.evoked import EarlierFilter, WaveFinder
from cyborg.decoding.default.features import FeatureLearner, Features, midfrontal_theta
from cyborg.decoding.default.noise import Spectrum, spectrum
from cyborg.decoding.trials import SUREST, Judgement, Trials
from cyborg.odds import Belief, logit, near, sigmoid

_TOP_HZ = 25.0
_FOLDS = 4
_LOUD = 5.0  # times the usual loudness, from where on a trial's EEG counts for less
_EEG = slice(0, 3)

# The chance that each says anything, and its weight for one SD if so: the wave, power in the
# usual place, power in the person's own places, and the response time (slow is more often wrong).
_WAVE, _USUAL, _OWN, _RT = (0.3, 1.3, 1.0), (0.2, 0.6, 0.9), (0.08, 1.0, 1.2), (0.4, -0.3, 0.5)

_SPREADS = np.array([1, 0.35, 0.35, 0.3])  # the usual SD of each
# A score that did worse than chance was unlucky; it has not found the opposite. The wave keeps
# enough weight to put the trials in order.
_LEAST_WEIGHTS = (0.02, 0, 0)
_STRANGER, _RETURNING = 3.0, 20.0  # what an earlier filter is worth: about 15 and 100 trials
_TEMPER = 0.5  # the ridges' scores share most of their luck


@dataclass(frozen=True)
class Frame:
    """What an epoch's rows and samples are. A row without a site, such as an eye's, is ""."""

    sites: tuple[str, ...]
    rate_hz: float
    start_s: float
    """The first sample's time from the click, less the delay of any causal filter. In an epoch
    that is all locked to the scene, from that."""
    scene_samples: int = 0
    """So many samples from the scene's onset come before those around the click."""
    reference: tuple[str, ...] = ()
    """The sites whose mean the rows are against. None, for earlobes or an unknown place."""


@dataclass(frozen=True)
class DefaultModel:
    """A fitted default decoder, which gives each answer its chance of being right."""

    experts: Features
    """Stored models have the features under this name."""
    calibration: EvidenceScale
    usual_loudness: float
    rate_hz: float

    def judge(self, trials: Trials) -> Judgement:
        transform = _spectrum(trials, self.rate_hz)
        scores, power = self.experts.read(
            transform.of(trials.epochs), trials.votes, transform.bands
        )
        evidence = self.calibration.evidence(_with_rt(scores, trials), trials.votes)
        evidence *= _trust(power, self.usual_loudness)
        eeg, rt = evidence[:, _EEG].sum(axis=1), evidence[:, -1]
        p_correct = sigmoid(logit(self.calibration.base_rate) + eeg + rt)
        return Judgement(p_correct.clip(1 - SUREST, SUREST), eeg, rt)


def fit(
    trials: Trials,
    correct: Flags,
    frame: Frame,
    expected_rate: float,
    earlier: DefaultModel | None = None,
    returning: bool = False,
) -> DefaultModel:
    """Start from an `earlier` model, the person's own if `returning`, or else from physiology."""
    transform = _spectrum(trials, frame.rate_hz)
    spectra, votes, bands = transform.of(trials.epochs), trials.votes, transform.bands
    start, sources = EarlierFilter(), midfrontal_theta(frame.sites, frame.reference, transform)
    belief = Belief.of(_WAVE, _USUAL, _OWN, _RT)
    if earlier:
        known, weights = earlier.experts, earlier.calibration.weights
        worth = _RETURNING if returning else _STRANGER
        start = EarlierFilter(known.noise.for_raw(known.wave, bands), worth)
        sources = known.usual if weights[1] >= weights[2] else known.own
        belief = Belief.of(near(weights[0]), near(weights[1:3].max()), _OWN, near(weights[3]))
        expected_rate = earlier.calibration.base_rate

    background = fit_background(spectra, bands)
    times_s = frame.start_s + np.arange(trials.shape[2] - frame.scene_samples) / frame.rate_hz
    expected = physiology.expectation(frame.sites, times_s, frame.scene_samples, frame.reference)
    finder = WaveFinder(background, transform, frame.rate_hz, expected, start)
    # Stretches of time, not every fourth trial: the model is for trials that are yet to come.
    stretch = np.arange(len(trials)) * _FOLDS // len(trials)
    learner = FeatureLearner(spectra, votes, correct, stretch, bands, background, finder, sources)
    folds = [stretch == each for each in np.unique(stretch)]
    blind = [learner.learn(~out).score(learner.white[:, out], bands) for out in folds]
    scores, power = np.concatenate(blind), learner.power
    shares = _ridge_shares(scores[:, :-2], votes, correct)
    scores = np.column_stack([scores[:, :-2] @ shares, scores[:, -2:]])
    usual = float(np.median(power))
    scores, trust = _with_rt(scores, trials), _trust(power, usual)
    calibration = calibrate(scores, votes, correct, belief, expected_rate, _SPREADS, trust)
    calibration.weights[_EEG] = calibration.weights[_EEG].clip(_LEAST_WEIGHTS)
    experts = learner.learn(np.ones(len(trials), bool))
    experts = replace(experts, wave=np.tensordot(shares, experts.wave, 1))
    return DefaultModel(experts, calibration, usual, frame.rate_hz)


def _ridge_shares(scores: Floats, votes: Flags, correct: Flags) -> Floats:
    """Weigh the ridges by how well their waves told right from wrong in unseen trials."""
    table = np.column_stack([correct, scores])
    for vote in np.unique(votes):
        table[votes == vote] -= table[votes == vote].mean(axis=0)
    table /= np.linalg.norm(table, axis=0) + 1e-9
    explained = (table[:, 0] @ table[:, 1:]).clip(0, 0.99) ** 2
    support = np.log([*RIDGES.values()]) - _TEMPER * len(table) / 2 * np.log1p(-explained)
    shares: Floats = np.exp(support - support.max())
    shares /= shares.sum()
    return shares


def _spectrum(trials: Trials, rate_hz: float) -> Spectrum:
    return spectrum(trials.shape[2], rate_hz, _TOP_HZ)


def _with_rt(scores: Floats, trials: Trials) -> Floats:
    return np.column_stack([scores, np.log(np.maximum(trials.rt_ms, 1))])


def _trust(power: Floats, usual: float) -> Floats:
    """Return (trials, 4). EEG unlike the person's usual, from an artefact or a bad channel, says
    less the more unlike it is."""
    trust = np.ones((len(power), 4))
    trust[:, _EEG] = np.minimum(1, _LOUD * usual / power)[:, None] ** 4
    return trust
