import math
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyborg.aggregation.bayes import Crowd
from cyborg.aggregation.fusion import FusionRole
from cyborg.record.messages.conductor import Advice, Closed, Page, Start
from cyborg.record.messages.results import (
    Confidence,
    Decision,
    MachineVote,
    Provisional,
    SecondDecision,
)
from cyborg.record.messages.seat import Rating, Response, SecondResponse, Shown
from tests.support import of_kind, protocol_with

START = Start(step=0, trial=1, block="1", scene="s", target="t", at=0)
MACHINE = MachineVote(
    trial=1,
    present=False,
    weight=0.1,
    p_present=0.2,
    distance=0.6,
    faces=1,
    threshold=0.5,
    learnt_from=0,
)


def person(seat, present, weight):
    """A click at 2 s, a second after the scene; each message with its arrival."""
    return {
        f"{seat} shown": (1.0, Shown(seat=seat, trial=1, time=1)),
        f"{seat} vote": (2.0, Response(seat=seat, trial=1, time=2, present=present, rt_ms=1000)),
        f"{seat} confidence": (
            2.5,
            Confidence(seat=seat, trial=1, status="decoded", weight=weight),
        ),
        f"{seat} rating": (6.0, Rating(seat=seat, trial=1, percent=50)),
    }


TRIAL = {"start": (0.0, START), "machine": (1.5, MACHINE)}
TRIAL |= person("a", True, 0.9) | person("b", False, 0.3)


def run(arrivals, seats=("a", "b")):
    """Return each message of fusion's with its time."""
    fusion, said = (
        FusionRole(protocol_with(fusion={"announce": "bci_resnet"}), seats, seats, Crowd(0.25)),
        [],
    )
    before = 0
    for now, event in [*sorted(arrivals, key=lambda pair: pair[0]), (1e6, None)]:
        if (due := max(before, fusion.wake_at())) < now:
            said += [(due, body) for body in fusion.tick(due)]
        before = now
        said += [(now, body) for body in fusion.handle(event, now)]
    return said


def final(arrivals):
    ((time, decision),) = [pair for pair in run(arrivals) if isinstance(pair[1], Decision)]
    return time, decision


def test_a_click_counts_at_once_and_the_trial_closes_when_all_is_in():
    first = next(p for p in run(TRIAL.values()) if isinstance(p[1], Provisional) and p[0] == 2)
    assert first[1].outcome.margin == pytest.approx(0.72 - 0.1)
    time, decision = final(TRIAL.values())
    assert (time, decision.rule) == (6, "bci_resnet")
    assert decision.outcomes["bci_resnet"].margin == pytest.approx(0.9 - 0.3 - 0.1)


@given(st.permutations(list(TRIAL.values()) * 2))
def test_order_and_repeats_change_nothing(arrivals):
    assert final([(2.0, event) for _, event in arrivals])[1] == final(TRIAL.values())[1]


@pytest.mark.parametrize(
    ("missing", "closes_at", "rule", "margin"),
    [
        ("machine", 6, "bci_resnet", 0.6),
        ("b confidence", 6, "bci", 0.9 - 0.72),
        ("b rating", 6.5, "reported", 0.5 - 0.72),
        ("b vote", 6.5, "majority", 1),
    ],
)
def test_what_is_missing_abstains_or_is_neutral(missing, closes_at, rule, margin):
    time, decision = final([pair for name, pair in TRIAL.items() if name != missing])
    assert time == closes_at
    assert decision.outcomes[rule].margin == pytest.approx(margin)


@pytest.mark.parametrize(("name", "deadline"), [("machine", 3), ("b confidence", 3.5)])
def test_what_is_late_is_not_counted_though_the_trial_is_still_open(name, deadline):
    def arriving(time):
        return final((TRIAL | {name: (time, TRIAL[name][1])}).values())[1]

    assert arriving(deadline - 0.01) == final(TRIAL.values())[1]
    assert arriving(deadline + 0.01) == final([v for n, v in TRIAL.items() if n != name])[1]


def test_a_marker_two_seconds_late_is_still_one_vote():
    late = TRIAL | {"b vote": (4.0, TRIAL["b vote"][1]), "again": (4.1, TRIAL["b vote"][1])}
    assert final(late.values())[1].inputs.votes == ("a", "b")


def test_a_person_alone_is_waited_for_without_limit():
    fusion = FusionRole(protocol_with(), ["a"], [], Crowd(0.25))
    fusion.handle(START, 0)
    assert fusion.wake_at() == math.inf
    assert of_kind(fusion.tick(1e6), Decision) == []


@pytest.mark.parametrize(
    ("when", "known"), [("trial", [0, 0, 1, 2]), ("block", [0, 0, 0, 2]), ("never", [0, 0, 0, 0])]
)
def test_bayes_learns_when_the_protocol_says_and_never_from_practice(when, known):
    protocol = protocol_with(machines="none", rating={"window_ms": 0}, learning={"when": when})
    fusion, said = FusionRole(protocol, ["a"], [], Crowd(0.25)), []
    for trial in (-1, 1, 2, 3):
        if trial == 3:
            fusion.handle(Page(step=0, page="preview"), 0)
        fusion.handle(START.model_copy(update={"trial": trial}), 0)
        said += fusion.handle(Response(seat="a", trial=trial, time=2, present=True, rt_ms=1), 2)
        fusion.handle(Closed(trial=trial, present=True), 2)
    assert [decision.learnt_from for decision in said] == known
    chances = [decision.outcomes["bayes"].p_present for decision in said]
    assert len(set(chances)) == len(set(known)) and chances == sorted(chances)


TWICE = {"steps": ["scene", "answer", "rating", {"advice": {"ms": 1000}}, "answer"]}


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize(("click_at", "votes", "margin"), [(12.9, ("b",), 2), (13.1, (), 0)])
def test_a_second_answer_replaces_the_first_if_it_is_in_time(click_at, votes, margin, restarts):
    def new():
        return FusionRole(protocol_with(trial=TWICE), "ab", "ab", Crowd(0.25))

    fusion, past = new(), []
    for now, event in sorted(TRIAL.values(), key=lambda pair: pair[0]):
        past += [
            SimpleNamespace(body=body, sent=now) for body in (event, *fusion.handle(event, now))
        ]
    assert not past[-1].body.last and of_kind(fusion.tick(6.5), SecondDecision) == []
    if restarts:
        (fusion := new()).recall(past)
        assert fusion.tick(6.5) == [past[-1].body]
    said = [*fusion.handle(Advice(trial=1, stage=2, at=7, opinions=(), asked=("b",)), 7)]
    assert fusion.wake_at() == 7 + 1 + 5 + 0.5
    click = SecondResponse(seat="b", trial=1, time=click_at, present=True, rt_ms=1)
    (decision,) = said + fusion.handle(click, click_at)
    assert (decision.inputs.votes, decision.outcomes["majority"].margin) == (votes, margin)
    assert decision.outcomes["bayes"] == past[-1].body.outcomes["bayes"].model_copy(
        update={"weights": {}}
    )
