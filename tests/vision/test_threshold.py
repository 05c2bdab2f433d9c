import math

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, cohen_kappa_score, f1_score

from cyborg.vision.calibration import cast_vote, fit_threshold


@pytest.mark.parametrize(
    ("criterion", "score"),
    [("accuracy", accuracy_score), ("f1", f1_score), ("kappa", cohen_kappa_score)],
)
@pytest.mark.parametrize("seed", range(3))
def test_the_threshold_is_the_lowest_that_scores_best(criterion, score, seed):
    rng = np.random.default_rng(seed)
    present = rng.random(60) < 0.3
    distances = rng.normal(0.6 - 0.08 * present, 0.07).round(2)
    distances[::9] = np.nan
    candidates = [0.0005, *np.unique(distances[~np.isnan(distances)])]
    scores = [round(score(present, distances <= t), 10) for t in candidates]
    assert fit_threshold(distances, present, criterion=criterion) == candidates[np.argmax(scores)]


def test_the_grid_reaches_low_distances_unless_it_is_told_to_start_higher():
    distances, present = np.array([0.1201, 0.3]), np.array([True, False])
    assert fit_threshold(distances, present) == 0.1205
    assert fit_threshold(distances, present, lowest=0.5) == 0.5


@pytest.mark.parametrize("criterion", ["accuracy", "f1", "kappa"])
@pytest.mark.parametrize(
    ("distances", "present"),
    [([], []), ([np.nan], [True]), ([0.0], [True]), ([0.4], [False]), ([1.3], [True])],
)
def test_any_trials_give_a_usable_threshold(criterion, distances, present):
    assert 0 < fit_threshold(np.array(distances), np.array(present), criterion=criterion) < 1


@pytest.mark.parametrize(
    ("distance", "vote", "weight"),
    [
        (0.3, True, math.tanh(1.25)),
        (0.4, True, 0),
        (0.46, False, math.tanh(0.5)),
        (None, False, 0),
        (math.nan, False, 0),
    ],
)
def test_the_weight_follows_equation_1(distance, vote, weight):
    assert cast_vote(distance, 0.4) == (vote, pytest.approx(weight))
