import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyborg.aggregation.rules import RULES, Ballot, Vote, announced_rule, available_rules, decide
from tests.support import protocol_with

WORKED = Ballot(
    (Vote("a", True, 0.95, 0.1), Vote("b", False, 0.3, 0.9), Vote("c", False, 0.5, 0.4)),
    Vote("machine", True, 0.4),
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
    outcome = decide(rule, WORKED, seed=0, trial=1)
    assert outcome.margin == pytest.approx(margin)
    assert not margin or outcome.present == (margin > 0)


def test_a_tie_is_a_fair_coin_that_falls_the_same_way_again():
    tie = Ballot((Vote("a", True, 1, 0.1), Vote("b", True, 1, 0.2), Vote("c", False, 1, 0.3)), None)

    def tosses(seed):
        return [decide("reported", tie, seed, trial).present for trial in range(400)]

    assert 170 < sum(tosses(0)) < 230
    assert tosses(0) == tosses(0) != tosses(1)


votes = st.builds(Vote, st.text(max_size=3), st.booleans(), st.floats(0, 1), st.floats(0, 1))


@given(st.lists(votes, max_size=10, unique_by=lambda v: v.member), votes, st.randoms())
def test_the_order_of_members_does_not_matter(people, machine, rng):
    shuffled = rng.sample(people, len(people))
    for rule in RULES:
        one, other = (decide(rule, Ballot(tuple(p), machine), 0, 1) for p in (people, shuffled))
        assert one == other


def test_a_rule_whose_input_is_lacking_is_unavailable():
    pilot = protocol_with(machine="none", rating={"window_ms": 0})
    assert available_rules(pilot, has_eeg=False) == ["majority"]
    assert announced_rule(protocol_with(), has_eeg=True) == "bci_resnet"
    assert announced_rule(protocol_with(), has_eeg=False) == "majority_resnet"
    assert announced_rule(protocol_with(fusion={"announce": "bci"}), has_eeg=False) is None
