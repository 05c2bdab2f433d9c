import numpy as np
import pytest

from cyborg.vision.folds import cross_validate


@pytest.fixture
def trials():
    rng = np.random.default_rng(0)
    present = rng.random(400) < 0.25
    return rng.normal(0.6 - 0.1 * present, 0.05), present


def test_a_fold_is_never_judged_by_its_own_labels(trials):
    distances, present = trials
    altered = np.concatenate([~present[:50], present[50:]])
    before, after = cross_validate(distances, present), cross_validate(distances, altered)
    for name in ("vote", "weight", "p_present"):
        np.testing.assert_array_equal(getattr(before, name)[:50], getattr(after, name)[:50])
    assert not np.allclose(before.p_present[50:], after.p_present[50:])


def test_the_probability_is_close_to_the_true_one(trials):
    distances, present = trials
    truth = 1 / (1 + 3 * np.exp(40 * (distances - 0.55)))
    assert np.abs(cross_validate(distances, present).p_present - truth).mean() < 0.04


def test_a_scene_without_a_face_gets_the_base_rate(trials):
    distances, present = trials
    distances[0] = np.nan
    votes = cross_validate(distances, present)
    assert (votes.vote[0], votes.weight[0]) == (False, 0)
    assert votes.p_present[0] == pytest.approx(present[50:].mean(), abs=0.01)


@pytest.mark.parametrize("distances", [np.linspace(0.2, 0.7, 8), np.full(8, np.nan), np.ones(8)])
def test_a_lone_target_scene_gives_no_certainty(distances):
    p_present = cross_validate(distances, np.arange(8) == 0).p_present
    assert np.all((p_present > 0) & (p_present < 1))
