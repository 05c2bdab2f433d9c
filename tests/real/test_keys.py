"""`check --rig` asks for each key in a real window, under any layout."""

import os
import subprocess
import time

import pytest

from tests.real.lab import MONITOR, Lab
from tests.support import write_protocol, write_yaml

pytestmark = pytest.mark.usefixtures("x_display")
KEYS = {"present": "f", "absent": "j", "up": "6", "down": "num_2", "continue": "space"}
PLACES = 41, 44, 15, 88, 65  # their X11 keycodes


@pytest.mark.parametrize(
    ("layout", "places", "status", "said"),
    [
        ("ru", PLACES, 0, "Each came as itself: f, j, 6, num_2, space."),
        ("fr", (*PLACES[:3], 116), 2, "The key for num_2 came as down"),
    ],
)
def test_each_key_must_come_as_itself(tmp_path, layout, places, status, said):
    with Lab(tmp_path, hz=60) as lab:
        desk = lab.desk()
        subprocess.run(
            ["setxkbmap", layout], env=os.environ | {"DISPLAY": desk.display}, check=True
        )
        seat = {"name": "a", "monitor": MONITOR, "eeg": "none", "keys": KEYS}
        rig = write_yaml(tmp_path / "rig.yaml", {"seats": [seat]})
        run = lab.cyborg("check", write_protocol(tmp_path), "--rig", rig, "--rehearsal", desk=desk)
        run.says("press each key")
        time.sleep(2)
        desk.do("key", "--delay", 100, *places)
        assert said in run.ends(status)
