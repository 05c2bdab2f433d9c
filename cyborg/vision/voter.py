"""From a match to a vote, with a threshold learnt from closed trials."""

import math

import numpy as np

from cyborg.messages.bodies import MachineVote, is_practice
from cyborg.protocol.protocol import Machine
from cyborg.vision.engine import Match
from cyborg.vision.threshold import cast_vote, fit_threshold


class Voter:
    """Turns matches into votes. It learns from a trial only once it is told the truth."""

    def __init__(self, settings: Machine) -> None:
        self._settings = settings
        self._unlabelled: dict[int, float] = {}
        self._distances: list[float] = []
        self._truths: list[bool] = []

    def vote(self, trial: int, match: Match, learnt_from: int | None = None) -> MachineVote:
        """Vote with all that has been learnt, or, in a replay, with its first so many trials."""
        present = np.array(self._truths[:learnt_from], dtype=bool)
        threshold = self._settings.first_threshold
        if min(present.sum(), (~present).sum()) >= self._settings.fewest_of_each:
            distances = np.array(self._distances[:learnt_from])
            threshold = fit_threshold(distances, present, criterion=self._settings.criterion)
        if not is_practice(trial):
            self._unlabelled[trial] = math.nan if match.distance is None else match.distance
        vote, weight = cast_vote(match.distance, threshold)
        return MachineVote(
            trial=trial,
            present=vote,
            weight=weight,
            distance=match.distance,
            faces=match.faces,
            threshold=threshold,
            learnt_from=len(present),
        )

    def closed(self, trial: int, present: bool) -> None:
        if trial in self._unlabelled:
            self._distances.append(self._unlabelled.pop(trial))
            self._truths.append(present)
