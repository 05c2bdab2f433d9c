"""The preview of each template beside a real window, and beside a session's own screens."""

import os
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import maximum_filter

from cyborg.experiment.screens import Renderer
from cyborg.room.preview.view import PlanView
from cyborg.room.supervisor.run import run_session
from cyborg.runtime.operator import Operator
from cyborg.study import templates
from cyborg.study.new_session import virtual_session
from cyborg.study.plan import open_plan

SLACK_PX = 3  # two painters round a letter's place differently


@pytest.fixture(params=templates.TEMPLATES)
def home(request, tmp_path, monkeypatch):
    usual = templates.TEMPLATES[request.param]
    small = replace(usual, scored=(min(usual.scored[0], 4), 8), practice=(1, 8))
    monkeypatch.setitem(templates.TEMPLATES, request.param, small)
    templates.create_from_template(tmp_path / "study", request.param, None, lambda: None)
    return tmp_path / "study"


def unmatched(one, other):
    """Return the share of one picture's ink that has none near it in the other."""
    ink, near = (np.abs(each - each[0, 0]).max(axis=2) for each in (one, other))
    alone = (ink > 60) & (maximum_filter(near, 2 * SLACK_PX + 1) < 20)
    return alone.sum() / max(1, (ink > 60).sum())


def test_the_same_words_and_pictures_stand_in_the_same_places(home, x_display):
    command = sys.executable, "-m", "tests.room.preview.in_a_window", home
    subprocess.run(command, env=os.environ | {"DISPLAY": x_display}, check=True)
    windows, previews = (
        [np.asarray(Image.open(file), int) for file in sorted(home.glob(f"*-{name}.bmp"))]
        for name in ("window", "preview")
    )
    assert len(windows) == len(previews) > 12
    for window, preview in zip(windows, previews, strict=True):
        assert np.abs(window[0, 0] - preview[0, 0]).max() <= 1
        assert max(unmatched(window, preview), unmatched(preview, window)) < 0.01
        assert np.abs(window - preview).mean() < 2
    assert unmatched(windows[0], np.roll(previews[0], 12, axis=0)) > 0.1


def test_a_session_shows_no_kind_of_screen_that_the_preview_lacks(home, monkeypatch):
    def kind_of(screen):
        return (
            screen.kind,
            re.sub(r"[\d.]+", "#", screen.text),
            len(screen.images),
            bool(screen.tiles),
        )

    shown, protocol = set(), home / "protocol.yaml"
    monkeypatch.setattr(Renderer, "show", lambda _, screen, now: shown.add(kind_of(screen)) or now)
    with open_plan(protocol) as plan:
        view = PlanView(plan, (1920, 1080))
        people = view.people
        stills = [still for name in view.conditions for still in view.stills(name, 0, people)]
    run_session(virtual_session(protocol, None, None, people, home / "s", 0, 128), Operator())
    previewed = {kind_of(still.frame.screen) for still in stills}
    assert shown - previewed <= {("blank", "", 0, False)}
