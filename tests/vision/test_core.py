import math

from cyborg.protocol.engines import Machine
from cyborg.record.messages.conductor import Closed, Page, Start
from cyborg.record.messages.labels import LabelQueue
from cyborg.record.messages.room import Alarm
from cyborg.record.messages.seat import Shown
from cyborg.vision.engine import Match
from cyborg.vision.machines import Recogniser
from cyborg.vision.vision_role import Vision


class Ruler:
    """Each scene's 'pixels' are its distance."""

    def __init__(self):
        self.remembered = []

    def match(self, pixels, target, remember):
        self.remembered += [pixels] * remember
        return Match(float(pixels), 1)


def watching(engine, **settings):
    return Vision(
        [Recogniser(Machine(engine="paper", **settings), engine)], LabelQueue("trial"), str
    )


def watch(vision, trial, scene, present):
    vision.handle(Page(step=0, page="preview", target="t", scenes=(scene,)), 0)
    vision.handle(Start(step=0, trial=trial, block="1", scene=scene, target="t", at=0), 0)
    assert vision.wake_at() == math.inf  # not before the scene is on a screen
    vision.handle(Shown(seat="a", trial=trial, time=1), 1)
    (said,) = vision.tick(1)
    vision.handle(Shown(seat="b", trial=trial, time=1), 1)
    assert vision.wake_at() == math.inf
    vision.handle(Closed(trial=trial, present=present), 2)
    return said


def test_the_threshold_is_learnt_from_closed_trials_and_never_from_practice():
    vision = watching(ruler := Ruler(), fewest_of_each=1)
    scenes = {-2: ("0.1", True), -1: ("0.2", False), 1: ("0.3", True), 2: ("0.4", False)}
    votes = [watch(vision, n, *scene) for n, scene in (scenes | {3: ("0.4", False)}).items()]
    assert [vote.threshold for vote in votes] == [0.526] * 4 + [0.3]
    assert [vote.present for vote in votes[-2:]] == [True, False]
    assert ruler.remembered == ["0.3", "0.4", "0.4"]


def test_a_failure_costs_one_vote():
    vision = watching(Ruler())
    assert isinstance(watch(vision, 1, "broken", True), Alarm)
    assert watch(vision, 2, "0.1", True).present
