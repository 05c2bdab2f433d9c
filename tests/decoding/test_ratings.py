"""A decoder that learns ratings, on noise with a potential that follows the rating, or none."""

import numpy as np
import pytest
from scipy.stats import rankdata
from sklearn.metrics import roc_auc_score

from cyborg.decoding import engines
from cyborg.decoding.trials import Trials
from cyborg.odds import is_high
from cyborg.protocol.engines import Decoder
from tests.support import simulated_eeg

SETTINGS = Decoder(learns="rating", lock="scene", after_scene_ms=500)
TRAIN, ALL = 200, 600


def decoded(follows, insight):
    """Return the later trials' judgement, which had a high rating, and which were right.

    One answer is rated far higher than the other, and the EEG always tells the answers apart.
    """
    rng, montage = np.random.default_rng(0), simulated_eeg(1, rate_hz=128)[0].montage
    felt, votes = rng.normal(size=ALL), rng.random(ALL) < 0.5
    right = rng.random(ALL) < 0.7 + insight * np.sign(felt)
    epochs = rng.normal(
        0,
        10,
        (ALL, len(montage.rows), SETTINGS.scene_samples),
    )
    epochs[:, :20, -20:] += (follows * felt + 5 * votes)[:, None, None]
    trials = Trials.of(epochs, 900, votes, 40 + 30 * votes + 8 * felt)
    model = engines.fit(trials[:TRAIN], right[:TRAIN], montage, SETTINGS, None)
    return model.judge(trials[TRAIN:]), felt[TRAIN:] > 0, right[TRAIN:], votes[TRAIN:]


def test_a_decoded_rating_becomes_a_calibrated_chance_of_being_right():
    said, high, right, _ = decoded(follows=2, insight=0.2)
    assert roc_auc_score(high, said.rating_evidence) > 0.8
    for half in (upper := said.p_correct > np.median(said.p_correct), ~upper):
        assert said.p_correct[half].mean() == pytest.approx(right[half].mean(), abs=0.08)


def test_ratings_that_say_nothing_of_being_right_leave_the_base_rate():
    said, high, *_ = decoded(follows=2, insight=0)
    assert roc_auc_score(high, said.rating_evidence) > 0.8
    assert np.abs(said.p_correct - 0.7).max() < 0.1


def test_the_answer_does_not_pass_for_its_rating():
    said, high, _, votes = decoded(follows=0, insight=0.2)
    assert roc_auc_score(high, said.rating_evidence) == pytest.approx(0.5, abs=0.08)
    assert abs(said.p_correct[votes].mean() - said.p_correct[~votes].mean()) < 0.05


def test_high_is_above_the_middle_rank_of_its_stratum():
    rng = np.random.default_rng(0)
    values, strata = rng.choice([0, 33, 67, 100, np.nan], 200), rng.integers(0, 5, 200)
    for stratum in range(5):
        own = (strata == stratum) & ~np.isnan(values)
        assert (is_high(values, strata)[own] == (rankdata(values[own]) > (own.sum() + 1) / 2)).all()
