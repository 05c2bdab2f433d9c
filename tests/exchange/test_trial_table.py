"""`import`'s table of trials, as task programs write it."""

import pandas as pd
import pytest

from cyborg.exchange.importing.trial_table import apply_table
from cyborg.exchange.importing.trials import MarkedAnswer, MarkedTrial
from cyborg.util.errors import InputError

TRUTH = [True, False, False, True, False, True, True, False]
RIGHT = [True, True, False, True, True, False, True, True]
VOTE = [truth == right for truth, right in zip(TRUTH, RIGHT, strict=True)]
IMAGES = [f"{n}.png" for n in range(8)]


@pytest.fixture
def applied(tmp_path):
    def applied(frame, truth=TRUTH, right=RIGHT, scale=()):
        trials = [
            MarkedTrial(n, n + 1, None, False, truth[n], answers=[MarkedAnswer(n, right=right[n])])
            for n in range(8)
        ]
        frame.to_csv(tmp_path / "log.csv", encoding="utf-8-sig")
        apply_table(tmp_path / "log.csv", trials, scale)
        return trials

    return applied


def test_pages_breaks_and_unmarked_practice_are_no_trials(applied):
    log = pd.DataFrame(
        {"image": IMAGES, "block": "A", "correct": "left", "key.corr": RIGHT, "key.rt": 0.5}
    )
    page = pd.DataFrame({"block": ["A"], "page.rt": 3.0})
    practice = log[:2].assign(**{"practice.thisN": [0, 1]})
    trials = applied(pd.concat([page, practice, log[:4], page, log[4:], page]), right=[None] * 8)
    assert [(t.name, t.answers[0].right) for t in trials] == list(zip(IMAGES, RIGHT, strict=True))
    with pytest.raises(InputError, match=r"key.corr is .* unlike the markers.*likewise"):
        applied(log, right=[not right for right in RIGHT])
    with pytest.raises(InputError, match="7 rows of trials, but the recording has 8"):
        applied(pd.concat([log[1:], page, page]))


def test_the_markers_show_what_other_codes_mean(applied):
    votes = pd.DataFrame({"vote": ["f" if vote else "j" for vote in VOTE]})
    assert [trial.answers[0].vote for trial in applied(votes)] == VOTE
    truths = pd.DataFrame({"present": [2 - truth for truth in TRUTH]})
    assert [trial.truth for trial in applied(truths, truth=[None, *TRUTH[1:]])] == TRUTH
    with pytest.raises(InputError, match=r"^[^\n]*coded '1' and '2'[^\n]*$"):
        applied(truths, truth=[None] * 8)


def test_a_stand_in_is_no_rating(applied):
    trials = applied(pd.DataFrame({"rating": [1, 2, 3, 4, -999, 2, 99, 1]}))
    assert [trial.answers[0].rating for trial in trials] == [1, 2, 3, 4, None, 2, None, 1]


def test_the_map_s_scale_says_whether_9_is_a_rating(applied):
    ratings = pd.DataFrame({"rating": [1, 2, 3, 4, 5, 9, 2, 1]})
    assert applied(ratings, scale=(1, 9))[5].answers[0].rating == 9
    assert applied(ratings, scale=(1, 5))[5].answers[0].rating is None


def test_no_name_or_date_comes_from_a_log_s_dialog_box(applied):
    dialog = {"participant": "Ann Lee", "Alter": 23, "date": "2020-01-01_10h00"}
    log = pd.DataFrame({"image": IMAGES, "noise": range(8), "key.rt": 0.5, **dialog})
    assert applied(log)[3].extra == {"noise": "3"}
    own = applied(log.drop(columns=["key.rt", "Alter"]).assign(arm="A"))
    assert own[3].extra == {"noise": "3", "arm": "A"}
