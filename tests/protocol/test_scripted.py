"""A scripted machine's votes."""

from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cyborg.protocol.schedule import Item
from cyborg.protocol.scheduling import build_schedule
from tests.support import protocol_with


@given(st.integers(4, 50), st.floats(0, 1), st.floats(0.05, 0.95), st.integers(0, 50))
def test_its_accuracy_and_confidence_hold_in_each_condition_as_it_is_run(
    trials, accuracy, confidence, row
):
    own = {"name": "m", "accuracy": accuracy, "mean_confidence": confidence}
    protocol = protocol_with(
        machines=[{"name": "m", "engine": "scripted", "accuracy": 0.9}],
        conditions=[{"name": "usual"}, {"name": "other", "machines": [own]}],
        blocks={"trials": trials},
    )
    items = [Item(image="", scene=str(n), target="", present=n % 4 == 0) for n in range(50)]
    schedule = build_schedule(protocol, dict.fromkeys("1234", items), row)
    for condition, wanted in {"usual": (0.9, 0.9), "other": (accuracy, confidence)}.items():
        votes = [
            (schedule.scripted["m"][number], item.present)
            for number, block, item in schedule.trials()
            if block.condition == condition and not block.practice
        ]
        right = sum(vote.present == truth for vote, truth in votes)
        assert abs(right - wanted[0] * 2 * trials) <= 0.5 + 1e-9
        assert mean(vote.confidence for vote, _ in votes) == pytest.approx(wanted[1], abs=1e-3)
