from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial import distance
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, roc_auc_score

from cyborg.aggregation import groups
from cyborg.analysis.eeg.averages import grand_averages
from cyborg.analysis.eeg.scores import decoder_scores
from cyborg.analysis.groups.intervals import estimate, shares
from cyborg.analysis.measures.cells import Cells
from cyborg.analysis.measures.detection import detection
from cyborg.analysis.report.scalp import flattened
from cyborg.analysis.results import Results
from cyborg.analysis.table.exclusions import SCREEN, reasons
from cyborg.analysis.table.moments import find_moments
from cyborg.analysis.tables import of_confidence, of_groups
from cyborg.analysis.tables.of_groups import wilcoxon
from cyborg.analysis.tables.of_members import distances
from cyborg.odds import stratified_auc
from tests.analysis.tables import answers_of, crowd, curves_of


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_five_rules_and_their_tests_are_those_of_a_loop_over_groups(rng):
    signs, truth, _ = crowd(rng, 6)
    weights, machine, trust = rng.random(signs.shape), crowd(rng, 1)[0], rng.random((1, 60))
    rules = ("majority", "bci", "majority_resnet", "bci_resnet", "paired")
    said = {"signs": machine[0], "confidence": trust[0]}
    results = Results(answers_of(signs, truth, rules, confidence=weights, machine=said), threads=2)

    def accuracies(rule, size):
        for group in map(list, combinations(range(6), size)):
            own, resnet = signs[group] * weights[group], (machine * trust)[0]
            margin = {
                "majority": signs[group].sum(0),
                "bci": own.sum(0),
                "majority_resnet": signs[group].sum(0) + machine[0],
                "bci_resnet": own.sum(0) + resnet,
                "paired": np.sign(own + resnet).sum(0),
            }[rule]
            yield np.where(margin == 0, 0.5, (margin > 0) == truth).sum()

    for each in of_groups.groups(results.offline, results.curves, rules).itertuples():
        assert each.accuracy == pytest.approx(np.mean(list(accuracies(each.rule, each.size))) / 60)
    tested = of_groups.comparisons(results).dropna(subset="wilcoxon_p")
    assert len(tested) > 25
    for each in tested.itertuples():
        pair = (list(accuracies(rule, each.size)) for rule in (each.first, each.second))
        assert each.wilcoxon_p == pytest.approx(stats.wilcoxon(*pair, method="asymptotic").pvalue)


def test_wilcoxon_gives_the_published_p_for_ten_pairs_with_a_rank_sum_of_23():
    ranks = np.arange(1.0, 11) * np.where(np.isin(np.arange(1, 11), (4, 9, 10)), -1, 1)
    assert wilcoxon(ranks, np.zeros(10)) == pytest.approx((23, 0.646), abs=5e-4)
    assert np.isnan(wilcoxon(np.ones(5), np.zeros(5))).all()


def test_a_group_is_scored_on_what_all_its_members_saw():
    shown = np.array([[1, 1, 1, 0], [0, 1, 1, 1], [1, 0, 0, 0]], bool)
    signs = shown * np.array([[1, 1, 1, 1], [1, 1, -1, -1], [-1, 1, 1, 1]])
    curves = curves_of(answers_of(signs, np.ones(4), shown=shown))
    assert list(curves.sizes) == [1, 2] and (curves.sizes[2].groups, curves.sizes[2].scenes) == (
        2,
        3,
    )
    assert curves.accuracy("majority", 2).value == pytest.approx((1 + 0.5 + 0.5) / 3)
    assert curves.accuracy("majority", 1).value == pytest.approx(4 / 7)


def test_groups_are_formed_only_of_people_who_share_trials(rng):
    signs, truth, _ = crowd(rng, 8, 80)
    shown = np.arange(8)[:, None] // 2 == np.arange(80) // 20
    curves = curves_of(answers_of(signs, truth, shown=shown))
    assert list(curves.sizes) == [1, 2] and curves.sizes[2].groups == curves.teams == 4
    own = ((signs > 0) == truth)[shown].reshape(4, 40).mean(axis=1)
    lead = curves.accuracy("majority", 2).tested(4)
    assert (lead.low, lead.high) == pytest.approx(stats.ttest_1samp(own, 0).confidence_interval())


