"""Second answers and advice in the tables."""

import pandas as pd
import pytest

from cyborg import open_session
from cyborg.room.supervisor.run import run_session
from cyborg.runtime.operator import Operator
from cyborg.storage.advice_rows import advice_rows
from cyborg.storage.recorded import RecordedSession
from cyborg.storage.rows import decision_rows, trial_rows
from cyborg.study.new_session import virtual_session
from tests.support import write_protocol, write_yaml


@pytest.fixture(scope="module")
def tables(advised):
    names = ("trials", "decisions", "advice")
    return [
        pd.read_csv(advised.path / f"{name}.tsv", sep="\t", dtype={"block": str}) for name in names
    ]


def test_people_who_always_follow_switch_just_when_most_advice_differs(tables):
    trials, _, advice = tables
    others = advice.query("source != 'own'")
    lean = (2 * others["advice"] - 1).groupby([others["trial"], others["member"]]).sum()
    people = trials.join(lean.rename("lean"), on=["trial", "member"]).query("kind == 'person'")
    again = people.query("condition == 'between' and status_2 == 'answered'")
    outvoted = again["lean"] * (2 * again["vote"] - 1) < 0
    assert set(outvoted) == {True, False}
    assert (again["switched"] == outvoted).all()
    assert (again["correct_2"] == (again["vote_2"] == again["truth"])).all()
    assert again[["rating", "rating_2", "rt_ms_2", "rating_moved"]].notna().all(axis=None)
    assert advice.query("stage == 1")["follows"].tolist() == [1] * 24


def test_whoever_was_not_asked_again_has_no_second_answer(tables):
    people = tables[0].query("kind == 'person'")
    assert people.query("condition == 'before'")["status_2"].isna().all()
    assert people.query("status_2 == 'not_asked'")[["vote_2", "switched"]].isna().all(axis=None)
    joint = people.query("condition == 'joint'").groupby("trial")
    assert (joint["vote_2"].count() == joint["vote"].nunique() - 1).all()


def test_advice_holds_the_first_answers_and_each_stage_has_its_decisions(tables):
    trials, decisions, advice = tables
    told = advice.query("source != 'group'").merge(
        trials, left_on=["trial", "adviser"], right_on=["trial", "member"]
    )
    assert len(told) == 8 * 3 * (4 + 1)
    assert (told["advice"] == told["vote"]).all()
    assert told["rating_x"].equals(told["rating_y"])
    assert set(trials.query("kind == 'machine'")["condition"]) == {"between", "before"}
    announced = decisions.query("announced == 1").groupby(["condition", "stage"]).size()
    assert announced.unstack(fill_value=0).values.tolist() == [[8, 0], [8, 8], [8, 8]]


def test_the_api_has_the_same_tables(advised, tables):
    session = open_session(advised.path, verify=False)
    for table, frame in zip(tables[1:], (session.decisions, session.advice), strict=True):
        pd.testing.assert_frame_equal(table, frame, check_dtype=False, atol=1e-6)


def test_the_tables_give_back_the_rate_of_following_and_tell_what_was_missed(tmp_path):
    protocol = write_protocol(
        tmp_path,
        stimuli={"draw": {"scenes_per_block": 20}},
        trial={"steps": ["scene", "answer", {"advice": {"ms": 0}}, "answer"]},
        fusion={"rules": "majority", "response_deadline_ms": 600},
        blocks={"repeats": 12},
        simulation={"follows_advice_share": 0.3, "shared_difficulty": 0},
    )
    rig = write_yaml(tmp_path / "rig.yaml", {"seats": [{"name": n, "eeg": "none"} for n in "ab"]})
    folder = virtual_session(protocol, rig, None, 2, tmp_path / "s", 0, None)
    run_session(folder, Operator())
    session = open_session(folder.path, verify=False)
    assert session.advice["follows"].count() > 70
    assert session.advice["follows"].mean() == pytest.approx(0.3, abs=0.1)
    assert set(session.trials["status_2"]) == {"answered", "no_response"}
    whole = session.trials[["vote", "vote_2"]].notna().all(axis=1)
    assert session.trials["switched"].notna().equals(whole)


def test_the_tables_name_the_picture_that_a_trial_showed_and_not_the_planned_one(advised):
    record, items = RecordedSession(advised, checked=False), advised.schedule.items
    start = record.trials[1].start
    record.trials[1].start = start.model_copy(update={"scene": items[2].scene})
    rows = [*trial_rows(advised, record, record.closed()), *decision_rows(advised, record)]
    rows += advice_rows(advised, record)
    assert {row["image"] for row in rows if row["trial"] == 1} == {items[2].image}
    assert items[1].image != items[2].image
