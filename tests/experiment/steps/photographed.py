"""Shows a session's pickled screens in a real window, and saves what the X screen then holds."""

import os
import pickle
import sys
import time
from pathlib import Path

from PIL import ImageGrab

from cyborg.runtime.desktop import open_window
from cyborg.stimuli.images import read_rgb
from cyborg.storage.folder import SessionFolder

if __name__ == "__main__":
    folder, out = SessionFolder.open(Path(sys.argv[1])), Path(sys.argv[2])
    seat, images = folder.rig.seats[0], folder.images
    window = open_window(folder.protocol, seat, lambda key: read_rgb(images[key]), time.time, 0)
    window.load(folder.schedule.items[1].target, list(images))
    for name, screen in pickle.loads((out / "screens").read_bytes()).items():
        for _ in range(2):
            window.show(screen, 0)
        ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).save(out / f"{name}.png")