def test_many_groups_in_single_precision_score_as_in_double(rng, monkeypatch):
    signs, truth, _ = crowd(rng, 13)
    answers = answers_of(
        signs, truth, ("majority", "bayes"), rt_ms=rng.uniform(400, 900, signs.shape)
    )

    def accuracies():
        curves = curves_of(answers, sizes=[6], repeats=2)
        return [curves.accuracy(rule, 6).value for rule in answers.rules]

    quick = accuracies()
    monkeypatch.setattr(groups, "_IN_SINGLE_PRECISION", ())
    assert quick == pytest.approx(accuracies(), abs=2e-5)


def test_an_interval_over_moments_is_student_s_of_their_means(rng):
    moments = np.repeat(np.arange(96), 3)
    right = (rng.random(96)[moments] + 0.2 * rng.random(288) < 0.8).astype(float)
    found, means = estimate(right, np.ones(288), moments), right.reshape(96, 3).mean(axis=1)
    expected = stats.ttest_1samp(means, 0).confidence_interval()
    assert (found.tested().low, found.tested().high) == pytest.approx(expected)
    alone = estimate(right, np.ones(288), np.arange(288))
    assert np.ptp(found.interval) > 1.4 * np.ptp(alone.interval)
    exact = stats.binomtest(int(right.sum()), 288).proportion_ci()
    assert alone.interval == pytest.approx(exact, abs=0.001)
    cells = Cells(pd.DataFrame({"all": 0, "moment": moments}), ["all"])
    assert np.ravel(shares(cells, right)) == pytest.approx([found.value, *found.interval])


@pytest.mark.parametrize("trials", [5, 20])
def test_a_perfect_score_on_few_moments_is_no_certainty(trials):
    found = estimate(np.ones(trials), np.ones(trials), np.arange(trials))
    assert found.interval == pytest.approx(stats.binomtest(trials, trials).proportion_ci())


def test_where_only_people_differ_the_interval_is_student_s(rng):
    skills = rng.normal(0.7, 0.1, 10)
    right = np.tile(skills[:, None], 40)
    without = np.array([right.sum(axis=0) - right, np.full(right.shape, 9.0)])
    found = estimate(right.sum(axis=0), np.full(40, 10.0), np.arange(40), without).tested()
    expected = stats.ttest_1samp(skills, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)


def test_intervals_cover_the_truth_for_new_people_and_moments(rng):
    found = []
    for seed in range(80):
        signs, truth, moments = crowd(rng, 8, 40, views=3)
        curves = curves_of(answers_of(signs, truth, moments=moments), seed, [5])
        found.append(
            (curves.accuracy("majority", 5).value, *curves.accuracy("majority", 5).interval)
        )
    values, lows, highs = np.array(found).T
    assert np.mean((lows < values.mean()) & (values.mean() < highs)) >= 0.9
    assert np.mean(highs - lows) < 1.4 * 3.92 * values.std()


def test_moments_come_from_a_column_or_the_authors_names_or_stand_alone():
    names = ["images/bg1_213L_T.jpg", "images/bg1_0213C_T.jpg", "images/bg2_213C.jpg", "cat.jpg"]
    found, sources = find_moments([(name, name, {}) for name in names])
    assert found.tolist() == [0, 0, 1, 2] and sources == ("video",)
    stated, _ = find_moments([(n, n, {"Moment": m}) for n, m in zip(names, "abba", strict=True)])
    assert stated.tolist() == [0, 1, 1, 0]
    assert find_moments([("a", "a", {}), ("b", "b", {})])[1] == ()


