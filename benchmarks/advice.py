"""How soon advice is on every screen, once it may be shown, in a live session of simulated people.

    python benchmarks/advice.py [--seats 10] [--trials 20] [--windows] [--feedback]

It may be shown when the last answer, rating, machine vote and epoch that it waits for have ended.
With `--windows`, which needs a display, each seat draws in a PsychoPy window. With `--feedback`,
each person is shown their decoded confidence instead, which also waits for the trial to close.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml

from cyborg.record.messages.results import MachineVote
from cyborg.record.messages.seat import Rating, Response
from cyborg.storage.folder import SessionFolder
from cyborg.storage.recorded import RecordedSession

ADVICE = {"from": ["teammates", "machine", "group"], "with": ["rating", "decoded"], "ms": 500}
FEEDBACK = {"trial": {}, "feedback": {"show": "decoded", "duration_ms": 500}, "machines": "none"}


def protocol(trials):
    scenes = {
        "blocks": 1,
        "scenes_per_block": trials,
        "width_px": 480,
        "height_px": 360,
        "faces": 2,
    }
    return {
        "stimuli": {"draw": scenes},
        "blocks": {"practice_blocks": 0, "score_ms": 0, "end_ms": 0},
        "trial": {"steps": ["fixation", "scene", "answer", "rating", {"advice": ADVICE}, "answer"]},
        "rating": {"window_ms": 400},
        "simulation": {"response_ms": 600, "reading_ms": 10},
    }


def delay_ms(folder, trial):
    """Return the delay to the slowest screen."""
    decoder = folder.protocol.decoder
    ends = [t for (kind, _), t in trial.sent.items() if kind in (Response, Rating, MachineVote)]
    ends += [
        decoder.epoch_end(trial.shown[s].time, c.time) for s, c in trial.first.responses.items()
    ]
    shown = trial.feedback or trial.second.advised
    return 1e3 * (max(shown[seat].time for seat in folder.members) - max(ends))


def live(settings, seats, windows, scratch):
    """Run a session of simulated people in real time, and return its folder."""
    file, out = Path(scratch) / "protocol.yaml", Path(scratch) / "session"
    file.write_text(yaml.safe_dump(settings))
    command = [sys.executable, "-m", "cyborg", "run", file, "--simulate", "--out", out]
    command += ["--headless"] * (not windows) + ["--participants", *(f"p{n}" for n in range(seats))]
    subprocess.run(command, input=b"s\n", stdout=subprocess.DEVNULL, check=True, timeout=900)
    return SessionFolder.open(out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seats", type=int, default=10)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--windows", action="store_true")
    parser.add_argument("--feedback", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        settings = protocol(arguments.trials) | (FEEDBACK if arguments.feedback else {})
        session = live(settings, arguments.seats, arguments.windows, scratch)
        delays = [delay_ms(session, each.state) for each in RecordedSession(session).closed()]
    print(
        f"{arguments.seats} seats, {len(delays)} trials, to the slowest screen: "
        f"median {np.median(delays):.1f} ms, most {max(delays):.1f} ms"
    )
