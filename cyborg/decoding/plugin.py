"""What a lab's own decoder is, and the checks on all that it returns.

Its model is plain arrays, so it passes between processes and lies on disk without any of its code.
"""

import re
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from cyborg.arrays import Flags
from cyborg.decoding.default.model import Frame
from cyborg.decoding.trials import SUREST, Judgement, Trials
from cyborg.odds import logit
from cyborg.protocol.engines import Decoder
from cyborg.util.plugins import DECODER

Arrays = Mapping[str, np.ndarray]
MOST_MB = 20
_MOST_EVIDENCE = 2 * float(logit(SUREST))


@dataclass(frozen=True)
class Context:
    """What a decoder may know besides the trials."""

    frame: Frame
    settings: Decoder
    earlier: Arrays | None = None
    """Its model from `cyborg train`: the person's own if `returning`, or else the lab's."""
    returning: bool = False


@dataclass(frozen=True)
class DecoderPlugin:
    """What a lab's package gives to add a decoder: one function to learn, and one to judge."""

    fit: Callable[[Trials, Flags, Context], Mapping[str, ArrayLike] | None]
    """Given which answers were right, returns named arrays of numbers, or None for not yet."""
    judge: Callable[[Arrays, Trials], Judgement | ArrayLike]
    """Bare probabilities of a right answer, (trials,), are taken to come from the EEG alone."""


@dataclass(frozen=True)
class PluginModel:
    """What a plugin has learnt, in the shape of cyborg's own models."""

    engine: str
    package: str
    """The distribution and version that made it."""
    arrays: Arrays
    base_rate: float

    def judge(self, trials: Trials) -> Judgement:
        """Raises PluginError, unless every trial gets a probability."""
        plugin, shape = decoder_plugin(self.engine), (len(trials),)
        with DECODER.guard(self.engine):
            said = plugin.judge(deepcopy(self.arrays), deepcopy(replace(trials, ratings=None)))
            whole = isinstance(said, Judgement)
            parts = vars(said).values() if whole else [said]
            p_correct, *evidence = values = [np.asarray(part, float) for part in parts]
        if wrong := [each.shape for each in values if each.shape != shape]:
            raise DECODER.error(self.engine, f"returned the shape {wrong[0]}, not {shape}")
        if not (np.isfinite(values).all() and p_correct.min() >= 0 and p_correct.max() <= 1):
            raise DECODER.error(self.engine, "returned NaN, infinity or no probability from 0 to 1")
        p_correct = p_correct.clip(1 - SUREST, SUREST)
        evidence = evidence or [logit(p_correct) - logit(self.base_rate), np.zeros(shape)]
        return Judgement(p_correct, *np.clip(evidence, -_MOST_EVIDENCE, _MOST_EVIDENCE))


@cache
def decoder_plugin(name: str) -> DecoderPlugin:
    """Load the installed decoder of this name."""
    return DECODER.load(name, DecoderPlugin)


def fit(trials: Trials, correct: Flags, context: Context) -> PluginModel | None:
    """Raises PluginError, unless the plugin returns a model that can be stored, or None."""
    name = context.settings.engine
    plugin = decoder_plugin(name)
    with DECODER.guard(name, "failed to learn"):
        learnt = plugin.fit(*deepcopy((trials, correct, context)))
        if learnt is None:
            return None
        if not isinstance(learnt, Mapping):
            raise DECODER.error(name, f"learnt a {type(learnt).__name__}, not a dict of arrays")
        arrays = {key: np.array(value) for key, value in learnt.items()}
    for key, array in arrays.items():
        if not (isinstance(key, str) and re.fullmatch(r"\w{1,64}", key, re.ASCII)):
            raise DECODER.error(name, f"named an array {key!r}; use letters, digits and _")
        if array.dtype.kind not in "biufc" or np.isnan(array).any():
            raise DECODER.error(name, f"learnt {key}, which is not an array of numbers or has NaN")
    if sum(array.nbytes for array in arrays.values()) > MOST_MB * 1e6:
        raise DECODER.error(name, f"learnt a model of over {MOST_MB} MB")
    base_rate = (correct.sum() + 1) / (len(correct) + 2)
    return PluginModel(name, " ".join(DECODER.package(name)), arrays, float(base_rate))
