from types import SimpleNamespace

import numpy as np
import pytest

from cyborg.aggregation.bayes import Crowd
from cyborg.aggregation.evaluator import RuleEvaluator
from cyborg.aggregation.rules import announced_rule, available_rules
from cyborg.record.state.trial import Counted
from tests.support import protocol_with

WORKED = {"a": (True, 0.95, 10), "b": (False, 0.3, 90), "c": (False, 0.5, 40)}


def decide(rule, people, machines=((True, 0.4),), trial=1, **sections):
    """People are (vote, confidence, rating) by seat; machines are (vote, weight)."""
    names = [f"m{n}" for n in range(len(machines))]
    said = {
        seat: SimpleNamespace(present=v, weight=w, percent=r, rt_ms=None, eeg_evidence=None)
        for seat, (v, w, r) in people.items()
    }
    votes = [SimpleNamespace(present=v, weight=w, p_present=None) for v, w in machines]
    counted = Counted(said, said, said, dict(zip(names, votes, strict=True)))
    protocol = protocol_with(machines=[{"name": name} for name in names], **sections)
    return (
        RuleEvaluator(protocol, list(said), Crowd(0.25))
        .ruling([rule], rule, trial, counted)
        .outcomes[rule]
    )


@pytest.mark.parametrize(
    ("rule", "margin"),
    [
        ("majority", -1),
        ("bci", 0.15),
        ("majority_resnet", 0),
        ("bci_resnet", 0.55),
        ("paired", 1),  # the machine outweighs b, and not c
        ("reported", -1.2),
    ],
)
def test_a_worked_example(rule, margin):
    outcome = decide(rule, WORKED)
    assert outcome.margin == pytest.approx(margin)
    assert not margin or outcome.present == (margin > 0)


def test_a_tie_is_a_fair_coin_that_falls_the_same_way_again():
    tie = {"a": (True, 1, 10), "b": (True, 1, 20), "c": (False, 1, 30)}

    def tosses(seed):
        return [decide("reported", tie, trial=n, seed=seed).present for n in range(400)]

    assert 170 < sum(tosses(0)) < 230
    assert tosses(0) == tosses(0) != tosses(1)


def test_the_announced_rule_says_what_each_vote_weighed():
    weights = {"a": 0.95, "b": -0.3, "c": -0.5, "m0": 0.4}
    assert decide("bci_resnet", WORKED).weights == pytest.approx(weights)


def test_each_of_several_machines_counts():
    machines = ((True, 0.4), (True, 0.3))
    assert decide("majority_resnet", WORKED, machines).margin == 1
    assert decide("bci_resnet", WORKED, machines).margin == pytest.approx(0.85)
    assert decide("paired", WORKED, machines).margin == 3


def test_bayes_starts_from_the_prior_odds_and_a_miss_can_cost_more():
    alone = {"a": (True, 0.5, 50)}
    outcome = decide("bayes", alone, ())
    assert outcome.p_present == pytest.approx(0.25 * 0.7 / (0.25 * 0.7 + 0.75 * 0.3))
    wary = decide("bayes", alone, (), fusion={"miss_cost": 3})
    assert (outcome.present, wary.present) == (False, True)
    assert np.isclose(wary.p_present, outcome.p_present)


def test_a_rule_whose_input_is_lacking_is_unavailable():
    pilot = protocol_with(machines="none", rating={"window_ms": 0})
    assert available_rules(pilot, has_eeg=False) == ["majority", "bayes"]
    published = protocol_with(fusion={"rules": ["majority", "majority_resnet", "bci_resnet"]})
    assert announced_rule(protocol_with(), has_eeg=True) == "bayes"
    assert announced_rule(published, has_eeg=True) == "bci_resnet"
    assert announced_rule(published, has_eeg=False) == "majority_resnet"
    assert announced_rule(protocol_with(fusion={"announce": "bci"}), has_eeg=False) is None
