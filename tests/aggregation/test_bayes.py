from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from cyborg.aggregation.bayes import Crowd, fit_crowd
from cyborg.aggregation.groups import Scorer, groups_of, sizes_of
from cyborg.aggregation.rules import Setting
from cyborg.aggregation.votes import Votes
from cyborg.odds import sigmoid


def crowd_votes(rates, trials=2000, shared=0.0, seed=0):
    """For people of (specificity, sensitivity): their signs, the truth, and who was right."""
    rng = np.random.default_rng(seed)
    truth = rng.random(trials) < 0.25
    noise = np.sqrt(1 - shared) * rng.normal(size=(len(rates), trials))
    noise += np.sqrt(shared) * rng.normal(size=trials)
    right = noise < norm.ppf(np.array(rates)[:, truth.astype(int)])
    return np.where(right == truth, 1, -1), truth, right


def held_out(votes, truth):
    half = len(truth) // 2
    crowd = fit_crowd(votes.on(slice(half)), truth[:half], Crowd(0.5))
    p = sigmoid(crowd.log_odds(votes.on(slice(half, None)), np.ones((1, len(votes.signs)))))[0]
    return p, truth[half:]


def brier(votes, truth):
    p, later = held_out(votes, truth)
    return np.mean((p - later) ** 2)


def test_hits_and_false_alarms_are_learnt_apart_and_shrunk_while_data_are_few():
    rates = [(0.95, 0.4), (0.55, 0.9), (0.75, 0.7)]
    signs, truth, _ = crowd_votes(rates)
    many, few = (fit_crowd(Votes.of(signs[:, :n]), truth[:n], Crowd(0.5)) for n in (2000, 4))
    np.testing.assert_allclose(many.records.rates, rates, atol=0.04)
    assert np.abs(few.records.rates - 0.7).max() < 0.15
    assert many.target_share == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("shared", [0, 0.5])
def test_its_probability_is_calibrated_whether_or_not_errors_are_shared(shared):
    signs, truth, _ = crowd_votes([(0.77, 0.6)] * 10, 6000, shared)
    p, later = held_out(Votes.of(signs), truth)
    for chosen in (p < 0.1, (p > 0.1) & (p < 0.5), p > 0.5):
        assert p[chosen].mean() == pytest.approx(later[chosen].mean(), abs=0.06)


@pytest.mark.parametrize("cue", ["eeg_evidence", "rt_ms", "ratings", "machine_p_present"])
def test_each_input_helps_by_itself_and_one_that_says_nothing_does_no_harm(cue):
    signs, truth, right = crowd_votes([(0.75, 0.65)] * 3)
    rng = np.random.default_rng(1)

    def votes(size):
        if cue == "machine_p_present":
            p = sigmoid(rng.normal(size * (truth - 0.5)) * 1.5 - 1.1)
            return Votes.of(signs, np.sign(p - 0.5)[None], machine_p_present=p)
        values = rng.normal(size * (right - 0.5))
        values = np.exp(6 - 0.3 * values) if cue == "rt_ms" else values
        return Votes.of(signs, **{cue: np.where(rng.random(signs.shape) < 0.1, np.nan, values)})

    plain = brier(Votes.of(signs), truth)
    assert brier(votes(1.5), truth) < 0.8 * plain
    assert brier(votes(0), truth) < 1.03 * plain


def test_it_does_not_count_the_targets_that_a_block_has_left():
    signs, _, _ = crowd_votes([(0.7, 0.7)], 36)
    silent = Votes.of(np.zeros((1, 1)))

    def expectation(seen):
        return fit_crowd(Votes.of(signs), seen, Crowd(0.25)).log_odds(silent, np.ones((1, 1)))

    assert expectation(np.arange(36) < 12) > expectation(np.arange(36) < 0)


@given(st.integers(0, 10_000), st.integers(1, 6), st.integers(1, 12))
def test_any_scraps_of_data_give_finite_odds_that_the_order_of_people_leaves_alone(seed, n, trials):
    rng = np.random.default_rng(seed)

    def scraps():
        return np.where(
            rng.random((n, trials)) < rng.random(), np.nan, rng.integers(0, 3, (n, trials))
        )

    votes = Votes.of(
        rng.integers(-1, 2, (n, trials)), eeg_evidence=scraps(), rt_ms=scraps(), ratings=scraps()
    )
    truth, order = rng.random(trials) < rng.random(), rng.permutation(n)
    people = ("signs", "eeg_evidence", "rt_ms", "ratings")
    shuffled = replace(votes, **{name: getattr(votes, name)[order] for name in people})
    one, other = (
        fit_crowd(v, truth, Crowd(0.3)).log_odds(v, np.ones((1, n))) for v in (votes, shuffled)
    )
    assert np.isfinite(one).all()
    np.testing.assert_allclose(one, other, atol=1e-6)


def test_all_groups_agree_with_a_plain_loop():
    signs, truth, _ = crowd_votes([(0.7, 0.6)] * 5, 40)
    signs[0, :9] = 0
    scorer = Scorer("majority", Votes.of(signs), truth, Setting(Crowd(0.5), 1, 1))
    for size in range(1, 6):
        sums = np.array([signs[list(group)].sum(axis=0) for group in combinations(range(5), size)])
        right = np.where(sums == 0, 0.5, (sums > 0) == truth)
        counts = scorer.tally(groups_of(5, size, 0))
        np.testing.assert_allclose(np.divide(*counts.by_trial[:, 0]), right.mean(axis=0))
        np.testing.assert_allclose(np.divide(*counts.by_group), right.mean(axis=1))


def test_cross_validation_finds_nothing_in_votes_that_say_nothing():
    rng, setting = np.random.default_rng(0), Setting(Crowd(0.5), 1, 1)
    tables = [Votes.of(rng.choice([-1, 1], (10, 32))) for _ in range(12)]
    scorers = (Scorer("bayes", votes, np.arange(32) < 16, setting) for votes in tables)
    assert np.mean([np.divide(*each.tally(np.ones((1, 10))).by_group) for each in scorers]) < 0.56


@pytest.mark.parametrize(("people", "sample"), [(18, 20_000), (50, 3200)])
def test_large_sizes_are_sampled_without_repeats(people, sample):
    groups = groups_of(people, 9, seed=0)
    assert len(np.unique(groups, axis=0)) == sample and set(groups.sum(axis=1)) == {9}
    assert np.ptp(groups.mean(axis=0)) < 6 * np.sqrt(9 / people * (1 - 9 / people) / sample)
    np.testing.assert_array_equal(groups, groups_of(people, 9, seed=0))


def test_many_people_get_a_ladder_of_sizes_that_ends_with_everyone():
    assert sizes_of(20) == list(range(1, 21))
    assert sizes_of(45) == [*range(1, 11), 12, 15, 20, 25, 30, 40, 45]
