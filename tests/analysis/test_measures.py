"""The field's own measures, against other libraries and against observers whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.discrete.discrete_model import Probit

from cyborg.analysis.measures.detection import meta_d_prime
from cyborg.analysis.measures.outcomes import per
from cyborg.analysis.table.answers import COLUMNS, Answers
from cyborg.analysis.tables.of_designs import slopes


@pytest.mark.parametrize(
    ("absent", "present", "d_prime", "meta"),
    [
        ([60, 41, 33, 26, 19, 12, 6, 3], [4, 9, 14, 25, 28, 35, 39, 46], 1.48497, 1.5642),
        ([110, 52, 30, 22, 12, 8, 4, 2], [6, 9, 12, 13, 14, 11, 9, 6], 1.23544, 1.2782),
        ([20, 25, 28, 27, 14, 12, 10, 9], [9, 11, 12, 15, 26, 27, 24, 21], 0.95103, 0.1268),
    ],
)
def test_meta_d_prime_is_that_of_metadpy(absent, present, d_prime, meta):
    """The counts run from a sure absent to a sure present. The figures are metadpy 0.1.2's."""
    counts = np.array([[[own[3::-1], own[4:]] for own in (absent, present)]], float)
    assert np.ravel(meta_d_prime(counts)) == pytest.approx([meta, d_prime], abs=1e-3)


def observer(rng, trials=4000, rating_noise=0.0, noise=1.0, levels=(0.75,), truth=None, level=None):
    truth = 1.0 * (rng.random(trials) < 0.5) if truth is None else truth
    level = rng.choice(levels, trials) if level is None else level
    evidence = (2 * truth - 1) * level + noise * rng.normal(size=trials)
    rating = np.abs(evidence) + rating_noise * rng.normal(size=trials)
    vote = 1.0 * (evidence > 0)
    cells = {"truth": truth, "vote": vote, "last_vote": vote, "rating": rating, "level": level}
    return pd.DataFrame(cells | {"member": "a", "trial": range(trials), "evidence": evidence})


def test_an_ideal_observer_has_an_m_ratio_of_one_and_noise_lowers_it():
    rng = np.random.default_rng(0)
    noises = {"ideal": 0, "noisy": 1, "blind": 1e3}
    rows = pd.concat(
        observer(rng, rating_noise=sd).assign(member=name) for name, sd in noises.items()
    )
    found = per(rows, "m_ratio", ["member"])
    assert found["ideal"] == pytest.approx(1, abs=0.1) and abs(found["blind"]) < 0.1
    assert 0.3 < found["noisy"] < 0.7


def test_too_few_trials_one_rating_or_no_sensitivity_give_no_m_ratio():
    rng = np.random.default_rng(0)
    for rows in observer(rng, 49), observer(rng).assign(rating=3), observer(rng, levels=[0]):
        assert per(rows, "m_ratio", ["member"]).isna().all()


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_a_slope_is_that_of_statsmodels_probit(scale):
    rows = observer(np.random.default_rng(0), 200, levels=(0.2, 0.5, 1, 2))
    rows.loc[:9, "last_vote"], rows["level"] = np.nan, scale * rows["level"]
    given = rows[10:]
    signed = np.column_stack([np.ones(190), given["level"] / scale * (2 * given["truth"] - 1)])
    gain = Probit(given["vote"], signed).fit(disp=False).params.iloc[1]
    assert per(rows, "slope", ["member"])["a"] == pytest.approx(gain / scale / np.sqrt(2 * np.pi))


def test_someone_who_never_errs_has_no_slope():
    rows = observer(np.random.default_rng(0), 100, noise=0, levels=(1, 2))
    assert per(rows, "slope", ["member"]).isna().all()


def test_a_pair_that_shares_its_confidence_reaches_the_predicted_benefit():
    rng = np.random.default_rng(0)
    a = observer(rng, 20_000, levels=(0.2, 0.5, 1, 2))
    b = observer(rng, 20_000, noise=1.5, truth=a["truth"], level=a["level"]).assign(member="b")
    together = 1.0 * (a["evidence"] + b["evidence"] / 1.5 > 0)
    joint = a.assign(member="joint", of="joint", last_vote=together)
    rows = pd.concat([a.assign(of="people"), b.assign(of="people"), joint], ignore_index=True)
    answers = Answers(rows.assign(session="s", condition="").reindex(columns=COLUMNS), ["s"])
    (found,) = slopes(answers).itertuples()
    expected = (1 + 1 / 1.5) / np.sqrt(2)
    assert (found.benefit, found.predicted_benefit) == pytest.approx((expected,) * 2, abs=0.04)


def test_the_gap_in_ratings_is_to_each_of_those_who_sat_there():
    cells = {"member": list("abcde"), "session": list("sssty"), "rating": [1, 2, 6, 3, 4]}
    gaps = per(pd.DataFrame(cells).assign(condition=""), "rating_gap", ["member"])
    np.testing.assert_equal(gaps.to_numpy(), [3, 2.5, 4.5, np.nan, np.nan])
