from cyborg.aggregation.missed_votes import MissedVotes
from cyborg.record.messages.results import Inputs
from cyborg.record.state.trial import TrialState


def test_a_member_who_keeps_missing_trials_is_named_until_they_vote():
    watch = MissedVotes(["a", "b"], ["net"])

    def decide(votes, machines=()):
        inputs = Inputs(votes=votes, confidences=(), ratings=(), machines=machines)
        return [(a.seat or a.text[:4], a.over) for a in watch.review(TrialState(), inputs)]

    assert [decide(("a",)) for _ in range(4)] == [[], [], [("b", False), ("net:", False)], []]
    assert decide(("a", "b")) == [("b", True)]