def test_neighbouring_frames_of_a_video_are_one_moment():
    names = ["bg1_241C_T", "bg1_268L_T", "bg1_338C", "bg2_241C"]
    assert find_moments([(n, f"{n}.jpg", {}) for n in names])[0].tolist() == [0, 0, 1, 2]
    frames = [{"source_file": "a.mp4", "source_frame": frame} for frame in ("3", "40", "70")]
    found, _ = find_moments([(str(n), "x.jpg", columns) for n, columns in enumerate(frames)])
    assert found.tolist() == [0, 0, 1]


def test_d_prime_and_bias_follow_the_log_linear_rule():
    truth, signs = np.arange(52) < 20, np.repeat([1, -1, 1, -1, 0], [15, 5, 0, 30, 2])
    hits, false_alarms = stats.norm.ppf([15.5 / 21, 0.5 / 31])
    found = detection(Cells(answers_of(signs[None], truth).rows, ["member"]), "vote")
    assert np.ravel(found) == pytest.approx((hits - false_alarms, -(hits + false_alarms) / 2))


def test_hamming_distances_are_scipy_s(rng):
    signs = crowd(rng, 5)[0]
    np.testing.assert_allclose(distances(signs), distance.cdist(signs, signs, "hamming"))
    assert distances(np.array([[1.0, 1, 0, 1], [1, -1, 1, 0]]))[0, 1] == 0.5


def test_confidence_by_correctness_has_scipy_s_tests(rng):
    right = rng.random(200) < 0.7
    values = np.where(right, rng.beta(5, 1, 200), rng.beta(2, 1, 200))
    answers = answers_of(np.ones((1, 200)), right, confidence=values, rating=1.0)
    decoder, rating = of_confidence.by_correctness(answers)[0].itertuples()
    assert decoder.kruskal_p == pytest.approx(stats.kruskal(values[right], values[~right]).pvalue)
    assert decoder.levene_p == pytest.approx(stats.levene(values[right], values[~right]).pvalue)
    assert np.isnan(rating.kruskal_p)


def test_calibration_is_scikit_learn_s_with_exact_intervals(rng):
    stated = rng.random(400)
    came_true = rng.random(400) < stated**2
    claim = of_confidence.Claim("", "", pd.DataFrame({"stated": stated, "came_true": came_true}))
    scores, curve = of_confidence.calibration([claim])
    expected = calibration_curve(came_true, stated, n_bins=10, strategy="quantile")
    np.testing.assert_allclose(curve[["observed", "stated"]].T, expected)
    assert scores["brier"][0] == pytest.approx(brier_score_loss(came_true, stated))
    assert scores["calibration_error"][0] == pytest.approx(np.abs(np.subtract(*expected)).mean())
    seventh = curve.iloc[6]
    exact = stats.binomtest(round(40 * seventh["observed"]), 40).proportion_ci()
    assert list(seventh[["observed_low", "observed_high"]]) == pytest.approx(exact, abs=0.01)


def test_the_auc_of_one_stratum_and_its_test_are_mann_and_whitney_s(rng):
    right = rng.random(120) < 0.7
    scores = rng.normal(size=120) + 0.3 * right
    (found,), (sd,) = stratified_auc(scores, right, np.ones(120, bool))
    expected = stats.mannwhitneyu(scores[right], scores[~right], use_continuity=False).pvalue
    assert found == pytest.approx(roc_auc_score(right, scores))
    assert 2 * stats.norm.sf(abs(found - 0.5) / sd) == pytest.approx(expected)
    tied = stratified_auc(scores.round(), right, np.ones(120, bool))[0]
    assert tied == pytest.approx(roc_auc_score(right, scores.round()))


def test_scores_from_folds_are_significant_by_chance_only_as_often_as_stated(rng):
    other_fold, parts = np.arange(64)[:, None] // 8 != np.arange(64) // 8, []
    for person in range(150):
        noise, right = rng.normal(size=(64, 30)), rng.permutation(np.arange(64) % 2 == 0)
        scores = (other_fold * (noise @ noise.T)) @ (right - 0.5)
        rows = answers_of(np.ones((1, 64)), right, confidence=0.5, eeg_evidence=scores).rows
        parts.append(rows.assign(member=str(person)))
    found = decoder_scores(pd.concat(parts), folded=True)[:-1]
    assert 0.8 < np.std((found["eeg_within"] - 0.5) / found["eeg_sd"]) < 1.15


