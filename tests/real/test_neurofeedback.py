"""The template `neurofeedback` in real mode, on real EEG from an outside sender."""

import re
import time
from dataclasses import replace

import numpy as np
import pytest
import yaml
from PIL import ImageGrab

from cyborg.experiment.drawing.still import StillPainter
from cyborg.experiment.feedback import feedback_screen
from cyborg.experiment.wording import Wording
from cyborg.record.messages.conductor import Page, TrialFeedback
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession
from cyborg.study import templates
from tests.real.lab import LEFT, WHEEL_UP, Lab
from tests.support import in_process, merged, read_tsv, write_yaml

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("x_display")]

SIZE = 960, 540
INTERVALS = {"scene": {"ms": 100, "level": "staircase"}}, {"scene": {"image": "second", "ms": 100}}
BRIEF = {
    "blocks": {"practice_blocks": 0, "end_ms": 0, "shortest_page_ms": 0},
    "trial": {"steps": [*INTERVALS, "answer", "rating", "feedback"]},
    "feedback": {"duration_ms": 700},
    "decoder": {"fewest_trials": 4, "fewest_of_each": 1},
    "look": {"background_percent": 0, "cross_percent": 100, "text_percent": 100},
    "conditions_assigned": "within",
    "analysis": {"primary": None},
}


def value_in(shot, folder):
    """Return the percentage whose screen is most like a screenshot; 0 is that without a model."""
    painter = StillPainter(folder.protocol, folder.rig.seats[0], SIZE, {})

    def distance(percent):
        told = TrialFeedback(duration_ms=0, decoded={"a": percent / 100 or None})
        page = Page(step=0, page="feedback", targets="none", told=told)
        screen = feedback_screen(Wording(folder.protocol, people=1), page, "a", True)
        painted = painter.paint(painter.composer.marks(screen))
        return np.abs(np.asarray(painted, int) - np.asarray(shot, int)).sum()

    return min(range(101), key=distance)


def test_the_recorded_value_is_the_one_on_the_screen_through_an_abort(
    tmp_path, monkeypatch, real_eeg
):
    small = replace(templates.TEMPLATES["neurofeedback"], scored=(2, 6), practice=(1, 2))
    monkeypatch.setitem(templates.TEMPLATES, "neurofeedback", small)
    templates.create_from_template(home := tmp_path / "study", "neurofeedback", None, lambda: None)
    protocol = yaml.safe_load((home / "protocol.yaml").read_text())
    write_yaml(home / "protocol.yaml", merged(protocol, BRIEF))
    with Lab(home, hz=60, visible=True) as lab:
        desk, shots = lab.desk(*SIZE), {}
        monitor = {"width_cm": 40, "distance_cm": 57, "gamma": 2.2}
        seat = {"name": "a", "monitor": monitor, "eeg": lab.amplifier("biosemi", real_eeg)}
        write_yaml(home / "rig.yaml", {"seats": [seat]})
        where = "--rig", "rig.yaml", "--participants", "P1", "--out", "s"
        first = lab.cyborg("run", "protocol.yaml", *where, desk=desk)
        first.start()
        lab.presser(desk, "click", "--delay", 0, WHEEL_UP, "click", "--delay", 0, LEFT)
        first.says("trial 4")
        first.type("q")
        output = first.ends(status=1)
        second = lab.cyborg("resume", "s", desk=desk)
        second.start()
        for _ in range(600):
            if second.process.poll() is None:
                shots[time.monotonic()] = ImageGrab.grab(xdisplay=desk.display)
                time.sleep(0.15)
        output += second.ends()
    assert not re.search(r"\b(sham|real)\b(?! data)", output), output
    folder = SessionFolder.open(home / "s")
    record, compared = RecordedSession(folder), set()
    shots = {at + folder.info.clock_shift_s: shot for at, shot in shots.items()}
    for row in read_tsv(home / "s/trials.tsv"):
        viewed = record.trial(int(row["trial"])).feedback.get("a")
        during = [s for at, s in shots.items() if viewed and 0.2 < at - viewed.time < 0.5]
        if during:
            recorded = round(100 * float(row["confidence_shown"] or 0))
            assert value_in(during[0], folder) == recorded
            compared |= {row["condition"]} if recorded else set()
    assert "sham" in compared and "everything matches" in in_process("replay", home / "s")
