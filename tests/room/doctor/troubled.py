"""A probe that goes wrong in the way that TROUBLE names, after it has found something."""

import os
import signal
import time

from cyborg.room.doctor.findings import Figures, Finding


def probe(visit):
    yield Figures(values={"before": 1})
    yield Finding(name="before", level="ok", text="So far, so good.")
    match os.environ["TROUBLE"]:
        case "hang":
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            time.sleep(600)
        case "crash":
            os.write(2, f"the driver in {visit.folder} gave up\n".encode())
            os._exit(3)
        case "raise":
            (visit.folder / "missing.dat").read_bytes()
