"""What `power` takes for granted beyond the protocol."""

from collections.abc import Mapping
from dataclasses import dataclass

from cyborg.aggregation.bayes import Crowd
from cyborg.protocol.analysis import Primary


@dataclass(frozen=True)
class Assumptions:
    """The effects and abilities with which studies are simulated."""

    primary: Primary
    people: int
    effects: Mapping[str, float]
    """By condition, or for the joint answer. Each of these varies between groups by `effect_sd`."""
    effect_sd: float
    decoder_auc: float
    machine_accuracy: float
    """Of a machine that is no table."""
    crowd: Crowd
    """What `bayes` starts from."""
    every_refit: bool = False
    """Whether `bayes` is really fitted after each trial where it is live, which is far slower."""
