"""Withdrawing from, resuming, replaying, learning from and seating a session with advice."""

import shutil

import pytest

from cyborg.aggregation.teammates import RecordedAnswers, Teammates
from cyborg.analysis.results import Results
from cyborg.analysis.table.of_sessions import of_sessions
from cyborg.analysis.table.sessions import Session
from cyborg.analysis.tables.of_designs import best_member, following
from cyborg.record.messages.conductor import Start
from cyborg.room.supervisor.run import reopen, run_session
from cyborg.runtime.operator import Operator
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from cyborg.study import train as training
from cyborg.study.new_session import virtual_session
from cyborg.study.replay.rerun import adopt_settings, compare, create_rerun
from cyborg.study.replay.verify import Verifier
from cyborg.study.withdraw import withdraw
from cyborg.util.errors import InputError
from tests.study.test_withdraw import traces
from tests.support import cyborg, protocol_with, read_tsv, write_yaml


@pytest.fixture
def copy(advised, tmp_path):
    return SessionFolder.open(shutil.copytree(advised.path, tmp_path / "s"))


def faults(path):
    folder = SessionFolder.open(path)
    return Verifier(folder, RecordedSession(folder)).run().faults


def test_a_withdrawn_person_leaves_no_opinion_and_no_answer_for_the_group(copy):
    before = RecordedSession(copy, checked=False).closed()
    spoke = {
        t.number for t in before if t.final.rule == "joint" and "seat1" in t.final.inputs.votes
    }
    advice = read_tsv(copy.path / "advice.tsv")
    assert withdraw(copy.path, "sim01").strangers == []
    assert traces(copy.path, "seat1", "sim01") == []
    assert read_tsv(copy.path / "advice.tsv") == [
        row | {"confidence": ""} if row["source"] == "group" else row
        for row in advice
        if "sim01" not in (row["member"], row["adviser"])
    ]
    decisions = read_tsv(copy.path / "decisions.tsv")
    assert {row["margin"] + row["p_present"] for row in decisions} == {""}
    joint = {int(row["trial"]) for row in decisions if row["rule"] == "joint"}
    assert spoke and joint and not spoke & joint
    assert faults(copy.path) == []
    again = write_yaml(copy.path.with_name("other.yaml"), {"fusion": {"miss_cost": 2}})
    cyborg("replay", copy.path, "--protocol", again, "--out", copy.path.with_name("again"))
    replayed = read_tsv(copy.path.with_name("again") / "decisions.tsv")
    assert {int(row["trial"]) for row in replayed if row["rule"] == "joint"} == joint


def test_after_a_withdrawal_no_decision_is_set_against_those_who_remain(copy):
    withdraw(copy.path, "sim01")
    results = Results(
        of_sessions([Session("s", copy := SessionFolder.open(copy.path), RecordedSession(copy))])
    )
    assert best_member(results.answers).empty and set(following(results.answers)["stage"]) == {1}
    assert not [each.name for each in results.findings if each.against == "best_member"]


def test_a_trial_that_was_cut_off_in_its_advice_is_broken_and_the_rest_follow(advised, tmp_path):
    path = shutil.copytree(advised.path.with_name("cut"), tmp_path / "s")
    record = run_session(reopen(path, headless=True), Operator())
    (broken,) = (number for number, trial in record.trials.items() if trial.broken)
    assert record.complete and len(record.closed()) == 23
    shown = [row for row in read_tsv(path / "advice.tsv") if row["trial"] == str(broken)]
    assert shown and {row["truth"] + row["follows"] for row in shown} == {""}
    assert faults(path) == []


def test_a_replay_with_another_machine_keeps_the_advice_that_people_saw(copy, advised, tmp_path):
    votes = str(advised.path.with_name("aid.csv"))
    named = tuple(
        c.changed(machines="aid") if c.name == "before" else c for c in copy.protocol.conditions
    )
    source = SessionFolder(copy.path, copy.info, copy.protocol.changed(conditions=named), copy.rig)
    before = RecordedSession(source, checked=False)

    def rerun(**settings):
        protocol, inputs, _ = adopt_settings(source, write_yaml(tmp_path / "p.yaml", settings))
        return create_rerun(source, before, None, protocol, inputs, source.schedule, False)

    with pytest.raises(InputError, match=r"epochs would reach up to \d+ ms into the advice"):
        rerun(decoder={"after_response_ms": 900})
    folder = rerun(machines=[{"name": "other", "engine": "table", "votes": votes}])
    found = compare(before, run_session(folder, Operator(), source))
    assert found.compared["second decisions of bayes"] == 16
    assert set(+found.changed) == {"machine votes"}
    machines = [row for row in read_tsv(folder.path / "trials.tsv") if row["kind"] == "machine"]
    assert [(row["member"], row["status"]) for row in machines] == [("other", "listed")] * 16
    advisers = {row["adviser"] for row in read_tsv(folder.path / "advice.tsv")}
    assert "aid" in advisers and "other" not in advisers


def test_records_are_not_learnt_from_first_answers_that_followed_advice(advised, monkeypatch):
    monkeypatch.setattr(training, "recorded_streams", lambda folder: {})
    monkeypatch.setattr(training, "fit_crowd", lambda votes, *_: abs(votes.signs).sum(axis=1))
    prior = training.train([advised], advised.protocol.decoder, lambda: None)
    assert list(prior.crowd) == [16, 16, 16]


def test_recorded_teammates_advise_and_are_never_asked_again(copy, advised, tmp_path):
    protocol, mates = advised.path.with_name("protocol.yaml"), [copy.path / "sub-sim03"]
    folder = virtual_session(protocol, None, None, 1, tmp_path / "new", 0, 256, mates)
    assert run_session(folder, Operator()).complete
    rows = [row for row in read_tsv(folder.path / "trials.tsv") if row["kind"] == "recorded"]
    assert {row["status_2"] for row in rows} == {"", "not_asked"}
    told = [row for row in read_tsv(folder.path / "advice.tsv") if row["source"] == "teammate"]
    said = [(row["vote"], row["rating"]) for row in rows if row["condition"] == "between"]
    assert [(row["advice"], row["rating"]) for row in told] == said


def test_a_teammate_gives_their_answers_to_a_repeated_scene_in_turn():
    yes, no = (
        {"present": p, "rt_ms": 1, "confidence": None, "rating_percent": None} for p in (1, 0)
    )
    answers = RecordedAnswers(session="s", answers={"": {"a": [yes, no], "a+b": no}})
    core = Teammates(protocol_with(), {"mate": answers})
    said = []
    for trial, images in enumerate(({}, {"other": "b"}, {}, {}), start=1):
        core.handle(
            Start(step=trial, trial=trial, block="", scene="a", target="", images=images, at=0), 0
        )
        said += [click.present for click in core.tick(9)]
    assert said == [True, False, False, True]
