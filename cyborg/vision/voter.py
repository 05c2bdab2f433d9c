"""From a match to a vote, with a threshold and a calibration learnt from closed trials."""

import math
from typing import Protocol

import numpy as np

from cyborg.record.messages.base import is_practice
from cyborg.record.messages.results import MachineVote
from cyborg.vision.calibration import Criterion, DistanceCalibration, cast_vote, fit_threshold
from cyborg.vision.catalogue import own_threshold
from cyborg.vision.engine import Match

_ADAPTING = ("default", "sface")


class VoterSettings(Protocol):
    """The part of a protocol's machine that a voter reads."""

    @property
    def engine(self) -> str: ...
    @property
    def first_threshold(self) -> float | None: ...
    @property
    def criterion(self) -> Criterion: ...
    @property
    def fewest_of_each(self) -> int: ...


class Voter:
    """Turns matches into votes. It learns from a trial only once it is told the truth."""

    def __init__(self, settings: VoterSettings) -> None:
        self._settings = settings
        self._unlabelled: dict[int, float] = {}
        self._distances: list[float] = []
        self._truths: list[bool] = []
        self._calibration: DistanceCalibration | None = None

    def vote(self, trial: int, match: Match, learnt_from: int | None = None) -> MachineVote:
        """Vote with all that has been learnt, or, in a replay, with its first so many trials."""
        settings = self._settings
        present = np.array(self._truths[:learnt_from], dtype=bool)
        calibration = self._calibrated_on(len(present))
        if min(present.sum(), (~present).sum()) >= settings.fewest_of_each:
            distances = np.array(self._distances[:learnt_from])
            threshold = fit_threshold(distances, present, criterion=settings.criterion)
        elif settings.first_threshold is None and settings.engine in _ADAPTING:
            # Unusual images, such as drawn ones, show in a trial or two: too few for a criterion.
            threshold = calibration.centre
        else:
            threshold = self._first_threshold
        if not is_practice(trial):
            self._unlabelled[trial] = math.nan if match.distance is None else match.distance
        vote, weight = cast_vote(match.distance, threshold)
        return MachineVote(
            trial=trial,
            present=vote,
            weight=weight,
            p_present=calibration.p_present(match.distance),
            distance=match.distance,
            faces=match.faces,
            threshold=threshold,
            learnt_from=len(present),
            box_px=match.nearest_first[0].box_px if match.nearest_first else None,
        )

    def closed(self, trial: int, present: bool) -> None:
        if trial in self._unlabelled:
            self._distances.append(self._unlabelled.pop(trial))
            self._truths.append(present)

    @property
    def _first_threshold(self) -> float:
        return self._settings.first_threshold or own_threshold(self._settings.engine)

    def _calibrated_on(self, trials: int) -> DistanceCalibration:
        if self._calibration is None or self._calibration.trials > trials:
            self._calibration = DistanceCalibration(self._first_threshold)
        for index in range(self._calibration.trials, trials):
            self._calibration.learn(self._distances[index], self._truths[index])
        return self._calibration
