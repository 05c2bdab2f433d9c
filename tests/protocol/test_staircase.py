"""The staircase, on simulated people."""

from statistics import mean

import pytest

from cyborg.protocol.schedule import Item, by_level
from cyborg.protocol.simulation import Simulation
from cyborg.protocol.staircase import Staircase
from cyborg.simulation.people import SimulatedPerson

ABSENT, PRESENT = by_level(
    Item(
        image="",
        scene=f"{item}-{level}",
        target="",
        present=bool(item),
        extra={"Item": str(item), "Level": str(level)},
    )
    for item in (0, 1)
    for level in range(12, 0, -1)
)


@pytest.mark.parametrize("target", [0.71, 0.8])
def test_from_trial_40_it_holds_people_of_very_different_skill(target):
    staircase, heights = Staircase(accuracy=target), []
    for skill in (0.6, 0.75, 0.95):
        rates = {"sensitivity": skill, "specificity": skill}
        settings = Simulation(**rates, sensitivity_sd=0, specificity_sd=0)
        held, ends = [], []
        for seed in range(10):
            person, right = SimulatedPerson(settings, seed, "a"), []
            for trial in range(200):
                item = (ABSENT, PRESENT)[trial % 2].at(staircase.height(right))
                right.append(person.answer(trial, item, None, 300).present == item.present)
            held += right[39:]
            ends.append(item.height)
        assert mean(held) == pytest.approx(target, abs=0.03)
        heights.append(mean(ends))
    assert heights == sorted(heights, reverse=True) and heights[0] - heights[-1] > 0.2


def test_it_begins_at_the_easiest_level_and_stays_within_the_set():
    heights = [Staircase().height(answers) for answers in ([], [False] * 9, [True] * 99)]
    assert [PRESENT.at(height).scene for height in heights] == ["1-12", "1-12", "1-1"]