def test_eeg_that_only_shows_the_button_is_found_out(rng):
    truth = np.arange(400) % 4 == 0
    signs = np.where((rng.random((2, 400)) < 0.75) == truth, 1.0, -1.0)
    right = signs == np.where(truth, 1, -1)
    evidence = np.array([-signs[0], right[1]]) + 0.5 * rng.normal(size=signs.shape)
    answers = answers_of(signs, truth, confidence=stats.norm.cdf(evidence), eeg_evidence=evidence)
    finger, mind, mean = decoder_scores(answers.people, folded=False).itertuples()
    assert finger.confidence > 0.68 and abs(finger.eeg_within - 0.5) < 0.08 and finger.eeg_p > 0.05
    assert finger.button_only == pytest.approx(roc_auc_score(right[0], -signs[0]))
    assert mind.eeg_within > 0.85 and mind.eeg_p < 0.001
    present = signs[1] > 0
    expected = roc_auc_score(right[1, present], evidence[1, present])
    assert mind.eeg_when_present == pytest.approx(expected)
    assert mean.eeg_within == pytest.approx((finger.eeg_within + mind.eeg_within) / 2)


def test_only_a_source_that_says_something_adds_anything(rng):
    signs, truth, _ = crowd(rng, 3, 200)
    ratings = (signs == np.where(truth, 1, -1)) + 0.5 * rng.normal(size=signs.shape)
    answers = answers_of(signs, truth, rating=ratings, rt_ms=rng.uniform(400, 900, signs.shape))
    time, rating = of_groups.sources(Results(answers)).query("size == 2").itertuples()
    assert (time.source, rating.source) == ("response time", "rating")
    assert min(rating.gain_over_all_else, rating.gain_over_votes) > 0.08
    assert abs(time.gain_over_all_else) < 0.01


def test_the_screen_names_what_it_catches_and_the_rest_is_scored(rng):
    truth = np.arange(20) < 10
    signs, rt_ms = np.tile(np.where(truth, 1.0, -1.0), (4, 1)), rng.uniform(600, 900, (4, 20))
    signs[0, :2], rt_ms[0, :2] = -1, (150, 9000)
    signs[2] *= -1
    signs[3, :5] = 0
    why = reasons(answers := answers_of(signs, truth, rt_ms=rt_ms), SCREEN)
    assert list(why[:3]) == ["fastest_ms", "slowest_sds", ""]
    assert list(why[40::20]) == ["at_chance", "most_missing_share"] and (why == "").sum() == 38
    assert curves_of(answers.only(why == "")).accuracy("majority", 1).value == 1


def test_averages_count_each_person_once_and_match_sites_by_name():
    def sitting(member, values, counts):
        sums = {"wrong": np.multiply([*values.values()], counts[0]), "right": 0.0}
        rows = {"member": member, "site": list(values), "time_ms": 0.0} | sums
        return pd.DataFrame(rows | {"wrong_n": counts[0], "right_n": counts[1]})

    sittings = [
        sitting("a", {"Cz": 1, "Pz": 10}, (4, 4)),
        sitting("a", {"Cz": 5}, (12, 12)),
        sitting("b", {"Pz": 7}, (5, 50)),
        sitting("c", {"Pz": 99}, (1, 50)),
    ]
    found = grand_averages(pd.concat(sittings))[["site", "wrong_uv", "people"]]
    assert found.values.tolist() == [["Cz", 4, 1], ["Pz", 8.5, 2]]


def test_a_scalp_map_has_the_nose_up_and_the_left_on_the_left():
    expected = [[0, 0], [0, 1], [0, -1], [-1, 0], [1, 0]]
    np.testing.assert_allclose(flattened(("Cz", "Fpz", "Oz", "T7", "T8")), expected, atol=0.15)
