"""Both decoders, and any plugin, behind one door."""

import os
from dataclasses import dataclass, replace

import numpy as np

from cyborg.arrays import Flags
from cyborg.decoding import csp, plugin
from cyborg.decoding.default import model as default
from cyborg.decoding.preprocessing.filtering import delay_s
from cyborg.decoding.preprocessing.montage import Montage
from cyborg.decoding.ratings import RatingModel, rates_of
from cyborg.decoding.trials import Trials
from cyborg.odds import is_high
from cyborg.protocol.engines import Decoder
from cyborg.util.plugins import DECODER

_MOST_THREADS = 8  # beyond which they only queue for the interpreter
Model = csp.CspModel | default.DefaultModel | plugin.PluginModel | RatingModel
MODELS: dict[str, type[Model]] = {"paper": csp.CspModel, "default": default.DefaultModel}


@dataclass(frozen=True)
class Earlier:
    """A model from earlier sessions: the person's own if `returning`, or else the lab's."""

    model: Model
    returning: bool


def enough_to_learn(correct: Flags, settings: Decoder) -> bool:
    """Return whether there are enough trials, right and wrong, for a first model."""
    rarer = min(correct.sum(), (~correct).sum())
    return len(correct) >= settings.fewest_trials and bool(rarer >= settings.fewest_of_each)


def frame_of(montage: Montage, settings: Decoder) -> default.Frame:
    """Return what the default decoder must know of an epoch's rows and samples."""
    start_s = -settings.before_response_ms / 1e3 * (settings.lock != "scene") - delay_s(settings)
    return default.Frame(
        montage.row_sites,
        settings.epoch_rate_hz,
        start_s,
        settings.scene_samples,
        montage.reference,
    )


def fit(
    trials: Trials,
    correct: Flags,
    montage: Montage,
    settings: Decoder,
    earlier: Earlier | None = None,
) -> Model | None:
    """None means that there is too little to learn from. CSP has no use for an earlier model.

    A plugin that fails raises PluginError, here and in its model's `judge`.
    """
    if settings.learns == "rating":
        return _fit_ratings(trials, correct, montage, settings, earlier)
    if not enough_to_learn(correct, settings):
        return None
    if settings.engine == "paper":
        return csp.fit(trials.epochs, correct, montage, settings)
    known, returning = (earlier.model, earlier.returning) if earlier else (None, False)
    frame = frame_of(montage, settings)
    if settings.engine != "default":
        arrays = known.arrays if isinstance(known, plugin.PluginModel) else None
        return plugin.fit(trials, correct, plugin.Context(frame, settings, arrays, returning))
    start = known if isinstance(known, default.DefaultModel) else None
    return default.fit(trials, correct, frame, settings.neutral_weight, start, returning)


def _fit_ratings(
    trials: Trials, correct: Flags, montage: Montage, settings: Decoder, earlier: Earlier | None
) -> RatingModel | None:
    """Have the engine tell high ratings from low ones of the same answer."""
    if trials.ratings is None or not (rated := ~np.isnan(trials.ratings)).any():
        return None
    high = is_high(trials.ratings, trials.votes)[rated]
    if earlier and isinstance(earlier.model, RatingModel):
        earlier = Earlier(earlier.model.inner, earlier.returning)
    plain = settings.model_copy(update={"learns": "correct", "neutral_weight": 0.5})
    inner = fit(replace(trials[rated], ratings=None), high, montage, plain, earlier)
    rates = rates_of(high, correct[rated], settings.neutral_weight)
    return None if inner is None else RatingModel(inner, rates)


def refit_threads(settings: Decoder) -> int:
    """Return how many refits may run at once. Nothing says that a lab's own decoder allows two."""
    return (
        1 if DECODER.is_plugin(settings.engine) else min(_MOST_THREADS, 1 + (os.cpu_count() or 1))
    )
