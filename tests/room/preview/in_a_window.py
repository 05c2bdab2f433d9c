"""Shows each screen of a preview in a real window, and saves both pictures. It needs a DISPLAY."""

import os
import sys
import time
from pathlib import Path

from PIL import ImageGrab

from cyborg.protocol.loading import load
from cyborg.protocol.rig import Rig
from cyborg.room.preview.view import PlanView
from cyborg.runtime.desktop import open_window
from cyborg.stimuli.images import read_rgb
from cyborg.study.plan import open_plan

if __name__ == "__main__":
    home = Path(sys.argv[1])
    with open_plan(home / "protocol.yaml", load(Rig, home / "rig.yaml")) as plan:
        view = PlanView(plan, (1280, 720))
        window = open_window(
            plan.protocol, view.seat, lambda key: read_rgb(plan.images[key]), time.time, 0
        )
        stills = {still.name: still for name in view.conditions for still in view.stills(name)}
        for number, still in enumerate(stills.values()):
            for _ in range(2):
                window.show(still.frame.screen, 0)
            ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).save(home / f"{number:02}-window.bmp")
            still.picture().save(home / f"{number:02}-preview.bmp")
