"""Each contrast, on worked examples, against scipy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import brier_score_loss, roc_auc_score

from cyborg.analysis.analyse import analyse
from cyborg.analysis.contrasts.compare import contrasts, planned
from cyborg.analysis.contrasts.t_test import difference
from cyborg.analysis.findings import of_conditions
from cyborg.analysis.report.words import Terms
from cyborg.analysis.results import Results
from cyborg.analysis.table.answers import COLUMNS, Answers, units_of
from cyborg.analysis.tables.of_designs import best_member, by_scene, following
from cyborg.analysis.tables.of_members import exclusions
from cyborg.protocol.analysis import Analysis, Primary
from cyborg.util.errors import InputError


def table(groups=5, people=2, trials=80, seed=0):
    """People, and a rule that copies the first of them. Trials take turns between a and b."""
    rng = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product([range(groups), range(people), range(trials)])
    rows = index.to_frame(index=False, name=["group", "seat", "trial"])
    count, truth = len(rows), 1.0 * (rows["trial"] % 8 < 4)
    vote = truth.where(rng.random(count) < 0.7, 1 - truth)
    last = truth.where(rng.random(count) < 0.2, vote)
    rows = rows.assign(
        session=rows["group"], member=rows["group"].astype(str) + "-" + rows["seat"].astype(str),
        condition=np.where(rows["trial"] % 4 < 2, "a", "b"), of="people", truth=truth, vote=vote,
        kind="person", scene=rows["trial"], stated=rng.random(count),
        last_vote=last, switched=1.0 * (vote != last), rt_ms=rng.lognormal(6.5, 0.3, count),
        rating=rng.random(count), last_rating=rng.random(count), confidence=rng.random(count),
        eeg_evidence=rng.normal(size=count),
    )  # fmt: skip
    rule = rows.query("seat == 0")[
        ["session", "group", "trial", "condition", "truth", "vote", "last_vote"]
    ]
    return pd.concat(
        [rows, rule.assign(of="bayes", member="bayes", kind="rule")], ignore_index=True
    ).reindex(columns=COLUMNS)


def answers_of(rows, paired=True, **more):
    return Answers(rows, rows["group"].unique(), ("a", "b"), paired, **more)


def z_scores(own, vote):
    sides = (own[own["truth"] == side][vote] for side in (1, 0))
    return [stats.norm.ppf((each.sum() + 0.5) / (len(each) + 1)) for each in sides]


def auc_within_votes(own, column):
    parts = [(part["vote"] == part["truth"], part[column]) for _, part in own.groupby("vote")]
    pairs = [right.sum() * (~right).sum() for right, _ in parts]
    return np.average([roc_auc_score(*part) for part in parts], weights=pairs)


BY_HAND = {
    "accuracy": lambda own: np.mean(own["last_vote"] == own["truth"]),
    "first_accuracy": lambda own: np.mean(own["vote"] == own["truth"]),
    "d_prime": lambda own: np.subtract(*z_scores(own, "last_vote")),
    "first_d_prime": lambda own: np.subtract(*z_scores(own, "vote")),
    "bias": lambda own: -np.mean(z_scores(own, "last_vote")),
    "first_bias": lambda own: -np.mean(z_scores(own, "vote")),
    "rating": lambda own: own["last_rating"].mean(),
    "first_rating": lambda own: own["rating"].mean(),
    "rt_ms": lambda own: own["rt_ms"].median(),
    "confidence": lambda own: own["confidence"].mean(),
    "switched": lambda own: np.mean(own["vote"] != own["last_vote"]),
    "missing": lambda own: own["last_vote"].isna().mean(),
    "answered_accuracy": lambda own: np.mean(own["last_vote"] == own["truth"]),
    "gain": lambda own: BY_HAND["accuracy"](own) - BY_HAND["first_accuracy"](own),
    "brier": lambda own: brier_score_loss(own["vote"] == own["truth"], own["stated"]),
    "rating_auc": lambda own: auc_within_votes(own, "rating"),
    "confidence_auc": lambda own: auc_within_votes(own, "confidence"),
    "eeg_auc": lambda own: auc_within_votes(own, "eeg_evidence"),
}


def by_hand(rows, outcome, of, condition):
    own = rows[(rows["of"] == of) & (rows["condition"] == condition)]
    return [
        np.mean([BY_HAND[outcome](member) for _, member in group.groupby("member")])
        for _, group in own.groupby("group")
    ]


@pytest.mark.parametrize(("groups", "paired"), [(4, True), (4, False), (5, False)])
def test_every_contrast_agrees_with_scipy(groups, paired):
    rows = table(groups)
    rows = rows if paired else rows.assign(condition=np.where(rows["group"] < 2, "a", "b"))
    found = [each for each in contrasts(answers_of(rows, paired)) if each.outcome in BY_HAND]
    assert {each.outcome for each in found} == BY_HAND.keys() and len(found) == 18 + 7
    for each in found:
        a, b = (by_hand(rows, each.outcome, each.of, name) for name in "ab")
        test = stats.ttest_rel(a, b) if paired else stats.ttest_ind(a, b, equal_var=groups == 4)
        expected = [np.mean(a) - np.mean(b), *test.confidence_interval(), test.pvalue]
        assert each.row("group")[4:-2] == pytest.approx(expected, nan_ok=True) or not np.ptp(
            [*a, *b]
        )
        assert each.difference.n == groups


@pytest.mark.parametrize(
    ("a", "b", "paired"),
    [([1, 2], [0, 0], True), ([1, 2, 4], [0], False), ([1, 1, 1], [0, 0, 0], True)],
)
def test_too_few_units_or_equal_ones_give_a_difference_but_no_p(a, b, paired):
    found = difference(np.array(a, float), np.array(b, float), paired)
    assert found.value == np.mean(a) and np.isnan([found.p, found.low, found.high]).all()


def test_the_sentence_says_when_there_are_too_few_groups():
    answers = answers_of(table(groups=2))
    said = Terms.of_answers(answers).prose()("findings.answer", next(of_conditions(answers)))
    assert "There is no test: the groups are too few" in said and "p =" not in said


def test_a_dropped_seat_and_an_early_end_do_not_shift_the_difference():
    rows, primary = table(), Primary(contrast=("a", "b"))
    gone = (rows["member"] == "0-1") | (rows["group"] == 4)
    cut = planned(answers_of(rows[~gone | (rows["condition"] == "a")]), primary)
    assert cut.difference == planned(answers_of(rows[~gone]), primary).difference
    assert cut.difference.n == 4


def test_sessions_with_a_person_in_common_are_one_unit():
    sat = [("s1", "ann"), ("s2", "bo"), ("s3", "cy"), ("s4", "bo"), ("s4", "ann")]
    assert list(units_of(*map(pd.Series, zip(*sat, strict=True)))) == ["s1", "s1", "s3", "s1", "s1"]


def test_exclusions_take_the_answer_and_the_decision_that_counted_on_it():
    rows = table(groups=3).assign(rt_ms=500)
    rows.loc[(rows["member"] == "0-1") & (rows["trial"] < 17), ["vote", "last_vote"]] = np.nan
    rows.loc[(rows["member"] == "1-1") & (rows["trial"] < 16), ["vote", "last_vote"]] = np.nan
    rows.loc[(rows["member"] == "2-0") & (rows["trial"] < 3), "rt_ms"] = 199
    plan = Analysis(exclude={"fastest_ms": 200, "most_missing_share": 0.2})
    results = Results(answers_of(rows, plan=plan))
    out = exclusions(results).query("applied == 'always'").set_index("criterion")
    assert dict(out["count"]) == {"most_missing_share": 1, "fastest_ms": 3, "decision": 83}
    assert out["who"]["most_missing_share"] == "0-1"
    kept = results.answers.rows.groupby(["of", "group"]).size()
    assert dict(kept["bayes"]) == {1: 80, 2: 77} and list(kept["people"]) == [80, 160, 157]


def test_among_equals_the_best_member_is_no_better_than_any_but_in_hindsight():
    rows = table(groups=600, people=4, trials=24).assign(condition="")
    (row,) = best_member(answers_of(rows)).to_dict("records")
    assert row["best"] == pytest.approx(0.7, abs=0.02) and row["best_in_hindsight"] > 0.77


def test_a_member_who_is_truly_best_is_found():
    rows = table()
    rows["vote"] = rows["vote"].mask(rows["member"].str.endswith("-1"), rows["truth"])
    found = planned(answers_of(rows), Primary(of="bayes", against="best_member"))
    assert found.means == [
        pytest.approx(np.mean(by_hand(rows.assign(condition="a"), "accuracy", "bayes", "a"))),
        1,
        1,
    ]


def test_following_gives_back_the_rate_at_either_stage():
    rows, rng = table(groups=8, trials=800).query("of == 'people'"), np.random.default_rng(1)
    advice = rows["truth"].where(rng.random(len(rows)) < 0.8, 1 - rows["truth"])
    after = advice.where(rng.random(len(rows)) < 0.4, rows["vote"])
    for made in (
        rows.assign(advice=advice, vote=after),
        rows.assign(advice_2=advice, last_vote=after),
    ):
        found = following(answers_of(made.assign(condition=""))).to_dict("records")
        assert [row["advice"] for row in found] == ["right", "wrong", "either"]
        assert found[-1]["followed"] == pytest.approx(0.4, abs=0.025)


def test_accuracy_is_given_for_each_level_of_a_column_that_has_few():
    rows = table()
    rows["last_vote"] = rows["truth"].where(rows["trial"] % 2 == 0, 1 - rows["truth"])
    cells = {
        "contrast": (rows["trial"] % 2).map({0: "10", 1: "2,5"}),
        "frame": rows["trial"].map(str),
    }
    answers = answers_of(rows, further=pd.DataFrame(cells))
    found = set(by_scene(answers, [])[["column", "level", "accuracy"]].itertuples(index=False))
    assert found == {("contrast", 2.5, 0), ("contrast", 10, 1)}
    assert by_scene(answers, ["frame"])["level"].nunique() == 2 + 6


@pytest.mark.parametrize("unit", ["participant", "group"])
def test_a_vote_table_s_conditions_are_compared_unasked(tmp_path, unit):
    rows = table(groups=3, trials=16).query("of == 'people'")
    rows = rows.assign(last_vote=rows["vote"], participant=rows["member"])
    named = rows.assign(condition=rows["condition"].map({"a": "=a", "b": "none"}))
    columns = ["participant", "trial", "vote", "truth", "condition", unit]
    named[list(dict.fromkeys(columns))].astype({"vote": int, "truth": int}).to_csv(
        tmp_path / "v.csv", index=False
    )
    analyse([tmp_path / "v.csv"], tmp_path / "out")
    found = pd.read_csv(tmp_path / "out/tables/contrasts.csv")
    assert ",".join(found) == "outcome,of,a,b,difference,low,high,p,unit,n"
    assert list(found["outcome"]) == ["accuracy", "d_prime", "bias", "missing", "answered_accuracy"]
    a, b = (by_hand(rows.assign(group=rows[unit]), "accuracy", "people", name) for name in "ab")
    first = found.iloc[0]
    assert (first["a"], first["b"], first["unit"], first["n"]) == ("'=a", "none", unit, len(a))
    assert first["p"] == pytest.approx(stats.ttest_rel(a, b).pvalue, abs=1e-6)


def test_a_trial_in_two_conditions_is_refused_with_its_line(tmp_path):
    (tmp_path / "v.csv").write_text(
        "participant,trial,vote,truth,condition\nA,1,1,1,x\nA,1,1,1,y\nB,1,0,1,x\n"
    )
    with pytest.raises(InputError, match=r"v.csv:3: A has another row .* --own-trials"):
        analyse([tmp_path / "v.csv"], tmp_path / "out")
