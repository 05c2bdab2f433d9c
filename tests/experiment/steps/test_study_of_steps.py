"""The table of answers, from a session with every kind of step."""

import math
from dataclasses import replace

import pytest

from cyborg.analysis.contrasts.compare import contrasts
from cyborg.analysis.measures.outcomes import per
from cyborg.analysis.table.of_sessions import of_sessions
from cyborg.analysis.table.sessions import Session
from cyborg.analysis.tables.of_designs import following
from cyborg.record.state.scores import scoreboard
from cyborg.storage.recorded import RecordedSession


@pytest.fixture(scope="module")
def session(advised):
    return Session("s", advised, RecordedSession(advised, checked=False))


def test_its_accuracies_are_the_scoreboard_s(advised, session):
    scores = scoreboard(session.closed, advised.members, ["aid"])
    people = {advised.members[seat].participant: each for seat, each in scores.people.items()}
    expected = {
        name: each.accuracy for name, each in (people | scores.machines | scores.rules).items()
    }
    assert dict(per(of_sessions([session]).rows, "accuracy", ["member"])) == pytest.approx(expected)


def test_people_who_always_give_way_are_found_to(session):
    found = following(of_sessions([session]))
    assert set(found["stage"]) == {1, 2} and set(found["followed"]) == {1}
    assert list(found["times"]) == list(found["trials"])


def test_the_same_people_twice_are_still_one_group_and_give_no_p(session):
    answers = of_sessions([replace(session, name=name) for name in "abc"])
    found = [each.difference for each in contrasts(answers)]
    assert answers.unit == "group" and all(each.n <= 1 and math.isnan(each.p) for each in found)


def test_a_rating_from_before_the_advice_counts_whether_or_not_its_person_switched(session):
    people = of_sessions([session]).people.query("condition == 'between'")
    assert people["switched"].any() and people["last_rating"].notna().all()


def test_the_page_calls_a_table_of_votes_no_resnet(advised):
    page = (advised.path / "report.html").read_text(encoding="utf-8")
    assert "bci+machine" in page and "resnet" not in page.lower()
